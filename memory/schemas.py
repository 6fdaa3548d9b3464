"""How a record looks from outside."""

from collections.abc import Sequence
from typing import Annotated, Any, Self
from uuid import UUID

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from memory.labels import label_for, labels_for
from memory.models import Kind, Record
from memory.pairing import Excerpt
from memory.services.create import Written
from prism_core.caller import Caller
from prism_core.schemas import IfAny, Moment, Result
from prism_host.protocol.arguments import JsonObject

# Few records have these, so the rest do not spend an agent's tokens on them.
Seldom = Annotated[str | None, Field(exclude_if=lambda value: value is None)]

# A list shows how each text begins; `get` gives the whole.
EXCERPT_CHARACTERS = 400


class Provenance(Result):
    created_at: Moment
    occurred_at: Moment | None
    author: str
    persona: str | None
    machine: str | None
    branch: str | None
    commit: str | None
    inbox_id: UUID | None
    migration_source: str | None
    source_file: str | None
    source_created_at: Moment | None
    source_date_basis: str | None
    legacy_pid: str | None

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(**{field: getattr(record, field) or None for field in cls.model_fields})


class RecordOut(Result):
    id: UUID
    pid: str | None
    namespace: str
    kind: Kind
    number: int
    title: str | None
    text: str
    truncated: bool
    status: str
    stated_status: Seldom = None
    closing_remark: Seldom = None
    priority: str | None
    tags: list[str]
    thread: str | None
    speaker: Seldom = None
    files: IfAny[list[str]] = []
    kept_from: Annotated[UUID | None, Field(exclude_if=lambda value: value is None)] = None
    superseded_by: UUID | None
    provenance: Provenance

    @classmethod
    def of(cls, record: Record, **overrides: Any) -> Self:
        fields = {
            "id": record.id,
            "pid": record.pid,
            "namespace": record.namespace,
            "kind": record.kind,
            "number": record.number,
            "title": record.title or None,
            "text": record.text,
            "truncated": False,
            "status": record.shown_status,
            "stated_status": record.stated_status or None,
            "closing_remark": record.closing_remark or None,
            "priority": record.priority or None,
            "tags": record.tags,
            "thread": record.thread or None,
            "speaker": record.speaker or None,
            "files": record.files,
            "kept_from": record.kept_from,
            "superseded_by": record.superseded_by_id,
            "provenance": Provenance.of(record),
        }
        return cls.model_validate(fields | overrides)

    @classmethod
    def excerpt(cls, record: Record, characters: int = EXCERPT_CHARACTERS, **more: Any) -> Self:
        text, remark = record.text, record.closing_remark
        return cls.of(
            record,
            text=text[:characters],
            closing_remark=remark[:characters] or None,
            truncated=max(len(text), len(remark)) > characters,
            **more,
        )


class RecordExcerpt(Result):
    id: UUID
    label: str
    text: str
    occurred_at: Moment | None

    @classmethod
    def of(cls, excerpt: Excerpt, label: str) -> Self:
        record = excerpt.record
        return cls(id=record.id, label=label, text=excerpt.text, occurred_at=record.happened_at)

    @classmethod
    def all_of(cls, caller: Caller, excerpts: Sequence[Excerpt], pid: str | None) -> list[Self]:
        labels = labels_for(caller, [each.record for each in excerpts], pid)
        return list(map(cls.of, excerpts, labels))


class Checked(Result):
    """When and where a checkout last disagreed with a record."""

    at: Moment | None
    machine: str | None
    branch: str | None
    commit: str | None


class CheckedRecord(RecordOut):
    label: str
    doubts: IfAny[list[JsonObject]] = []
    checked: IfAny[Checked | None] = None
    # Only for a call from the project's folder. Its client checks them, and takes them out.
    claims: IfAny[SkipJsonSchema[JsonObject | None]] = None


class WrittenRecord(RecordOut):
    duplicate: bool = False
    warnings: list[str] = []


class NewRecord(WrittenRecord):
    may_replace: list[RecordExcerpt]
    hint: Seldom

    @classmethod
    def written(cls, caller: Caller, outcome: Written) -> Self:
        return cls.of(outcome.record, **_outcome_fields(caller, outcome))


class Stored(Result):
    """Says where a text went, without sending it back."""

    id: UUID
    pid: str | None
    namespace: str
    label: str
    duplicate: bool
    warnings: list[str]
    may_replace: list[RecordExcerpt]
    hint: Seldom

    @classmethod
    def of(cls, caller: Caller, outcome: Written) -> Self:
        record = outcome.record
        return cls(
            id=record.id,
            pid=record.pid,
            namespace=record.namespace,
            label=label_for(caller, record, record.pid),
            **_outcome_fields(caller, outcome),
        )


def _outcome_fields(caller: Caller, outcome: Written) -> dict[str, Any]:
    hint = (
        "may_replace is a guess. For each record there that this one outdates or repeats, call "
        f'prism_record(action="supersede", id=its id, by="{outcome.record.id}"). Leave the rest.'
    )
    return {
        "duplicate": outcome.is_duplicate,
        "warnings": outcome.warnings,
        "may_replace": RecordExcerpt.all_of(caller, outcome.may_replace, outcome.record.pid),
        "hint": hint if outcome.may_replace else None,
    }
