"""Reads records for the entities that they mention, and proposes the changes that they tell of."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import reduce
from operator import or_
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Length

from memory.models import Record
from memory.statuses import EFFECTIVE
from prism_core.caller import Caller
from prism_core.database import try_lock
from prism_core.prepared import prepared
from prism_core.schemas import shown
from projects.models import Project
from trigraph import name_index, phrases
from trigraph.models import AliasCandidate, Event, FactCandidate, Mention, Term, Unread
from trigraph.name_index import Entry, Graph
from trigraph.ontology import PROJECT
from trigraph.profiles import Profile
from trigraph.props import LONGEST_NAME, NAME, same
from trigraph.selectors import project_entity_id
from trigraph.services import candidates, changes, terms
from trigraph.statements import Change, KnownEntity, find_changes

LONGEST_EVIDENCE = 1_000


class Analysis(NamedTuple):
    """The changes that a record tells of, given what was known of its entities."""

    profiles: dict[UUID, Profile]
    known: list[dict[str, Any]]
    changes: list[Change]


def analyse(
    project: Project,
    graph: Graph,
    found: Mapping[Record, Sequence[Entry]],
    earlier: Mapping[Record, Analysis],
) -> dict[Record, Analysis]:
    """`found` holds the terms in each record. What is no longer in force proposes nothing.

    This is the slow part, so an earlier analysis stands if what was known is still the same.
    """
    always = project_entity_id(project.id, project.pid)
    concerned = {
        record: sorted({always, *(entry.entity_id for entry in entries)})
        for record, entries in found.items()
        if not record.superseded_at and record.shown_status in EFFECTIVE
    }
    profiles = graph.profiles({each for ids in concerned.values() for each in ids})
    analyses = {}
    for record, ids in concerned.items():
        known = [_known(profiles[each], record) for each in ids if each in profiles]
        basis = [dict(vars(each)) for each in known]
        if record in earlier and earlier[record].known == basis:
            changes = earlier[record].changes
        else:
            changes = find_changes(f"{record.title}\n\n{record.text}", known)
        analyses[record] = Analysis(profiles, basis, changes)
    return analyses


def propose_changes(caller: Caller, project: Project, analyses: Mapping[Record, Analysis]) -> None:
    facts, aliases = [], []
    for record, (profiles, _, found) in analyses.items():
        for change in found:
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


# A write reads its own records within these bounds, and leaves more to a job.
MOST_RECORDS_AT_ONCE = 10
MOST_CHARACTERS_AT_ONCE = 10_000
# The job holds the lock for this much at a time, so that writers never wait long.
RECORDS_A_BATCH = 100
CHARACTERS_A_BATCH = 200_000
# With more new terms than this, reading every record again is cheaper than searching for each.
MOST_TERMS_SEARCHED = 30


def extract_soon(caller: Caller, project: Project, records: Sequence[Record]) -> None:
    size = sum(len(record.text) for record in records)
    if len(records) <= MOST_RECORDS_AT_ONCE and size <= MOST_CHARACTERS_AT_ONCE:
        _extract(caller, project, records, {})
    else:
        mark_unread(project, (record.id for record in records))
        terms.request_extraction(project)


def mark_unread(project: Project, record_ids: Iterable[UUID]) -> None:
    unread = [Unread(record_id=record_id, project=project) for record_id in record_ids]
    Unread.objects.bulk_create(unread, ignore_conflicts=True)


def catch_up(caller: Caller, project: Project) -> None:
    """Search older records for new terms, and read all that waits.

    A second worker would only repeat the first one's work, so it leaves. The first looks for
    more after it has let go of the lock, and so misses nothing.
    """
    while count_pending(project):
        with try_lock(f"extraction:{project.id}") as is_alone:
            if not is_alone:
                return
            _queue_for_new_terms(project)
            for batch in _batches(project):
                _extract_batch(caller, project, batch)


def count_pending(project: Project) -> int:
    new_terms = Term.objects.filter(project=project, is_scanned=False)
    return new_terms.count() + Unread.objects.filter(project=project).count()


def _queue_for_new_terms(project: Project) -> None:
    new = dict(Term.objects.filter(project=project, is_scanned=False).values_list("id", "text"))
    if not new:
        return
    records = Record.objects.deliberate().filter(namespace=project.namespace, is_withheld=False)
    clues = {max(phrases.words(text), key=len, default="") for text in new.values()}
    if len(clues) <= MOST_TERMS_SEARCHED and all(map(str.isascii, new.values())):
        holds = (Q(text__icontains=clue) | Q(title__icontains=clue) for clue in clues)
        records = records.filter(reduce(or_, holds))
    found = list(records.values_list("id", flat=True))
    with transaction.atomic():
        changes.lock(project)
        mark_unread(project, Record.objects.filter(id__any=found).values_list("id", flat=True))
        Term.objects.filter(id__any=new.keys()).update(is_scanned=True)


def _batches(project: Project) -> Iterator[list[UUID]]:
    """The records that wait now, the oldest first."""
    waiting = Unread.objects.filter(project=project).order_by("record_id")
    batch: list[UUID] = []
    characters = 0
    for record_id, length in waiting.values_list("record_id", Length("record__text")):
        if len(batch) == RECORDS_A_BATCH or characters >= CHARACTERS_A_BATCH:
            yield batch
            batch, characters = [], 0
        batch.append(record_id)
        characters += length
    if batch:
        yield batch


def _extract_batch(caller: Caller, project: Project, record_ids: list[UUID]) -> None:
    # Before the lock, since one long record takes many seconds.
    analyses: dict[Record, Analysis] = {}
    for graph, found in _find_terms(project, _records(ids=record_ids)):
        analyses |= analyse(project, graph, found, {})
    with transaction.atomic():
        changes.lock(project)
        # Fetched again, since one may have been changed or forgotten meanwhile.
        _extract(caller, project, _records(ids=record_ids), analyses)
        Unread.objects.filter(record__any=record_ids).delete()


@prepared
def _records(*, ids: list[UUID]) -> QuerySet[Record]:
    return Record.objects.filter(id__any=ids).order_by("id")


def _extract(
    caller: Caller,
    project: Project,
    records: Sequence[Record],
    earlier: Mapping[Record, Analysis],
) -> None:
    for graph, found in _find_terms(project, records):
        mentions = [
            Mention(record=record, term_id=entry.term_id)
            for record, entries in found.items()
            for entry in entries
        ]
        if mentions:
            Mention.objects.bulk_create(mentions, ignore_conflicts=True)
            changes.publish_mentions(project)
        propose_changes(caller, project, analyse(project, graph, found, earlier))


def _find_terms(
    project: Project, records: Sequence[Record]
) -> Iterator[tuple[name_index.Graph, dict[Record, list[name_index.Entry]]]]:
    texts = [phrases.Text(f"{record.title}\n{record.text}") for record in records]
    for graph in name_index.look_up([project.namespace], texts):
        yield graph, dict(zip(records, map(graph.found_in, texts), strict=True))
