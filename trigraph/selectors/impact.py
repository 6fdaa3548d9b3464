"""What depends on an entity, however indirectly."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from trigraph.models import Reference, State
from trigraph.ontology import SUPERSEDES

# With one of these statuses a thing is no longer there, so it depends on nothing.
GONE = ("removed", "deleted", "retired")


class Step(NamedTuple):
    subject_id: UUID
    relation: str
    target_id: UUID


def dependants(entity_id: UUID, depth: int, moment: datetime) -> dict[UUID, list[Step]]:
    """Their shortest paths as PostgreSQL has them, in two queries for each level."""
    references = Reference.objects.valid_at(moment).exclude(relation=SUPERSEDES).order_by("id")
    steps = references.values_list("subject__canonical", "relation", "target__canonical")
    return shortest_paths(
        entity_id,
        depth,
        moment,
        lambda ids: map(Step._make, steps.filter(target__canonical__any=ids)),
    )


def shortest_paths(
    entity_id: UUID,
    depth: int,
    moment: datetime,
    leading_to: Callable[[Collection[UUID]], Iterable[Step]],
) -> dict[UUID, list[Step]]:
    """Each dependant's shortest path to the entity, nearest first.

    `leading_to` gives the references to some entities, oldest first. So of two paths as short,
    the one whose first reference is older is given.
    """
    paths: dict[UUID, list[Step]] = {entity_id: []}
    frontier = [entity_id]
    for _ in range(depth):
        steps, frontier = list(leading_to(frontier)), []
        gone = _gone_among({step.subject_id for step in steps}, moment)
        for step in steps:
            if step.subject_id not in paths and step.subject_id not in gone:
                paths[step.subject_id] = [step, *paths[step.target_id]]
                frontier.append(step.subject_id)
        if not frontier:
            break
    del paths[entity_id]
    return paths


def _gone_among(entity_ids: Collection[UUID], moment: datetime) -> set[UUID]:
    states = State.objects.filter(entity__any=entity_ids, props__status__in=GONE)
    then = states.filter(Q(valid_until=None) | Q(valid_until__gt=moment), valid_from__lte=moment)
    return set(then.values_list("entity", flat=True))
