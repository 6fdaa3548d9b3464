"""Points from each hit to the later records that seem to be on its subject.

That is a guess, so it changes no hit's mark or place.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from memory import pairing, verdicts
from memory.index.corpus import Corpus
from memory.models import Record
from memory.pairing import Excerpt
from prism_core.prepared import fetch, prepared
from recall.hits import Hit, Question
from recall.legs import Legs
from recall.time_marks import TimeMarks

MOST_A_HIT = 2
MOST_AN_ANSWER = 12

# A pair that is less than certain is shown if its score passes this bar, once it has gained for
# the later record's cosine with the query, and lost the logarithm of the hit's place.
BAR = 2.8
COSINE_WEIGHT = 10.0

# A chain goes on only by pairs that score over this.
LINK = 1.5
_LONGEST_CHAIN = 20

# Every recall asks this, so it makes no model instances. The last column mostly spares a query.
_PAIRS = """
    SELECT earlier_id, later_id, score, later_start,
           EXISTS (SELECT FROM memory_verdict WHERE choice = 'both_hold' AND undone_at IS NULL)
    FROM memory_pair WHERE earlier_id = ANY((SELECT %s::uuid[])::uuid[]) ORDER BY score DESC
"""


class _Pair(NamedTuple):
    earlier_id: UUID
    later_id: UUID
    score: float
    later_start: int
    may_be_settled: bool


def add_follow_ups(hits: Sequence[Hit], question: Question, corpus: Corpus, legs: Legs) -> None:
    """Fill in each hit's `later`, newest first. The hits are marked, and in their final order."""
    chains = _Chains(question, hits)
    later_ids = {pair.later_id for pairs in chains.pairs.values() for pair in pairs}
    cosines = legs.cosines_of(corpus, later_ids)

    def likelihood(pair: _Pair) -> float:
        return pair.score + COSINE_WEIGHT * cosines.get(pair.later_id, 0)

    likely = []
    for place, hit in enumerate(hits, start=1):
        # What was superseded has its successor above it, and needs no guess.
        pairs = [] if chains.is_superseded(hit.record) else chains.pairs[hit.record.id]
        bar = BAR + math.log(place)
        shown = [pair for pair in pairs if pair.score > pairing.CERTAIN or likelihood(pair) > bar]
        likely.append(sorted(shown, key=likelihood, reverse=True))
    if not any(likely):
        return
    chains.load(pair.later_id for pairs in likely for pair in pairs)

    room = MOST_AN_ANSWER
    for hit, pairs in zip(hits, likely, strict=True):
        hit.later = chains.follow_ups(hit.record, pairs)[:room] if room else []
        room -= len(hit.later)


class _Step(NamedTuple):
    """A record that a pair leads to, and where its paired passage begins."""

    record: Record
    start: int


class _Chains:
    """The pairs that lead on from some hits, and their records as they stood at the moment."""

    def __init__(self, question: Question, hits: Sequence[Hit]) -> None:
        self._question, self._hits = question, hits
        self._moment = question.as_of or timezone.now()
        # By their earlier record, best first.
        self.pairs: dict[UUID, list[_Pair]] = {}
        # Each record if it held, what held in its place, or None.
        self._standing: dict[UUID, Record | None] = {
            hit.record.id: hit.record for hit in hits if hit.temporal == "current"
        }
        self._both_hold: set[frozenset[UUID]] = set()
        self._load_pairs([hit.record.id for hit in hits])

    def is_superseded(self, record: Record) -> bool:
        return record.superseded_at is not None and record.superseded_at <= self._moment

    def load(self, record_ids: Iterable[UUID]) -> None:
        """These records and the chains that begin at them, a step of all chains at a time."""
        seen: set[UUID] = set()
        unseen = set(record_ids)
        for _ in range(_LONGEST_CHAIN):
            seen |= unseen
            self._load_standing(unseen - self._standing.keys())
            reached = {record.id for each in unseen if (record := self._standing[each])}
            self._load_pairs(reached - self.pairs.keys())
            unseen = {pair.later_id for each in reached for pair in self._links(each)} - seen
            if not unseen:
                break
        if any(pair.may_be_settled for pairs in self.pairs.values() for pair in pairs):
            records = [*filter(None, self._standing.values()), *(hit.record for hit in self._hits)]
            self._both_hold = verdicts.both_holding(records)

    def follow_ups(self, record: Record, pairs: Sequence[_Pair]) -> list[Excerpt]:
        """The likeliest pair's later record, with the end of its chain or else the next pair's."""
        if not (direct := list(self._steps(record, pairs))):
            return []
        steps = [direct[0], self._end_of_chain(direct[0]), *direct[1:]]
        found = {step.record: step for step in steps if self._is_open(record, step.record)}
        best = [Excerpt.of(*step) for step in list(found.values())[:MOST_A_HIT]]
        return sorted(best, key=lambda each: each.record.effective_at, reverse=True)

    def _end_of_chain(self, end: _Step) -> _Step:
        for _ in range(_LONGEST_CHAIN):
            if (step := next(self._steps(end.record, self._links(end.record.id)), None)) is None:
                break
            end = step
        return end

    def _links(self, record_id: UUID) -> list[_Pair]:
        """The pairs by which a chain may go on from this record."""
        strong = [pair for pair in self.pairs.get(record_id, []) if pair.score > LINK]
        return strong[:MOST_A_HIT]

    def _steps(self, record: Record, pairs: Iterable[_Pair]) -> Iterator[_Step]:
        for pair in pairs:
            if (later := self._standing.get(pair.later_id)) and self._is_open(record, later):
                yield _Step(later, pair.later_start if later.id == pair.later_id else 0)

    def _is_open(self, one: Record, other: Record) -> bool:
        ends = frozenset([one.first_revision_id, other.first_revision_id])
        return len(ends) == 2 and ends not in self._both_hold

    def _load_pairs(self, record_ids: Collection[UUID]) -> None:
        self.pairs |= {each: [] for each in record_ids}
        if record_ids:
            for pair in map(_Pair._make, fetch(_PAIRS, [list(record_ids)])):
                self.pairs[pair.earlier_id].append(pair)

    def _load_standing(self, record_ids: Collection[UUID]) -> None:
        # A wording that had been revised by then leads nowhere: its revision has its own pairs.
        hits = [
            hit
            for hit in self._read(record_ids)
            if hit.record.is_newest or not self.is_superseded(hit.record)
        ]
        self._standing |= dict.fromkeys(record_ids)
        if not (found := {hit.record.id for hit in hits}):
            return
        marks = TimeMarks(hits, self._question)
        hits += self._read(marks.successors() - found)
        marks.mark(hits)
        current = {hit.record.id: hit.record for hit in hits if hit.temporal == "current"}
        self._standing |= {each: current.get(marks.in_force(each)) for each in found}

    def _read(self, record_ids: Collection[UUID]) -> list[Hit]:
        records = _recallable(ids=list(record_ids), moment=self._moment) if record_ids else []
        readable = self._question.namespaces
        return [Hit(record, "", 0, []) for record in records if record.namespace in readable]


@prepared
def _recallable(*, ids: list[UUID], moment: datetime) -> QuerySet[Record]:
    return Record.objects.recallable(moment).filter(id__any=ids).order_by()
