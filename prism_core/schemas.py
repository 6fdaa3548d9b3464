"""Building blocks for verbs' arguments and results."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from operator import not_
from typing import Annotated, Any, Generic, Literal, Self, TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet
from django.utils import timezone
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
)

from prism_core.models import Job
from prism_host.protocol.arguments import JsonObject, Paging, read_moment
from prism_host.protocol.arguments import Name as Name
from prism_host.protocol.arguments import Number as Number
from prism_host.protocol.arguments import Tags as Tags


def parse_moment(value: Any) -> datetime:
    """An ISO 8601 time or date. Without an offset, it is in the caller's time zone."""
    # Every time in an answer passes here with a zone of its own, and the caller's is slow to get.
    own_zone = value.tzinfo if isinstance(value, datetime) else None
    return read_moment(value, own_zone or timezone.get_current_timezone())


def parse_as_of(text: str) -> datetime:
    """As `parse_moment`, but a bare date is the end of that day, so that all of it counts."""
    with suppress(ValueError):
        text = datetime.combine(date.fromisoformat(text.strip()), time.max).isoformat()
    return parse_moment(text)


# Shown in the caller's time zone, so that a bare date reads back as the same day.
Moment = Annotated[
    datetime,
    BeforeValidator(parse_moment),
    PlainSerializer(timezone.localtime, return_type=datetime, when_used="json"),
]


Value = TypeVar("Value")
# A field that an answer leaves out while it is empty.
IfAny = Annotated[Value, Field(exclude_if=not_)]


class Result(BaseModel):
    """The base of every verb's output."""

    model_config = ConfigDict(defer_build=True, json_schema_serialization_defaults_required=True)

    def as_json(self) -> JsonObject:
        return self.model_dump(mode="json")


Item = TypeVar("Item")
Stored = TypeVar("Stored", bound=Model)


class Page(Result, Generic[Item]):
    items: list[Item]
    total: int


class PageArguments(Paging):
    def page(self, rows: QuerySet[Stored], present: Callable[[Stored], Item]) -> Page[Item]:
        return Page(items=[present(row) for row in self.window(rows)], total=rows.count())

    def window(self, rows: QuerySet[Stored] | Sequence[Stored]) -> list[Stored]:
        return list(rows[self.offset : self.offset + self.limit])


class Progress(Result):
    done: int
    total: int
    step: str


class JobOut(Result):
    job_id: UUID
    kind: str
    pid: str | None
    status: Job.Status
    progress: Progress
    result: JsonObject | None
    error: JsonObject | None
    created_at: Moment
    finished_at: Moment | None

    @classmethod
    def of(cls, job: Job, result: JsonObject | None = None) -> Self:
        return cls(
            job_id=job.id,
            kind=job.kind,
            pid=job.pid or None,
            status=Job.Status(job.status),
            progress=Progress(done=job.done, total=job.total, step=job.step),
            result=result or job.result,
            error=job.error,
            created_at=job.created_at,
            finished_at=job.finished_at,
        )


class StillWorking(Result):
    """Long work that outlasted `wait`. Follow it with `prism_job`."""

    job_id: UUID
    status: Literal["queued", "running"]


def shown(value: Any) -> str:
    """Text as it is, and any other JSON value as it would be typed."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
