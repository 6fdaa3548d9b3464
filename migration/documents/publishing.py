"""Storing a plan's words where nobody sees them, then making them visible in one short step."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import OperationalError, transaction
from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from memory.index import writer
from memory.models import Record
from memory.namespaces import Namespace
from memory.services import change, rows
from migration import selectors
from migration.documents.batches import BATCH, batches, prepare_save, save_all
from migration.documents.payloads import Details, Entry, Outcome, Payload
from migration.models import Change, Imported, Plan, PlanItem
from migration.plans import Report
from prism_core.caller import Caller
from prism_core.database import execute
from prism_core.services.audit import audit
from projects.models import Project

Indexer = Callable[[Sequence[Record]], object]

_MANY = 1000


def stage(caller: Caller, plan: Plan, report: Report) -> None:
    """A staged row has its item's id, which is how a second attempt knows what is done."""
    namespace = Namespace.of(plan.project)
    work = selectors.work_of(plan).filter(payload__has_words=True)
    waiting = list(work.exclude(id__in=staged_rows(plan).values("id")))
    revised = Record.objects.filter(id__in=[item.record_id for item in waiting])
    numbers = dict(revised.values_list("id", "number"))
    records = [_record_for(item, numbers.get(item.record_id or item.id)) for item in waiting]
    # All at once and outside the batches, which would hold up other writers' numbers.
    rows.assign_numbers(namespace, records)

    total = work.count()
    done = total - len(waiting)
    # Embedding a large import as it goes would take the processor from it.
    index = writer.add_records if total <= BATCH else writer.add_keywords
    for batch in batches(records):
        report(done, total, "Storing records")
        _store(caller, namespace, batch, index)
        done += len(batch)
    if total >= _MANY:
        # PostgreSQL would take the project for small, and read all of it for each batch to come.
        execute("ANALYZE memory_record (namespace, source_key, is_newest, is_withheld)")


def staged_rows(plan: Plan) -> QuerySet[Record]:
    return Record.objects.filter(is_withheld=True, id__in=plan.items.values("id"))


def discard(records: QuerySet[Record]) -> None:
    if staged := list(records):
        writer.remove_records(staged)
        Record.objects.filter(id__in=[record.id for record in staged]).delete()


def _record_for(item: PlanItem, number: int | None) -> Record:
    """A revision is staged as a record of its own: agents may revise the old one meanwhile."""
    payload = Payload.model_validate(item.payload)
    return Record(
        id=item.id,
        kind=item.kind,
        title=payload.title,
        text=payload.text,
        source_key=item.key,
        is_withheld=True,
        **{"number": number, "source_file": item.source_file} | payload.changes(),
    )


@transaction.atomic
def _store(caller: Caller, namespace: Namespace, records: Sequence[Record], index: Indexer) -> None:
    # Locked, so that whatever is forgotten meanwhile is either gone already or waits for us.
    wanted = PlanItem.objects.filter(id__in=[record.id for record in records])
    ids = set(wanted.select_for_update().values_list("id", flat=True))
    records = [record for record in records if record.id in ids]
    for record in records:
        rows.prepare(caller, namespace, record)
    Record.objects.bulk_create(records)
    index(records)


_PLACEMENT = ("first_revision_id", "revision", "is_newest", "thread", "fingerprint")
_HANDOVER = ("is_newest", "superseded_by_id", "superseded_at", "retired_at")
_ATTEMPTS_WITHOUT_LOCK = 3


class _OvertakenError(Exception):
    """An agent changed one of the records while their changes were being worked out."""


@dataclass
class _Step:
    item: PlanItem
    payload: Payload
    record: Record
    previous: Record | None = None
    before: Details | None = None


def publish(caller: Caller, plan: Plan) -> None:
    for _ in range(_ATTEMPTS_WITHOUT_LOCK):
        # Forgetting a record locks in the other order, so a deadlock is one way to be overtaken.
        with suppress(_OvertakenError, OperationalError), transaction.atomic():
            return _publish(caller, plan)
    Namespace.of(plan.project).lock()
    return _publish(caller, plan)


def _publish(caller: Caller, plan: Plan) -> None:
    namespace, now = Namespace.of(plan.project), timezone.now()
    versions = _versions(plan)
    items = list(selectors.work_of(plan))
    staged = staged_rows(plan).defer("text").in_bulk()
    payloads = {item.id: Payload.model_validate(item.payload) for item in items}
    new = [
        _Step(item, payloads[item.id], staged[item.id])
        for item in items
        if item.change == Change.NEW and item.id in staged
    ]
    Record.objects.filter(id__any=[step.record.id for step in new]).update(is_withheld=False)
    changed = _change_records(plan, [i for i in items if i.change != Change.NEW], payloads, now)
    replaced = [step for step in new if _is_superseded(step)]
    _supersede(plan.project, [*replaced, *changed], now)
    save_all([step.record for step in replaced], _HANDOVER)
    _keep_outcomes(plan.project, [*new, *changed])
    discard(staged_rows(plan).exclude(id__any=[s.record.id for s in changed]))
    audit(caller, "record.import", [step.record for step in (*new, *changed)], namespace.pid)
    # Nobody else can touch a new record, so a first import needs no lock.
    if changed:
        _save_changes(plan, changed, versions)


