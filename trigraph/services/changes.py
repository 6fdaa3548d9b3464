"""The way in and the way out of every write: `lock` first, and `publish` last.

`rederive`, `derive_added` and `derive_withdrawn` each end by publishing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from uuid import UUID, uuid4

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from memory.namespaces import Namespace
from prism_core.prepared import insert, prepared
from prism_host.protocol.errors import NotFoundError
from projects.models import Project
from trigraph import hooks
from trigraph.models import Alias, Assertion, Entity, GraphVersion, Merge, State
from trigraph.ontology import PROJECT
from trigraph.services import terms
from trigraph.timeline import derive_states


def lock(project: Project) -> None:
    """One lock covers a project's records and its graph, so no two writers wait on each other."""
    Namespace.of(project).lock()


def locked(entity: Entity) -> Entity:
    """Take the lock, and answer with the canonical entity as it is now."""
    lock(entity.project)
    for canonical in _canonical_of(member=entity.id):
        canonical.project = entity.project
        return canonical
    raise NotFoundError("entity_not_found", f"{entity} was just erased.", "Make it again.")


@prepared
def _canonical_of(*, member: UUID) -> QuerySet[Entity]:
    return Entity.objects.filter(members=member)


def rederive(project: Project, entity_ids: Collection[UUID]) -> None:
    """Bring states and terms in line with assertions, aliases and merges, and publish that.

    The number of queries does not depend on the number of entities.
    """
    if not entity_ids:
        return
    members = _members(entity_ids)
    standing = Assertion.objects.filter(entity__any=members.keys(), retracted_at=None)
    assertions = _with_entities(standing, members)
    store_states(members.values(), assertions)
    terms.store_terms(project, members.values(), assertions)
    publish(project, {*entity_ids, *members})


def derive_added(
    project: Project, assertions: Collection[Assertion], aliases: Collection[Alias]
) -> None:
    """As `rederive`, where these rows are all that is new. Earlier history is not read."""
    if not assertions and not aliases:
        return
    members = _members({row.entity_id for rows in (assertions, aliases) for row in rows})
    standing = _redo_states(members, assertions)
    terms.add_terms(project, members.values(), aliases, standing)
    publish(project, members.keys())


def derive_withdrawn(entity: Entity, assertions: Collection[Assertion]) -> None:
    """As `rederive`, where these assertions of the entity were retracted."""
    members = _members([entity.id])
    _redo_states(members, assertions)
    terms.drop_terms(members.values(), assertions)
    publish(entity.project, members.keys())


def _members(entity_ids: Collection[UUID]) -> dict[UUID, Entity]:
    return {each.id: each for each in _sharing_a_timeline(ids=list(entity_ids))}


@prepared
def _sharing_a_timeline(*, ids: list[UUID]) -> QuerySet[Entity]:
    canonical_ids = Entity.objects.filter(id__any=ids).values("canonical")
    return Entity.objects.filter(canonical__in=canonical_ids)


def _with_entities(rows: Iterable[Assertion], members: Mapping[UUID, Entity]) -> list[Assertion]:
    assertions = list(rows)
    for assertion in assertions:
        assertion.entity = members[assertion.entity_id]
    return assertions


def _redo_states(members: Mapping[UUID, Entity], changed: Collection[Assertion]) -> list[Assertion]:
    """From the time of the earliest of these assertions. Returns those that stand since then."""
    if not changed:
        return []
    ids, since = list(members), min(each.valid_from for each in changed)
    assertions = _with_entities(_standing_since(ids=ids, since=since), members)
    starts = _last_states_before(ids=ids, since=since)
    stored = starts + _states_since(ids=ids, since=since)
    _replace(stored, _derive(members.values(), assertions, starts))
    return assertions


@prepared
def _standing_since(*, ids: list[UUID], since: datetime) -> QuerySet[Assertion]:
    standing = Assertion.objects.filter(entity__any=ids, retracted_at=None)
    return standing.filter(valid_from__gte=since).order_by()


@prepared
def _last_states_before(*, ids: list[UUID], since: datetime) -> QuerySet[State]:
    earlier = State.objects.filter(entity=OuterRef("id"), valid_from__lt=since)
    last = Subquery(earlier.order_by("-valid_from").values("id")[:1])
    return State.objects.filter(id__in=Entity.objects.filter(id__any=ids).values(last=last))


@prepared
def _states_since(*, ids: list[UUID], since: datetime) -> QuerySet[State]:
    return State.objects.filter(entity__any=ids, valid_from__gte=since).order_by()


def publish(project: Project, entity_ids: Collection[UUID]) -> None:
    """Every change to the graph passes through here."""
    if entity_ids:
        GraphVersion.objects.bulk_create(
            [GraphVersion(project=project, namespace=project.namespace)],
            update_conflicts=True,
            update_fields=["entities"],
            unique_fields=["project"],
        )
        hooks.graph_changed(project, entity_ids)


def publish_mentions(project: Project) -> None:
    GraphVersion.objects.filter(project=project).update(mentions=uuid4())


def delete_if_unused(entities: QuerySet[Entity]) -> None:
    """Delete those of which nothing stands. The caller publishes that."""
    standing = Assertion.objects.filter(entity=OuterRef("id"), retracted_at=None)
    merges = Merge.objects.filter(Q(kept=OuterRef("id")) | Q(merged=OuterRef("id")), undone_at=None)
    entities.exclude(Exists(standing)).exclude(Exists(merges)).exclude(type_name=PROJECT).delete()


def store_states(members: Collection[Entity], assertions: Iterable[Assertion]) -> None:
    stored = State.objects.filter(entity__any=[entity.id for entity in members]).order_by()
    _replace(stored, _derive(members, assertions))


def _derive(
    members: Iterable[Entity], assertions: Iterable[Assertion], starts: Iterable[State] = ()
) -> dict[UUID, State]:
    start_of = {state.entity_id: state for state in starts}
    by_entity = defaultdict(list)
    for assertion in assertions:
        by_entity[assertion.entity.canonical_id].append(assertion)
    return {
        state.id: state
        for entity in members
        for state in derive_states(entity, by_entity[entity.id], start_of.get(entity.id))
    }


def _replace(states: Iterable[State], derived: dict[UUID, State]) -> None:
    """Only the rows that differ are written."""
    stale = []
    for stored in states:
        if stored.id in derived and _content(stored) == _content(derived[stored.id]):
            del derived[stored.id]
        else:
            stale.append(stored.id)
    State.objects.filter(id__any=stale).delete()
    insert(list(derived.values()))


def _content(state: State) -> Sequence[object]:
    # By their spelling, since Python takes true for 1.
    props = [repr(sorted(each.items())) for each in (state.props, state.replaced)]
    return state.valid_until, state.opened_by_id, props
