"""Pinned records, with which every briefing opens."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import OuterRef, Subquery

from memory.models import Kind, Pin, Record, RecordQuerySet
from memory.namespaces import INBOX
from memory.services import rows
from memory.statuses import EFFECTIVE, Status
from prism_core.caller import Caller
from prism_core.services.audit import audit
from prism_host.protocol.errors import InvalidError


def pinned_in(namespaces: Sequence[str]) -> RecordQuerySet:
    """Those that hold now, the one that was pinned last first."""
    records = Record.objects.filter(
        namespace__in=namespaces, first_revision_id__in=Pin.objects.values("record")
    )
    pins = Pin.objects.filter(record=OuterRef("first_revision_id")).values("created_at")
    holding = records.in_force(EFFECTIVE).exclude(kind=Kind.TODO, status=Status.DONE)
    return holding.order_by(Subquery(pins[:1]).desc(), "-number")


def is_pinned(record: Record) -> bool:
    return Pin.objects.filter(record=record.first_revision_id).exists()


@transaction.atomic(savepoint=False)
def pin_record(caller: Caller, record: Record) -> list[str]:
    """Returns warnings."""
    if record.namespace == INBOX.name or record.is_withheld:
        raise InvalidError(
            "cannot_pin",
            f"{record.label} is a draft or an inbox item, which no briefing shows.",
            "Have it approved or triaged first, and then pin it.",
        )
    record = rows.lock_newest(record)
    if not is_pinned(record):
        Pin.objects.create(record_id=record.first_revision_id, **caller.signature)
        audit(caller, "record.pin", [record], record.pid)
    if pinned_in([record.namespace]).filter(id=record.id).exists():
        return []
    return [f"{record.label} is not in force, so the briefing leaves it out until it is."]


@transaction.atomic(savepoint=False)
def unpin_record(caller: Caller, record: Record) -> None:
    record = rows.lock_newest(record)
    removed, _ = Pin.objects.filter(record=record.first_revision_id).delete()
    if removed:
        audit(caller, "record.unpin", [record], record.pid)
