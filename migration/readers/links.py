"""Pointers from one document to another: links, and numbers such as ADR-7."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from migration.readers.drafts import Link

_NUMBER = (
    r"(?:(?P<prefix>ADRs?|DEC|Decision|D)[ #_-]{0,3})?(?P<number>[0-9]{1,6})(?![0-9]|-[0-9]{2}-)"
)
_LABEL = re.compile(rf"\[?{_NUMBER}(?![^\W_])\]?(?P<gap>[\s.:)_\u2013\u2014-]*)", re.IGNORECASE)
ADR_MENTION = re.compile(rf"\b(?=ADR){_NUMBER}", re.IGNORECASE)
# Parsing a paragraph's words is slow, so only those that may point somewhere are parsed.
_BLOCKS = MarkdownIt("commonmark").disable("inline")
# Or the underscores of [[_index_]] would be emphasis.
_WORDS = MarkdownIt("commonmark").disable("emphasis")
_MAY_POINT = re.compile(r"\[|adr|href", re.IGNORECASE)
_WIKI = re.compile(r"\[\[([^\[\]|#\n]{1,300})[^\[\]\n]{0,300}\]\]")
# As it is written, and also with the spaces in its address that Markdown forbids.
_WRITTEN = re.compile(r"\[[^\[\]\n]{0,300}\]\(((?:[^()\n]|\([^()\n]{0,100}\)){1,600})\)")
_HREF = re.compile(r"""<a\s[^<>]{0,300}?\bhref=["']([^"'<>]{1,300})""", re.IGNORECASE)
_CODE_OR_COMMENT = re.compile(
    r"^[ \t>]*(`{3}|~{3}).*?(?:^[ \t>]*\1|\Z)|`[^`\n]*`|(?P<comment>%%.*?%%|<!--.*?(?:-->|\Z))",
    re.DOTALL | re.MULTILINE,
)
_ASCIIDOC_LABEL = re.compile(r"(?<=\.adoc)\[[^\[\]\n]*\]")
_FILE = re.compile(r"[\w./-]{1,300}\.(?:md|rst|adoc)\b|\b[0-9]{3,8}-[^\W\d][\w-]*")
_BARE_NUMBERS = re.compile(
    r"(?:\A[\W_]*|,\s*|\band\s+|&\s*|\b(?:decision|record|no\.)\s*|#|\[)([0-9]{1,6})(?![\w/-]|\.\d)",
    re.IGNORECASE,
)


class Label(NamedTuple):
    """How a name or a title opens: "ADR-7: Use cron" is "adr", 7, ": " and "Use cron"."""

    prefix: str
    number: int
    gap: str
    rest: str


def label_of(text: str) -> Label | None:
    if not (found := _LABEL.match(text)):
        return None
    prefix = (found["prefix"] or "").lower().removesuffix("s")
    return Label(prefix, int(found["number"]), found["gap"], text[found.end() :])


def references_in(text: str) -> list[Link]:
    """Wiki-links, links to other files, and mentions such as ADR-7."""
    if not _MAY_POINT.search(text):
        return []
    definitions: dict[str, Any] = {}
    targets = [
        target
        for block in _BLOCKS.parse(without_comments(text), definitions)
        if block.type in ("inline", "html_block") and _MAY_POINT.search(block.content)
        for target in _targets_of(_WORDS.parseInline(block.content, definitions)[0])
    ]
    return [Link("references", target) for target in dict.fromkeys(targets) if target != ""]


def targets_in(phrase: str) -> list[str | int]:
    """What follows "superseded by": links if it has any, since labels are often misnumbered."""
    files: list[str | int] = [_file(address) for address in _WRITTEN.findall(phrase)]
    files += _WIKI.findall(phrase)
    rest = _WIKI.sub("", _WRITTEN.sub("", _ASCIIDOC_LABEL.sub("", phrase)))
    named: list[str | int] = [*_FILE.findall(rest), *_mentions(_FILE.sub("", rest))]
    if files:
        # Only those listed beside a link, and not those that a remark on it mentions.
        return files + (named if re.match(r"[\s:]*(,|and\b|&)", rest) else [])
    bare = _BARE_NUMBERS.findall(rest) if named or re.match(r"\W*(\w+\W+)?[0-9]", rest) else []
    return list(dict.fromkeys([*named, *map(int, bare)]))


def blank_links(line: str) -> str:
    """The line at the same length, without the titles of what it links to."""
    for pattern in (_WIKI, _WRITTEN):
        line = pattern.sub(lambda found: "[".ljust(len(found[0]), "\x1f"), line)
    return line


def without_comments(text: str) -> str:
    """The same lines, without what HTML or Obsidian hides. Code has no such comments."""
    return _CODE_OR_COMMENT.sub(
        lambda found: "\n" * found[0].count("\n") if found["comment"] else found[0], text
    )


def _targets_of(paragraph: Token) -> Iterator[str | int]:
    parts = paragraph.children or []
    words = "".join(part.content if part.type == "text" else "\n" for part in parts)
    html = "".join(part.content for part in parts if part.type == "html_inline")
    addresses = [str(part.attrs["href"]) for part in parts if part.type == "link_open"]
    addresses += _WRITTEN.findall(words) + _HREF.findall(html)
    yield from _WIKI.findall(words)
    yield from (_file(address) for address in addresses if ":" not in address.partition("#")[0])
    yield from _mentions("\n".join([words, *(p.content for p in parts if p.type == "code_inline")]))


def _mentions(text: str) -> list[int]:
    return [int(found["number"]) for found in ADR_MENTION.finditer(text)]


def _file(address: str) -> str:
    """An escape can spell NUL, which no file's name holds and no database stores."""
    return unquote(re.split(r'[#?">]', address)[0]).replace("\0", "").strip("< ")[:300]
