"""The verbs for things, their names and their references."""

import re
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field

from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Moment, Name, Result
from prism_host.protocol.arguments import Arguments
from projects.selectors import get_project
from trigraph.models import Tier
from trigraph.props import Props
from trigraph.schemas import Queued, StatedOut
from trigraph.selectors import get_entity, get_merge, get_source
from trigraph.services import candidates, entities, merges

Relation = Annotated[Name, AfterValidator(lambda name: re.sub(r"[\s-]+", "_", name).upper())]


class EntityArguments(Arguments):
    type_name: Name = Field(description="Component, Location, EnvVar, Mode…")
    initial_props: Props = Field({}, description="A permanent `key`, and any others")
    pid: Name | None = None
    source_memory_id: Name | None = None
    valid_from: Moment | None = None


class CreatedEntity(StatedOut):
    uuid: UUID
    duplicate: bool


@verb(Role.AGENT, toolset="core")
def prism_entity(caller: Caller, args: EntityArguments) -> CreatedEntity:
    """Register a thing whose facts may change, such as a service or a host."""
    project = get_project(caller, args.pid)
    stated, existed = entities.create_entity(
        caller,
        project,
        args.type_name,
        args.initial_props,
        source=get_source(caller, project, args.source_memory_id),
        valid_from=args.valid_from,
    )
    return CreatedEntity.stated(stated, uuid=stated.assertion.entity_id, duplicate=existed)


class AliasArguments(Arguments):
    surface_form: Name
    canonical_uuid: Name
    authority_tier: int = Field(2, ge=1, le=3, description="3 queues a guess for review")
    source_memory_id: Name | None = None
    remove: bool = False
    pid: Name | None = None


class AliasOut(Result):
    alias_id: UUID
    entity_uuid: UUID
    pid: str
    authority_tier: int
    removed: bool
    warnings: list[str]


@verb(Role.AGENT)
def prism_alias(caller: Caller, args: AliasArguments) -> AliasOut | Queued:
    """Give an entity another name, so that recall finds it by either."""
    entity = get_entity(caller, args.canonical_uuid, args.pid)
    source = get_source(caller, entity.project, args.source_memory_id)
    if args.remove:
        alias = entities.remove_alias(caller, entity, args.surface_form)
    elif (tier := Tier(args.authority_tier)) is Tier.GUESS:
        return Queued.of(candidates.guess_alias(caller, entity, args.surface_form, source))
    else:
        alias = entities.add_alias(caller, entity, args.surface_form, tier=tier, source=source)
    return AliasOut(
        alias_id=alias.id,
        entity_uuid=entity.id,
        pid=entity.project.pid,
        authority_tier=alias.tier,
        removed=args.remove,
        warnings=[] if args.remove else entities.alias_warnings(alias),
    )


class LinkArguments(Arguments):
    source_uuid: Name
    relation: Relation = Field(description="DEPENDS_ON, RUNS_ON, REFERENCES, FORMALIZES…")
    target_uuid: Name
    source_memory_id: Name | None = None
    valid_from: Moment | None = None
    remove: bool = False
    pid: Name | None = None


class LinkOut(Result):
    id: UUID
    pid: str
    source_uuid: UUID
    relation: str
    target_uuid: UUID
    source_memory_id: UUID | None
    created_at: Moment
    valid_from: Moment
    valid_until: Moment | None


@verb(Role.AGENT)
def prism_link(caller: Caller, args: LinkArguments) -> LinkOut:
    """Say how one entity bears on another."""
    subject = get_entity(caller, args.source_uuid, args.pid)
    target = get_entity(caller, args.target_uuid, subject.project.pid)
    if args.remove:
        reference = entities.unlink(caller, subject, args.relation, target)
    else:
        source = get_source(caller, subject.project, args.source_memory_id)
        reference = entities.link(
            caller, subject, args.relation, target, source=source, valid_from=args.valid_from
        )
    ends = {"source_uuid": subject.id, "target_uuid": target.id, "pid": subject.project.pid}
    return LinkOut.model_validate(
        vars(reference) | ends | {"source_memory_id": reference.source_id}
    )


class MergeArguments(Arguments):
    keep_uuid: Name | None = None
    merge_uuid: Name | None = None
    undo: UUID | None = Field(None, description="A merge_id")
    pid: Name | None = None


class MergeOut(Result):
    merge_id: UUID
    pid: str
    keep_uuid: UUID
    merge_uuid: UUID
    undone: bool


@verb(Role.AGENT)
def prism_merge(caller: Caller, args: MergeArguments) -> MergeOut:
    """Join two entities that are one thing, or undo that."""
    if args.undo:
        joined = get_merge(caller, args.undo)
        merges.undo_merge(caller, joined)
    else:
        kept = get_entity(caller, args.required("keep_uuid"), args.pid)
        merged = get_entity(caller, args.required("merge_uuid"), kept.project.pid)
        joined = merges.merge(caller, kept, merged)
    return MergeOut(
        merge_id=joined.id,
        pid=joined.kept.project.pid,
        keep_uuid=joined.kept_id,
        merge_uuid=joined.merged_id,
        undone=bool(args.undo),
    )
