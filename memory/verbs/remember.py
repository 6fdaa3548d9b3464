"""The verbs that write: notes, decisions, todos and wraps."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from django.utils import timezone
from pydantic import Field, StringConstraints, field_validator

from memory import anchors, selectors, wraps
from memory.index import writer
from memory.models import Kind, Record
from memory.namespaces import PERSONAL, Namespace
from memory.schemas import CheckedRecord, NewRecord, Stored, WrittenRecord
from memory.services import change, create
from memory.services.create import Entry, create_record, create_records
from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Moment, Name, Page, PageArguments, Result, parse_moment
from prism_host.protocol import limits, writes
from prism_host.protocol.arguments import Arguments
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.statuses import TodoStatus
from prism_host.protocol.writes import DeltaArguments, Scope, WrapArguments
from projects.selectors import get_project


class InCallersZone(Arguments):
    """Only the server knows the zone in which to read a time that has no offset."""

    @field_validator("occurred_at", mode="before", check_fields=False)
    @classmethod
    def _in_zone(cls, value: Any) -> datetime:
        return timezone.localtime(parse_moment(value))


class RememberArguments(writes.RememberArguments, InCallersZone):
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


@verb(Role.AGENT, toolset="core", head_start=lambda args: writer.anticipate(args.title, args.text))
def prism_remember(caller: Caller, args: RememberArguments) -> Stored:
    """Store something that a later conversation will need: a finding, a preference, a how-to.
    Supersede whatever in `may_replace` it outdates.
    """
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


class DecideArguments(writes.DecideArguments, InCallersZone):
    pass


@verb(Role.AGENT, toolset="core")
def prism_decide(caller: Caller, args: DecideArguments) -> NewRecord:
    """Record a choice and why it was made. Supersede those that it changes: see `may_replace`."""
    project = get_project(caller, args.pid)
    replaced = [
        selectors.get_record(caller, old, pid=project.pid, kind=Kind.DECISION)
        for old in args.supersedes
    ]
    decision = Record(
        kind=Kind.DECISION,
        title=args.title,
        text=args.text,
        status=args.status,
        occurred_at=args.occurred_at,
    )
    written = create_record(caller, Namespace.of(project), decision, replaced)
    return NewRecord.written(caller, written)


ROLES = {"add": Role.AGENT, "list": Role.READER, "update": Role.AGENT, "complete": Role.AGENT}


class TodoArguments(writes.TodoArguments, PageArguments):
    pass


@verb(ROLES, toolset="core")
def prism_todo(
    caller: Caller, args: TodoArguments
) -> NewRecord | WrittenRecord | Page[CheckedRecord]:
    """Keep the project's list of work left to do. Update or complete a todo by its number.
    With complete, `text` is a closing remark. With add, supersede any repeat in `may_replace`.
    """
    project = get_project(caller, args.pid)
    if args.action == "list":
        todos = selectors.list_todos(project, args.status or args.status_filter)
        return anchors.page_of(caller, todos, args)

    namespace = Namespace.of(project)
    details = args.model_dump(include={"text", "status", "priority"}, exclude_none=True)
    if args.action == "add":
        todo = Record(kind=Kind.TODO, **details)
        return NewRecord.written(caller, create.create_record(caller, namespace, todo))

    if args.action == "complete":
        details |= {"status": TodoStatus.DONE, "closing_remark": details.pop("text", None)}
    # A number means whichever revision is newest when this call's turn comes.
    namespace.lock()
    todo = selectors.get_record(caller, f"TODO-{args.number}", pid=project.pid)
    revision, warnings = change.revise_record(caller, todo, **details)
    return WrittenRecord.of(revision, warnings=warnings)


Lines = Annotated[list[Annotated[str, StringConstraints(max_length=5000)]], Field(max_length=100)]


@verb(Role.AGENT, toolset="core")
def prism_wrap(caller: Caller, args: WrapArguments) -> Stored:
    """Call this last: the next prism_start, in any editor, shows the summary."""
    project = get_project(caller, args.pid)
    steps = [
        line for step in args.next_steps if (line := " ".join(step.split()).removeprefix("- "))
    ]
    return Stored.of(caller, wraps.write_wrap(caller, project, args.summary, steps))


class CheckpointArguments(Arguments):
    pid: Name | None = None
    commits: Lines = Field([], description="The newest first, each as its hash and its subject.")
    changed_files: Lines = []
    changed_at: Moment


class Kept(Result):
    pid: str
    kept: bool


@verb(Role.AGENT, toolset=None)
def prism_checkpoint(caller: Caller, args: CheckpointArguments) -> Kept:
    """Note the work on the caller's branch that no wrap covers. `prism hook stop` sends this."""
    project = get_project(caller, args.pid)
    kept = wraps.keep_checkpoint(caller, project, args.commits, args.changed_files, args.changed_at)
    return Kept(pid=project.pid, kept=kept)
