"""Gives projects, personas and typed records their entities, and keeps those in step."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import F, Value
from django.db.models.functions import Greatest
from django.utils import timezone

from memory.models import Kind, Record
from memory.statuses import Status
from prism_core.caller import Caller
from projects.models import Persona, Project
from trigraph.models import Assertion, Entity, Event, Reference, State
from trigraph.ontology import PERSONA, PROJECT, SUPERSEDES, ontology_of
from trigraph.profiles import load_profiles
from trigraph.props import LONGEST_NAME, NAME, Props, differing
from trigraph.services import bulk, changes


def sync_project(caller: Caller, project: Project) -> None:
    entity = bulk.new_entity(
        project, ontology_of(project.ptype).types[PROJECT], {"pid": project.pid}
    )
    profile = load_profiles([entity.id]).get(entity.id)
    assertion = Assertion(entity=entity, props={NAME: project.name}, event_type=Event.RENAMED)
    if profile is None:
        assertion.event_type, assertion.valid_from = Event.CREATED, project.created_at
    elif profile.name_at() == project.name:
        return
    bulk.add(caller, project, bulk.Additions([entity], [assertion]))


def sync_persona(caller: Caller, persona: Persona) -> None:
    project = persona.project
    entity = bulk.new_entity(
        project, ontology_of(project.ptype).types[PERSONA], {"key": persona.name}
    )
    if not Entity.objects.filter(id=entity.id).exists():
        assertion = Assertion(entity=entity, props={NAME: persona.name}, event_type=Event.CREATED)
        bulk.add(caller, project, bulk.Additions([entity], [assertion]))


def sync_records(
    caller: Caller, project: Project, records: Sequence[Record], *, linked: bool = False
) -> None:
    """In a fixed number of queries. Safe to repeat."""
    typed = [
        (record, entity)
        for record in records
        if record.is_newest and (entity := entity_for(project, record))
    ]
    if not typed:
        return
    latest = State.objects.filter(entity__any=[entity.id for _, entity in typed], valid_until=None)
    states = {state.entity_id: state for state in latest}
    if not linked:
        types = ontology_of(project.ptype).types
        typed = [(r, e) for r, e in typed if e.id in states or not types[e.type_name].when_linked]
    additions = bulk.Additions(references=_supersessions(project, typed))
    for record, entity in typed:
        if (state := states.get(entity.id)) is None:
            additions.entities.append(entity)
            additions.assertions += _beginning(record, entity)
        elif props := differing(_props(record), state.props):
            additions.assertions.append(_change(record, entity, props, state, caller.written_at))
    # A record that is new to the graph, or was never replaced, has no such reference.
    replaceable = [
        entity.id
        for record, entity in typed
        if entity.id in states
        and (record.kind == Kind.TODO or states[entity.id].props.get("status") == Status.SUPERSEDED)
    ]
    _end_lapsed_supersessions(project, replaceable, additions.references)
    bulk.add(caller, project, additions)


def entity_for(project: Project, record: Record) -> Entity | None:
    """The entity that stands for a record, if its kind has one, without asking the database."""
    if (entity_type := ontology_of(project.ptype).type_for(record.kind)) is None:
        return None
    if entity_type.when_linked and not record.source_key:
        return None
    first = record.first_revision_id
    return bulk.new_entity(
        project, entity_type, {"key": str(first)}, record_id=first, label=record.label
    )


def _props(record: Record) -> Props:
    return {
        "number": record.number,
        "title": record.headline[:LONGEST_NAME],
        "status": record.final_status,
        "version": record.revision,
    }


def _beginning(record: Record, entity: Entity) -> Iterator[Assertion]:
    began = record.happened_at or record.created_at
    props = _props(record)
    if record.superseded_at and record.superseded_at > began and record.kind != Kind.TODO:
        # It arrives already replaced, as from an import, but it was in force until then.
        yield Assertion(
            entity=entity,
            props={"status": props["status"]},
            valid_from=record.superseded_at,
            event_type=Event.SUPERSEDED,
            source=record,
        )
        props["status"] = record.status_until_replaced
    yield Assertion(
        entity=entity, props=props, valid_from=began, event_type=Event.CREATED, source=record
    )


def _change(
    record: Record, entity: Entity, props: Props, latest: State, made_at: datetime
) -> Assertion:
    event, moment = Event.STATUS_CHANGED, made_at
    if "version" in props:
        event, moment = Event.REVISED, record.happened_at or moment
    elif record.superseded_at and props.get("status") == "superseded":
        event, moment = Event.SUPERSEDED, record.superseded_at
    # A supersession that is still to come holds up nothing but another change of status.
    if "status" in props or latest.valid_from <= timezone.now():
        moment = max(moment, latest.valid_from)
    return Assertion(entity=entity, props=props, valid_from=moment, event_type=event, source=record)


def _end_lapsed_supersessions(
    project: Project, target_ids: Sequence[UUID], standing: Sequence[Reference]
) -> None:
    """Those that were made from records. What prism_link stated is left as it is."""
    stored = Reference.objects.filter(
        target__any=target_ids,
        relation=SUPERSEDES,
        valid_until=None,
        source__first_revision_id=F("subject__record_id"),
    )
    kept = {(each.subject_id, each.target_id) for each in standing}
    if lapsed := [each for each in stored if (each.subject_id, each.target_id) not in kept]:
        changes.lock(project)
        ended = Reference.objects.filter(id__any=[each.id for each in lapsed])
        ended.update(valid_until=Greatest("valid_from", Value(timezone.now())))
        changes.publish(project, {end for r in lapsed for end in (r.subject_id, r.target_id)})


def _supersessions(project: Project, typed: Sequence[tuple[Record, Entity]]) -> list[Reference]:
    replaced = [(record, entity) for record, entity in typed if record.superseded_by_id]
    rows = Record.objects.filter(id__any=[record.superseded_by_id for record, _ in replaced])
    successors: dict[UUID | None, Entity] = {
        row.id: entity for row in rows.defer("text") if (entity := entity_for(project, row))
    }
    stored = Entity.objects.filter(id__any=[entity.id for entity in successors.values()])
    known = {*stored.values_list("id", flat=True), *(entity.id for _, entity in typed)}
    return [
        Reference(
            subject=successor,
            relation=SUPERSEDES,
            target=entity,
            source_id=record.superseded_by_id,
            valid_from=record.superseded_at or record.created_at,
        )
        for record, entity in replaced
        if (successor := successors.get(record.superseded_by_id))
        and successor.id in known
        and ontology_of(project.ptype).permits(successor.type_name, SUPERSEDES, entity.type_name)
    ]
