"""Joining two entities into one, which is also how an entity comes by another key."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from memory.models import Record
from prism_core.caller import Caller, Role
from prism_core.services.audit import audit
from prism_host.protocol.errors import ConflictError, InvalidError
from projects.models import Project
from trigraph.models import (
    Alias,
    AliasCandidate,
    Assertion,
    Entity,
    Event,
    FactCandidate,
    Merge,
    Reference,
    Standing,
    Wip,
)
from trigraph.ontology import SUPERSEDES, ontology_of
from trigraph.props import Props
from trigraph.services import bulk, changes, facts
from trigraph.services.entities import lock_pair


@transaction.atomic(savepoint=False)
def merge(caller: Caller, kept: Entity, merged: Entity) -> Merge:
    """Their facts form one timeline under the kept one's name, and either's names lead to it."""
    kept, merged = lock_pair(kept, merged)
    if kept.type_name != merged.type_name:
        raise InvalidError(
            "types_differ",
            f"{kept} and {merged} are of different types.",
            "Join them with prism_link instead.",
        )
    _refuse_fixed_identity(merged)
    if merged.wips.filter(closed_at=None).exists():
        raise ConflictError(
            "wip_open", f"{merged} has work in progress.", "Seal or abandon it with prism_seal."
        )
    joined = Merge.objects.create(kept=kept, merged=merged, **caller.signature)
    regroup(kept.project, [kept.id, merged.id])
    audit(caller, "entity.merge", [joined, kept, merged], kept.project.pid)
    return joined


@transaction.atomic(savepoint=False)
def undo_merge(caller: Caller, joined: Merge) -> None:
    """Each gets back what was its own. What was said since stays with the kept one."""
    if joined.is_succession:
        caller.require(Role.OPERATOR, "Undoing a change of identity")
    kept = changes.locked(joined.kept)
    if Merge.objects.filter(id=joined.id, undone_at=None).update(undone_at=timezone.now()):
        regroup(kept.project, [kept.id])
        audit(caller, "entity.unmerge", [joined, joined.kept, joined.merged], kept.project.pid)


@transaction.atomic(savepoint=False)
def succeed(
    caller: Caller, entity: Entity, immutable_props: Props, *, source: Record | None = None
) -> facts.Stated:
    """Make a successor with other immutable props, which inherits all that the entity had."""
    caller.require(Role.OPERATOR, "Changing an immutable prop")
    entity = changes.locked(entity)
    project = entity.project
    _refuse_fixed_identity(entity)
    ontology_of(project.ptype).check_reference(entity.type_name, SUPERSEDES, entity.type_name)
    successor = bulk.new_entity(
        project, entity.entity_type, entity.immutable_props | immutable_props
    )
    if project.entities.filter(type_name=successor.type_name, key=successor.key).exists():
        raise ConflictError(
            "key_taken",
            f"There is, or was, a {successor} already.",
            "Choose another key or, if the two are one thing, join them with prism_merge.",
        )
    assertion = Assertion(
        entity=successor, props={}, event_type=Event.IDENTITY_CHANGED, source=source
    )
    bulk.add(caller, project, bulk.Additions([successor], [assertion]))
    entity.wips.filter(closed_at=None).update(entity=successor)
    joined = Merge.objects.create(
        kept=successor, merged=entity, is_succession=True, **caller.signature
    )
    regroup(project, [successor.id, entity.id])
    audit(caller, "entity.succeed", [joined, successor, entity], project.pid)
    return facts.Stated.of(assertion, [])


@transaction.atomic(savepoint=False)
def withdraw_succession(caller: Caller, successor: Entity) -> Entity:
    """As if the key had never changed: the predecessor takes over all that was said since.

    Returns the canonical entity.
    """
    canonical = changes.locked(successor)
    succession = Merge.objects.filter(kept=successor, is_succession=True, undone_at=None).first()
    if succession is None:
        return canonical
    predecessor, pair = succession.merged, [successor.id, succession.merged_id]
    audit(caller, "entity.unmerge", [succession, successor, predecessor], canonical.project.pid)
    Merge.objects.filter(kept__any=pair, merged__any=pair).delete()
    _hand_over(successor, predecessor)
    regroup(canonical.project, [canonical.id])
    successor.delete()
    return changes.locked(predecessor)


def _hand_over(giver: Entity, taker: Entity) -> None:
    """Move the rows that point at one entity to the other. An alias that it has stays behind."""
    known = taker.aliases.filter(surface_form=OuterRef("surface_form"))
    Alias.objects.filter(~Exists(known), entity=giver).update(entity=taker)
    for model in (Assertion, Wip, FactCandidate, AliasCandidate):
        model.objects.filter(entity=giver).update(entity=taker)
    Reference.objects.filter(subject=giver).update(subject=taker)
    Reference.objects.filter(target=giver).update(target=taker)
    Merge.objects.filter(kept=giver).update(kept=taker)
    Merge.objects.filter(merged=giver).update(merged=taker)


def regroup(project: Project, canonical_ids: Collection[UUID]) -> None:
    """Point all that were merged into these entities at where the merges in force now lead."""
    members = list(Entity.objects.filter(canonical__any=canonical_ids))
    ids = [member.id for member in members]
    steps = {each.merged_id: each for each in Merge.objects.filter(merged__any=ids, undone_at=None)}
    for member in members:
        member.canonical_id, member.standing = member.id, Standing.CANONICAL
        while step := steps.get(member.canonical_id):
            in_line = step.is_succession and member.standing != Standing.DUPLICATE
            member.canonical_id = step.kept_id
            member.standing = Standing.PREDECESSOR if in_line else Standing.DUPLICATE
    Entity.objects.bulk_update(members, ["canonical", "standing"])
    changes.rederive(project, ids)


def _refuse_fixed_identity(entity: Entity) -> None:
    if entity.has_fixed_identity:
        raise InvalidError(
            "identity_is_fixed",
            f"{entity} stands for a project or a record, and keeps that identity.",
            "Rename it with `name`, or supersede the record. Reject a candidate that asks this.",
        )
