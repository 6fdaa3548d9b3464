"""Turning links between documents into references in the tri-graph."""

from collections.abc import Sequence
from typing import get_args
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from memory import hooks
from memory.models import Kind, Record
from memory.namespaces import Namespace
from migration import selectors
from migration.documents.batches import BATCH, LOCKED_BATCH, batches
from migration.documents.publishing import newest_by_key
from migration.models import Change, Plan
from migration.plans import Report
from prism_core.caller import Caller
from prism_host.protocol.snapshots import Method
from trigraph.models import Reference
from trigraph.ontology import ontology_of
from trigraph.services import bulk, changes
from trigraph.services.record_entities import entity_for, sync_records

REFERENCES = "REFERENCES"

# A record's key, and what it links to.
Links = tuple[str, list[str | int]]


def link(caller: Caller, plan: Plan, report: Report) -> None:
    """Unchanged records are linked too, since what they point to may be new."""
    if not selectors.work_of(plan).exists():
        return
    may_link = ~Q(payload__references=[]) | Q(change=Change.CHANGED)
    may_link |= Q(payload__after__statement__status="superseded")
    items = plan.items.filter(may_link, is_ticked=True).exclude(change=Change.RETIRED)
    links = list(items.values_list("key", "payload__references"))
    done = 0
    for batch in batches(links, LOCKED_BATCH):
        report(done, len(links), "Linking records")
        _link_batch(caller, plan, batch)
        done += len(batch)


def unlink_some(plan: Plan) -> bool:
    """Delete some of its references, or bring back some that it ended. False once all are done."""
    references = Reference.objects.filter(subject__project=plan.project)
    # One that has been made again since needs no bringing back.
    standing = Reference.objects.filter(
        subject=OuterRef("subject"),
        relation=REFERENCES,
        target=OuterRef("target"),
        valid_until=None,
    )
    ended = references.filter(valid_until=plan.applied_at).exclude(Exists(standing))
    changes.lock(plan.project)
    if batch := list(references.filter(batch=plan.id)[:BATCH]):
        Reference.objects.filter(id__any=[each.id for each in batch]).delete()
    elif batch := list(ended[:BATCH]):
        Reference.objects.filter(id__any=[each.id for each in batch]).update(valid_until=None)
    changes.publish(plan.project, _ends(batch))
    return bool(batch)


def _ends(references: Sequence[Reference]) -> set[UUID]:
    return {end for each in references for end in (each.subject_id, each.target_id)}


@transaction.atomic
def _link_batch(caller: Caller, plan: Plan, links: Sequence[Links]) -> None:
    project, namespace = plan.project, Namespace.of(plan.project)
    namespace.lock()
    records = _records_in(plan, links)
    entities = {name: entity_for(project, record) for name, record in records.items()}
    references = [
        Reference(
            subject=subject,
            relation=REFERENCES,
            target=target,
            source=records[key],
            valid_from=records[key].happened_at or records[key].created_at,
        )
        for key, targets in links
        for name in targets
        if (subject := entities.get(key))
        and (target := entities.get(name))
        and subject != target
        and ontology_of(project.ptype).permits(subject.type_name, REFERENCES, target.type_name)
    ]
    # A note has no entity until now.
    ends = _ends(references)
    notes = {records[name] for name, entity in entities.items() if entity and entity.id in ends}
    sync_records(caller, project, [each for each in notes if each.kind == Kind.NOTE], linked=True)
    bulk.add(caller, project, bulk.Additions(references=references), batch=plan.id)

    subjects = [entity for key, _ in links if (entity := entities.get(key))]
    standing = Reference.objects.filter(subject__in=subjects, relation=REFERENCES, valid_until=None)
    stated = {(each.subject_id, each.target_id) for each in references}
    imported = standing.filter(batch__in=project.plans.filter(method__in=get_args(Method)))
    if dropped := [each for each in imported if (each.subject_id, each.target_id) not in stated]:
        standing.filter(id__in=[each.id for each in dropped]).update(valid_until=plan.applied_at)
        changes.publish(project, _ends(dropped))

    # Their successors may have come into the graph after them.
    own = (records[key] for key, _ in links if key in records)
    if superseded := [record for record in own if record.superseded_by_id]:
        hooks.records_updated(caller, namespace, superseded)


def _records_in(plan: Plan, links: Sequence[Links]) -> dict[str | int, Record]:
    names = {name for key, targets in links for name in (key, *targets)}
    imported = newest_by_key(plan.project, (name for name in names if isinstance(name, str)))
    native = Record.objects.listed().filter(
        namespace=plan.project.namespace,
        kind=Kind.DECISION,
        source_key="",
        number__in=[name for name in names if isinstance(name, int)],
    )
    return dict([*imported.items(), *((record.number, record) for record in native)])