def _save_changes(plan: Plan, steps: Sequence[_Step], versions: Mapping[UUID, str]) -> None:
    revised = [step.previous for step in steps if step.previous and step.previous != step.record]
    records = [step.record for step in steps]
    hand_over = prepare_save(revised, _HANDOVER)
    save = prepare_save(records, [*Details.model_fields, *_PLACEMENT, "is_withheld"])
    gone_or_back = [
        step.record
        for step in steps
        if step.record.revision > 1
        and step.before
        and step.before.retired_at != step.record.retired_at
    ]

    Namespace.of(plan.project).lock()
    if _versions(plan) != versions:
        raise _OvertakenError
    hand_over()
    save()
    retire_earlier_revisions(gone_or_back)


def _versions(plan: Plan) -> dict[UUID, str]:
    """PostgreSQL's own mark of the last write to each record that the plan changes."""
    keys = selectors.work_of(plan).exclude(change=Change.NEW).values("key")
    records = Record.objects.newest().filter(namespace=plan.project.namespace, source_key__in=keys)
    return dict(records.order_by().values_list("id", RawSQL("memory_record.xmin::text", [])))


def newest_by_key(project: Project, keys: Iterable[str]) -> dict[str, Record]:
    records = Record.objects.newest().filter(namespace=project.namespace, source_key__in=list(keys))
    return {record.source_key: record for record in records}


def write_ledger(project: Project, entries: Mapping[str, Entry | None]) -> None:
    Imported.objects.filter(project=project, key__in=list(entries)).delete()
    Imported.objects.bulk_create(
        (Imported(project=project, key=key, **e.as_json()) for key, e in entries.items() if e),
        batch_size=1000,
    )


def retire_earlier_revisions(records: Sequence[Record]) -> None:
    """Each revision is retired, or back, when its newest is."""
    by_moment: dict[datetime | None, list[Record]] = {}
    for record in records:
        by_moment.setdefault(record.retired_at, []).append(record)
    for moment, alike in by_moment.items():
        line = Q(first_revision_id__any=[record.first_revision_id for record in alike])
        Record.objects.filter(line, is_newest=False).update(retired_at=moment)


def _change_records(
    plan: Plan, items: Sequence[PlanItem], payloads: Mapping[UUID, Payload], now: datetime
) -> list[_Step]:
    """Each change lands on the record as it is now, whatever agents did since the preview."""
    current = newest_by_key(plan.project, (item.key for item in items))
    staged = staged_rows(plan).in_bulk()
    steps = []
    for item in items:
        if not (previous := current.get(item.key)):
            continue
        payload, before = payloads[item.id], Details.of(previous)
        record = staged.get(item.id, previous)
        kept = dict(before) | ({} if record is previous else {"occurred_at": None})
        for name, value in (kept | payload.changes()).items():
            setattr(record, name, value)
        if payload.after.statement.is_gone:
            record.retired_at = record.retired_at or now
        elif payload.before and payload.before.statement.is_gone:
            record.retired_at = None
        if record is not previous:
            record.first_revision_id, record.thread = previous.first_revision_id, previous.thread
            record.revision = previous.revision + 1
            previous.retired_at = record.retired_at
            change.hand_over(previous, record)
        record.is_withheld = False
        record.fingerprint = rows.fingerprint(record)
        steps.append(_Step(item, payload, record, previous, before))
    return steps


def _is_superseded(step: _Step) -> bool:
    return step.payload.after.statement.status == "superseded"


def _supersede(project: Project, steps: Sequence[_Step], now: datetime) -> None:
    keys = filter(None, (step.payload.after.statement.successor for step in steps))
    records = newest_by_key(project, keys) | {step.item.key: step.record for step in steps}
    for step in steps:
        new = step.payload.after.statement
        old = step.payload.before.statement if step.payload.before else None
        was_superseded = bool(old and old.status == "superseded")
        if (_is_superseded(step), new.successor) == (was_superseded, old and old.successor):
            continue
        record = step.record
        if _is_superseded(step):
            successor = records.get(new.successor or "")
            record.superseded_by = successor
            # With no successor's date, all that is known is that it no longer holds now.
            record.superseded_at = (successor and successor.source_created_at) or now
        else:
            record.superseded_by = record.superseded_at = None


def _keep_outcomes(project: Project, steps: Sequence[_Step]) -> None:
    for step in steps:
        step.item.record_id = step.record.id
        step.item.outcome = Outcome(
            record_id=step.record.id,
            after=Details.of(step.record),
            previous_id=step.previous.id if step.previous else None,
            before=step.before,
        ).as_json()
    save_all([step.item for step in steps], ["record_id", "outcome"])
    write_ledger(project, {step.item.key: step.payload.after for step in steps})
