"""The verbs that say what is true, what never was, and what is being tried."""

from typing import Annotated, Any
from uuid import UUID

from pydantic import Field, StringConstraints

from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Moment, Name
from prism_host.protocol.arguments import Arguments, parse_json
from trigraph.profiles import load_state
from trigraph.props import Props, clean_name
from trigraph.schemas import Queued, StatedOut, StateNow
from trigraph.selectors import get_assertion, get_entity, get_source, get_wip
from trigraph.services import candidates, facts, retraction

Remark = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)]


class FactArguments(Arguments):
    subject_uuid: Name = Field(description="An entity's id or name")
    predicate: Name
    value: Any = Field(description="Kept as sent; null unsets")
    as_json: bool = Field(False, description="value spells a number, boolean, list or object")
    valid_from: Moment | None = None
    source_memory_id: Name | None = None
    pid: Name | None = None


@verb(Role.AGENT, toolset="core")
def prism_fact(caller: Caller, args: FactArguments) -> StatedOut | Queued:
    """State that a name, URL, version or status has changed. Old notes turn [historical]."""
    entity = get_entity(caller, args.subject_uuid, args.pid)
    source = get_source(caller, entity.project, args.source_memory_id)
    is_spelled = args.as_json and isinstance(args.value, str)
    value = parse_json(args.value, "value") if is_spelled else args.value
    fixed = entity.immutable_props.get(args.predicate)
    if fixed and (name := clean_name(value, f"The {args.predicate}")) != fixed:
        return Queued.of(candidates.ask_operator(caller, entity, args.predicate, name, source))
    props = {args.predicate: value}
    stated = facts.state_facts(caller, entity, props, valid_from=args.valid_from, source=source)
    return StatedOut.stated(stated)


class TransitionArguments(Arguments):
    subject_uuid: Name
    props: Props = Field(min_length=1)
    event_type: Name | None = Field(None, description="One code, such as host_moved")
    cause_memory_id: Name | None = None
    valid_from: Moment | None = None
    pid: Name | None = None


@verb(Role.AGENT)
def prism_transition(caller: Caller, args: TransitionArguments) -> StatedOut:
    """State several props of an entity that one event changed."""
    entity = get_entity(caller, args.subject_uuid, args.pid)
    stated = facts.state_facts(
        caller,
        entity,
        args.props,
        event_type=args.event_type,
        valid_from=args.valid_from,
        source=get_source(caller, entity.project, args.cause_memory_id),
    )
    return StatedOut.stated(stated)


class RetractArguments(Arguments):
    assertion_id: UUID
    whole_change: bool = Field(False, description="All that changed then, and its repeats")
    pid: Name | None = None


@verb(Role.AGENT)
def prism_retract(caller: Caller, args: RetractArguments) -> StateNow:
    """Withdraw a fact that was never true. If it only changed, use prism_fact."""
    assertion = get_assertion(caller, args.assertion_id)
    if args.whole_change:
        entity = retraction.retract_change(caller, assertion)
        return StateNow.of(entity, load_state(entity.id))
    entity, warnings = retraction.retract(caller, assertion)
    return StateNow.of(entity, load_state(entity.id), warnings=warnings)


class WipArguments(Arguments):
    entity_uuid: Name
    props: Props
    source: Remark | None = None
    source_ref: Remark | None = None
    supersedes_commit: Remark | None = None
    source_memory_id: Name | None = None
    pid: Name | None = None


@verb(Role.AGENT)
def prism_wip(caller: Caller, args: WipArguments) -> StateNow:
    """Note props that are only being tried, beside the sealed state. End it with prism_seal."""
    entity = get_entity(caller, args.entity_uuid, args.pid)
    record = get_source(caller, entity.project, args.source_memory_id)
    details = args.model_dump(
        include={"source", "source_ref", "supersedes_commit"}, exclude_none=True
    )
    profile, warnings = facts.try_out(caller, entity, args.props, record=record, **details)
    return StateNow(
        entity_uuid=profile.id, pid=profile.pid, state=profile.wip_at(), warnings=warnings
    )


class SealArguments(Arguments):
    wip_state_uuid: Name = Field(description="Or its entity")
    sealing_event: Remark = ""
    props_at_seal: Props = {}
    abandon: bool = False
    pid: Name | None = None


class Sealed(StateNow):
    assertion_id: UUID | None = None
    props_drift: bool = False


@verb(Role.AGENT)
def prism_seal(caller: Caller, args: SealArguments) -> Sealed:
    """Make work in progress a fact once it is committed or decided, or abandon it."""
    tried = get_wip(caller, args.wip_state_uuid, args.pid)
    if args.abandon:
        entity = facts.abandon(caller, tried, args.sealing_event)
        return Sealed.of(entity, load_state(entity.id))
    stated = facts.seal(caller, tried, args.sealing_event, args.props_at_seal)
    return Sealed.of(
        stated.assertion.entity,
        stated.state,
        assertion_id=stated.assertion.id,
        props_drift=tried.props_drift,
        warnings=stated.warnings,
    )
