"""One record replacing another, which it does only while it is itself in force."""

from collections.abc import Collection, Sequence
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from memory import hooks, selectors
from memory.history import END_OF_TIME, History, Succession
from memory.models import Kind, Record, Supersession
from memory.namespaces import Namespace
from memory.services import rows
from memory.statuses import Status
from prism_core.caller import Caller
from prism_core.services.audit import audit
from prism_host.protocol.errors import ConflictError, InvalidError


@transaction.atomic(savepoint=False)
def supersede_record(caller: Caller, record: Record, *, by: Record) -> list[str]:
    """Have `by` replace `record`, from the time that it takes effect. Returns warnings."""
    hooks.before_change(record)
    if record.namespace != by.namespace:
        raise InvalidError(
            "other_namespace",
            f"{record.label} is in {record.namespace}, and its successor in {by.namespace}.",
            "A record can supersede only records of its own project.",
        )
    record = rows.lock_newest(record)
    if _leads_to(rows.lock_newest(by), record):
        raise ConflictError(
            "supersession_cycle",
            f"{record.label} would come to supersede itself.",
            f'To go back to {by.label}, call prism_record with action="unsupersede" on it first.',
        )
    ends = {"record_id": record.first_revision_id, "successor_id": by.first_revision_id}
    undone = list(Supersession.objects.filter(**ends).values_list("undone_at", flat=True))
    if all(undone):
        since = max(by.effective_at, caller.written_at) if undone else by.effective_at
        Supersession.objects.create(
            **ends, since=since, created_at=caller.written_at, **caller.signature
        )
        audit(caller, "record.name_successor", [record, by], record.pid)
    settle(caller, [record.first_revision_id])
    record.refresh_from_db()
    return _explain(record, by)


@transaction.atomic(savepoint=False)
def unsupersede_record(caller: Caller, record: Record, *, by: Record | None = None) -> Record:
    """Undo what `by` says of it or, without `by`, what every successor does."""
    hooks.before_change(record)
    record = rows.lock_newest(record)
    standing = Supersession.objects.filter(record=record.first_revision_id, undone_at=None)
    is_replaced = record.superseded_at is not None or record.status == Status.SUPERSEDED
    if by:
        standing = standing.filter(successor=by.first_revision_id)
        is_replaced = _is_same(record.superseded_by, by)
    if not standing.update(undone_at=timezone.now()) and not is_replaced:
        raise ConflictError(
            "not_superseded",
            f"{by.label if by else 'No record'} {'does not supersede' if by else 'supersedes'} "
            f"{record.label}.",
            "prism_record's get shows its successor, as `superseded_by`.",
        )
    if is_replaced:
        _save(caller, record, None)
    else:
        audit(caller, "record.unsupersede", [record], record.pid)
    settle(caller, [record.first_revision_id, *_named_by([record.first_revision_id])])
    record.refresh_from_db()
    return record


def follow_successor(caller: Caller, successor: Record) -> None:
    """Call it when a record has come into force, or may have left it."""
    settle(caller, _named_by([successor.first_revision_id]))


def settle_namespace(caller: Caller, namespace: Namespace) -> None:
    """For imports, which change many records at once. Hold the namespace's lock."""
    standing = Supersession.objects.filter(record__namespace=namespace.name, undone_at=None)
    settle(caller, set(standing.values_list("record", flat=True)))


def settle(caller: Caller, first_revision_ids: Collection[UUID]) -> None:
    """Give each of these records the successor that counts now, or else the next that will."""
    while first_revision_ids:
        history, now = History(first_revision_ids), timezone.now()
        changed = []
        for record in map(history.newest, first_revision_ids):
            if history.is_replaced_outright(record):
                continue
            found = history.succession_at(record, now) or history.succession_at(record, END_OF_TIME)
            if _is_settled(record, found):
                continue
            # Two stores that were merged may each have had it the other way round.
            if not (found and _leads_to(Record.objects.get(id=found.successor), record)):
                _save(caller, record, found)
                changed.append(record.first_revision_id)
        first_revision_ids = _named_by(changed) if changed else []


def release_before_forgetting(
    caller: Caller, namespace: Namespace, records: Sequence[Record]
) -> None:
    """A successor that is forgotten before its day never took over."""
    waiting = Record.objects.newest().filter(
        superseded_by__in=records, superseded_at__gt=timezone.now()
    )
    forgotten = [record.id for record in records]
    for record in waiting.exclude(id__in=forgotten):
        Supersession.objects.filter(
            record=record.first_revision_id, successor__in=forgotten
        ).delete()
        _save(caller, record, None)
        settle(caller, [record.first_revision_id])


def _named_by(successor_ids: Collection[UUID]) -> set[UUID]:
    standing = Supersession.objects.filter(successor__any=list(successor_ids), undone_at=None)
    return set(standing.values_list("record", flat=True))


def _is_settled(record: Record, succession: Succession | None) -> bool:
    if succession is None:
        return record.superseded_at is None
    is_same = (record.superseded_by_id, record.superseded_at) == succession
    return is_same and record.status in (
        Status.SUPERSEDED,
        _fields_for(record, succession)["status"],
    )


def _save(caller: Caller, record: Record, succession: Succession | None) -> None:
    action = "record.supersede" if succession else "record.unsupersede"
    rows.save_fields(caller, action, record, **_fields_for(record, succession))


def _fields_for(record: Record, succession: Succession | None) -> dict[str, object]:
    usual = Kind(record.kind).first_status
    own = usual if record.own_status == Status.SUPERSEDED else record.own_status
    if succession is None:
        return {"superseded_by_id": None, "superseded_at": None, "status": own, "status_before": ""}
    has_begun = succession.at <= timezone.now()
    return {
        "superseded_by_id": succession.successor,
        "superseded_at": succession.at,
        "status": Status.SUPERSEDED if has_begun and record.kind != Kind.TODO else own,
        "status_before": "" if own == usual else own,
    }


def _explain(record: Record, by: Record) -> list[str]:
    successor = record.superseded_by
    if successor and not _is_same(successor, by):
        return [
            f"{record.label} was already superseded by {successor.label} ({successor.id}). "
            "If that no longer holds either, supersede it too."
        ]
    if record.superseded_at is None:
        status = (selectors.revisions_of(by).last() or by).shown_status
        return [f"{record.label} is not superseded while {by.label} is {status}."]
    if record.superseded_at > timezone.now():
        day = timezone.localdate(record.superseded_at)
        return [f"{record.label} is not superseded until {by.label} takes effect, on {day}."]
    return []


def _leads_to(successor: Record | None, record: Record) -> bool:
    while successor and not _is_same(successor, record):
        successor = successor.superseded_by
    return successor is not None


def _is_same(one: Record | None, other: Record) -> bool:
    return one is not None and one.first_revision_id == other.first_revision_id
