"""What a question asks about an entity: which of its props, and along which relations."""

from collections.abc import Iterable
from functools import lru_cache

from memory.index.terms import analyse
from recall.graph.states import EntityAsOf
from trigraph import phrases
from trigraph.profiles import Link
from trigraph.props import NAME

_WHERE = "where address reach"
# Other words by which people ask for a prop, by a word in the prop's own name.
_FOR_PROP = {
    NAME: "called rename",
    "url": f"{_WHERE} endpoint uri link",
    "endpoint": f"{_WHERE} url",
    "address": f"{_WHERE} ip",
    "addr": "address ip listen interface",
    "host": f"{_WHERE} hostname",
    "fqdn": f"{_WHERE} hostname domain dns",
    "path": "where folder directory",
    "port": "listen",
    "version": "release",
    "status": "state",
    "phase": "stage",
    "value": "set",
    "tls": "https ssl",
    "owner": "who own maintain",
}
# And for a relation, beside the words of its own name.
_FOR_RELATION = {
    "DEPENDS_ON": "dependency need rely require use behind underneath upstream downstream break",
    "RUNS_ON": "host machine server box node deploy",
    "CONFIGURES": "configuration setting variable flag",
    "FORMALIZES": "decision decide why spec",
    "IMPLEMENTS": "decision spec plan",
    "PART_OF": "belong contain inside",
    "SUPERSEDES": "replace",
    "WORKS_ON": "who",
}


class QueryIntent:
    def __init__(self, text: phrases.Text, names: Iterable[str]) -> None:
        """The words that spell an entity's name ask for nothing."""
        self.names = frozenset(names)
        naming = {word for name in self.names for word in name.split()}
        self._stems = {_stem(word) for word in text.words if word not in naming}

    def props(self, outlook: EntityAsOf) -> list[str]:
        """Those that it names or, if there are none, those that it asks for in other words."""
        spelled = outlook.prop_words.items()
        named = [prop for prop, words in spelled if self._has_any(" ".join(sorted(words)))]
        return named or [
            prop
            for prop, words in spelled
            if any(self._has_any(_FOR_PROP[word]) for word in words & _FOR_PROP.keys())
        ]

    def follows(self, link: Link) -> bool:
        verb = link.relation.partition("_")[0].lower()
        return self._has_any(f"{verb} {_FOR_RELATION.get(link.relation, '')}")

    def _has_any(self, words: str) -> bool:
        return not self._stems.isdisjoint(_stems(words))


@lru_cache(maxsize=2_000)
def _stems(words: str) -> frozenset[str]:
    return frozenset(map(_stem, words.split()))


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    # A stop word has no stem, but "where" and "who" matter here.
    return next(iter(analyse(word)), word)
