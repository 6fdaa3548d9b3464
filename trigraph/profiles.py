"""All that is known of an entity, in one object and one query. Every read is answered from it.

A write asks only for `load_state`, which costs the same however long the history is.
"""

from bisect import bisect_right
from collections.abc import Collection
from datetime import datetime
from functools import cached_property
from typing import Any, Literal
from uuid import UUID

from django.utils import timezone
from pydantic import BaseModel

from prism_core.prepared import fetch
from prism_core.schemas import Moment, Result
from trigraph.props import NAME, Props, applied

# Recall walks only an entity's newest references.
MOST_LINKS = 50

_STATES = """
    SELECT json_build_object(
        'uuid', s.id, 'props', s.props, 'valid_from', s.valid_from,
        'valid_until', s.valid_until, 'event_type', a.event_type, 'assertion_id', a.id,
        'recorded_at', a.created_at, 'author', a.author, 'cause_memory_id', a.source_id,
        'cause_commit', nullif(a.cause_commit, ''),
        'cause', nullif(coalesce(nullif(a.cause_tag, ''), a.cause_note), ''))
    FROM {states} s JOIN trigraph_assertion a ON a.id = s.opened_by_id
"""
_LAST_BEGUN = """(
    SELECT * FROM trigraph_state WHERE entity_id = %s AND valid_from <= %s
    ORDER BY valid_from DESC LIMIT 1)"""
_STATE_AT = f"SELECT ({_STATES.format(states=_LAST_BEGUN)})::text"
_PROFILES = f"""
    SELECT json_build_object(
        'id', e.id, 'pid', p.pid, 'type_name', e.type_name, 'key', e.key, 'label', e.label,
        'immutable_props', e.immutable_props, 'record_id', e.record_id,
        'timeline', ARRAY(
            {_STATES.format(states="trigraph_state")}
            WHERE s.entity_id = e.id ORDER BY s.valid_from),
        'claims', ARRAY(
            SELECT json_build_object(
                'record_id', a.source_id, 'valid_from', a.valid_from, 'props', a.props)
            FROM trigraph_assertion a
            WHERE a.entity_id = ANY(m.ids) AND a.source_id IS NOT NULL AND a.retracted_at IS NULL
            ORDER BY a.valid_from, a.priority, a.created_at, a.id),
        'terms', ARRAY(
            SELECT json_build_object('text', t.text, 'phrase', t.phrase, 'is_name', t.is_name)
            FROM trigraph_term t WHERE t.entity_id = ANY(m.ids) ORDER BY t.phrase),
        'aliases', ARRAY(
            SELECT surface_form FROM trigraph_alias WHERE entity_id = ANY(m.ids) ORDER BY id),
        'wip', (SELECT to_json(w) FROM trigraph_wip w WHERE entity_id = e.id AND closed_at IS NULL),
        'pending_facts', ARRAY(
            SELECT json_build_object(
                'id', c.id, 'predicate', c.predicate, 'value', c.value, 'record_id', c.source_id)
            FROM trigraph_factcandidate c
            WHERE c.entity_id = ANY(m.ids) AND c.status = 'pending' ORDER BY c.id),
        'links', ARRAY(
            SELECT json_build_object(
                'id', r.id, 'relation', r.relation, 'other_id', other.canonical_id,
                'is_outward', r.is_outward, 'record_id', r.source_id,
                'valid_from', r.valid_from, 'valid_until', r.valid_until)
            FROM (
                SELECT *, true AS is_outward, target_id AS other_id
                FROM trigraph_reference WHERE subject_id = ANY(m.ids)
                UNION ALL
                SELECT *, false, subject_id FROM trigraph_reference WHERE target_id = ANY(m.ids)
            ) r JOIN trigraph_entity other ON other.id = r.other_id
            WHERE other.canonical_id <> e.id
            ORDER BY r.is_outward DESC, r.id DESC LIMIT {MOST_LINKS})
    )::text
    FROM trigraph_entity e
    JOIN projects_project p ON p.id = e.project_id,
    LATERAL (SELECT array_agg(id) AS ids FROM trigraph_entity WHERE canonical_id = e.id) m
    WHERE e.id = ANY(%s)
"""


