"""Values that a text plainly states. `find_changes` reads only what is told as a change."""

import re
from collections.abc import Iterator, Sequence

from trigraph import phrases
from trigraph.statements.outline import find_sentences
from trigraph.statements.shapes import Change, KnownEntity

_USUAL_PROPS = ("port", "version", "url", "path", "fqdn", "status", "phase", "value")
# "The api's port is 80", "api runs on port 80", and "the port of the api is 80".
_NAME = r"(?P<name>(?:\S+ ){0,2}\S+?)"
_VALUE = r"[`\"']?(?P<value>[^\s`\"']+?)[`\"']?(?=[.,;)]*(?:\s|$))"
_PLAIN_STATEMENTS = [
    re.compile(rf"(?<!\S){form}{_VALUE}", re.IGNORECASE)
    for form in (
        rf"{_NAME}(?:'s)? (?P<prop>\w+)(?: is| =|:) ",
        rf"{_NAME} (?:listens on|runs on|uses|is at|is on) (?P<prop>port|version) ",
        rf"(?P<prop>\w+) of {_NAME} is ",
    )
]
_IS_OPEN = re.compile(r"\?|\b(if|unless|whether|maybe|suppose|not)\b", re.IGNORECASE)
_IS_LITERAL = re.compile(r"\d|\w[./:]\w|/")
_LONGEST_SENTENCE = 1_000


def find_values(text: str, known: Sequence[KnownEntity]) -> Iterator[Change]:
    """Whether or not the entity already has that value."""
    for start, end in find_sentences(text):
        sentence = text[start:end]
        if len(sentence) <= _LONGEST_SENTENCE and not _IS_OPEN.search(sentence):
            for entity, prop, value in _stated_in(sentence, known):
                yield Change("fact", entity.key, prop, value, None, sentence, start, end)


def _stated_in(
    sentence: str, known: Sequence[KnownEntity]
) -> Iterator[tuple[KnownEntity, str, str]]:
    for match in (match for form in _PLAIN_STATEMENTS for match in form.finditer(sentence)):
        prop, said = match["prop"].lower(), f" {phrases.phrase(match['name'])}"
        if prop not in ("status", "phase") and not _IS_LITERAL.search(match["value"]):
            continue
        for entity in known:
            is_named = any(said.endswith(f" {phrases.phrase(name)}") for name in entity.names)
            if is_named and (prop in _USUAL_PROPS or prop in entity.props):
                yield entity, prop, match["value"]
