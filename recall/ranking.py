"""The ranking: one score for each record, from the legs' scores and the record's context.

`legs` makes the scores that are added up here. Afterwards, `exact_matches` lifts what holds the
query as it was typed, and `time_marks` lowers what no longer holds.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from django.utils import timezone

from memory.index import terms
from memory.index.arrays import Floats, Indexes
from memory.index.corpus import Corpus
from memory.index.shard import NOBODY
from memory.models import Kind
from recall import periods
from recall.hits import Hit, Question
from recall.legs import Legs

RRF_K = 60
RRF_DEPTH = 100

# Lifts for a record whose subject, or whose date, the query names.
NAMED_SUBJECT = 0.3
NAMED_DATE = 0.5
# "Yesterday" is meant more narrowly than a date, so a record of that time counts for more too.
RELATIVE_TIME = 1.5
# A subject earns its full lift once this share of the records has it.
COMMON_SUBJECT = 0.1
# For a record of the kind that the query asks for, as "why" asks for a decision.
ASKED_KIND = 1.25

# A turn in a conversation is often understood only with those around it.
# The shares of other records' scores that a record gets, by where they stand in its thread.
NEXT_TO_IT = 0.2
TWO_AWAY = 0.1
QUESTION_BEFORE_IT = 0.3
BEST_IN_THREAD = 0.3
# The lift for a record whose neighbours have all of the query's terms, and it has none.
NEIGHBOURS_TERMS = 0.5
# How much a term counts for a turn, by its distance from the one that holds the term.
TWO_BEFORE, JUST_BEFORE, JUST_AFTER, TWO_AFTER = 0.4, 0.6, 0.8, 0.6
# A turn that brings new words tells more than "thanks, great". Its score grows with their log.
NEW_TERMS = 0.075
MOST_NEW_TERMS = 9
# For a turn that says when, if that is asked.
TELLS_WHEN = 1.3

_ASKS_WHEN = re.compile(r"\W*(?:when|how long|(?:what|which) (?:year|month|day|date))\b", re.I)
_TIME_TERMS = terms.analyse(
    "yesterday today tonight tomorrow ago last next recently weekend week month year "
    "monday tuesday wednesday thursday friday saturday sunday"
)
_ASKS_FOR_KIND = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in {
        Kind.DECISION: r"^\W*why\b|\b(?:decided?|decisions?|rationale)\b",
        Kind.TODO: r"\b(?:to-?dos?|left to do)\b",
        Kind.RETRO: r"\b(?:retros?|retrospectives?|lessons?|went wrong)\b",
        Kind.SPEC: r"\b(?:specs?|specifications?)\b",
    }.items()
}


@dataclass(frozen=True)
class NamedTimes:
    """The records from the times that a question names."""

    by_date: Indexes
    by_relative_time: Indexes

    @classmethod
    def find(cls, corpus: Corpus, question: Question) -> Self:
        now = timezone.localtime(question.as_of)
        return cls(
            _within(corpus, periods.named_periods(question.text, now)),
            _within(corpus, periods.relative_periods(question.text, now)),
        )

    def keywords_of(self, query: str) -> str:
        """An old note that says "yesterday" speaks of another day, so the word is no keyword."""
        return periods.without_relative_times(query) if len(self.by_relative_time) else query


def by_score(corpus: Corpus, legs: Legs, query: str, named_times: NamedTimes) -> Floats:
    scores: Floats = np.sum(list(legs.by_record.values()), axis=0)
    scores += _from_thread(corpus, legs, scores)
    scores += _for_subject(corpus, query)
    scores[named_times.by_relative_time] *= RELATIVE_TIME
    scores[np.union1d(named_times.by_date, named_times.by_relative_time)] += NAMED_DATE
    return scores * _informativeness(corpus, query) if corpus.has_threads else scores


def by_reciprocal_rank(corpus: Corpus, legs: Legs, named_times: NamedTimes) -> Floats:
    scores = np.zeros(corpus.record_count, np.float32)
    for leg in legs.by_record.values():
        found = best_first(leg, RRF_DEPTH)
        scores[found] += 1 / (RRF_K + 1 + np.arange(len(found)))
    scores[named_times.by_relative_time] *= RELATIVE_TIME
    return scores


def asked_kinds(query: str) -> set[Kind]:
    return {kind for kind, pattern in _ASKS_FOR_KIND.items() if pattern.search(query)}


def lift_asked_kinds(hits: Sequence[Hit], query: str) -> None:
    asked = asked_kinds(query)
    for hit in hits:
        if hit.record.kind in asked:
            hit.score *= ASKED_KIND


def best_first(scores: Floats, count: int) -> Indexes:
    """Where the highest scores above 0 are. Of equal ones, the later comes first."""
    found = np.flatnonzero(scores > 0)
    if len(found) > count:
        values = scores[found]
        found = found[values >= np.partition(values, -count)[-count]]
    return found[np.argsort(scores[found], kind="stable")][::-1][:count]


def _for_subject(corpus: Corpus, query: str) -> Floats:
    """The keyword leg rewards a rare subject, but all but ignores a speaker of every other turn."""
    lifts = np.zeros(corpus.record_count, np.float32)
    subjects = [*map(terms.as_subject, set(terms.analyse(query)))]
    counts = corpus.count_holders(subjects)
    for passages, count in zip(corpus.occurrences(subjects), counts, strict=True):
        records = corpus.owners[passages]
        commonness = min(count / (COMMON_SUBJECT * corpus.whole_record_count), 1)
        lifts[records] = np.maximum(lifts[records], NAMED_SUBJECT * commonness)
    return lifts


def _within(corpus: Corpus, named: Iterable[periods.Period]) -> Indexes:
    if not (ordered := sorted(named)):
        return np.empty(0, np.int64)
    starts, ends = np.array([[int(edge.timestamp()) for edge in period] for period in ordered]).T
    latest_begun = starts.searchsorted(corpus.times, side="right") - 1
    is_inside = corpus.times < np.maximum.accumulate(ends)[latest_begun]
    return np.flatnonzero(is_inside & (latest_begun >= 0))


def _from_thread(corpus: Corpus, legs: Legs, scores: Floats) -> Floats:
    """What each record gains from its thread. One that has none is a thread of its own."""
    gains: Floats = np.maximum(scores - legs.usual_cosine, 0)
    if not corpus.has_threads:
        return BEST_IN_THREAD * gains
    best = np.zeros_like(gains)
    np.maximum.at(best, corpus.threads, gains)
    lifts: Floats = BEST_IN_THREAD * best[corpus.threads]
    return lifts + _from_neighbours(corpus, gains) + _from_neighbours_terms(corpus, legs)


def _informativeness(corpus: Corpus, query: str) -> Floats:
    """A factor for each record: how much it tells, among the turns. It is 1 for all others."""
    news = np.log(corpus.new_terms.clip(1, MOST_NEW_TERMS), dtype=np.float32)
    factors = 1 + NEW_TERMS * (news - news.mean(where=corpus.is_turn))
    if _ASKS_WHEN.match(query):
        factors[corpus.records_with_any(_TIME_TERMS)] *= TELLS_WHEN
    return np.where(corpus.is_turn, factors, np.float32(1))


def _from_neighbours(corpus: Corpus, gains: Floats) -> Floats:
    shares = np.full_like(gains, NEXT_TO_IT)
    shares[corpus.records_with_any([terms.ASKS])] = NEXT_TO_IT + QUESTION_BEFORE_IT
    forwards = shares * gains + TWO_AWAY * _of(corpus.previous, gains)
    backwards = NEXT_TO_IT * gains + TWO_AWAY * _of(corpus.following, gains)
    lent = _of(corpus.previous, forwards) + _of(corpus.following, backwards)
    # A decision is its own context. With nothing lent, it would lose to any chat about it.
    return np.where(corpus.is_turn, lent, 2 * NEXT_TO_IT * gains)


def _from_neighbours_terms(corpus: Corpus, legs: Legs) -> Floats:
    """An answer need not repeat what its question said, so a term counts for the turns near it."""
    lifts = np.zeros(corpus.record_count, np.float32)
    whole = sum(match.weight for match in legs.matches)
    for match in legs.matches:
        holders = corpus.owners[match.passages]
        after, before = _step(corpus.following, holders), _step(corpus.previous, holders)
        shares = np.zeros_like(lifts)
        shares[_step(corpus.previous, before)] = TWO_BEFORE
        shares[_step(corpus.following, after)] = TWO_AFTER
        shares[before] = JUST_BEFORE
        shares[after] = JUST_AFTER
        shares[holders] = 0
        lifts += NEIGHBOURS_TERMS * match.weight / whole * shares
    return lifts


def _of(neighbours: Indexes, values: Floats) -> Floats:
    """Each record's neighbour's value. NOBODY points at the end, where a 0 is put."""
    return np.append(values, np.float32(0))[neighbours]


def _step(neighbours: Indexes, records: Indexes) -> Indexes:
    found = neighbours[records]
    return np.extract(found != NOBODY, found)
