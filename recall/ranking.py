"""The ranking: one score for each record, the weighted sum of its `features`.

Afterwards, `exact_matches` lifts what holds the query as it was typed, `talk` puts turns below
records, and `time_marks` lowers what no longer holds. Those are rules, which no set could fit.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np
from django.utils import timezone

from memory.index import arrays
from memory.index.arrays import Floats, Indexes
from memory.index.corpus import Corpus
from memory.models import Kind
from recall import features, periods
from recall.features import Features, Traits
from recall.hits import Hit, Question
from recall.legs import Legs

RRF_K = 60
RRF_DEPTH = 100

# Fitted by `python -m benchmarks.fit_ranking`, and scaled so that meaning has a weight of 1.
WEIGHTS = Features(
    meaning=1.0,
    keywords=0.57,
    coverage=0.31,
    context=0.69,
    answer=0.36,
    brevity=-1.09,
    subject=0.38,
    date=0.74,
)

# The rules. A tie in the graph counts as much as meaning.
GRAPH_WEIGHT = 1.0
# "Yesterday" is meant more narrowly than a date, so a record of that time counts for more too.
RELATIVE_TIME = 1.5
# For a record of the kind that the query asks for, as "why" asks for a decision.
ASKED_KIND = 1.25

# More would take the room of the texts in a long answer.
MOST_EXPLAINED = 10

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

    @property
    def records(self) -> Indexes:
        return np.concatenate([self.by_date, self.by_relative_time])

    def keywords_of(self, query: str) -> str:
        """An old note that says "yesterday" speaks of another day, so the word is no keyword."""
        return periods.without_relative_times(query) if len(self.by_relative_time) else query


def parts_of_scores(corpus: Corpus, legs: Legs, traits: Traits) -> dict[str, Floats]:
    """What each feature adds to each record's score."""
    parts = weighed(features.measure(corpus, legs, traits))
    if "graph" in legs.by_record:
        parts["graph"] = GRAPH_WEIGHT * legs.by_record["graph"]
    return parts


def weighed(measured: Features[Floats]) -> dict[str, Floats]:
    named = zip(Features._fields, WEIGHTS, measured, strict=True)
    return {name: weight * values for name, weight, values in named}


def by_score(parts: Mapping[str, Floats], named_times: NamedTimes) -> Floats:
    scores: Floats = reduce(np.add, parts.values())
    scores[named_times.by_relative_time] *= RELATIVE_TIME
    return scores


def explain(hits: Sequence[Hit], corpus: Corpus, parts: Mapping[str, Floats]) -> None:
    """Set the first hits' `score_parts`, once their scores are final."""
    hits = hits[:MOST_EXPLAINED]
    numbers = [corpus.record_number(hit.record.id) or 0 for hit in hits]
    columns = {name: values[numbers].tolist() for name, values in parts.items()}
    for place, hit in enumerate(hits):
        own = {name: column[place] for name, column in columns.items()}
        hit.score_parts = own | {"rules": hit.score - sum(own.values())} if own else {}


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
    found = np.sort(arrays.highest(scores, count, above=0))
    return found[np.argsort(scores[found], kind="stable")][::-1][:count]


def _within(corpus: Corpus, named: Iterable[periods.Period]) -> Indexes:
    if not (ordered := sorted(named)):
        return np.empty(0, np.int64)
    starts, ends = np.array([[int(edge.timestamp()) for edge in period] for period in ordered]).T
    # Two comparisons rule out most records, at a tenth of the cost of a search.
    records = np.flatnonzero((corpus.times >= starts[0]) & (corpus.times < ends.max()))
    times = corpus.times[records]
    latest_begun = starts.searchsorted(times, side="right") - 1
    return records.compress(times < np.maximum.accumulate(ends)[latest_begun])
