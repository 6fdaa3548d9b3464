"""A row as the entries of a file, and back. What is empty by default is not written."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from migration.export.notation import Entries, MalformedError
from migration.export.tables import Row, Table
from prism_host.protocol.arguments import storable, suggest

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
