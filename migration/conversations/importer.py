"""Importing past conversations. A plan has an item for each, whose new turns wait beside it."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID, uuid4

from django.db import transaction
from django.utils.text import Truncator

from memory.index import embedding, writer
from memory.models import Record
from memory.namespaces import Namespace
from memory.services import forget, rows
from migration import plans, selectors
from migration.conversations import METHOD, following, turns
from migration.documents import publishing, undoing
from migration.documents.batches import batches
from migration.models import Change, Plan, PlanItem, WaitingTurn
from migration.plans import Report
from prism_core.caller import Caller
from prism_core.database import execute
from prism_core.services.audit import audit
from prism_host.protocol.conversations import Turn
from prism_host.protocol.errors import ConflictError
from prism_host.protocol.masking import mask_json, mask_secrets
from prism_host.protocol.snapshots import Skipped
from projects.models import Project

UNDOING = "conversation.undo"

_BATCH = 250
_ERASED_AT_ONCE = 1000
_TITLE_CHARACTERS = 100


def start_plan(caller: Caller, project: Project) -> Plan:
    source = f"Conversations on {caller.origin.machine or 'an unnamed machine'}"
    plan = Plan(project=project, method=METHOD, source=source, content_digest=uuid4().hex)
    return plans.store_plan(caller, plans.Proposal(plan, []))


def extend_plan(plan: Plan, given: Sequence[Turn], skipped: Sequence[Skipped]) -> None:
    """Add to a preview. Call it in a transaction."""
    if plan.method != METHOD or plan.status != Plan.Status.PREVIEWED:
        raise ConflictError(
            "plan_closed", "This import takes no more conversations.", "Leave out plan_id."
        )
    items = {each.key: each for each in plan.items.filter(key__any={t.thread for t in given})}
    new = turns.new_among(plan.project, given)
    waiting = WaitingTurn.objects.filter(key__any=[turn.key for turn in new])
    copied = {key for key, owner in waiting.values_list("key", "item__plan") if owner == plan.id}
    by_thread = defaultdict(list)
    for turn in new:
        if turn.key not in copied:
            by_thread[turn.thread].append(turn)
    firsts = {turn.thread: turn for turn in reversed(given) if turn.thread not in items}
    stored = turns.records_of(plan.project).filter(thread__any=list(by_thread), is_withheld=False)
    begun = set(stored.order_by().values_list("thread", flat=True).distinct())
    declined = following.declined_threads(plan.project)
    for thread, first in reversed(firsts.items()):
        items[thread] = PlanItem(
            plan=plan,
            key=thread,
            kind="conversation",
            change=Change.UNCHANGED,
            source_file=first.editor,
            is_ticked=thread not in declined,
        )
    for thread, own in by_thread.items():
        _count_in(items[thread], own, is_begun=thread in begun)
    fields = ["change", "title", "date", "date_basis", "diff", "payload"]
    PlanItem.objects.bulk_create(
        items.values(), update_conflicts=True, unique_fields=["id"], update_fields=fields
    )
    WaitingTurn.objects.bulk_create(
        WaitingTurn(item=items[thread], key=turn.key, turn=_as_stored(turn))
        for thread, own in by_thread.items()
        for turn in own
    )
    plan.skipped += mask_json([each.model_dump() for each in skipped], by_name=False)[0]
    plan.details["turns"] = plan.details.get("turns", 0) + sum(map(len, by_thread.values()))
    plan.save(update_fields=["skipped", "details"])


def _count_in(item: PlanItem, new: Sequence[Turn], *, is_begun: bool) -> None:
    if item.change == Change.UNCHANGED:
        item.change = Change.CHANGED if is_begun else Change.NEW
        words = " ".join(mask_secrets(new[0].text)[0].split())
        item.title = Truncator(words).chars(_TITLE_CHARACTERS)
        item.date, item.date_basis = new[0].at, "transcript" if new[0].at else ""
    count = item.payload["turns"] = item.payload.get("turns", 0) + len(new)
    item.diff = f"+ {count:,} turn{'s' * (count != 1)}"


def _as_stored(turn: Turn) -> dict[str, object]:
    """The client has masked it, but anything may call the verb."""
    given = turn.model_dump(mode="json", exclude_defaults=True, exclude={"anchoring"})
    words = {name: given[name] for name in ("text", "branch", "files") if name in given}
    return {**given, **mask_json(words, by_name=False)[0]}


class ConversationImporter:
    def is_outdated(self, plan: Plan) -> bool:
        """Never: a turn that was stored since the preview is left out."""
        return False

    def stage(self, caller: Caller, plan: Plan, report: Report) -> None:
        # Whatever is staged was left by an import that was killed.
        self.discard(caller, plan)
        waiting = WaitingTurn.objects.filter(item__in=selectors.work_of(plan))
        ids = list(waiting.order_by("id").values_list("id", flat=True))
        for number, batch in enumerate(batches(ids, _BATCH)):
            report(number * _BATCH, len(ids), "Storing turns")
            _stage(caller, plan.project, batch)
            if number == 3:
                # PostgreSQL would take the project for small, and read all of it for each batch.
                execute("ANALYZE memory_record (namespace, kind, thread, source_key, is_withheld)")

    def publish(self, caller: Caller, plan: Plan) -> None:
        Namespace.of(plan.project).lock()
        records = turns.records_of(plan.project).order_by()
        staged = records.filter(is_withheld=True)
        # A hook may have kept the same turn meanwhile.
        newer = records.filter(is_withheld=False, created_at__gte=plan.created_at)
        keys = list(newer.values_list("source_key", flat=True))
        publishing.discard(staged.filter(source_key__any=keys))
        added = defaultdict(list)
        for thread, record_id in staged.values_list("thread", "id"):
            added[thread].append(str(record_id))
        items = list(selectors.work_of(plan))
        for item in items:
            item.outcome = {"record_ids": added[item.key]}
        PlanItem.objects.bulk_update(items, ["outcome"], batch_size=100)
        audit(caller, "record.import", staged.only("id"), plan.project.pid)
        staged.update(is_withheld=False)
        following.start(caller, plan.project)

    def post_publish(self, caller: Caller, plan: Plan, report: Report) -> None:
        WaitingTurn.objects.filter(item__plan=plan).delete()
        if embedding.pending().filter(namespace=plan.project.namespace).exists():
            embedding.request(plan.project.namespace)

    def discard(self, caller: Caller, plan: Plan) -> None:
        staged = turns.records_of(plan.project).filter(is_withheld=True)
        with transaction.atomic():
            publishing.discard(staged.defer("text"))

    def undo(self, caller: Caller, plan: Plan) -> list[PlanItem] | None:
        following.stop(caller, plan.project)
        namespace = Namespace.of(plan.project)
        namespace.lock()
        items = list(selectors.work_of(plan))
        owners = {UUID(each): item for item in items for each in item.outcome.get("record_ids", [])}
        left = Record.objects.filter(id__any=list(owners)).order_by()
        used = undoing.built_on(list(owners))
        if erased := list(left.filter(is_newest=True).exclude(id__any=used)[:_ERASED_AT_ONCE]):
            audit(caller, UNDOING, erased, namespace.pid)
            forget.erase_rows(caller, namespace, erased)
            return None
        kept = {owners[each] for each in left.values_list("id", flat=True)}
        plan.items.exclude(id__in=[item.id for item in kept]).update(title="")
        return list(kept)


def _stage(caller: Caller, project: Project, ids: Sequence[UUID]) -> None:
    namespace = Namespace.of(project)
    waiting = WaitingTurn.objects.filter(id__any=list(ids)).order_by("id")
    new = turns.new_among(project, [Turn.model_validate(each.turn) for each in waiting])
    records = [turns.record_for(caller, project, turn) for turn in new]
    for record in records:
        record.is_withheld = True
    # The slow part comes before the lock, for which agents' writes wait.
    drafts = writer.drafts_of(*records)
    with transaction.atomic():
        namespace.lock()
        unforgotten = set(map(turns.source_key, waiting.values_list("key", flat=True)))
        rows.store(namespace, [each for each in records if each.source_key in unforgotten])
        writer.store([each for each in drafts if each.record.source_key in unforgotten])
