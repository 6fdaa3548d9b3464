from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, Func

from memory import hooks
from memory.index import embedding
from memory.namespaces import Namespace
from migration import selectors
from migration.documents import linking, publishing, sources, supersessions, undoing
from migration.documents.batches import LOCKED_BATCH, batches
from migration.documents.origins import remember_root
from migration.documents.payloads import Entry, PlanDetails
from migration.documents.planning import known_records
from migration.models import Plan, PlanItem
from migration.plans import Report, kept_items
from prism_core.caller import Caller


class DocumentImporter:
    def is_outdated(self, plan: Plan) -> bool:
        ledger = {known.key: known.entry for known in known_records(plan.project)}
        # Unchanged items count too: another import may have changed what they matched.
        items = plan.items.values_list("key", "payload__before")
        return any(ledger.get(key) != (before and Entry(**before)) for key, before in items)

    def stage(self, caller: Caller, plan: Plan, report: Report) -> None:
        publishing.stage(caller, plan, report)

    def publish(self, caller: Caller, plan: Plan) -> None:
        details = PlanDetails.model_validate(plan.details)
        for tree_root in details.anchors:
            remember_root(plan.project, tree_root)
        sources.watch(caller, plan)
        publishing.publish(caller, plan)

    def post_publish(self, caller: Caller, plan: Plan, report: Report) -> None:
        _announce_records(caller, plan, report)
        supersessions.keep_stated(caller, plan)
        linking.link(caller, plan, report)
        if embedding.pending().filter(namespace=plan.project.namespace).exists():
            embedding.request(plan.project.namespace)

    def discard(self, caller: Caller, plan: Plan) -> None:
        publishing.discard(publishing.staged_rows(plan))

    def undo(self, caller: Caller, plan: Plan) -> list[PlanItem] | None:
        sources.stop_watching(plan)
        if linking.unlink_some(plan) or undoing.undo_some(caller, plan):
            return None
        kept = kept_items(plan)
        supersessions.take_back(caller, plan, kept)
        for earlier in undoing.finish_earlier(caller, plan):
            supersessions.take_back(caller, earlier, kept_items(earlier))
        return kept


def _announce_records(caller: Caller, plan: Plan, report: Report) -> None:
    """Tell the rest of Prism about the published records, a batch at a time."""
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
    records = publishing.newest_by_key(plan.project, (item.key for item in items)).values()
    ids = {item.id for item in items}
    if written := [record for record in records if record.id in ids]:
        hooks.records_written(caller, namespace, written)
    if updated := [record for record in records if record.id not in ids]:
        hooks.records_updated(caller, namespace, updated)
