"""Points from each hit to the later records that seem to be on its subject.

That is a guess, so it changes no hit's mark or place.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory import pairing, verdicts
from memory.index.corpus import Corpus
from memory.models import Pair, Record
from memory.pairing import Excerpt
from prism_core.prepared import prepared
from recall.hits import Hit, Question
from recall.legs import Legs
from recall.time_marks import TimeMarks

MOST_A_HIT = 2
MOST_AN_ANSWER = 12

# A pair that is less than certain is shown if its score passes this bar, once it has gained for
# the later record's cosine with the query, and lost the logarithm of the hit's place.
BAR = 1.8
COSINE_WEIGHT = 6.0

_LONGEST_CHAIN = 20


def add_follow_ups(hits: Sequence[Hit], question: Question, corpus: Corpus, legs: Legs) -> None:
    """Fill in each hit's `later`, newest first. The hits are marked, and in their final order."""

    def likelihood(pair: Pair, place: int) -> float:
        number, cosines = corpus.record_number(pair.later_id), legs.by_record.get("vector")
        cosine = 0.0 if number is None or cosines is None else float(cosines[number])
        return pair.score + COSINE_WEIGHT * cosine - math.log(place)

    chains = _Chains(question, hits)
    likely: dict[UUID, list[Pair]] = {}
    for place, hit in enumerate(hits, start=1):
        # What was superseded has its successor above it, and needs no guess.
        if not chains.is_superseded(hit.record):
            scored = {pair: likelihood(pair, place) for pair in chains.pairs[hit.record.id]}
            shown = [pair for pair in scored if scored[pair] > BAR or pair.score > pairing.CERTAIN]
            likely[hit.record.id] = sorted(shown, key=lambda pair: -scored[pair])
    chains.load(pair.later_id for pairs in likely.values() for pair in pairs)

    room = MOST_AN_ANSWER
    for hit in hits:
        hit.later = chains.follow_ups(hit.record, likely.get(hit.record.id, []))[:room]
        room -= len(hit.later)


class _Chains:
    """The pairs that lead on from some records, and those records as they stood at the moment."""

    def __init__(self, question: Question, hits: Sequence[Hit]) -> None:
        self._question = question
        self._moment = question.as_of or timezone.now()
        # By their earlier record, best first.
        self.pairs: dict[UUID, list[Pair]] = {}
        # Each record if it held, what held in its place, or None.
        self._standing: dict[UUID, Record | None] = {}
        self._load_pairs([hit.record.id for hit in hits])

    def is_superseded(self, record: Record) -> bool:
        return record.superseded_at is not None and record.superseded_at <= self._moment

    def load(self, record_ids: Iterable[UUID]) -> None:
        """These records and the chains that begin at them, a step of all chains at a time."""
        unseen = set(record_ids)
        for _ in range(_LONGEST_CHAIN):
            if not unseen:
                return
            self._load_standing(unseen)
            reached = {record.id for each in unseen if (record := self._standing[each])}
            self._load_pairs(reached - self.pairs.keys())
            steps = {pair.later_id for each in reached for pair in self._steps(each)}
            unseen = steps - self._standing.keys()

    def follow_ups(self, record: Record, pairs: Sequence[Pair]) -> list[Excerpt]:
        """The likeliest pair's later record, with the end of its chain or else the next pair's."""
        direct = list(filter(None, map(self._excerpt, pairs)))
        if not direct:
            return []
        end = self._end_of_chain(direct[0])
        if end not in direct and verdicts.both_hold(record, end.record):
            end = direct[0]
        found = {each.record.id: each for each in [direct[0], end, *direct[1:]]}
        own = record.first_revision_id
        best = [each for each in found.values() if each.record.first_revision_id != own]
        return sorted(best[:MOST_A_HIT], key=lambda each: each.record.effective_at, reverse=True)

    def _end_of_chain(self, start: Excerpt) -> Excerpt:
        end = start
        for _ in range(_LONGEST_CHAIN):
            steps = filter(None, map(self._excerpt, self._steps(end.record.id)))
            if (step := next(steps, None)) is None:
                break
            end = step
        return end

    def _steps(self, record_id: UUID) -> list[Pair]:
        strong = [pair for pair in self.pairs.get(record_id, []) if pair.score > pairing.STRONG]
        return strong[:MOST_A_HIT]

    def _excerpt(self, pair: Pair) -> Excerpt | None:
        if (record := self._standing.get(pair.later_id)) is None:
            return None
        return Excerpt.of(record, pair.later_start if record.id == pair.later_id else 0)

    def _load_pairs(self, record_ids: Collection[UUID]) -> None:
        self.pairs |= {each: [] for each in record_ids}
        for pair in _pairs_from(ids=list(record_ids), moment=self._moment) if record_ids else []:
            self.pairs[pair.earlier_id].append(pair)

    def _load_standing(self, record_ids: Collection[UUID]) -> None:
        hits = self._read(record_ids)
        marks = TimeMarks(hits, self._question)
        hits += self._read(marks.successors() - set(record_ids))
        marks.mark(hits)
        current = {hit.record.id: hit.record for hit in hits if hit.temporal == "current"}
        self._standing |= {each: current.get(marks.in_force(each)) for each in record_ids}

    def _read(self, record_ids: Collection[UUID]) -> list[Hit]:
        records = _recallable(ids=list(record_ids), moment=self._moment) if record_ids else []
        readable = self._question.namespaces
        return [Hit(record, "", 0, []) for record in records if record.namespace in readable]


@prepared
def _pairs_from(*, ids: list[UUID], moment: datetime) -> QuerySet[Pair]:
    """Not to a wording that had been revised by then, since its revision has pairs of its own."""
    is_worded_so = Q(later__is_newest=True) | Q(later__superseded_at__gt=moment)
    return verdicts.open_pairs().filter(is_worded_so, earlier__any=ids).order_by("-score")


@prepared
def _recallable(*, ids: list[UUID], moment: datetime) -> QuerySet[Record]:
    return Record.objects.recallable(moment).filter(id__any=ids).order_by()
