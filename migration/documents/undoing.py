"""Taking an import back, but for the records that were edited or built on since."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import F, Q

from memory import hooks
from memory.models import Record, Supersession
from memory.namespaces import Namespace
from memory.services import forget, rows
from migration import selectors
from migration.documents.batches import BATCH, batches, save_all
from migration.documents.payloads import Details, Outcome, Payload
from migration.documents.publishing import newest_by_key, retire_earlier_revisions, write_ledger
from migration.models import Plan, PlanItem
from migration.plans import kept_items
from prism_core.caller import Caller
from trigraph.models import Alias, Assertion, Entity, Merge, Reference, Wip
from trigraph.ontology import SUPERSEDES

_COPIED_PROPS = ["number", "title", "status", "version"]


def undo_some(caller: Caller, plan: Plan) -> bool:
    """Take back the next batch, and note in the plan how far that got. False once none is left."""
    left = selectors.work_of(plan).filter(outcome__has_key="record_id")
    if last := plan.details.get("undone_until"):
        left = left.filter(id__gt=last)
    if items := list(left[:BATCH]):
        kept = _undo(caller, plan, items)
        plan.details["kept"] = [*plan.details.get("kept", []), *(str(item.id) for item in kept)]
        plan.details["undone_until"] = str(items[-1].id)
        plan.save(update_fields=["details"])
    return bool(items)


def finish_earlier(caller: Caller, plan: Plan) -> list[Plan]:
    """An import that was undone before this one had to leave what this one had changed.

    Returns those that now keep less.
    """
    keys, finished = set(selectors.work_of(plan).values_list("key", flat=True)), []
    undone = plan.project.plans.filter(status=Plan.Status.UNDONE, applied_at__lt=plan.applied_at)
    for earlier in undone.order_by("-applied_at"):
        kept = kept_items(earlier)
        freed = [item for item in kept if item.key in keys]
        staying = [
            item for batch in batches(freed, BATCH) for item in _undo(caller, earlier, batch)
        ]
        if len(staying) < len(freed):
            others = (item for item in kept if item.key not in keys)
            earlier.details["kept"] = [str(item.id) for item in (*others, *staying)]
            earlier.save(update_fields=["details"])
            finished.append(earlier)
    return finished


def _undo(caller: Caller, plan: Plan, items: Sequence[PlanItem]) -> list[PlanItem]:
    namespace = Namespace.of(plan.project)
    namespace.lock()
    current = newest_by_key(plan.project, (item.key for item in items))
    outcomes = {item: Outcome.model_validate(item.outcome) for item in items if item.key in current}
    used = built_on([o.record_id for o in outcomes.values() if o.previous_id != o.record_id])
    kept = [
        item
        for item, outcome in outcomes.items()
        if outcome.record_id in used or _is_edited(current[item.key], outcome)
    ]
    for item in kept:
        del outcomes[item]

    earlier = Record.objects.in_bulk(filter(None, (each.previous_id for each in outcomes.values())))
    added = [current[item.key] for item, o in outcomes.items() if o.previous_id != o.record_id]
    replacements: dict[UUID | None, UUID | None] = {
        each.record_id: each.previous_id for each in outcomes.values()
    }
    restored = []
    for outcome in outcomes.values():
        if outcome.previous_id and outcome.before:
            restored.append(_restore(earlier[outcome.previous_id], outcome.before))
    # What a revision had superseded passes back to the row before it.
    pointing = Record.objects.filter(superseded_by__in=added).exclude(id__in=earlier)
    repointed = [record for record in pointing if replacements[record.superseded_by_id]]
    for record in repointed:
        record.superseded_by_id = replacements[record.superseded_by_id]
    save_all([*restored, *repointed], [*Details.model_fields, "is_newest", "fingerprint"])
    if added:
        forget.erase_rows(caller, namespace, added)
    retire_earlier_revisions(restored)
    if restored:
        hooks.records_updated(caller, namespace, restored)
    write_ledger(plan.project, {i.key: Payload.model_validate(i.payload).before for i in outcomes})
    return kept


def built_on(ids: Sequence[UUID]) -> set[UUID]:
    """Those of the records whose erasure would take along what an agent or a person stated."""
    entities = list(Entity.objects.filter(record_id__any=ids))
    # An import's own rows have a batch, and importing again makes them again.
    assertions = Assertion.objects.filter(
        Q(source__any=ids) | Q(entity__in=entities), batch=None, retracted_at=None
    )
    references = Reference.objects.filter(
        Q(source__any=ids) | Q(subject__in=entities) | Q(target__in=entities), batch=None
    )
    # The graph copies each record's title, status and successor, which is nobody's statement.
    own = F("source__first_revision_id")
    copied_props = assertions.filter(entity__record_id=own, props__has_any_keys=_COPIED_PROPS)
    copied_successors = references.filter(relation=SUPERSEDES, subject__record_id=own)
    aliases = Alias.objects.filter(Q(source__any=ids) | Q(entity__in=entities), batch=None)
    wips = Wip.objects.filter(Q(record_ids__overlap=ids) | Q(entity__in=entities))
    rows = [
        *assertions.exclude(id__in=copied_props).values_list("source", "entity__record_id"),
        *references.exclude(id__in=copied_successors).values_list(
            "source", "subject__record_id", "target__record_id"
        ),
        *aliases.values_list("source", "entity__record_id"),
        *(
            [*cited, record]
            for cited, record in wips.values_list("record_ids", "entity__record_id")
        ),
        *Merge.objects.filter(kept__in=entities, undone_at=None).values_list("kept__record_id"),
        *Supersession.objects.filter(
            Q(record__any=ids) | Q(successor__any=ids), is_imported=False, undone_at=None
        ).values_list("record", "successor"),
    ]
    return {each for row in rows for each in row if each}


def _is_edited(record: Record, outcome: Outcome) -> bool:
    # Its successor may have gone with an earlier batch, which is no edit.
    after = outcome.after.model_copy(update={"superseded_by_id": record.superseded_by_id})
    return record.id != outcome.record_id or Details.of(record) != after


def _restore(record: Record, before: Details) -> Record:
    for name, value in before:
        setattr(record, name, value)
    if before.superseded_by_id and not Record.objects.filter(id=before.superseded_by_id).exists():
        record.superseded_by_id = None
    record.is_newest = True
    record.fingerprint = rows.fingerprint(record)
    return record
