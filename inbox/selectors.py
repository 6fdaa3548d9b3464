import re
from collections.abc import Sequence
from uuid import UUID

from django.db.models import QuerySet

from inbox.models import InboxItem
from memory.index.resemblance import closest_namespaces
from memory.models import Kind
from memory.namespaces import INBOX
from prism_core.caller import Caller
from prism_host.protocol.errors import NotFoundError
from projects.models import Project
from projects.selectors import visible_projects

# What an item can become besides a note, each with the ways in which such a text begins.
_BEGINNINGS = {
    Kind.TODO: re.compile(
        r"[-*\s]*+(?:\[ ?\]|(?:todo|fixme)\b|(?:to[ -]do|task|reminder)\s*:"
        r"|(?:remember|remind me|(?:(?:i|we) )?(?:still )?(?:need|have)) to\b|don.?t forget\b)",
        re.IGNORECASE,
    ),
    Kind.DECISION: re.compile(
        r"[-*\s]*+(?:(?:decision|adr)\s*:|(?:(?:i|we)(?:.ve| have)? )?"
        r"(?:decided|agreed|chose|settled on)\b|from now on\b)",
        re.IGNORECASE,
    ),
}
KINDS = (Kind.NOTE, *_BEGINNINGS)


def visible_items(caller: Caller) -> QuerySet[InboxItem]:
    """Oldest first."""
    INBOX.require_access(caller)
    return InboxItem.objects.filter(record__retired_at=None).select_related("record", "promoted_to")


def open_items(caller: Caller) -> QuerySet[InboxItem]:
    return visible_items(caller).filter(status=InboxItem.Status.OPEN)


def get_item(caller: Caller, item_id: UUID) -> InboxItem:
    if item := visible_items(caller).filter(id=item_id).first():
        return item
    raise NotFoundError(
        "inbox_item_not_found", f"There is no inbox item {item_id}.", "prism_inbox lists them."
    )


def suggest_projects(caller: Caller, items: Sequence[InboxItem]) -> dict[UUID, Project]:
    """For each open item, the one project that it names, or else the one that it resembles."""
    waiting = [item for item in items if item.status == InboxItem.Status.OPEN]
    projects = {project.namespace: project for project in visible_projects(caller)}
    closest = closest_namespaces([item.record for item in waiting], list(projects))
    suggestions = {}
    for item in waiting:
        named = [project for project in projects.values() if _names(item.record.text, project)]
        if len(named) == 1:
            suggestions[item.id] = named[0]
        elif item.record_id in closest:
            suggestions[item.id] = projects[closest[item.record_id]]
    return suggestions


def suggest_kind(item: InboxItem) -> Kind:
    """By a tag, or by how it begins: "TODO: renew the certificate" is a todo."""
    tags = {tag.lower() for tag in item.record.tags}
    for kind, beginning in _BEGINNINGS.items():
        if kind in tags or beginning.match(item.record.text):
            return kind
    return Kind.NOTE


def reminders(caller: Caller, project: Project) -> list[str]:
    count = 0 if caller.tied_to else open_items(caller).count()
    waiting = "1 inbox item waits" if count == 1 else f"{count} inbox items wait"
    return [f"{waiting} for triage: offer to go through prism_inbox."] if count else []


def _names(text: str, project: Project) -> bool:
    name = rf"(?<![\w-])(?:{re.escape(project.name)}|{project.pid})(?![\w-])"
    return bool(re.search(name, text, re.IGNORECASE))
