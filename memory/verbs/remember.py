from typing import Any, Literal
from uuid import UUID

from pydantic import Field, field_validator

from memory import selectors
from memory.index import writer
from memory.models import Kind, Record
from memory.namespaces import PERSONAL, Namespace
from memory.schemas import Stored, Title
from memory.services.create import Entry, create_record, create_records
from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Moment, Name, Result, Tags
from prism_host.protocol import limits
from prism_host.protocol.arguments import Arguments
from prism_host.protocol.errors import InvalidError
from projects.selectors import get_project

Scope = Literal["project", "personal"]


class Note(Arguments):
    text: str
    title: Title = ""
    tags: Tags = []
    thread: Name | None = None
    occurred_at: Moment | None = Field(None, description="ISO 8601, if not now")
    supersedes: list[Name] = Field([], max_length=100, description="Ids of records it replaces")

    def entry(self, caller: Caller, namespace: Namespace) -> Entry:
        record = Record(
            text=self.text,
            title=self.title,
            tags=self.tags,
            thread=self.thread or "",
            occurred_at=self.occurred_at,
        )
        replaced = [selectors.get_record(caller, old, pid=namespace.pid) for old in self.supersedes]
        return Entry(record, replaced)


class RememberArguments(Note):
    pid: Name | None = None
    scope: Scope | None = None


@verb(Role.AGENT, toolset="core", head_start=lambda args: writer.anticipate(args.title, args.text))
def prism_remember(caller: Caller, args: RememberArguments) -> Stored:
    """Store something that a later conversation will need: a finding, a preference, a how-to."""
    namespace = _destination(caller, args.pid, args.scope)
    return Stored.of(caller, create_records(caller, namespace, [args.entry(caller, namespace)])[0])


class RememberManyArguments(Arguments):
    records: list[RememberArguments]
    pid: Name | None = None
    scope: Scope | None = None

    @field_validator("records", mode="before")
    @classmethod
    def _within_limit(cls, records: Any) -> Any:
        limits.BULK_RECORDS.check(len(records) if isinstance(records, list) else 0)
        return records


class StoredMany(Result):
    ids: list[UUID]
    pid: str | None
    namespace: str
    duplicates: int
    warnings: list[str]


@verb(Role.AGENT, toolset=None)
def prism_remember_many(caller: Caller, args: RememberManyArguments) -> StoredMany:
    """Store up to 1,000 notes in one place, all or none."""
    namespace = _destination(caller, args.pid, args.scope)
    for pid, scope in {(note.pid, note.scope) for note in args.records} - {(None, None)}:
        if _destination(caller, pid or args.pid, scope) != namespace:
            raise InvalidError(
                "mixed_destinations",
                f"A record names another place than the call's, {namespace.name}.",
                "Make one call for each project.",
            )
    outcomes = create_records(caller, namespace, [n.entry(caller, namespace) for n in args.records])
    return StoredMany(
        ids=[outcome.record.id for outcome in outcomes],
        pid=namespace.pid,
        namespace=namespace.name,
        duplicates=sum(outcome.is_duplicate for outcome in outcomes),
        warnings=list(dict.fromkeys(each for outcome in outcomes for each in outcome.warnings)),
    )


class DeltaArguments(Arguments):
    text: str
    pid: Name | None = None


@verb(Role.AGENT)
def store_session_delta(caller: Caller, args: DeltaArguments) -> Stored:
    """Log what just changed in the project, partway through a conversation."""
    namespace = Namespace.of(get_project(caller, args.pid))
    delta = Record(kind=Kind.DELTA, text=args.text)
    return Stored.of(caller, create_record(caller, namespace, delta))


def _destination(caller: Caller, pid: str | None, scope: Scope | None) -> Namespace:
    if scope == "personal":
        return PERSONAL
    if pid or scope or caller.tied_to:
        return Namespace.of(get_project(caller, pid))
    raise InvalidError(
        "scope_required",
        "No project is open and no scope was given, so nothing was written.",
        'Ask: personal notes (scope="personal") or the inbox (prism_capture)? Or pass a `pid`.',
    )
