"""The structure of a Markdown text: its sections, their bullets, and their `Name: value` lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from textwrap import dedent
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference

from migration.readers.frontmatter import field_name
from migration.readers.links import without_comments
from prism_host.protocol.frontmatter import split_frontmatter

STATUS_FIELD = re.compile(
    r"(?:(?:adr|current|decision|document|plan) )?"
    r"(?:status|state|statut|stato|estado|статус|ステータス|状态|상태)"
)

_PARSER = MarkdownIt("commonmark").disable("inline")
_BY_REFERENCE = re.compile(r"(?<!\[)\[([^\[\]\n]+)\](?:\[([^\[\]\n]*)\])?(?![(\]])")
_TABLE_RULE = re.compile(r"\s*\|[\s:|]*-[\s:|-]*")
_ASCIIDOC_HEADING = re.compile(r"^={1,6}(?= \w[^=\n]*$)", re.MULTILINE)
_MARKER = re.compile(r"\A[>\s]*(?:[-*+]|\d+[.)])(?:[ \t]+|$)")
_FIELD = re.compile(
    r"[-+*_>|:#\s]*(?P<name>[^\W\d_][^\W_]*(?:[ -][^\W_]+){0,2})"
    r"[*_ \t]*[:|\uff1a](?:[*_]{1,2}(?!\w))?(?P<value>.*)"
)
_NOTHING = re.compile(r"[\W_]*(none|n/?a|tbd|empty|nothing)?( yet)?[\W_]*", re.IGNORECASE)


@dataclass(frozen=True)
class Bullet:
    start: int
    end: int
    depth: int
    # Without its marker, and with the lines indented under it.
    text: str


@dataclass
class Section:
    """A heading and the lines up to the next one. What precedes the first has level 0."""

    level: int
    heading: str
    start: int
    body_start: int
    end: int = 0
    bullets: list[Bullet] = field(default_factory=list)
    has_paragraphs: bool = False


class Outline:
    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self.sections = [Section(0, "", 0, 0)]
        visible = without_comments(text)
        # Code and comments state nothing.
        self._stating = visible.split("\n")
        # A rule under the first paragraph would make a heading of it.
        if (parts := split_frontmatter(visible)).opening:
            visible = "".join(parts._replace(closing="***\n"))
        visible = _ASCIIDOC_HEADING.sub(lambda marks: "#" * len(marks[0]), visible)
        parsed: dict[str, Any] = {}
        tokens = _PARSER.parse(visible, parsed)
        self._definitions: dict[str, Any] = parsed.get("references", {})
        for definition in self._definitions.values():
            self._silence(*definition["map"])
        for position, token in enumerate(tokens):
            start, end = token.map or (0, 0)
            section = self.sections[-1]
            if token.type == "heading_open" and token.level == 0:
                section.end = start
                heading = " ".join(tokens[position + 1].content.split())
                self.sections.append(Section(int(token.tag[1]), heading, start, end))
            elif token.type == "list_item_open":
                section.bullets.append(Bullet(start, end, token.level, self._item(start, end)))
            elif token.type == "paragraph_open" and token.level == 0:
                section.has_paragraphs = True
            elif token.type in ("fence", "code_block"):
                self._silence(start, end)
        self.sections[-1].end = len(self.lines)

    def text(self, start: int, end: int) -> str:
        """Without the rule that may part it from the next entry."""
        return "\n".join(self.lines[start:end]).strip().removesuffix("\n\n---").rstrip()

    def prose(self, start: int, end: int) -> list[str]:
        """The lines that hold something, outside code and comments."""
        return [line for line in self._stating[start:end] if line.strip()]

    def fields(self, start: int, end: int) -> Iterator[tuple[str, str]]:
        """`Status: x`, be it plain, bold, a bullet, a table's row, or one of several in a line."""
        lines = self.prose(start, end)
        for row, line in enumerate(lines):
            below = lines[row + 1 : row + 4]
            if columns := _columns(line, below):
                yield from columns
                continue
            for part in re.split(r"\s[|\u00b7\u2022]\s+(?=\**\w[\w ]{0,20}\**:)", line[:2000]):
                if found := _FIELD.match(part):
                    name, value = field_name(found["name"]), found["value"].strip(" \t|\\")
                    if not value and STATUS_FIELD.fullmatch(name):
                        yield from ((name, each) for each in _value_in(lines[row + 1 : row + 9]))
                    else:
                        yield name, value

    def with_addresses(self, line: str) -> str:
        """The line with each link by reference written as `[title](address)`."""

        def spelt_out(link: re.Match[str]) -> str:
            definition = self._definitions.get(normalizeReference(link[2] or link[1]))
            return f"[{link[1]}]({definition['href']})" if definition else link[0]

        return _BY_REFERENCE.sub(spelt_out, line)

    def subtree(self, position: int) -> list[Section]:
        """A section and those under it."""
        top, end = self.sections[position], position + 1
        while end < len(self.sections) and self.sections[end].level > top.level:
            end += 1
        return self.sections[position:end]

    def _silence(self, start: int, end: int) -> None:
        self._stating[start:end] = [""] * len(self._stating[start:end])

    def _item(self, start: int, end: int) -> str:
        first, *rest = self.lines[start:end]
        under = dedent("\n".join(rest))
        return f"{_MARKER.sub('', first).rstrip()}\n{under}".strip()


def cells_of(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip().strip("|").split("|")]


def _columns(line: str, below: list[str]) -> list[tuple[str, str]]:
    """The fields of a table that has their names in one row and their values in the only other."""
    if [each.lstrip()[0] == "|" for each in below].count(True) != 2:
        return []
    if not _TABLE_RULE.fullmatch(below[0][:2000]):
        return []
    names = [field_name(cell.strip("*_:")) for cell in cells_of(line)]
    # "| Status | Accepted |" opens a table that is read row by row.
    is_by_column = len(names) > 2 or re.match(r"stat|date|author|decider|owner", names[-1])
    return list(zip(names, cells_of(below[1]), strict=False)) if is_by_column else []


def _value_in(below: list[str]) -> list[str]:
    """A value that stands under its name: a line, or a list."""
    listed = list(takewhile(_MARKER.match, below)) or below[:1]
    return list(takewhile(lambda line: not _FIELD.match(line), listed)) or [""]


def says_nothing(text: str) -> bool:
    """Whether it is a template's filler, such as "None"."""
    return len(text) < 40 and bool(_NOTHING.fullmatch(text))


def plain_title(heading: str) -> str:
    return re.sub(r"\*\*|`", "", heading).strip()[:1000]
