"""Erases all that the graph took from records that are being forgotten."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.models import Record
from prism_core.caller import Caller
from prism_core.services import receipts
from prism_host.protocol.errors import ConflictError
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
    Wip,
)
from trigraph.ontology import SUPERSEDES
from trigraph.services import changes, follow, merges


def erase_derived(caller: Caller, project: Project, records: Sequence[Record]) -> None:
    """Mentions go with the records themselves, and states and terms are derived again."""
    ids = [record.id for record in records]
    successors = _withdraw_changes_of_key(caller, ids)
    own = set(Entity.objects.filter(record_id__any=ids).values_list("id", flat=True))
    references = Reference.objects.filter(
        Q(source__any=ids) | Q(subject__any=own) | Q(target__any=own)
    )
    touched = own | {end for ends in references.values_list("subject", "target") for end in ends}
    assertions = _assertions_from(project, ids)
    stated = set(assertions.values_list("entity", flat=True))
    references.delete()
    for rows in (
        assertions,
        Alias.objects.filter(source__any=ids),
        FactCandidate.objects.filter(source__any=ids),
        AliasCandidate.objects.filter(source__any=ids),
        Wip.objects.filter(record_ids__overlap=ids),
    ):
        touched.update(rows.values_list("entity", flat=True))
        rows.delete()
    # Any answer about an entity may have shown a value that is now erased.
    touched.update(Entity.objects.filter(id__any=touched).values_list("canonical", flat=True))
    receipts.erase_answers_about(touched | successors)

    _release_members(project, own)
    Entity.objects.filter(id__any=own).delete()
    changes.delete_if_unused(Entity.objects.filter(id__any=stated))
    changes.rederive(project, touched)
    if touched:
        follow.follow_project(caller, project)


def require_nothing_stated(project: Project, records: Sequence[Record]) -> None:
    """Refuse if `erase_derived` would erase what somebody stated, besides what Prism derived."""
    changes.lock(project)
    ids = [record.id for record in records]
    own = Entity.objects.filter(record_id__any=ids)
    from_them, about_them = Q(source__any=ids), Q(entity__in=own)
    links = Reference.objects.filter(from_them | Q(subject__in=own) | Q(target__in=own))
    stated = (
        Assertion.objects.filter(from_them | about_them, retracted_at=None).exclude(
            from_them & about_them
        ),
        Alias.objects.filter(from_them | about_them),
        Wip.objects.filter(Q(record_ids__overlap=ids) | about_them, closed_at=None),
        links.filter(valid_until=None).exclude(from_them, relation=SUPERSEDES),
    )
    for rows in stated:
        if row := rows.first():
            entity = row.subject if isinstance(row, Reference) else row.entity
            raise ConflictError(
                "built_upon",
                f"Something that was stated of {entity} rests on {records[0].label}.",
                "Take that back on the entity's page first, or retire the record instead.",
            )


def _assertions_from(project: Project, ids: list[UUID]) -> QuerySet[Assertion]:
    """A seal names only the last of its WIP's records, but holds the props of them all."""
    sealed = Wip.objects.filter(entity__project=project, record_ids__overlap=ids)
    seals = Q(
        entity__in=sealed.values("entity"),
        event_type=Event.WIP_SEALED,
        valid_from__in=sealed.values("closed_at"),
    )
    seal_ids = list(Assertion.objects.filter(seals).values_list("id", flat=True))
    return Assertion.objects.filter(Q(source__any=ids) | Q(id__any=seal_ids))


def _withdraw_changes_of_key(caller: Caller, ids: list[UUID]) -> set[UUID]:
    """What was said under the erased key passes to the former one. Returns the erased entities."""
    changed = Assertion.objects.filter(source__any=ids, event_type=Event.IDENTITY_CHANGED)
    successors = {each.id: each for each in Entity.objects.filter(assertions__in=changed)}
    for successor in successors.values():
        merges.withdraw_succession(caller, successor)
    return set(successors)


def _release_members(project: Project, entity_ids: set[UUID]) -> None:
    joined = Merge.objects.filter(kept__any=entity_ids)
    if kept := set(joined.values_list("kept", flat=True)):
        joined.delete()
        merges.regroup(project, kept)
