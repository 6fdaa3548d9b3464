"""Telling the rest of Prism about published records, a batch at a time."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, Func

from memory import hooks
from memory.namespaces import Namespace
from migration import selectors
from migration.documents.batches import LOCKED_BATCH, batches
from migration.documents.publishing import newest_by_key
from migration.models import Plan, PlanItem
from migration.plans import Report
from prism_core.caller import Caller


def settle(caller: Caller, plan: Plan, report: Report) -> None:
    items = list(selectors.work_of(plan).only("plan", "key"))
    done = plan.details.get("settled", 0)
    for batch in batches(items[done:], LOCKED_BATCH):
        report(done, len(items), "Adding them to the graph")
        done += len(batch)
        with transaction.atomic():
            _announce(caller, plan, batch)
            plan.details["settled"] = done
            plan.save(update_fields=["details"])
    # The records hold the text now.
    without_text = Func(F("payload"), template="%(expressions)s - 'text'")
    selectors.work_of(plan).update(payload=without_text)


def _announce(caller: Caller, plan: Plan, items: Sequence[PlanItem]) -> None:
    namespace = Namespace.of(plan.project)
    namespace.lock()
    records = newest_by_key(plan.project, (item.key for item in items)).values()
    ids = {item.id for item in items}
    if written := [record for record in records if record.id in ids]:
        hooks.records_written(caller, namespace, written)
    if updated := [record for record in records if record.id not in ids]:
        hooks.records_updated(caller, namespace, updated)
