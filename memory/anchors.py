"""Records' claims about the code, and the doubts that checkouts have reported of them.

The server has no checkout. It keeps what clients find, and hands each client what it needs to check
a record against its own files: see `prism_host.local.code`.
"""

from collections.abc import Sequence
from datetime import datetime, time, timedelta
from itertools import product
from typing import Any, TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import Case, QuerySet, When
from django.utils import timezone
from pydantic import ValidationError

from memory.models import Anchors, Kind, Record, RecordQuerySet
from memory.namespaces import Namespace
from memory.schemas import Checked, CheckedRecord
from memory.services import rows
from memory.statuses import IN_FORCE, UNDECIDED
from prism_core.caller import Caller
from prism_core.prepared import prepared
from prism_core.schemas import Page, PageArguments
from prism_core.services.audit import audit
from prism_host.protocol import DOUBTED
from prism_host.protocol.anchors import Anchor, Anchoring, Claims, Doubt, Finding, claiming_text
from prism_host.protocol.errors import ConflictError, InvalidError
from prism_host.protocol.masking import mask_json
from prism_host.protocol.snapshots import is_within
from projects.models import Project

Shape = TypeVar("Shape", Anchoring, Doubt)

# A record that is finished, turned down or replaced claims nothing about today's code.
_OPEN_TO_DOUBT = (*IN_FORCE, *UNDECIDED)
_BRIEFED_FIRST = Case(When(kind__in=(Kind.DECISION, Kind.TODO, Kind.PLAN), then=0), default=1)


def open_to_doubt(records: RecordQuerySet) -> RecordQuerySet:
    """The kinds that a briefing lists come first, and then the newest.

    A turn of a conversation is checked only when it is read: nobody needs to settle its doubts.
    """
    return (
        records.deliberate().in_force(_OPEN_TO_DOUBT).order_by(_BRIEFED_FIRST, "-created_at", "-id")
    )


def doubted(records: RecordQuerySet) -> QuerySet[Anchors]:
    """Decisions first, since agents obey them."""
    rows = Anchors.objects.exclude(doubts=[]).filter(record__in=open_to_doubt(records).order_by())
    decisions_first = Case(When(record__kind=Kind.DECISION, then=0), default=1)
    return rows.select_related("record__project").order_by(decisions_first, "-record__created_at")


def doubt_fields(caller: Caller, records: Sequence[Record]) -> list[dict[str, Any]]:
    """For each record, the fields that `CheckedRecord` adds."""
    ids = {record.id for record in records if _is_open_to_doubt(record)}
    stored = {row.record_id: row for row in _anchors_of(ids=list(ids))} if ids else {}
    return [
        _fields(caller, record, stored.get(record.id)) if record.id in ids else {}
        for record in records
    ]


def marked(label: str, fields: dict[str, Any]) -> str:
    return label + DOUBTED if "doubts" in fields else label


def whole(caller: Caller, record: Record, offset: int) -> CheckedRecord:
    (fields,) = doubt_fields(caller, [record])
    shown = {"text": record.text[offset:], "truncated": offset > 0}
    return CheckedRecord.of(record, **shown, **fields, label=marked(record.label, fields))


def page_of(caller: Caller, records: RecordQuerySet, paging: PageArguments) -> Page[CheckedRecord]:
    shown = paging.window(records)
    items = [
        CheckedRecord.excerpt(record, **fields, label=marked(record.label, fields))
        for record, fields in zip(shown, doubt_fields(caller, shown), strict=True)
    ]
    return Page(items=items, total=records.count())


def anchors_in(row: Anchors) -> Sequence[Anchor]:
    anchoring = _read(Anchoring, row.anchoring)
    return anchoring.anchors if anchoring else ()


def anchored_names(record: Record, paths: Sequence[str]) -> list[str]:
    """What the record calls the things in these files or folders that it is anchored to."""
    row = getattr(record, "anchors", None)
    return [
        anchor.name.rpartition("/")[2]
        for anchor in (anchors_in(row) if row else ())
        if anchor.is_specific and any(is_within(*pair) for pair in product(anchor.paths, paths))
    ]


def last_known(caller: Caller, row: Anchors) -> list[Doubt]:
    """A record is trusted on its own branch, whatever was found on another."""
    doubts = [doubt for each in row.doubts if (doubt := _read(Doubt, each))]
    anchoring = _read(Anchoring, row.anchoring) if doubts else None
    if anchoring and anchoring.branch and anchoring.branch == caller.origin.branch:
        return [doubt for doubt in doubts if doubt.reason != "branch"]
    return doubts


@transaction.atomic(savepoint=False)
def keep_findings(caller: Caller, project: Project, findings: Sequence[Finding]) -> int:
    """Store what a checkout found. Returns of how many records, since some may be gone."""
    Namespace.of(project).lock()
    records = Record.objects.filter(namespace=project.namespace)
    ids = set(records.filter(id__in=[each.id for each in findings]).values_list("id", flat=True))
    stored = {row.record_id: row for row in _anchors_of(ids=list(ids))} if ids else {}
    for finding in findings:
        if finding.id in ids:
            _apply(caller, stored.setdefault(finding.id, Anchors(record_id=finding.id)), finding)
    Anchors.objects.bulk_create(
        stored.values(),
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["anchoring", "doubts", "checked_at", "machine", "branch", "commit"],
    )
    return len(stored)