class StateOut(Result):
    uuid: UUID
    props: Props
    valid_from: Moment
    valid_until: Moment | None = None
    commit_status: Literal["committed", "wip"] = "committed"
    event_type: str


class StateWithCause(StateOut):
    """A sealed state, with the assertion that opened it."""

    assertion_id: UUID
    recorded_at: Moment
    author: str
    cause_memory_id: UUID | None
    cause_commit: str | None
    # A git tag, or the event that sealed a WIP.
    cause: str | None

    def plain(self) -> StateOut:
        return StateOut.model_validate(vars(self))


class Claim(BaseModel):
    """An assertion that came from a record."""

    record_id: UUID
    valid_from: datetime
    props: Props


class Spelling(BaseModel):
    text: str
    phrase: str
    is_name: bool


class OpenWip(BaseModel):
    id: UUID
    created_at: datetime
    props: Props
    record_ids: list[UUID]

    def is_open_at(self, moment: datetime | None) -> bool:
        return moment is None or self.created_at <= moment


class PendingFact(BaseModel):
    """A fact candidate that nobody has reviewed."""

    id: UUID
    predicate: str
    value: object
    record_id: UUID | None


class Link(BaseModel):
    id: UUID
    relation: str
    other_id: UUID
    is_outward: bool
    record_id: UUID | None
    valid_from: datetime
    valid_until: datetime | None

    def holds_at(self, moment: datetime) -> bool:
        return self.valid_from <= moment and (not self.valid_until or moment < self.valid_until)


class Profile(BaseModel):
    """A canonical entity, together with all that were merged into it."""

    id: UUID
    pid: str
    type_name: str
    key: str
    label: str
    immutable_props: Props
    record_id: UUID | None
    timeline: list[StateWithCause]
    claims: list[Claim]
    terms: list[Spelling]
    aliases: list[str]
    wip: OpenWip | None
    pending_facts: list[PendingFact]
    links: list[Link]

    @cached_property
    def names(self) -> list[Spelling]:
        """All that it is or was called."""
        return [term for term in self.terms if term.is_name]

    @cached_property
    def views_as_of(self) -> dict[tuple[int, int], Any]:
        """Where recall keeps what it has worked out from this profile."""
        return {}

    def states_until(self, moment: datetime | None) -> int:
        """How many states had begun by then, or by now."""
        return bisect_right(self.timeline, moment or timezone.now(), key=lambda s: s.valid_from)

    def state_at(self, moment: datetime | None = None) -> StateWithCause | None:
        begun = self.states_until(moment)
        return self.timeline[begun - 1] if begun else None

    def props_at(self, moment: datetime | None = None) -> Props:
        state = self.state_at(moment)
        return state.props if state else {}

    def present_value(self, prop: str) -> Any:
        """Of a mutable prop or an immutable one."""
        return (self.props_at() | self.immutable_props).get(prop)

    def name_at(self, moment: datetime | None = None) -> str:
        return str(self.props_at(moment).get(NAME) or self.label or self.key)

    def wip_at(self, moment: datetime | None = None) -> StateOut | None:
        """The open WIP as a whole state, if it had been opened by then."""
        if self.wip is None or not self.wip.is_open_at(moment):
            return None
        return StateOut(
            uuid=self.wip.id,
            props=applied(self.wip.props, self.props_at(moment)),
            valid_from=self.wip.created_at,
            commit_status="wip",
            event_type="wip",
        )


def load_profiles(ids: Collection[UUID]) -> dict[UUID, Profile]:
    """By the ids of canonical entities."""
    if not ids:
        return {}
    profiles = [Profile.model_validate_json(row) for (row,) in fetch(_PROFILES, [list(ids)])]
    return {profile.id: profile for profile in profiles}


def load_profile(entity_id: UUID) -> Profile:
    return load_profiles([entity_id])[entity_id]


def load_state(entity_id: UUID, moment: datetime | None = None) -> StateWithCause | None:
    """A canonical entity's state at that time, or now."""
    [(row,)] = fetch(_STATE_AT, [entity_id, moment or timezone.now()])
    return StateWithCause.model_validate_json(row) if row else None


def load_props(entity_id: UUID, moment: datetime | None = None) -> Props:
    state = load_state(entity_id, moment)
    return state.props if state else {}
