"""Brings records that format 1 stored up to date, in a home, a backup or an export.

Format 1 took any words as a status, and let a successor count whether or not it was in force.
This is no schema migration, because the graph has to follow, and exports come without one.
"""

import re
from itertools import pairwise

from django.db import transaction
from django.db.models import Q

from memory.models import Edit, Kind, Record, RecordQuerySet, Supersession
from memory.selectors import namespace_of
from memory.services import supersession
from memory.statuses import EFFECTIVE, Status, status_if_unknown, status_named, statuses_of
from prism_core.caller import Caller
from trigraph.models import State
from trigraph.services.record_entities import sync_records

# What the schema migration leaves in `status_before` of each record that was superseded.
UNEXAMINED = "?"

_CALLS_ITSELF_REPLACED = re.compile(r"super[sc]eded|replaced (by|with)", re.IGNORECASE)
_LONGEST_SYNONYM = 3


def mark_unexamined(records: RecordQuerySet) -> None:
    replaced = records.filter(is_newest=True, superseded_by__isnull=False, document=None)
    Record.objects.filter(id__in=replaced.values("id")).update(status_before=UNEXAMINED)


@transaction.atomic
def upgrade_records(caller: Caller) -> None:
    """Safe to repeat, and quick when there is nothing to do."""
    for record in Record.objects.exclude(_has_known_status()).select_related("project"):
        _close_status(caller, record)
    replaced = list(Record.objects.filter(status_before=UNEXAMINED).select_related("project"))
    for record in replaced:
        _examine(record)
    supersession.settle(caller, [record.first_revision_id for record in replaced])


def has_records_to_upgrade() -> bool:
    return Record.objects.filter(~_has_known_status() | Q(status_before=UNEXAMINED)).exists()


def _has_known_status() -> Q:
    return Q(*(Q(kind=kind, status__in=statuses_of(kind)) for kind in Kind), _connector=Q.OR)


def status_meant(kind: str, words: str) -> Status:
    """As in "approved by Ann" or "rejected: too slow", but not "approved, pending review"."""
    parts = re.findall(r"[\w'\u2019]+", words)
    if not parts:
        return statuses_of(kind)[0]
    for length in range(_LONGEST_SYNONYM, 0, -1):
        if status := status_named(kind, " ".join(parts[:length])):
            others = filter(None, (status_named(kind, word) for word in parts[length:]))
            doubts = [other for other in others if other not in EFFECTIVE]
            return doubts[-1] if doubts and status in EFFECTIVE else status
    return status_if_unknown(kind)


def _close_status(caller: Caller, record: Record) -> None:
    namespace_of(record).lock()
    record.stated_status = record.status
    record.status = status_meant(record.kind, record.status).value
    record.save(update_fields=["status", "stated_status"])
    if record.project and not record.is_withheld:
        sync_records(caller, record.project, [record])


def _examine(record: Record) -> None:
    """Turn its link into a `Supersession`, unless its own source says that it was replaced."""
    namespace_of(record).lock()
    record.status_before = ""
    successor = record.superseded_by
    is_imported = bool(record.source_key and successor and successor.source_key)
    if successor and not (is_imported and _CALLS_ITSELF_REPLACED.search(record.text)):
        Supersession.objects.get_or_create(
            record_id=record.first_revision_id,
            successor_id=successor.first_revision_id,
            undone_at=None,
            defaults={
                "since": record.superseded_at or successor.effective_at,
                "is_imported": is_imported,
                "created_at": successor.created_at,
                "author": successor.author,
            },
        )
        _recover_edits(successor)
        before = [status for _, status in _statuses_in_graph(record)][-1:]
        if record.status == Status.SUPERSEDED and before != [Kind(record.kind).first_status]:
            record.status_before = "".join(before)
    record.save(update_fields=["status_before"])


def _recover_edits(record: Record) -> None:
    """So that a successor that was accepted later counts from then."""
    if not Edit.objects.filter(record=record.first_revision_id).exists():
        Edit.objects.bulk_create(
            Edit(
                record_id=record.first_revision_id,
                field="status",
                before=before,
                after=after,
                created_at=state.valid_from,
                author=record.author,
            )
            for (_, before), (state, after) in pairwise(_statuses_in_graph(record))
            if before != after
        )


def _statuses_in_graph(record: Record) -> list[tuple[State, str]]:
    """Format 1 kept earlier statuses nowhere else."""
    states = State.objects.filter(entity__record_id=record.first_revision_id).order_by("valid_from")
    return [
        (state, status_meant(record.kind, words).value)
        for state in states
        if (words := str(state.props.get("status", ""))) not in ("", "retired", Status.SUPERSEDED)
    ]
