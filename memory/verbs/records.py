from typing import Literal
from uuid import UUID

from pydantic import Field

from memory import anchors, pins, selectors
from memory.models import Kind, Record
from memory.namespaces import Namespace
from memory.schemas import CheckedRecord, NewRecord, RecordOut, WrittenRecord
from memory.services import change, create, forget, rows, supersession
from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Name, Page, PageArguments, Result, Tags
from prism_host.protocol.arguments import Arguments, Title
from prism_host.protocol.errors import InvalidError
from projects.selectors import get_project

ROLES = {
    "create": Role.AGENT,
    "get": Role.READER,
    "list": Role.READER,
    "revise": Role.AGENT,
    "confirm": Role.AGENT,
    "supersede": Role.AGENT,
    "unsupersede": Role.AGENT,
    "pin": Role.AGENT,
    "unpin": Role.AGENT,
    "retire": Role.AGENT,
    "unretire": Role.AGENT,
    "forget": Role.OPERATOR,
}


class RecordArguments(PageArguments):
    action: Literal[
        "create", "get", "list", "revise", "confirm", "supersede", "unsupersede",
        "pin", "unpin", "retire", "unretire", "forget",
    ]  # fmt: skip
    id: Name | None = None
    by: Name | None = Field(None, description="The successor's id")
    pid: Name | None = None
    kind: Kind | None = None
    title: Title | None = None
    text: str | None = None
    status: Name | None = None
    tags: Tags | None = None


class PinnedRecord(WrittenRecord):
    pinned: bool


class ForgottenRecord(Result):
    id: UUID
    pid: str | None
    forgotten: bool = True
    revisions: int
    warnings: list[str]


@verb(ROLES, toolset="core", destroys=True)
def prism_record(
    caller: Caller, args: RecordArguments
) -> (
    NewRecord
    | WrittenRecord
    | CheckedRecord
    | RecordOut
    | PinnedRecord
    | Page[CheckedRecord]
    | ForgottenRecord
):
    """Write, read in full, list, revise, supersede or retire a spec, plan, retro or other record.
    confirm says that a [doubted] one still holds. pin puts one first in every briefing.
    `id` also takes a label such as ADR-7.
    """
    if args.action == "create" or args.action == "list":
        return _create(caller, args) if args.action == "create" else _list(caller, args)

    record = selectors.get_record(
        caller,
        args.required("id"),
        pid=args.pid,
        kind=args.kind,
        even_withheld=True,
        strictly=args.action == "forget",
    )
    match args.action:
        case "get":
            return anchors.whole(caller, record, args.offset)
        case "confirm":
            return RecordOut.of(anchors.confirm_record(caller, record))
        case "revise":
            return _revise(caller, args, record)
        case "supersede":
            by = _successor(caller, args, record)
            warnings = supersession.supersede_record(caller, record, by=by)
            return WrittenRecord.of(rows.lock_newest(record), warnings=warnings)
        case "unsupersede":
            named = _successor(caller, args, record) if args.by else None
            return RecordOut.excerpt(supersession.unsupersede_record(caller, record, by=named))
        case "pin" | "unpin":
            return _set_pin(caller, record, is_pinned=args.action == "pin")
        case "unretire":
            return RecordOut.excerpt(change.bring_back_record(caller, record))
        case "retire" | "forget":
            return _remove(caller, record, for_good=args.action == "forget")


def _remove(caller: Caller, record: Record, *, for_good: bool) -> WrittenRecord | ForgottenRecord:
    warnings = selectors.removal_warnings(record)
    if not for_good:
        return WrittenRecord.excerpt(change.retire_record(caller, record), warnings=warnings)
    revisions = forget.forget_record(caller, record)
    return ForgottenRecord(id=record.id, pid=record.pid, revisions=revisions, warnings=warnings)


def _successor(caller: Caller, args: RecordArguments, record: Record) -> Record:
    pid, kind = args.pid or record.pid, Kind(record.kind)
    return selectors.get_record(caller, args.required("by"), pid=pid, kind=kind)


def _set_pin(caller: Caller, record: Record, *, is_pinned: bool) -> PinnedRecord:
    if is_pinned:
        return PinnedRecord.excerpt(record, pinned=True, warnings=pins.pin_record(caller, record))
    pins.unpin_record(caller, record)
    return PinnedRecord.excerpt(record, pinned=False)


def _create(caller: Caller, args: RecordArguments) -> NewRecord:
    fields = args.model_dump(include={"kind", "title", "status", "tags"}, exclude_none=True)
    record = Record(text=args.required("text"), **fields)
    namespace = Namespace.of(get_project(caller, args.pid))
    return NewRecord.written(caller, create.create_record(caller, namespace, record))


def _revise(caller: Caller, args: RecordArguments, record: Record) -> WrittenRecord:
    if (args.status or "").lower() == "retired":
        raise InvalidError(
            "invalid_status", "Retiring is not a status.", 'Call with action="retire".'
        )
    changes = args.model_dump(include={"title", "text", "status", "tags"})
    revision, warnings = change.revise_record(caller, record, **changes)
    return WrittenRecord.of(revision, warnings=warnings)


def _list(caller: Caller, args: RecordArguments) -> Page[CheckedRecord]:
    records = selectors.records_in(caller, args.pid)
    records = selectors.list_records(records, kind=args.kind, status=args.status, tags=args.tags)
    return anchors.page_of(caller, records, args)


class TextsArguments(Arguments):
    texts: list[str] = []


class IsForgotten(Result):
    forgotten: bool


@verb(Role.AGENT, toolset=None)
def prism_is_forgotten(caller: Caller, args: TextsArguments) -> IsForgotten:
    """Tell whether any of these texts holds forgotten words. A client asks about its spool."""
    return IsForgotten(forgotten=forget.quotes_forgotten(caller, args.texts))
