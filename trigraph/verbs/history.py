"""The verbs that read the graph."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.utils import timezone
from pydantic import Field

from memory.verbs.stories import Story, prism_why
from prism_core import jobs
from prism_core.caller import Caller, Role
from prism_core.models import Job
from prism_core.registry import verb
from prism_core.schemas import Name, Page, PageArguments, Result
from prism_host.protocol.arguments import Arguments
from prism_host.protocol.stories import WhyArguments
from projects.models import Project
from projects.selectors import get_project
from trigraph import selectors, tasks
from trigraph.neo4j import operations, walks
from trigraph.neo4j.operations import Rebuilt, Verified
from trigraph.ontology import ontology_of
from trigraph.profiles import Profile, StateWithCause, load_profile, load_profiles
from trigraph.schemas import ChangeOut, EntityOut
from trigraph.selectors import canonical_entities, get_entity

# Unless `limit` says otherwise, a timeline shows this many of its latest states.
USUAL_TIMELINE = 200


class HistoryArguments(PageArguments):
    entity_uuid: Name | None = None
    as_of: Name | None = None
    since: Name | None = None
    type_name: Name | None = None
    path: str | None = Field(None, max_length=1000)
    pid: Name | None = None


class Edge(Result):
    source_uuid: UUID
    source: str
    relation: str
    target_uuid: UUID
    target: str

    @classmethod
    def of(cls, step: selectors.Step, names: dict[UUID, str]) -> "Edge":
        return cls(
            source_uuid=step.subject_id,
            source=names[step.subject_id],
            relation=step.relation,
            target_uuid=step.target_id,
            target=names[step.target_id],
        )


class EntityHistory(EntityOut):
    timeline: list[StateWithCause]
    total: int
    references: list[Edge]


class Changes(Result):
    changes: list[ChangeOut]
    total: int


@verb(Role.READER, toolset="core")
def prism_history(
    caller: Caller, args: HistoryArguments
) -> EntityHistory | Changes | Page[EntityOut] | Story:
    """An entity's state and timeline; or what changed `since` a time; or why a file or folder is as
    it is (`path`); or else the entities.
    """
    if args.path:
        return prism_why(caller, WhyArguments.parse(args.model_dump(exclude_unset=True)))
    if args.entity_uuid:
        return _of_entity(caller, args.entity_uuid, args)
    project = get_project(caller, args.pid)
    as_of = selectors.get_as_of(args.as_of, project)
    if since := selectors.get_since(args.since, project):
        states = selectors.changes_between(project, since, as_of)
        if args.type_name:
            states = states.filter(entity__type_name=_type_name(project, args.type_name))
        page = args.page(states, ChangeOut.of)
        return Changes(changes=page.items, total=page.total)
    entities = canonical_entities(project).order_by("type_name", "created_at", "id")
    if args.type_name:
        entities = entities.filter(type_name=_type_name(project, args.type_name))
    ids = [entity.id for entity in args.window(entities)]
    profiles = load_profiles(ids)
    return Page(items=[EntityOut.of(profiles[each], as_of) for each in ids], total=entities.count())


class ImpactArguments(PageArguments):
    entity_uuid: Name
    depth: int = Field(3, ge=1, le=20)
    as_of: Name | None = None
    pid: Name | None = None


class Dependant(Result):
    uuid: UUID
    type: str
    name: str
    depth: int
    path: list[Edge]


@verb(Role.READER)
def prism_impact(caller: Caller, args: ImpactArguments) -> Page[Dependant]:
    """Before you change something, see what depends on it, and by which path."""
    entity = get_entity(caller, args.entity_uuid, args.pid)
    as_of = selectors.get_as_of(args.as_of, entity.project)
    paths = walks.dependants(entity, args.depth, as_of or timezone.now())
    shown = list(paths.items())[args.offset : args.offset + args.limit]
    profiles = load_profiles({entity.id, *(step.subject_id for _, path in shown for step in path)})
    names = {each: profile.name_at(as_of) for each, profile in profiles.items()}
    items = [
        Dependant(
            uuid=each,
            type=profiles[each].type_name,
            name=names[each],
            depth=len(path),
            path=[Edge.of(step, names) for step in path],
        )
        for each, path in shown
    ]
    return Page(items=items, total=len(paths))


def _of_entity(caller: Caller, reference: str, args: HistoryArguments) -> EntityHistory:
    entity = get_entity(caller, reference, args.pid)
    as_of = selectors.get_as_of(args.as_of, entity.project)
    profile = load_profile(entity.id)
    timeline = profile.timeline
    if since := selectors.get_since(args.since, entity.project):
        timeline = [state for state in timeline if state.valid_from >= since]
    count = args.limit if "limit" in args.model_fields_set else USUAL_TIMELINE
    return EntityHistory.of(
        profile,
        as_of,
        timeline=timeline[::-1][args.offset : args.offset + count][::-1],
        total=len(timeline),
        references=_references(profile, as_of or timezone.now()),
    )


def _references(profile: Profile, moment: datetime) -> list[Edge]:
    links = [link for link in profile.links if link.holds_at(moment)]
    profiles = load_profiles({link.other_id for link in links}) | {profile.id: profile}
    names = {each: other.name_at(moment) for each, other in profiles.items()}
    steps = (
        selectors.Step(profile.id, link.relation, link.other_id)
        if link.is_outward
        else selectors.Step(link.other_id, link.relation, profile.id)
        for link in links
    )
    return [Edge.of(step, names) for step in dict.fromkeys(steps)]


def _type_name(project: Project, spelling: str) -> str:
    return ontology_of(project.ptype).type_named(spelling).name


class Neo4jArguments(Arguments):
    action: Literal["rebuild", "verify"]
    take_over: bool = False


@verb(Role.OPERATOR, toolset=None)
def prism_neo4j(caller: Caller, args: Neo4jArguments) -> Rebuilt | Verified | Job:
    """Rebuild the tri-graph's copy in Neo4j, or verify it against PostgreSQL.

    With `take_over`, a rebuild erases the copy of another database.
    """
    operations.require_usable(caller)
    if args.action == "verify":
        return jobs.enqueue(caller, tasks.verify_neo4j)
    return jobs.enqueue(caller, tasks.rebuild_neo4j, take_over=args.take_over)
