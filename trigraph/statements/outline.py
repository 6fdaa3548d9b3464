"""Finds a text's sentences, and outlines each: a name or a value becomes one character.

Patterns can then read the grammar without tripping over what a URL or a name holds.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from memory.index.passages import BLOCKS, line_offsets
from trigraph.statements.shapes import KnownEntity

# Nobody states a change in a longer one, and the patterns stay quick on any input.
LONGEST_SENTENCE = 500

_LIST_MARKS = re.compile(r"[\s>#]*(?:(?:[-*+]|\d+[.)])\s+)?(?:\[[xX]\]\s+)?")
# A line break ends a sentence too, unless the next line reads as its wrapped remainder.
_BOUNDARY = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\.k\.a\.)\s+|\n(?=[ \t]{0,8}[A-Z])")
_INTENTIONS = re.compile(
    r"\W*(?:the\s+)?(?:plan(?:s|ned)?|to-?dos?|next(?: steps)?|propos(?:als?|ed)|ideas?|options?|"
    r"alternatives?|roadmap|future|open questions?|examples?)\b[^.\n]{0,30}\s*$",
    re.IGNORECASE,
)


def find_sentences(text: str) -> Iterator[tuple[int, int]]:
    """Each sentence's span, leaving out code and what stands under a heading of intentions."""
    line_starts = line_offsets(text)
    tokens = BLOCKS.parse(text)
    under_intentions = False
    for opening, token in pairwise(tokens):
        if token.type != "inline" or token.map is None:
            continue
        introduces = token.content.endswith(":")
        if opening.type == "heading_open" or introduces:
            under_intentions = bool(_INTENTIONS.match(token.content))
        if not under_intentions:
            yield from _split(text, *(line_starts[line] for line in token.map))


def _split(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    marks = _LIST_MARKS.match(text, start, end)
    start = marks.end() if marks else start
    boundaries = [found.span() for found in _BOUNDARY.finditer(text, start, end)]
    for stop, following in [*boundaries, (end, end)]:
        length = len(text[start:stop].rstrip())
        if 0 < length <= LONGEST_SENTENCE:
            yield start, start + length
        start = following


# Unicode's private use area, which prose does not use.
_FIRST_SLOT = 0xE000
SLOT = "[\ue000-\uf8ff]"

_END = r"(?![\w/-]|\.\w)"
_SHAPES = {
    "url": r"(?:[a-z][a-z0-9+]{1,15}://|git@)[^\s<>\"'`)\]]*[\w/]",
    "ip": rf"\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?::\d+)?{_END}",
    "date": rf"(?:\d{{4}}-\d\d-\d\d|\d\d?:\d\d){_END}",
    "version": rf"(?:v\d+(?:\.\d+)*|\d+(?:\.\d+)+)(?:-?(?:a|b|rc|alpha|beta|dev)\.?\d*)?{_END}",
    "address": rf"[a-z][\w-]*(?:\.[\w-]+)*\.[a-z]{{2,}}/[\w./~-]*\w|[a-z][\w.-]*:\d{{2,5}}{_END}",
    "path": r"(?:[A-Za-z]:\\|[\w.~-]*/)[\w./\\-]*[\w/]|[\w.-]+/(?!\w)",
    "host": rf"[a-z][\w-]*(?:\.[\w-]+)*\.[a-z]{{2,}}{_END}",
    "number": rf"\d+(?: ?(?:ms|s|m|h|[KMG]i?B|%|seconds|minutes|hours|days))?(?!:\d){_END}",
}
_LITERAL = re.compile("|".join(f"(?P<{shape}>{pattern})" for shape, pattern in _SHAPES.items()))
_QUOTED = r"""`[^`]{1,200}`|"[^"]{1,80}"|\u201c[^\u201d]{1,80}\u201d|'[^']{1,40}'(?!\w)"""
_THE_PROJECT = r"(?:the|this|our)\s+(?:whole\s+|entire\s+)?(?:project|product|repo(?=\W))|^project"


@dataclass(frozen=True)
class Slot:
    text: str
    # One of the shapes above, "quoted", "entity", or "word" for plain words taken as a value.
    shape: str
    entity: KnownEntity | None = None


@dataclass
class Outline:
    text: str = ""
    slots: list[Slot] = field(default_factory=list)

    def slot(self, character: str) -> Slot:
        return self.slots[ord(character) - _FIRST_SLOT]


class Outliner:
    def __init__(self, known: Sequence[KnownEntity]) -> None:
        self.project = next((each for each in known if each.type_name == "Project"), None)
        self._named = {name.casefold(): entity for entity in known for name in entity.names if name}
        longest_first = sorted(self._named, key=len, reverse=True)
        names = "|".join(re.escape(name) for name in longest_first) or "(?!)"
        self._pattern = re.compile(
            rf"(?<![\w/.-])(?:(?P<quoted>{_QUOTED})|(?P<name>(?i:{names})(?![\w/-]|[.:]\w))"
            rf"|(?P<project>(?i:{_THE_PROJECT})\b)|{_LITERAL.pattern})"
        )

    def outline(self, sentence: str) -> Outline:
        outline = Outline()

        def to_character(found: re.Match[str]) -> str:
            outline.slots.append(self._slot(found))
            return chr(_FIRST_SLOT + len(outline.slots) - 1)

        plain = re.sub(rf"{SLOT}|\*+", "", sentence).replace("\u2019", "'")
        plain = re.sub(r"\s*(?:-+>|=>|\u2192)\s*", " \u2192 ", " ".join(plain.split()))
        outline.text = self._pattern.sub(to_character, plain)
        return outline

    def _slot(self, found: re.Match[str]) -> Slot:
        if found["project"]:
            return Slot(found[0], "entity", self.project)
        text = found[0][1:-1] if found["quoted"] else found[0]
        if entity := self._named.get(text.casefold()):
            return Slot(text, "entity", entity)
        literal = _LITERAL.fullmatch(text)
        return Slot(text, (literal and literal.lastgroup) or "quoted")