@transaction.atomic(savepoint=False)
def confirm_record(caller: Caller, record: Record) -> Record:
    """Say that a record still holds. Its doubts end, and it is anchored afresh."""
    if not record.project:
        raise InvalidError(
            "not_in_a_project",
            f"{record.label} belongs to no project, so no code can cast doubt on it.",
            "There is nothing to confirm.",
        )
    if (newest := rows.lock_newest(record)).id != record.id:
        raise ConflictError(
            "stale_revision",
            f"{record.label} has a newer revision, {newest.id}.",
            "Read that one, and confirm it if it holds.",
        )
    row, _ = Anchors.objects.get_or_create(record=newest)
    # It is anchored where its doubts were found, so that the same ones do not return.
    is_committed = all(each.commit or each.reason == "branch" for each in last_known(caller, row))
    row.commit = row.commit if row.doubts and is_committed else ""
    row.anchoring, row.doubts = None, []
    row.confirmed_at, row.confirmed_by = timezone.now(), caller.name
    row.save()
    audit(caller, "record.confirm", [newest], newest.pid)
    return newest


def doubted_for(caller: Caller, project: Project) -> list[UUID]:
    found = doubted(Record.objects.filter(namespace=project.namespace)).select_related(None)
    return [row.record_id for row in found if last_known(caller, row)]


def reminders(caller: Caller, project: Project) -> list[str]:
    if not (count := len(doubted_for(caller, project))):
        return []
    return [
        f"The code disagrees with {count} record(s); `prism verify` lists them. Settle each that "
        "you meet with prism_record: confirm, revise, supersede or retire."
    ]


@prepared
def _anchors_of(*, ids: list[UUID]) -> QuerySet[Anchors]:
    return Anchors.objects.filter(record__any=ids)


def _is_open_to_doubt(record: Record) -> bool:
    return (
        bool(record.project_id)
        and record.is_newest
        and record.shown_status in _OPEN_TO_DOUBT
        and not (record.superseded_at and record.superseded_at <= timezone.now())
        and record.effective_at <= timezone.now()
    )


def _fields(caller: Caller, record: Record, row: Anchors | None) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if row and (doubts := last_known(caller, row)):
        fields["doubts"] = [doubt.shown() for doubt in doubts]
        fields["checked"] = Checked(
            at=row.checked_at,
            machine=row.machine or None,
            branch=row.branch or None,
            commit=row.commit or None,
        )
    if caller.origin.project == record.pid:
        fields["claims"] = claims_of(record, row)
    return fields


def claims_of(record: Record, row: Anchors | None) -> dict[str, Any] | None:
    """None if there is nothing to check, which spares the client the loading of its parsers."""
    anchoring = _read(Anchoring, row.anchoring) if row else None
    is_todo = record.kind == Kind.TODO
    if anchoring and not (anchoring.anchors or anchoring.work or is_todo):
        return None
    claims = Claims(
        anchoring=anchoring,
        text=claiming_text(record.title, record.text) if is_todo or not anchoring else "",
        todo_label=record.short_label if is_todo else "",
        **({} if anchoring else _when_written(record, row)),
    )
    return claims.model_dump(mode="json", exclude_defaults=True)


def _when_written(record: Record, row: Anchors | None) -> dict[str, Any]:
    if row and row.confirmed_at:
        return {
            "commit": row.commit,
            "written_at": row.confirmed_at,
            "is_about_disk": not row.commit,
        }
    is_imported = bool(record.migration_source) and record.revision == 1
    stated = record.occurred_at or (record.source_created_at if is_imported else None)
    # The commit of an import, or of a write about an earlier day, is not the record's own.
    if stated and (is_imported or stated < record.created_at - timedelta(days=1)):
        return {"written_at": _end_of_bare_day(stated)}
    return {"commit": record.commit, "branch": record.branch, "written_at": record.created_at}


def _end_of_bare_day(moment: datetime) -> datetime:
    """A record that has only a date may be about any commit of that day."""
    is_midnight = time.min in (moment.time(), timezone.localtime(moment).time())
    return moment + timedelta(days=1, seconds=-1) if is_midnight else moment


def _apply(caller: Caller, row: Anchors, finding: Finding) -> None:
    if finding.anchoring:
        if not _replaces(caller, finding.anchoring, row):
            return
        row.anchoring, row.doubts = as_stored(finding.anchoring.model_dump(mode="json")), []
    # Without an anchoring, the record was confirmed while this checkout was being checked.
    if finding.doubts is not None and row.anchoring:
        row.doubts = as_stored([doubt.model_dump(mode="json") for doubt in finding.doubts])
        row.checked_at = timezone.now()
        for name in ("machine", "branch", "commit"):
            setattr(row, name, caller.signature[name])


def _replaces(caller: Caller, new: Anchoring, row: Anchors) -> bool:
    """What was found in the writer's own files outranks what was found later, in history."""
    old = _read(Anchoring, row.anchoring)
    if old is None or not new.checkout:
        return old is None
    return not (caller.origin.written_at and old.checkout and old.found_at > new.found_at)


def as_stored(found: Any) -> Any:
    return mask_json(found, by_name=False)[0]


def _read(shape: type[Shape], stored: object) -> Shape | None:
    """None for what was edited in an export until it made no sense. It is then found again."""
    try:
        return shape.model_validate(stored) if stored else None
    except ValidationError:
        return None
