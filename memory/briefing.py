"""The records that an agent is shown as it enters a project."""

from collections.abc import Iterable

from django.db.models import Case, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from memory import anchors, selectors, wraps
from memory.models import Kind, Record, RecordQuerySet
from memory.schemas import Provenance
from memory.statuses import EFFECTIVE
from prism_core.caller import Caller
from prism_host.protocol.arguments import JsonObject
from projects.models import Checkpoint, Project

_MOST_ITEMS = 20
_MOST_RECENT = 3
_EXCERPT_CHARACTERS = 160
_SOURCE = {
    "migration_source",
    "source_file",
    "source_created_at",
    "source_date_basis",
    "legacy_pid",
}
# The time of an import says nothing about how recent its records are.
_WHEN = Coalesce(
    "occurred_at", "source_created_at", Case(When(migration_source="", then="created_at"))
)
_RECENT_FIRST = (_WHEN.desc(nulls_last=True), "-number")


def sections(caller: Caller, project: Project) -> JsonObject:
    records = Record.objects.filter(namespace=project.namespace)
    recent = records.in_force().order_by(*_RECENT_FIRST)
    # A finished retro is still worth reading.
    retros = records.filter(kind=Kind.RETRO).in_force(statuses=EFFECTIVE)
    lists = {
        "todos": (selectors.list_todos(project), _MOST_ITEMS),
        "decisions": (recent.filter(kind=Kind.DECISION), _MOST_ITEMS),
        "plans": (recent.filter(kind=Kind.PLAN), _MOST_RECENT),
        "retros": (retros.order_by(*_RECENT_FIRST), _MOST_RECENT),
    }
    wrap = wraps.last_wrap(project, caller.origin.branch)
    checkpoint = _checkpoint(caller, project)
    return {name: _items(caller, records[:most]) for name, (records, most) in lists.items()} | {
        "last_wrap": _wrap(wrap) if wrap else None,
        "checkpoint": _work(checkpoint) if checkpoint else None,
        "totals": {name: records.count() for name, (records, _) in lists.items()},
    }


def reminders(caller: Caller, project: Project) -> list[str]:
    found = []
    newest = wraps.wraps_of(project).first()
    if newest and newest != wraps.last_wrap(project, caller.origin.branch):
        found.append(f"{newest.label} is a newer wrap, on {newest.branch}: prism_record gets it.")
    if _checkpoint(caller, project):
        found.append("Unwrapped work: a conversation stopped without prism_wrap. See checkpoint.")
    if count := _written_since(project, newest).count():
        found.append(f"Unwrapped work: no wrap covers {count} new record(s). End with prism_wrap.")
    return found


def _written_since(project: Project, wrap: Record | None) -> RecordQuerySet:
    records = Record.objects.filter(namespace=project.namespace, migration_source="").listed()
    return records.filter(created_at__gt=wrap.created_at) if wrap else records


def _checkpoint(caller: Caller, project: Project) -> Checkpoint | None:
    checkpoints = project.checkpoints.all()
    return checkpoints.filter(branch=caller.origin.branch or "").first() or checkpoints.first()


def _items(caller: Caller, records: Iterable[Record]) -> list[JsonObject]:
    listed = list(records)
    return list(map(_item, listed, anchors.doubt_fields(caller, listed)))


def _item(record: Record, checked: JsonObject) -> JsonObject:
    words = " ".join(record.text[: 4 * _EXCERPT_CHARACTERS].split())
    item: JsonObject = {
        "id": str(record.id),
        "number": record.number,
        "title": _excerpt(record.title),
        "text": _excerpt(words),
        "status": record.shown_status,
        "priority": record.priority,
    }
    if doubts := checked.get("doubts"):
        item |= {"label": anchors.marked(record.label, checked), "doubts": doubts[:2]}
    if record.migration_source:
        item["provenance"] = Provenance.of(record).model_dump(mode="json", include=_SOURCE)
    return {name: value for name, value in item.items() if value != ""}


def _excerpt(text: str) -> str:
    return text[:_EXCERPT_CHARACTERS] + "..." if len(text) > _EXCERPT_CHARACTERS else text


def _wrap(wrap: Record) -> JsonObject:
    summary, next_steps = wraps.split(wrap.text)
    return {"id": str(wrap.id), "summary": summary, "next_steps": next_steps} | _origin(wrap)


def _work(checkpoint: Checkpoint) -> JsonObject:
    work = {"commits": checkpoint.commits, "changed_files": checkpoint.changed_files}
    return work | _origin(checkpoint)


def _origin(row: Record | Checkpoint) -> JsonObject:
    return {
        "at": timezone.localtime(row.created_at).isoformat(timespec="seconds"),
        "by": row.persona or row.author,
        "machine": row.machine or None,
        "branch": row.branch or None,
    }
