"""Typed references between two entities of one project."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from memory.models import Record
from prism_core.caller import Caller
from prism_core.services.audit import audit
from prism_host.protocol.errors import InvalidError, NotFoundError
from trigraph.models import Entity, Reference
from trigraph.services import bulk, changes


@transaction.atomic(savepoint=False)
def link(
    caller: Caller,
    subject: Entity,
    relation: str,
    target: Entity,
    *,
    source: Record | None = None,
    valid_from: datetime | None = None,
) -> Reference:
    """Make the reference, or answer with the one that already stands."""
    subject, target = lock_pair(subject, target)
    if reference := _standing(subject, relation, target).first():
        return reference
    reference = Reference(
        subject=subject,
        relation=relation,
        target=target,
        source=source,
        valid_from=valid_from or timezone.now(),
    )
    bulk.add(caller, subject.project, bulk.Additions(references=[reference]))
    audit(caller, "reference.add", [reference, subject, target], subject.project.pid)
    return reference


@transaction.atomic(savepoint=False)
def unlink(caller: Caller, subject: Entity, relation: str, target: Entity) -> Reference:
    """End the reference now. Questions about earlier times still find it."""
    subject, target = lock_pair(subject, target)
    standing = _standing(subject, relation, target)
    if (reference := standing.first()) is None:
        raise NotFoundError(
            "reference_not_found",
            f"There is no reference {subject} {relation} {target}.",
            "prism_history lists an entity's references.",
        )
    reference.valid_until = timezone.now()
    standing.update(valid_until=reference.valid_until)
    changes.publish(subject.project, [subject.id, target.id])
    audit(caller, "reference.end", [reference, subject, target], subject.project.pid)
    return reference


def lock_pair(one: Entity, other: Entity) -> tuple[Entity, Entity]:
    if one.project_id != other.project_id:
        raise InvalidError(
            "other_project",
            f"{one} is in {one.project.pid}, and {other} in {other.project.pid}.",
            "Only entities of one project can be joined.",
        )
    one, other = changes.locked(one), changes.locked(other)
    if one == other:
        raise InvalidError("same_entity", f"Both are {one}.", "Name two different entities.")
    return one, other


def _standing(subject: Entity, relation: str, target: Entity) -> QuerySet[Reference]:
    return Reference.objects.filter(
        subject__canonical=subject, relation=relation, target__canonical=target, valid_until=None
    )
