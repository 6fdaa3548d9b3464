"""How entities, their changes and candidates look from outside."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID

from prism_core.schemas import Moment, Result
from trigraph.models import AliasCandidate, Entity, FactCandidate, State
from trigraph.profiles import Profile, StateOut, load_profiles
from trigraph.props import Props
from trigraph.services.facts import Stated


class EntityOut(Result):
    uuid: UUID
    pid: str
    type: str
    name: str
    immutable_props: Props
    aliases: list[str]
    state: StateOut | None
    wip: StateOut | None

    @classmethod
    def of(cls, profile: Profile, as_of: datetime | None = None, **more: Any) -> Self:
        return cls(
            uuid=profile.id,
            pid=profile.pid,
            type=profile.type_name,
            name=profile.name_at(as_of),
            immutable_props=profile.immutable_props,
            aliases=profile.aliases,
            state=profile.state_at(as_of),
            wip=profile.wip_at(as_of),
            **more,
        )


class StateNow(Result):
    entity_uuid: UUID
    pid: str
    state: StateOut | None
    warnings: list[str] = []

    @classmethod
    def of(cls, entity: Entity, state: StateOut | None, **more: Any) -> Self:
        return cls(entity_uuid=entity.id, pid=entity.project.pid, state=state, **more)


class StatedOut(StateNow):
    """`state` is the one that holds at the time of the fact."""

    assertion_id: UUID

    @classmethod
    def stated(cls, stated: Stated, **more: Any) -> Self:
        return cls.of(
            stated.assertion.entity,
            stated.state,
            assertion_id=stated.assertion.id,
            warnings=stated.warnings,
            **more,
        )


class ChangeOut(Result):
    entity_uuid: UUID
    type: str
    name: str
    valid_from: Moment
    event_type: str
    # The props that changed, with their new values and their old ones.
    props: Props
    previous: Props
    assertion_id: UUID
    cause_memory_id: UUID | None
    cause_commit: str | None

    @classmethod
    def of(cls, state: State) -> Self:
        entity, cause = state.entity, state.opened_by
        return cls(
            entity_uuid=entity.id,
            type=entity.type_name,
            name=entity.name_in(state.props),
            valid_from=state.valid_from,
            event_type=cause.event_type,
            props={prop: state.props.get(prop) for prop in state.replaced},
            previous={prop: old for prop, old in state.replaced.items() if old is not None},
            assertion_id=cause.id,
            cause_memory_id=cause.source_id,
            cause_commit=cause.cause_commit or None,
        )


class CandidateOut(Result):
    id: UUID
    kind: Literal["fact", "alias"]
    status: str
    tags: list[str]
    pid: str
    entity_uuid: UUID
    entity_name: str
    evidence: str
    source_memory_id: UUID | None
    created_at: Moment
    decided_by: str | None


class FactCandidateOut(CandidateOut):
    predicate: str
    value: Any
    current_value: Any
    valid_from: Moment | None


class AliasCandidateOut(CandidateOut):
    surface_form: str


def present_candidates(
    candidates: Sequence[FactCandidate | AliasCandidate],
) -> list[FactCandidateOut | AliasCandidateOut]:
    profiles = load_profiles({candidate.entity.canonical_id for candidate in candidates})
    return [_present(each, profiles[each.entity.canonical_id]) for each in candidates]


def _present(
    candidate: FactCandidate | AliasCandidate, profile: Profile
) -> FactCandidateOut | AliasCandidateOut:
    shared = vars(candidate) | {
        "tags": candidate.tags,
        "pid": profile.pid,
        "entity_uuid": profile.id,
        "entity_name": profile.name_at(),
        "source_memory_id": candidate.source_id,
        "decided_by": candidate.decided_by or None,
    }
    if isinstance(candidate, AliasCandidate):
        return AliasCandidateOut.model_validate(shared | {"kind": "alias"})
    current = profile.present_value(candidate.predicate)
    return FactCandidateOut.model_validate(shared | {"kind": "fact", "current_value": current})


class Queued(Result):
    """Nothing was changed: it waits for review, unless it was rejected before."""

    candidate_id: UUID
    entity_uuid: UUID
    pid: str
    status: str
    tags: list[str]

    @classmethod
    def of(cls, candidate: FactCandidate | AliasCandidate) -> Self:
        return cls(
            candidate_id=candidate.id,
            entity_uuid=candidate.entity.canonical_id,
            pid=candidate.entity.project.pid,
            status=candidate.status,
            tags=candidate.tags,
        )
