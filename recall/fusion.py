"""Makes one score for each record out of the legs' scores and the record's context."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from django.utils import timezone

from memory.index import terms
from memory.index.arrays import Floats, Indexes
from memory.index.corpus import Corpus
from recall import periods, threads
from recall.hooks import Question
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


@dataclass(frozen=True)
class OfThatTime:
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


def by_score(corpus: Corpus, legs: Legs, query: str, of_that_time: OfThatTime) -> Floats:
    scores: Floats = np.sum(list(legs.by_record.values()), axis=0)
    scores += threads.in_context(corpus, legs, scores)
    scores += _for_subject(corpus, query)
    scores[of_that_time.by_relative_time] *= RELATIVE_TIME
    scores[np.union1d(of_that_time.by_date, of_that_time.by_relative_time)] += NAMED_DATE
    return scores * threads.worth(corpus, query) if corpus.has_threads else scores


def by_reciprocal_rank(corpus: Corpus, legs: Legs, of_that_time: OfThatTime) -> Floats:
    scores = np.zeros(corpus.record_count, np.float32)
    for leg in legs.by_record.values():
        found = best_first(leg, RRF_DEPTH)
        scores[found] += 1 / (RRF_K + 1 + np.arange(len(found)))
    scores[of_that_time.by_relative_time] *= RELATIVE_TIME
    return scores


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
    for passages in corpus.occurrences([*map(terms.as_subject, set(terms.analyse(query)))]):
        records = corpus.owners[passages]
        commonness = min(len(records) / (COMMON_SUBJECT * corpus.record_count), 1)
        lifts[records] = np.maximum(lifts[records], NAMED_SUBJECT * commonness)
    return lifts


def _within(corpus: Corpus, named: Iterable[periods.Period]) -> Indexes:
    if not (ordered := sorted(named)):
        return np.empty(0, np.int64)
    starts, ends = np.array([[int(edge.timestamp()) for edge in period] for period in ordered]).T
    latest_begun = starts.searchsorted(corpus.times, side="right") - 1
    is_inside = corpus.times < np.maximum.accumulate(ends)[latest_begun]
    return np.flatnonzero(is_inside & (latest_begun >= 0))
