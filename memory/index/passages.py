"""Cuts a text into passages along its Markdown structure."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

from markdown_it import MarkdownIt

# About as much English prose as the embedder reads at once. `fit` cuts denser text again.
LONGEST_PASSAGE = 1000
LONGEST_HEADING = 200
# Beyond this many, short sections are joined, since each passage costs an embedding.
MOST_SECTIONS = 2000
# A text of more lines is data, and parsing it as Markdown would hold up its write for seconds.
MOST_LINES = 40_000

BLOCKS = MarkdownIt("commonmark").disable("inline")

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_WORD_START = re.compile(r"\b\w")
# Where to cut a block that is too long, from the best place down.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?]\s|[。\n]", r"\s", r"\W")]


class Span(NamedTuple):
    """A passage: where it lies in the text, and the headings that it stands under."""

    start: int
    end: int
    heading: str


def split(text: str, title: str = "", size: int = LONGEST_PASSAGE, overlap: int = 0) -> list[Span]:
    """Passages that cover the text, in order. A short text is one passage."""
    if len(text) <= size or text.isspace():
        return [Span(0, len(text), _unsaid([title], text))]
    return [
        Span(start, end, _unsaid([title, *headings], text[start:end]))
        for opening, close, headings in sections(text)
        for start, end in _cut(text, opening, close, size, overlap)
        if not text[start:end].isspace()
    ]


def fit(text: str, span: Span, share_of_input: Callable[[str], float]) -> Iterator[Span]:
    """The passage, in as many parts as the embedder needs to read all of it."""
    start, end, heading = span
    if share_of_input(with_heading(heading, text[start:end])) < 1:
        yield span
        return
    while share_of_input(heading) > 1 / 4:
        heading = heading[len(heading) // 4 + 1 :]
    if not (third := (end - start) // 3):
        yield Span(start, end, heading)
        return
    cut = _last_break(text, start + third, start + 2 * third)
    for opening, close in ((start, cut), (cut, end)):
        if not text[opening:close].isspace():
            yield from fit(text, Span(opening, close, heading), share_of_input)


def with_heading(heading: str, body: str) -> str:
    """A passage as it is analysed and embedded."""
    return f"{heading}\n{body}".strip()


def headline(title: str, text: str) -> str:
    """The title, or else a short first line that stands apart, as a commit's subject does."""
    if title:
        return title[:LONGEST_HEADING]
    lines = text.lstrip("\ufeff \r\n")[: 2 * LONGEST_HEADING].splitlines()
    if len(lines) > 2 and len(lines[0]) <= LONGEST_HEADING and not lines[1].strip():
        return lines[0].strip("# ")
    return ""


def sections(text: str) -> Iterator[tuple[int, int, list[str]]]:
    """Each heading with what follows it. A heading with no text of its own joins the next."""
    offsets = line_offsets(text)
    tokens = BLOCKS.parse(text.removeprefix("\ufeff")) if len(offsets) <= MOST_LINES else []
    trail: dict[str, str] = {}
    start = body = 0
    for position, token in enumerate(tokens):
        if token.type != "heading_open" or token.level or not token.map:
            continue
        begins = offsets[token.map[0]]
        if text[body:begins].strip() and begins - start >= len(text) // MOST_SECTIONS:
            yield start, begins, list(trail.values())
            start = begins
        body = offsets[token.map[1]]
        trail = {tag: name for tag, name in trail.items() if tag < token.tag}
        trail[token.tag] = tokens[position + 1].content[:LONGEST_HEADING]
    yield start, len(text), list(trail.values())


def line_offsets(text: str) -> list[int]:
    """Where each line begins, as `BLOCKS` counts lines, and then where the last one ends."""
    return [0, *accumulate(map(len, _LINE.findall(text)))]


def _unsaid(headings: list[str], body: str) -> str:
    """The headings that the passage does not open with itself."""
    opening = body[: 2 * LONGEST_HEADING]
    return " > ".join(heading for heading in dict.fromkeys(headings) if heading not in opening)


def _cut(text: str, start: int, end: int, size: int, overlap: int) -> Iterator[tuple[int, int]]:
    while end - start > size:
        cut = _last_break(text, start + (size + overlap) // 2, start + size)
        yield start, cut
        word = _WORD_START.search(text, cut - overlap, cut)
        start = word.start() if word else cut - overlap
    yield start, end


def _last_break(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if found := list(pattern.finditer(text, earliest, latest)):
            return found[-1].end()
    return latest
