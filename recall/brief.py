"""A recall's answer as an agent reads it: without nulls, scores or provenance."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, Self
from uuid import UUID

from django.utils import timezone
from pydantic.json_schema import SkipJsonSchema

from memory.models import Record
from memory.pairing import Excerpt
from prism_core.schemas import IfAny, Result
from prism_host.protocol.arguments import JsonObject
from recall import excerpts
from recall.hits import Hit, Temporal
from recall.search import WipVisibility

# What ten hits may take, with all their fields, before any is shortened.
_ANSWER_CHARACTERS = 2_200
_KEPT_WHOLE = 3
_SHORT_CHARACTERS = 80
# For a later record that the answer quotes elsewhere.
_REPEAT_CHARACTERS = 30


class BriefHit(Result):
    id: UUID
    label: str
    title: IfAny[str | None]
    text: str
    truncated: IfAny[bool]
    temporal: Temporal
    date: IfAny[datetime.date | None]
    superseded_by: IfAny[UUID | None]
    doubts: IfAny[list[JsonObject]] = []
    notes: IfAny[list[str]]
    later: IfAny[list[JsonObject]]
    # For a client that checks the record against its files, and then takes these out.
    claims: IfAny[SkipJsonSchema[JsonObject | None]] = None
    checked: IfAny[SkipJsonSchema[JsonObject | None]] = None

    @classmethod
    def found(cls, hit: Hit, shown: dict[str, Any], labels: Mapping[Record, str]) -> Self:
        record, checked = hit.record, shown.pop("checked", None)
        return cls(
            id=record.id,
            title=record.title or None,
            date=_day_of(record),
            superseded_by=record.superseded_by_id,
            later=[_follow_up(each, labels[each.record]) for each in hit.later],
            checked=checked.as_json() if checked and shown.get("claims") else None,
            **shown,
        )


class BriefRecall(Result):
    relevant: bool
    results: list[BriefHit]
    facts: list[JsonObject]
    wip_visibility: WipVisibility
    warnings: IfAny[list[str]]
    hint: IfAny[str | None]


def shorten(hits: Sequence[BriefHit], query: str) -> None:
    """Cut a long answer's least useful texts, in place, from its end, until it is short enough."""
    room = max(_ANSWER_CHARACTERS, _ANSWER_CHARACTERS * len(hits) // 10)
    sizes = list(map(_size, hits))
    if sum(sizes) <= room:
        return
    quoted = {str(hit.id) for hit in hits}
    for later in (each for hit in hits for each in hit.later):
        if later["id"] in quoted:
            later["text"] = excerpts.cut(later["text"], "", _REPEAT_CHARACTERS)
        quoted.add(later["id"])
    sizes = [_size(hit) if hit.later else size for hit, size in zip(hits, sizes, strict=True)]
    excess = sum(sizes) - room
    for hit, size in reversed(list(zip(hits, sizes, strict=True))[_KEPT_WHOLE:]):
        if excess <= 0:
            return
        text = excerpts.cut(hit.text, query, _SHORT_CHARACTERS)
        hit.text, hit.truncated = text, hit.truncated or text != hit.text
        for later in hit.later:
            later["text"] = excerpts.cut(later["text"], query, _SHORT_CHARACTERS)
        excess -= size - _size(hit)


def brief_fact(fact: JsonObject) -> JsonObject:
    """A prop that is null says something, so `props` is kept whole."""
    return {
        name: _without_nulls(part) if isinstance(part, dict) else part
        for name, part in _without_nulls(fact).items()
    }


def _size(hit: BriefHit) -> int:
    return len(hit.model_dump_json(exclude={"claims", "checked"}))


def _follow_up(later: Excerpt, label: str) -> JsonObject:
    fields = {"id": str(later.record.id), "label": label, "text": later.text}
    day = _day_of(later.record)
    return fields | {"occurred_at": day.isoformat()} if day else fields


def _day_of(record: Record) -> datetime.date | None:
    return timezone.localdate(record.happened_at) if record.happened_at else None


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
