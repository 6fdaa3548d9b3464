"""The way in and the way out of every write: `lock` first, and `rederive` or `publish` last."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from uuid import UUID, uuid4

from django.db.models import Exists, OuterRef, Q, QuerySet

from memory.namespaces import Namespace
from prism_host.protocol.errors import NotFoundError
from projects.models import Project
from trigraph import hooks
from trigraph.models import Assertion, Entity, GraphVersion, Merge, State
from trigraph.ontology import PROJECT
from trigraph.services import terms
from trigraph.timeline import derive_states


def lock(project: Project) -> None:
    """One lock covers a project's records and its graph, so no two writers wait on each other."""
    Namespace.of(project).lock()


def locked(entity: Entity) -> Entity:
    """Take the lock, and answer with the canonical entity as it is now."""
    lock(entity.project)
    if canonical := Entity.objects.filter(members=entity.id).first():
        canonical.project = entity.project
        return canonical
    raise NotFoundError("entity_not_found", f"{entity} was just erased.", "Make it again.")


def rederive(project: Project, entity_ids: Collection[UUID]) -> None:
    """Bring states and terms in line with assertions, aliases and merges, and publish that.

    The number of queries does not depend on the number of entities.
    """
    if not entity_ids:
        return
    canonical_ids = Entity.objects.filter(id__any=entity_ids).values("canonical")
    members = {each.id: each for each in Entity.objects.filter(canonical__in=canonical_ids)}
    assertions = list(Assertion.objects.filter(entity__any=members.keys(), retracted_at=None))
    for assertion in assertions:
        assertion.entity = members[assertion.entity_id]
    store_states(members.values(), assertions)
    terms.store_terms(project, members.values(), assertions)
    publish(project, {*entity_ids, *members})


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
    by_entity = defaultdict(list)
    for assertion in assertions:
        by_entity[assertion.entity.canonical_id].append(assertion)
    derived = {
        state.id: state
        for entity in members
        for state in derive_states(entity, by_entity[entity.id])
    }
    stale = []
    for stored in State.objects.filter(entity__any=[entity.id for entity in members]).order_by():
        if stored.id in derived and _content(stored) == _content(derived[stored.id]):
            del derived[stored.id]
        else:
            stale.append(stored.id)
    State.objects.filter(id__any=stale).delete()
    State.objects.bulk_create(derived.values())


def _content(state: State) -> Sequence[object]:
    # By their spelling, since Python takes true for 1.
    props = [repr(sorted(each.items())) for each in (state.props, state.replaced)]
    return state.valid_until, state.opened_by_id, props
