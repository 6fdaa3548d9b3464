"""The YAML of an export: a row as the entries of a file, and back.

It is written here rather than by a library so that no upgrade changes a byte. It is read from
the parser's events, so that every key has its line, and no tag or alias is ever acted on.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any
from uuid import UUID

import yaml
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from backup.export.tables import Row, Table
from prism_host.protocol import limits
from prism_host.protocol.arguments import storable, suggest

_PLAIN = re.compile(r"[A-Za-z]([\w./@ -]*[\w./@-])?", re.ASCII)
_KEYWORDS = {"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
# Python reads no longer integer, so none can have been stored.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,4299})(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")
# What JSON leaves as it is, and YAML refuses or takes for a line break.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# YAML wants a longer key announced.
_LONGEST_SIMPLE_KEY = 200
# Stored JSON may be as deep as the limit, and stands a few levels down in its file.
_DEEPEST = limits.NESTING.maximum + 4


class MalformedError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class Entries(dict[str, Any]):
    """A mapping that knows where it, and each of its keys, stands in the file."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line
        self.lines: dict[str, int] = {}


def lines_of(values: Mapping[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        yield f"{name}: {_spell(value)}\n"


def lines_of_list(name: str, rows: list[dict[str, Any]]) -> Iterator[str]:
    yield f"{name}:\n"
    for row in rows:
        for position, line in enumerate(lines_of(row)):
            yield ("    " if position else "  - ") + line


def _spell(value: Any) -> str:
    match value:
        case str() if _PLAIN.fullmatch(value) and value.lower() not in _KEYWORDS:
            return value
        case str():
            quoted = json.dumps(value, ensure_ascii=False)
            return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)
        case UUID():
            return str(value)
        case datetime():
            return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
        case list():
            return f"[{', '.join(map(_spell, value))}]"
        case dict():
            pairs = (f"{_key(key)}: {_spell(value[key])}" for key in sorted(value))
            return f"{{{', '.join(pairs)}}}"
    return json.dumps(value)


def _key(key: str) -> str:
    spelled = _spell(key)
    return f"? {spelled} " if len(spelled) > _LONGEST_SIMPLE_KEY else spelled


def parse(text: str) -> Entries:
    try:
        events = yaml.parse(text, yaml.CBaseLoader)
        first = next((each for each in events if isinstance(each, yaml.NodeEvent)), None)
        document = _value(first, events, depth=0) if first else None
        if extra := [each for each in events if isinstance(each, yaml.NodeEvent)][:1]:
            raise MalformedError(_line(extra[0]), "a second YAML document begins here")
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or bracket is noticed later than it opens.
        is_unclosed = error.context_mark and "block" not in str(error.context)
        mark = error.context_mark if is_unclosed else error.problem_mark
        raise MalformedError(mark.line + 1 if mark else 1, f"bad YAML ({error.problem})") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise MalformedError(line, "a control character is not allowed here") from None
    if not isinstance(document, Entries):
        raise MalformedError(1, "there are no `name: value` lines")
    return document


def _value(event: yaml.Event, events: Iterator[yaml.Event], depth: int) -> Any:
    if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
        raise MalformedError(_line(event), "an export has no YAML tags or aliases")
    if depth > _DEEPEST:
        raise MalformedError(_line(event), limits.NESTING.error().message)
    if isinstance(event, yaml.ScalarEvent):
        return _scalar(event)
    if isinstance(event, yaml.SequenceStartEvent):
        return [_value(item, events, depth + 1) for item in _until_end(events)]
    entries = Entries(_line(event))
    for key in _until_end(events):
        if not isinstance(key, yaml.ScalarEvent) or key.value in entries:
            raise MalformedError(_line(key), "this name is repeated, or is not text")
        entries.lines[key.value] = _line(key)
        entries[key.value] = _value(next(events), events, depth + 1)
    return entries


def _until_end(events: Iterator[yaml.Event]) -> Iterator[yaml.Event]:
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        yield event


def _scalar(event: yaml.ScalarEvent) -> Any:
    if "\0" in event.value:
        raise MalformedError(_line(event), "a NUL character cannot be stored")
    if event.style:
        return event.value
    if _NUMBER.fullmatch(event.value):
        return json.loads(event.value)
    return _CONSTANTS.get(event.value, event.value)


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


AnyField = models.Field[Any, Any]


def entries_of(table: Table, row: Row) -> dict[str, Any]:
    return {
        name: row[field.attname]
        for name, field in table.fields.items()
        if name != table.within and not _goes_without_saying(field, row[field.attname])
    }


def row_of(table: Table, entries: Entries) -> Row:
    if unknown := entries.keys() - {*table.fields, *table.dropped}:
        name = min(unknown)
        hint = suggest(name, table.fields)
        raise MalformedError(entries.lines[name], f"{name[:80]!r} is no field here. {hint}")
    row = {}
    for name, field in table.fields.items():
        if entries.get(name) is not None:
            try:
                row[field.attname] = _read(field, entries[name])
            except (ValidationError, TypeError, ValueError, OverflowError):
                problem = f"{name} cannot be {str(entries[name])[:80]!r}"
                raise MalformedError(entries.lines[name], problem) from None
        elif _is_required(field):
            raise MalformedError(entries.lines.get(name, entries.line), f"{name} is missing")
        else:
            row[field.attname] = field.get_default()
    return row


def _goes_without_saying(field: AnyField, value: Any) -> bool:
    if value:
        return False
    default = field.get_default()
    return type(value) is type(default) and value == default and not _is_required(field)


@cache
def _is_required(field: AnyField) -> bool:
    if field.has_default() and callable(field.default):
        # An id or a date must not be made up.
        return field.default not in (list, dict)
    return not (field.has_default() or field.null or field.blank)


def _read(field: AnyField, value: Any) -> Any:
    match field:
        case models.JSONField():
            wants_object = field.name.endswith("props") or field.default is dict
            return _expect(dict, value) if wants_object else value
        case ArrayField():
            items = value if isinstance(value, list) else [value]
            return [_read(field.base_field, item) for item in items]
        case models.UUIDField() | models.ForeignKey():
            return UUID(_expect(str, value))
        case models.DateTimeField():
            moment = datetime.fromisoformat(value)
            moment = moment if moment.tzinfo else timezone.make_aware(moment)
            return storable(moment.astimezone(UTC))
    value = field.to_python(_expect(str | int | float, value))
    field.run_validators(value)
    if field.choices and value != "":
        with suppress(AttributeError):
            value = value.lower()
        field.validate(value, None)
    return value


def _expect(kind: Any, value: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError
    return value
