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


class Place(NamedTuple):
    label: str
    uuid: str


class Arrow(NamedTuple):
    start: Place
    type: str
    end: Place
    properties: Properties


@dataclass
class Drawing:
    nodes: dict[Place, Properties] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)

    def node(self, kind: type[StructuredNode], uuid: UUID | str, /, **values: Any) -> Place:
        place = Place(kind.__name__, str(uuid))
        self.nodes[place] = _deflated(kind, {"uuid": uuid, **values})
        return place

    def arrow(
        self,
        start: Place,
        relation: str,
        end: Place,
        kind: type[StructuredRel] | None = None,
        /,
        **values: Any,
    ) -> None:
        properties = _deflated(kind, values) if kind else {}
        self.arrows.append(Arrow(start, relation, end, properties))


def of_types() -> Drawing:
    """Every template's types, and what each permits."""
    drawing = Drawing()
    ptypes = {template.stem.removeprefix("prism-") for template in TEMPLATES.glob("prism-*.md")}
    for ptype in sorted(ptypes - {"base"}):
        _draw_ontology(drawing, ontology_of(ptype))
    return drawing


def of_entities(ids: Collection[UUID]) -> Drawing:
    """These entities, their states and aliases, and every relationship that touches them."""
    drawing = Drawing()
    entities = Entity.objects.filter(id__any=ids).select_related("project")
    timelines: dict[UUID, list[State]] = {each: [] for each in ids}
    for state in State.objects.filter(entity__any=ids).select_related("opened_by"):
        timelines[state.entity_id].append(state)
    wips = {wip.entity_id: wip for wip in Wip.objects.filter(entity__any=ids, closed_at=None)}
    for entity in entities:
        _draw_entity(drawing, entity, timelines[entity.id], wips.get(entity.id))
    _draw_aliases(drawing, Alias.objects.filter(entity__any=ids))

    members = dict(Entity.objects.filter(canonical__any=ids).values_list("id", "canonical"))
    for member, canonical in (members | {each.id: each.canonical_id for each in entities}).items():
        if member != canonical:
            drawing.arrow(_entity(member), "MERGED_INTO", _entity(canonical))
    _draw_references(drawing, members.keys())
    return drawing


def _draw_ontology(drawing: Drawing, ontology: Ontology) -> None:
    types = ontology.types

    def permit(source: str, declaration: str, target: str, **values: str) -> None:
        start, end = _type(types[source]), _type(types[target])
        drawing.arrow(start, declaration, end, nodes.Permission, ptype=ontology.ptype, **values)

    for name, entity_type in types.items():
        drawing.node(nodes.Type, _type(entity_type).uuid, **entity_type.model_dump(mode="json"))
        if entity_type.aliases:
            permit(name, "CAN_ALIAS", name)
    for source, relation, target in sorted(ontology.references):
        if relation == SUPERSEDES:
            permit(source, "CAN_SUPERSEDE", target)
        else:
            permit(source, "CAN_REFERENCE", target, relation=relation)


def _draw_entity(drawing: Drawing, entity: Entity, states: list[State], wip: Wip | None) -> None:
    last = states[-1].props if states else {}
    place = drawing.node(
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
        drawing.arrow(place, "INSTANCE_OF", _type(entity_type))

    def draw_state(uuid: UUID, **values: Any) -> Place:
        state = drawing.node(nodes.EntityState, uuid, entity_uuid=entity.id, **values)
        drawing.arrow(place, "HAS_STATE", state)
        return state

    places = [
        draw_state(
            state.id,
            props=state.props,
            valid_from=state.valid_from,
            valid_until=state.valid_until,
            recorded_at=state.opened_by.created_at,
            commit_status="committed",
        )
        for state in states
    ]
    for (earlier, later), state in zip(pairwise(places), states[1:], strict=True):
        drawing.arrow(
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
        draw_state(
            derived_id(entity.id, "wip"),
            props=applied(wip.props, last),
            valid_from=wip.created_at,
            recorded_at=wip.created_at,
            commit_status="wip",
        )


def _draw_aliases(drawing: Drawing, aliases: Iterable[Alias]) -> None:
    for alias in aliases:
        place = drawing.node(
            nodes.Alias,
            alias.id,
            entity_uuid=alias.entity_id,
            surface_form=alias.surface_form,
            tier=alias.tier,
            recorded_at=alias.created_at,
            source_memory_id=alias.source_id,
        )
        drawing.arrow(place, "ALIAS_OF", _entity(alias.entity_id))


def _draw_references(drawing: Drawing, member_ids: Collection[UUID]) -> None:
    columns = ["subject__canonical", "relation", "target__canonical"]
    columns += ["id", "valid_from", "valid_until", "source"]
    references = Reference.objects.order_by().values_list(*columns)
    rows = references.filter(subject__any=member_ids) | references.filter(target__any=member_ids)
    for subject, relation, target, uuid, valid_from, valid_until, source in rows:
        drawing.arrow(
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


def _entity(uuid: UUID) -> Place:
    return Place("Entity", str(uuid))


def _type(entity_type: EntityType) -> Place:
    return Place("Type", f"{entity_type.zone}:{entity_type.name}")
