"""Reads records for the entities that they mention and the changes that they tell of."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Length

from memory.models import Record
from prism_core.caller import Caller
from prism_core.database import try_lock
from projects.models import Project
from trigraph import gazetteer, phrases
from trigraph.models import Mention, Term, Unread
from trigraph.services import changes, proposals, terms

# A write reads its own records within these bounds, and leaves more to a job.
MOST_RECORDS_AT_ONCE = 10
MOST_CHARACTERS_AT_ONCE = 10_000
# The job holds the lock for this much at a time, so that writers never wait long.
RECORDS_A_TURN = 100
CHARACTERS_A_TURN = 200_000
# With more new terms than this, reading every record again is cheaper than searching for each.
MOST_TERMS_SEARCHED = 30


def read_soon(caller: Caller, project: Project, records: Sequence[Record]) -> None:
    size = sum(len(record.text) for record in records)
    if len(records) <= MOST_RECORDS_AT_ONCE and size <= MOST_CHARACTERS_AT_ONCE:
        _read(caller, project, records, {})
    else:
        mark_unread(project, (record.id for record in records))
        terms.request_reading(project)


def mark_unread(project: Project, record_ids: Iterable[UUID]) -> None:
    unread = [Unread(record_id=record_id, project=project) for record_id in record_ids]
    Unread.objects.bulk_create(unread, ignore_conflicts=True)


def catch_up(caller: Caller, project: Project) -> None:
    """Search older records for new terms, and read all that waits.

    A second reader would only repeat the first one's work, so it leaves. The first looks for
    more after it has let go of the lock, and so misses nothing.
    """
    while count_pending(project):
        with try_lock(f"reading:{project.id}") as is_alone:
            if not is_alone:
                return
            _queue_for_new_terms(project)
            for turn in _turns(project):
                _read_one_turn(caller, project, turn)


def count_pending(project: Project) -> int:
    new_terms = Term.objects.filter(project=project, is_scanned=False)
    return new_terms.count() + Unread.objects.filter(project=project).count()


def _queue_for_new_terms(project: Project) -> None:
    new = dict(Term.objects.filter(project=project, is_scanned=False).values_list("id", "text"))
    if not new:
        return
    records = Record.objects.filter(namespace=project.namespace, is_withheld=False)
    clues = {max(phrases.words(text), key=len, default="") for text in new.values()}
    if len(clues) <= MOST_TERMS_SEARCHED and all(map(str.isascii, new.values())):
        holds = (Q(text__icontains=clue) | Q(title__icontains=clue) for clue in clues)
        records = records.filter(reduce(or_, holds))
    found = list(records.values_list("id", flat=True))
    with transaction.atomic():
        changes.lock(project)
        mark_unread(project, Record.objects.filter(id__any=found).values_list("id", flat=True))
        Term.objects.filter(id__any=new.keys()).update(is_scanned=True)


def _turns(project: Project) -> Iterator[list[UUID]]:
    """The records that wait now, the oldest first."""
    waiting = Unread.objects.filter(project=project).order_by("record_id")
    turn: list[UUID] = []
    characters = 0
    for record_id, length in waiting.values_list("record_id", Length("record__text")):
        if len(turn) == RECORDS_A_TURN or characters >= CHARACTERS_A_TURN:
            yield turn
            turn, characters = [], 0
        turn.append(record_id)
        characters += length
    if turn:
        yield turn


def _read_one_turn(caller: Caller, project: Project, record_ids: Sequence[UUID]) -> None:
    records = Record.objects.filter(id__any=record_ids).order_by("id")
    # Before the lock, since one long record takes many seconds.
    studies: dict[Record, proposals.Study] = {}
    for graph, found in _find_terms(project, list(records)):
        studies |= proposals.study(project, graph, found, {})
    with transaction.atomic():
        changes.lock(project)
        # Fetched again, since one may have been changed or forgotten meanwhile.
        _read(caller, project, list(records.all()), studies)
        Unread.objects.filter(record__any=record_ids).delete()


def _read(
    caller: Caller,
    project: Project,
    records: Sequence[Record],
    studied: Mapping[Record, proposals.Study],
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
        proposals.propose_changes(caller, project, proposals.study(project, graph, found, studied))


def _find_terms(
    project: Project, records: Sequence[Record]
) -> Iterator[tuple[gazetteer.Graph, dict[Record, list[gazetteer.Entry]]]]:
    texts = [phrases.Text(f"{record.title}\n{record.text}") for record in records]
    for graph in gazetteer.look_up([project.namespace], texts):
        yield graph, dict(zip(records, map(graph.found_in, texts), strict=True))
