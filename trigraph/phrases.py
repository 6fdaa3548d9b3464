"""How names and values are spelled for matching: as words, without case, accents or separators."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from memory.index.terms import CJK, STOP_WORDS, fold

# Anything longer is prose, and would not fit an index entry.
LONGEST = 300

# A version is one word, with or without its "v"; ADR-007 is ADR-7; C++ is not C.
_WORD = re.compile(
    r"(?:v(?=\d+\.\d)|0+(?=\d+\b))?"
    rf"(\d+(?:\.\d+)+|[{CJK}]|[^\W_{CJK}]+(?:[+#]{{1,2}}(?!\w))?)"
)
_SCHEME = re.compile(r"^[a-z][a-z0-9+]*://", re.IGNORECASE)
_ADDRESS = re.compile(r"\w[/\\@]\w|://|\w:\d{2}|^\d+(?:\.\d+){3}$|[a-z]\w*\.[\w-]+\.[a-z]", re.I)
_ADDRESS_PROP = re.compile(r"url|uri|fqdn|host|domain|addr|endpoint|path|file")
_ANY_MACHINE = ("127.0.0.1", "0.0.0.0")


def folded(text: str) -> str:
    return text.lower() if text.isascii() else fold(text)


def words(text: str) -> list[str]:
    return _WORD.findall(folded(text))


def phrase(value: Any) -> str:
    return " ".join(words(str(value)))


def bare_phrase(value: Any) -> str:
    """The phrase of a value without its scheme, as people often write an address."""
    return phrase(_SCHEME.sub("", str(value)))


def is_distinctive(prop: str, value: Any) -> bool:
    """Whether a value points to its entity by itself, as an address does and a status does not."""
    if not isinstance(value, str) or " " in value or value in _ANY_MACHINE or len(value) > LONGEST:
        return False
    return bool(_ADDRESS.search(value) or ("." in value and _ADDRESS_PROP.search(prop.lower())))


def is_findable(spelled: str) -> bool:
    """Whether a text that holds this phrase says anything by it."""
    return spelled not in STOP_WORDS and (len(spelled) > 1 or not spelled.isascii())


def head(spelled: str) -> str:
    """The first two words, by which a phrase is looked up."""
    return " ".join(spelled.split(" ", 2)[:2])


def heads(text_words: Sequence[str]) -> set[str]:
    """The head of every phrase that these words could hold."""
    return {*text_words, *map(" ".join, pairwise(text_words))}


class Text:
    """A text as words, in which phrases are found."""

    def __init__(self, text: str) -> None:
        self.words = words(text)
        self._line = f" {' '.join(self.words)} "

    def __contains__(self, spelled: str) -> bool:
        return f" {spelled} " in self._line

    def longest(self, candidates: Iterable[str]) -> set[str]:
        """The phrases that it holds, other than only as a part of a longer one."""
        spans = sorted(
            (start, -len(spelled), spelled)
            for spelled in set(candidates)
            for start in self._starts(spelled)
        )
        found, reached = set(), 0
        for start, _, spelled in spans:
            if (end := start + len(spelled)) > reached:
                found.add(spelled)
                reached = end
        return found

    def has_after(self, spelled: str, leading: Collection[str]) -> bool:
        """Whether one of these words stands right before the phrase."""
        before = (self._line[max(start - 20, 0) : start] for start in self._starts(spelled))
        return any(each.rpartition(" ")[2] in leading for each in before)

    def _starts(self, spelled: str) -> Iterator[int]:
        start = -1
        while spelled and (start := self._line.find(f" {spelled} ", start + 1)) >= 0:
            yield start
