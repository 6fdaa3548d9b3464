from typing import Literal
from uuid import UUID

from inbox import selectors, services
from inbox.schemas import ItemOut
from memory.models import Kind
from memory.namespaces import PERSONAL, Namespace
from memory.schemas import Stored
from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Name, Page, PageArguments
from prism_host.protocol.arguments import Arguments
from prism_host.protocol.writes import CaptureArguments
from projects.selectors import get_project


@verb(Role.AGENT, toolset="core")
def prism_capture(caller: Caller, args: CaptureArguments) -> Stored:
    """Keep a thought that belongs to no project yet in the inbox, for the person to triage."""
    written = services.capture(
        caller, text=args.text, tags=args.tags, session_context=args.session_context
    )
    return Stored.of(caller, written).model_copy(update={"id": written.record.first_revision_id})


class InboxArguments(PageArguments):
    action: Literal["list"] = "list"
    status_filter: Literal["open", "triaged", "discarded", "all"] = "open"


@verb(Role.READER)
def prism_inbox(caller: Caller, args: InboxArguments) -> Page[ItemOut]:
    """List captured items, oldest first, each with the project that it most resembles."""
    items = selectors.visible_items(caller)
    if args.status_filter != "all":
        items = items.filter(status=args.status_filter)
    return Page(items=ItemOut.with_suggestions(caller, args.window(items)), total=items.count())


class TriageArguments(Arguments):
    action: Literal["to_project", "to_personal", "discard", "reopen"]
    inbox_id: UUID
    target_pid: Name | None = None
    target_scope: Literal["project", "personal", "global:personal"] | None = None
    kind: Literal["note", "decision", "todo"] = "note"


@verb(Role.AGENT)
def prism_triage(caller: Caller, args: TriageArguments) -> ItemOut:
    """Move an inbox item to where the person says it belongs. Never decide for them."""
    item = selectors.get_item(caller, args.inbox_id)
    match args.action:
        case "to_project":
            project = get_project(caller, args.required("target_pid"))
            item = services.promote(caller, item, Namespace.of(project), Kind(args.kind))
        case "to_personal":
            item = services.promote(caller, item, PERSONAL, Kind(args.kind))
        case "discard":
            item = services.discard(caller, item)
        case "reopen":
            item = services.reopen(caller, item)
    return ItemOut.of(item)
