"""The nodes and relationships that PostgreSQL's rows amount to. Writing and verifying share it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple
from uuid import UUID

from neomodel import StructuredNode, StructuredRel

from prism_host.local.home import TEMPLATES
from trigraph.models import Alias, Entity, Reference, State, Wip, derived_id
from trigraph.neo4j import nodes
from trigraph.ontology import SUPERSEDES, EntityType, Ontology, ontology_of
from trigraph.props import applied

Properties = dict[str, Any]


class NodeKey(NamedTuple):
    label: str
    uuid: str


class Edge(NamedTuple):
    start: NodeKey
    type: str
    end: NodeKey
    properties: Properties


@dataclass
class Subgraph:
    nodes: dict[NodeKey, Properties] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)

    def node(self, kind: type[StructuredNode], uuid: UUID | str, /, **values: Any) -> NodeKey:
        key = NodeKey(kind.__name__, str(uuid))
        self.nodes[key] = _deflated(kind, {"uuid": uuid, **values})
        return key

    def edge(
        self,
        start: NodeKey,
        relation: str,
        end: NodeKey,
        kind: type[StructuredRel] | None = None,
        /,
        **values: Any,
    ) -> None:
        properties = _deflated(kind, values) if kind else {}
        self.edges.append(Edge(start, relation, end, properties))


def of_types() -> Subgraph:
    """Every template's types, and what each permits."""
    subgraph = Subgraph()
    ptypes = {template.stem.removeprefix("prism-") for template in TEMPLATES.glob("prism-*.md")}
    for ptype in sorted(ptypes - {"base"}):
        _add_ontology(subgraph, ontology_of(ptype))
    return subgraph


def of_entities(ids: Collection[UUID]) -> Subgraph:
    """These entities, their states and aliases, and every relationship that touches them."""
    subgraph = Subgraph()
    entities = Entity.objects.filter(id__any=ids).select_related("project")
    timelines: dict[UUID, list[State]] = {each: [] for each in ids}
    for state in State.objects.filter(entity__any=ids).select_related("opened_by"):
        timelines[state.entity_id].append(state)
    wips = {wip.entity_id: wip for wip in Wip.objects.filter(entity__any=ids, closed_at=None)}
    for entity in entities:
        _add_entity(subgraph, entity, timelines[entity.id], wips.get(entity.id))
    _add_aliases(subgraph, Alias.objects.filter(entity__any=ids))

    members = dict(Entity.objects.filter(canonical__any=ids).values_list("id", "canonical"))
    for member, canonical in (members | {each.id: each.canonical_id for each in entities}).items():
        if member != canonical:
            subgraph.edge(_entity(member), "MERGED_INTO", _entity(canonical))
    _add_references(subgraph, members.keys())
    return subgraph


def _add_ontology(subgraph: Subgraph, ontology: Ontology) -> None:
    types = ontology.types

    def permit(source: str, declaration: str, target: str, **values: str) -> None:
        start, end = _type(types[source]), _type(types[target])
        subgraph.edge(start, declaration, end, nodes.Permission, ptype=ontology.ptype, **values)

    for name, entity_type in types.items():
        subgraph.node(nodes.Type, _type(entity_type).uuid, **entity_type.model_dump(mode="json"))
        if entity_type.aliases:
            permit(name, "CAN_ALIAS", name)
    for source, relation, target in sorted(ontology.references):
        if relation == SUPERSEDES:
            permit(source, "CAN_SUPERSEDE", target)
        else:
            permit(source, "CAN_REFERENCE", target, relation=relation)


def _add_entity(subgraph: Subgraph, entity: Entity, states: list[State], wip: Wip | None) -> None:
    last = states[-1].props if states else {}
    key = subgraph.node(
        nodes.Entity,
        entity.id,
        pid=entity.project.pid,
        type=entity.type_name,
        key=entity.key,
        name=entity.name_in(last),
        immutable_props=entity.immutable_props,
        record_id=entity.record_id,
    )
    if entity_type := ontology_of(entity.project.ptype).types.get(entity.type_name):
        subgraph.edge(key, "INSTANCE_OF", _type(entity_type))

    def add_state(uuid: UUID, **values: Any) -> NodeKey:
        state = subgraph.node(nodes.EntityState, uuid, entity_uuid=entity.id, **values)
        subgraph.edge(key, "HAS_STATE", state)
        return state

    keys = [
        add_state(
            state.id,
            props=state.props,
            valid_from=state.valid_from,
            valid_until=state.valid_until,
            recorded_at=state.opened_by.created_at,
            commit_status="committed",
        )
        for state in states
    ]
    for (earlier, later), state in zip(pairwise(keys), states[1:], strict=True):
        subgraph.edge(
            earlier,
            "SUPERSEDED_BY",
            later,
            nodes.Supersession,
            at=state.valid_from,
            event_type=state.opened_by.event_type,
            cause_memory_id=state.opened_by.source_id,
            cause_commit=state.opened_by.cause_commit or None,
            cause_tag=state.opened_by.cause_tag or None,
        )
    if wip:
        # Not the WIP's own id: it can pass to a successor, which may be copied first.
        add_state(
            derived_id(entity.id, "wip"),
            props=applied(wip.props, last),
            valid_from=wip.created_at,
            recorded_at=wip.created_at,
            commit_status="wip",
        )


def _add_aliases(subgraph: Subgraph, aliases: Iterable[Alias]) -> None:
    for alias in aliases:
        key = subgraph.node(
            nodes.Alias,
            alias.id,
            entity_uuid=alias.entity_id,
            surface_form=alias.surface_form,
            tier=alias.tier,
            recorded_at=alias.created_at,
            source_memory_id=alias.source_id,
        )
        subgraph.edge(key, "ALIAS_OF", _entity(alias.entity_id))


def _add_references(subgraph: Subgraph, member_ids: Collection[UUID]) -> None:
    columns = ["subject__canonical", "relation", "target__canonical"]
    columns += ["id", "valid_from", "valid_until", "source"]
    references = Reference.objects.order_by().values_list(*columns)
    rows = references.filter(subject__any=member_ids) | references.filter(target__any=member_ids)
    for subject, relation, target, uuid, valid_from, valid_until, source in rows:
        subgraph.edge(
            _entity(subject),
            relation,
            _entity(target),
            nodes.Reference,
            uuid=uuid,
            valid_from=valid_from,
            valid_until=valid_until,
            source_memory_id=source,
        )


def _deflated(kind: type, values: Properties) -> Properties:
    """As `kind.deflate`, which would look its properties up again for each row."""
    return {
        name: declared.deflate(value)
        for name, declared in _declared(kind).items()
        if (value := values.get(name)) is not None
    }


@cache
def _declared(kind: Any) -> Properties:
    return dict(kind.defined_properties(aliases=False, rels=False))


def _entity(uuid: UUID) -> NodeKey:
    return NodeKey("Entity", str(uuid))


def _type(entity_type: EntityType) -> NodeKey:
    return NodeKey("Type", f"{entity_type.zone}:{entity_type.name}")
