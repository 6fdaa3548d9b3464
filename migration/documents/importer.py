from memory.index import embedding
from migration.documents import linking, post_publish, publishing, sources, supersessions, undoing
from migration.documents.origins import remember_anchor
from migration.documents.payloads import Entry, Reading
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
        reading = Reading.model_validate(plan.details)
        for anchor in reading.anchors:
            remember_anchor(plan.project, anchor)
        sources.watch(caller, plan)
        publishing.publish(caller, plan)

    def settle(self, caller: Caller, plan: Plan, report: Report) -> None:
        post_publish.settle(caller, plan, report)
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
        return kept
