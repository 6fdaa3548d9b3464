from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Exists, F, OuterRef, Q

from memory.models import Record
from prism_core.invariants import invariant
from projects.models import Project
from trigraph.models import Assertion, Entity, Merge, Reference, Standing, State, Term
from trigraph.ontology import PROJECT
from trigraph.timeline import derive_states


@invariant
def states_follow_from_assertions() -> Iterable[object]:
    """An entity's states are those that its assertions amount to."""
    for project in Project.objects.all():
        entities = Entity.objects.filter(project=project).in_bulk()
        told, stored = defaultdict(list), defaultdict(list)
        for assertion in Assertion.objects.filter(entity__project=project, retracted_at=None):
            assertion.entity = entities[assertion.entity_id]
            told[assertion.entity.canonical_id].append(assertion)
        for state in State.objects.filter(entity__project=project):
            stored[state.entity_id].append(state)
        for entity in entities.values():
            if _content(derive_states(entity, told[entity.id])) != _content(stored[entity.id]):
                yield entity.id


@invariant
def merges_lead_to_canonical_entities() -> Iterable[object]:
    """An entity is its own canonical one unless a merge in force leads to another that is."""
    merged = Exists(Merge.objects.filter(merged=OuterRef("id"), undone_at=None))
    alone = Q(~merged, canonical=F("id"), standing=Standing.CANONICAL)
    joined = Q(merged, ~Q(canonical=F("id")), canonical__standing=Standing.CANONICAL)
    return Entity.objects.exclude(alone | joined).values_list("id", flat=True)


@invariant
def projects_have_entities() -> Iterable[object]:
    """Every project has its entity."""
    own = Entity.objects.filter(project=OuterRef("id"), type_name=PROJECT)
    return Project.objects.exclude(Exists(own)).values_list("pid", flat=True)


@invariant
def entities_records_exist() -> Iterable[object]:
    """An entity that stands for a record has that record, in the same project."""
    own = Record.objects.filter(
        first_revision_id=OuterRef("record_id"), project=OuterRef("project")
    )
    return Entity.objects.exclude(record_id=None).exclude(Exists(own)).values_list("id", flat=True)


@invariant
def entities_can_be_found() -> Iterable[object]:
    """Every entity has a name in the name index."""
    named = Term.objects.filter(entity=OuterRef("id"), is_name=True)
    return Entity.objects.exclude(Exists(named)).values_list("id", flat=True)


@invariant
def references_stay_in_their_project() -> Iterable[object]:
    """A reference joins two entities of one project."""
    crossing = Reference.objects.exclude(subject__project=F("target__project"))
    return crossing.values_list("id", flat=True)


def _content(states: Iterable[State]) -> list[object]:
    return [(state.id, state.valid_from, state.valid_until, state.props) for state in states]
