"""Editing JSON with comments, and TOML, in place, so that every character around an edit stays."""

import json
import re
import tomllib
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, Literal, NamedTuple

import tomlkit


class Edit(NamedTuple):
    action: Literal["add", "replace", "remove"]
    # The keys and positions that lead to the object or list in which `key` lies.
    parent: tuple[str | int, ...]
    key: str | int
    value: Any = None


def parse(path: Path, text: str) -> Any:
    return parse_toml(text) if path.suffix == ".toml" else parse_json(text)


def apply(path: Path, text: str, edit: Edit) -> str:
    return edit_toml(text, edit) if path.suffix == ".toml" else edit_json(text, edit)


def edits_between(old: Any, new: Any, path: tuple[str | int, ...] = ()) -> Iterator[Edit]:
    """To be applied in order. A list grows only at its end."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in new.items():
            if key in old:
                yield from edits_between(old[key], value, (*path, key))
            else:
                yield Edit("add", path, key, value)
        yield from (Edit("remove", path, key) for key in old if key not in new)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_edits(old, new, path)
    else:
        yield Edit("replace", path[:-1], path[-1], new)


def _list_edits(old: list[Any], new: list[Any], path: tuple[str | int, ...]) -> Iterator[Edit]:
    if len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from edits_between(*pair, path=(*path, index))
        return
    kept = 0
    for item in old:
        if new[kept : kept + 1] == [item]:
            kept += 1
        else:
            yield Edit("remove", path, kept)
    yield from (Edit("add", path, index, new[index]) for index in range(kept, len(new)))


# One that is not closed is taken as far as it goes, so that no part of it is searched again.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)|/\*[\s\S]*")
_STRING_OR_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_PUNCTUATION = re.compile(r"[\s,:]*")
_COMMA = re.compile(r"\s*,")
_INDENT = re.compile(r"[ \t]*")
_FIRST_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)

_decode_at = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


class _Container(NamedTuple):
    opening: int
    closing: int
    members: list[_Member]

    def member(self, key: str | int) -> _Member:
        # Of two equal keys, the later one counts.
        return next(member for member in reversed(self.members) if member.key == key)


def parse_json(text: str) -> Any:
    strict = _blank(_STRING_OR_LAST_COMMA, _blank(_STRING_OR_COMMENT, text))
    return json.loads(strict) if strict.strip() else {}


def edit_json(text: str, edit: Edit) -> str:
    if not _blank(_STRING_OR_COMMENT, text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    code = _blank(_STRING_OR_COMMENT, text)
    strict = _blank(_STRING_OR_LAST_COMMA, code)
    container = _container_at(strict, strict.index("{"))
    for key in edit.parent:
        container = _container_at(strict, container.member(key).value_start)
    if edit.action == "add":
        return _add(text, code, container, edit)
    member = container.member(edit.key)
    if edit.action == "remove":
        return _remove(text, code, container, member)
    kept = "".join(f"{comment}\n" for comment in _comments(text, member.value_start, member.end))
    return text[: member.value_start] + kept + _dump(edit.value) + text[member.end :]


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Spaces in place of what the pattern captures, so that positions and lines stay true."""
    return pattern.sub(lambda found: re.sub(".", " ", found[1]) if found[1] else found[0], text)


def _container_at(strict: str, opening: int) -> _Container:
    members: list[_Member] = []
    start = _skip(_PUNCTUATION, strict, opening + 1)
    while strict[start] not in "]}":
        key, value_start = len(members), start
        if strict[opening] == "{":
            key, key_end = _decode_at(strict, start)
            value_start = _skip(_PUNCTUATION, strict, key_end)
        _, end = _decode_at(strict, value_start)
        members.append(_Member(key, start, value_start, end))
        start = _skip(_PUNCTUATION, strict, end)
    return _Container(opening, start, members)


def _add(text: str, code: str, container: _Container, edit: Edit) -> str:
    opening, closing, members = container
    label = f"{_dump(edit.key)}: " if isinstance(edit.key, str) else ""
    # After any comment that follows the last member, which belongs to that member.
    at = len(text[:closing].rstrip())
    on_one_line = "\n" not in text[opening:closing]
    if members and on_one_line:
        addition = f" {label}{_dump(edit.value)}"
    else:
        unit = found[1] if (found := _FIRST_INDENT.search(code)) else "  "
        outer = _indent_at(text, opening)
        addition = f"\n{label}{_dump(edit.value, unit)}".replace("\n", f"\n{outer}{unit}")
        if on_one_line:
            return f"{text[:at]}{addition}\n{outer}{text[closing:]}"
    if not members:
        return text[:at] + addition + text[at:]
    last = members[-1].end
    if _COMMA.match(code, last):
        return f"{text[:at]}{addition},{text[at:]}"
    return f"{text[:last]},{text[last:at]}{addition}{text[at:]}"


def _remove(text: str, code: str, container: _Container, member: _Member) -> str:
    before, after = text[: member.start], text[member.end :]
    if following := _COMMA.match(code, member.end):
        after = text[member.end : following.end() - 1] + text[following.end() :]
    elif len(container.members) > 1:
        comma = code.rindex(",", 0, member.start)
        before = before[:comma] + before[comma + 1 :]
    if comments := _comments(text, member.start, member.end):
        line_break = f"\n{_indent_at(text, member.start)}"
        ending = "" if after.startswith("\n") else line_break
        return before + line_break.join(comments) + ending + after
    if len(before.rstrip()) == container.opening + 1 and after.lstrip().startswith(("}", "]")):
        return before.rstrip() + after.lstrip()
    if after.startswith("\n"):
        return before.rstrip(" \t").removesuffix("\n") + after
    return before + after.lstrip(" ") if following else before.rstrip(" ") + after


def _comments(text: str, start: int, end: int) -> list[str]:
    return [comment for comment in _STRING_OR_COMMENT.findall(text, start, end) if comment]


def _dump(value: Any, indent: str | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _indent_at(text: str, position: int) -> str:
    line = text.rfind("\n", 0, position) + 1
    return text[line : _skip(_INDENT, text, line)]


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    return found.end() if (found := pattern.match(text, position)) else position


def parse_toml(text: str) -> Any:
    return tomllib.loads(text)


def edit_toml(text: str, edit: Edit) -> str:
    document = tomlkit.parse(text)
    container: Any = document
    for key in edit.parent:
        container = container[key]
    if edit.action == "remove":
        del container[edit.key]
        return _with_comments_of(text, document.as_string())
    if edit.action == "add" and isinstance(edit.key, int):
        container.append(edit.value)
    elif isinstance(edit.value, dict) and _lies_under_dotted_key(document, edit):
        # A table's header there would swallow the keys that follow it.
        container[edit.key] = tomlkit.inline_table()
        container[edit.key].update(edit.value)
    else:
        container[edit.key] = edit.value
    return document.as_string()


def _lies_under_dotted_key(document: tomlkit.TOMLDocument, edit: Edit) -> bool:
    return any(key and key.is_dotted() and key.key in edit.parent[:1] for key, _ in document.body)


def _with_comments_of(before: str, after: str) -> str:
    """Put back the comments that went with a table: the last ones describe the next table."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    lines = []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "delete":
            lines += [line for line in old[start:end] if line.lstrip().startswith("#")]
        lines += new[new_start:new_end]
    kept = "".join(lines)
    # The blank line that set a last table apart goes with it.
    return kept[:-1] if kept.endswith("\n\n") and not before.endswith("\n\n") else kept
