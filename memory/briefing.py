"""The records that an agent is shown as it enters a project."""

from collections.abc import Iterable
from functools import partial

from django.db.models import Case, Q, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from memory import anchors, pins, selectors, wraps
from memory.models import Edit, Kind, Record, RecordQuerySet
from memory.schemas import Provenance
from memory.statuses import EFFECTIVE, PLAIN, Status
from prism_core.caller import Caller
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.statuses import Priority
from projects.models import Checkpoint, Project

_MOST_ITEMS = 20
_MOST_RECENT = 3
_MOST_CHANGES = 8
_EXCERPT_CHARACTERS = 160
_PINNED_CHARACTERS = 500
_OF_ANY_KIND = ("pinned", "changes", "doubted")
_SOURCE = {"migration_source", "source_file", "source_created_at"}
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
    wrap = wraps.last_wrap(project, caller.origin.branch)
    pinned = pins.pinned_in(selectors.recall_namespaces_of(caller, [project]))
    doubted = anchors.doubted_for(caller, project)
    lists = {
        "pinned": (pinned, _MOST_ITEMS),
        "changes": (_changed_since(project, wrap).exclude(id__in=pinned), _MOST_CHANGES),
        "doubted": (anchors.open_to_doubt(records.filter(id__in=doubted)), _MOST_RECENT),
        "todos": (selectors.list_todos(project), _MOST_ITEMS),
        "decisions": (recent.filter(kind=Kind.DECISION), _MOST_ITEMS),
        "plans": (recent.filter(kind=Kind.PLAN), _MOST_RECENT),
        "retros": (retros.order_by(*_RECENT_FIRST), _MOST_RECENT),
    }
    checkpoint = _checkpoint(caller, project)
    shown = {name: _items(caller, name, each[:most]) for name, (each, most) in lists.items()}
    return shown | {
        "last_wrap": _wrap(wrap) if wrap else None,
        "checkpoint": _work(checkpoint) if checkpoint else None,
        "totals": {name: each.count() if shown[name] else 0 for name, (each, _) in lists.items()},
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


def _changed_since(project: Project, wrap: Record | None) -> RecordQuerySet:
    """Written, reworded or given another status, newest first. A draft is nobody's news yet."""
    if wrap is None:
        return Record.objects.none()
    edits = Edit.objects.filter(field="status", created_at__gt=wrap.created_at)
    # Given a subquery in place of these ids, PostgreSQL reads every record of every project.
    edited = set(edits.filter(record__namespace=project.namespace).values_list("record", flat=True))
    of_project = Record.objects.filter(namespace=project.namespace).listed()
    records = _written_since(project, wrap) | of_project.filter(first_revision_id__any=edited)
    now = timezone.now()
    of_another_time = Q(superseded_at__lte=now) | Q(occurred_at__gt=now)
    return records.exclude(of_another_time | Q(status=Status.DRAFT) | Q(kind=Kind.WRAP))


def _checkpoint(caller: Caller, project: Project) -> Checkpoint | None:
    checkpoints = project.checkpoints.all()
    return checkpoints.filter(branch=caller.origin.branch or "").first() or checkpoints.first()


def _items(caller: Caller, section: str, records: Iterable[Record]) -> list[JsonObject]:
    listed = list(records)
    return list(map(partial(_item, section), listed, anchors.doubt_fields(caller, listed)))


def _item(section: str, record: Record, checked: JsonObject) -> JsonObject:
    """Without what goes without saying, such as that a todo is open."""
    length = _PINNED_CHARACTERS if section == "pinned" else _EXCERPT_CHARACTERS
    doubts = checked.get("doubts", [])[:1]
    is_mixed = section in _OF_ANY_KIND
    item: JsonObject = {
        "id": str(record.id),
        "label": anchors.marked(record.label, checked) if is_mixed or doubts else None,
        "number": None if is_mixed else record.number,
        "title": _excerpt(record.title, length),
        "text": _excerpt(" ".join(record.text[: 4 * length].split()), length),
        "status": None if record.shown_status in PLAIN else record.shown_status,
        "priority": None if record.priority == Priority.NORMAL else record.priority,
        "doubts": doubts,
    }
    # The lists of decisions and plans have the text.
    if section == "changes" and record.title:
        del item["text"]
    if record.migration_source and not is_mixed:
        source = Provenance.of(record)
        item["provenance"] = source.model_dump(mode="json", include=_SOURCE, exclude_none=True)
    return {name: value for name, value in item.items() if value or value == 0}


def _excerpt(text: str, length: int) -> str:
    return text[:length] + "..." if len(text) > length else text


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
