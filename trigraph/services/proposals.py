"""Turns the statements of change in records into candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from memory.models import Record
from memory.statuses import EFFECTIVE
from prism_core.caller import Caller
from prism_core.schemas import shown
from projects.models import Project
from trigraph import phrases
from trigraph.gazetteer import Entry, Graph
from trigraph.models import AliasCandidate, Event, FactCandidate
from trigraph.ontology import PROJECT
from trigraph.profiles import Profile
from trigraph.props import LONGEST_NAME, NAME, same
from trigraph.selectors.entities import project_entity_id
from trigraph.services import candidates
from trigraph.statements import Change, KnownEntity, find_changes

LONGEST_EVIDENCE = 1_000


class Study(NamedTuple):
    """The changes that a record tells of, given what was known of its entities."""

    profiles: dict[UUID, Profile]
    known: list[dict[str, Any]]
    changes: list[Change]


def study(
    project: Project,
    graph: Graph,
    found: Mapping[Record, Sequence[Entry]],
    earlier: Mapping[Record, Study],
) -> dict[Record, Study]:
    """`found` holds the terms in each record. What is no longer in force proposes nothing.

    This is the slow part, so an earlier study stands if what was known is still the same.
    """
    always = project_entity_id(project.id, project.pid)
    concerned = {
        record: sorted({always, *(entry.entity_id for entry in entries)})
        for record, entries in found.items()
        if not record.superseded_at and record.shown_status in EFFECTIVE
    }
    profiles = graph.profiles({each for ids in concerned.values() for each in ids})
    studies = {}
    for record, ids in concerned.items():
        known = [_known(profiles[each], record) for each in ids if each in profiles]
        basis = [asdict(each) for each in known]
        if record in earlier and earlier[record].known == basis:
            changes = earlier[record].changes
        else:
            changes = find_changes(f"{record.title}\n\n{record.text}", known)
        studies[record] = Study(profiles, basis, changes)
    return studies


def propose_changes(caller: Caller, project: Project, studies: Mapping[Record, Study]) -> None:
    facts, aliases = [], []
    for record, (profiles, _, changes) in studies.items():
        for change in changes:
            profile = profiles[change.subject]
            shared = {
                "entity_id": profile.id,
                "source": record,
                "evidence": change.evidence[:LONGEST_EVIDENCE],
            }
            if change.prop is None and _is_new_name(profile, change.value):
                aliases.append(AliasCandidate(surface_form=change.value, **shared))
            elif change.prop and (fields := _fact(profile, change.prop, change, record)):
                facts.append(FactCandidate(**fields, **shared))
    candidates.propose(caller, project, facts)
    candidates.propose(caller, project, aliases)


def _known(profile: Profile, record: Record) -> KnownEntity:
    names = dict.fromkeys([profile.name_at(), *(name.text for name in profile.names)])
    props = profile.props_at(record.happened_at) or profile.props_at()
    return KnownEntity(profile.id, profile.type_name, list(names), props)


def _is_new_name(profile: Profile, name: str) -> bool:
    known = {"", *(each.phrase for each in profile.names)}
    return len(name) <= LONGEST_NAME and phrases.phrase(name) not in known


def _fact(profile: Profile, prop: str, change: Change, record: Record) -> dict[str, Any] | None:
    """The fields of a candidate, unless the graph has since been told the same."""
    if not 0 < len(change.value.strip()) <= LONGEST_NAME:
        return None
    today = profile.present_value(prop)
    value = change.value if prop == NAME else _typed_like(today, change.value)
    since = profile.timeline[max(profile.states_until(record.happened_at) - 1, 0) :]
    if same(value, today) or any(same(value, state.props.get(prop)) for state in since):
        return None
    return {
        "predicate": prop,
        "value": value,
        "valid_from": _took_effect(profile, prop, change, record),
        "needs_operator": prop in profile.immutable_props
        or (profile.type_name, prop) == (PROJECT, NAME),
    }


def _typed_like(today: Any, text: str) -> Any:
    if text in ("true", "false") and not isinstance(today, str):
        return text == "true"
    return int(text) if type(today) is int and text.isdecimal() else text


def _took_effect(profile: Profile, prop: str, change: Change, record: Record) -> datetime | None:
    """The record's date, unless the value that it ends was only registered after that date."""
    state, happened_at = profile.state_at(), record.happened_at
    if not state or not happened_at or state.valid_from <= happened_at:
        return happened_at
    ends_today = change.old_value == shown(state.props.get(prop))
    is_news = state.event_type == Event.CREATED and state.recorded_at < record.created_at
    return None if ends_today or (is_news and not record.migration_source) else happened_at
