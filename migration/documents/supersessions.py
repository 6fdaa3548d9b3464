"""Keeping what files say that they supersede, so that it counts only while they are in force."""

from collections.abc import Sequence

from django.db import transaction

from memory.models import Kind, Record, Supersession
from memory.namespaces import Namespace
from memory.services import supersession
from memory.statuses import Status
from migration.documents.payloads import PlanDetails
from migration.documents.publishing import newest_by_key
from migration.models import Plan, PlanItem
from prism_core.caller import Caller


@transaction.atomic
def keep_stated(caller: Caller, plan: Plan) -> None:
    """After publishing, which has marked what is superseded at present. Safe to repeat."""
    namespace = Namespace.of(plan.project)
    namespace.lock()
    items = plan.items.filter(is_ticked=True)
    read = dict(items.values_list("key", "payload__after__statement__status"))
    found = PlanDetails.model_validate(plan.details).supersessions
    stated = {(each.older, each.newer): each.status for each in found if each.newer in read}
    records = newest_by_key(plan.project, {key for pair in stated for key in pair})

    stored = Supersession.objects.filter(record__namespace=namespace.name)
    known = set()
    for each in stored.exclude(successor__source_key="").select_related("record", "successor"):
        older, newer = each.record.source_key, each.successor.source_key
        known.add((older, newer))
        if each.is_imported and newer in read and (older, newer) not in stated:
            if not each.undone_at and read.get(older) != Status.SUPERSEDED:
                supersession.unsupersede_record(caller, each.record, by=each.successor)
            each.delete()

    for (older, newer), status in stated.items():
        if older in records and newer in records:
            _keep_own_status(records[older], status)
            if (older, newer) not in known:
                _store(caller, plan, records[older], records[newer])
    supersession.settle_namespace(caller, namespace)


def take_back(caller: Caller, plan: Plan, kept: Sequence[PlanItem]) -> None:
    """After its records were put back as they were."""
    namespace = Namespace.of(plan.project)
    namespace.lock()
    if plan.applied_at:
        Supersession.objects.filter(
            record__namespace=namespace.name, is_imported=True, created_at=plan.applied_at
        ).exclude(successor__source_key__in=[item.key for item in kept]).delete()
    supersession.settle_namespace(caller, namespace)


def _keep_own_status(record: Record, status: str) -> None:
    is_unusual = status != Kind(record.kind).first_status
    if record.status == Status.SUPERSEDED and is_unusual and not record.status_before:
        Record.objects.filter(id=record.id).update(status_before=status)


def _store(caller: Caller, plan: Plan, record: Record, successor: Record) -> None:
    stated_at = plan.applied_at or plan.created_at
    marked_at = record.superseded_at if record.superseded_by_id == successor.id else None
    Supersession.objects.create(
        record_id=record.first_revision_id,
        successor_id=successor.first_revision_id,
        since=marked_at or successor.source_created_at or stated_at,
        is_imported=True,
        created_at=stated_at,
        **caller.signature,
    )
