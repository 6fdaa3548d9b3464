"""What is known of each record for one query. `ranking` weighs these, and adds them up."""

import math
from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from memory.index import terms
from memory.index.arrays import Array, Floats, Indexes
from memory.index.corpus import Corpus
from recall.context import Context
from recall.legs import Legs, held_by_record

# A subject counts in full once this share of the records has it.
COMMON_SUBJECT = 0.1
# A turn of fewer terms than this is brief.
FULL_TURN = 30

Value = TypeVar("Value")


class Features(NamedTuple, Generic[Value]):
    """A record's *match* is the sum of its legs' scores, less the cosine that is usual."""

    # The vector leg's score.
    meaning: Value
    # The keyword leg's score.
    keywords: Value
    # The share of the query's terms that it and its context hold, with rare ones counting most.
    coverage: Value
    # The best match in its context, or its own. So a record that stands alone loses nothing.
    context: Value
    # The match of the turn before it, if that asks a question.
    answer: Value
    # A turn's match, times how brief it is. "Redis, great!" matches well and tells little.
    brevity: Value
    # Up to 1 if the query names what it opens with: the `billing` in "billing: add a retry".
    subject: Value
    # 1 if it is from a time that the query names.
    date: Value


class Traits(NamedTuple):
    """By record, what needs no leg, and so is worked out while the model reads the query."""

    is_note: NDArray[np.bool_]
    asking: Indexes
    brevity: Floats
    subject: Floats
    date: Floats

    @classmethod
    def of(cls, corpus: Corpus, query: str, of_named_times: Indexes) -> "Traits":
        dates = np.zeros(corpus.record_count, np.float32)
        dates[of_named_times] = 1
        return cls(
            is_note=Context.notes_in(corpus),
            asking=corpus.records_with_any([terms.ASKS]),
            brevity=brevity_of(np.bincount(corpus.owners, corpus.lengths)),
            subject=_subject(corpus, query),
            date=dates,
        )


def measure(corpus: Corpus, legs: Legs, traits: Traits) -> Features[Floats]:
    """Each feature, by record."""
    nothing = np.zeros(corpus.record_count, np.float32)
    matches = np.maximum(sum(legs.by_record.values(), nothing) - legs.usual_cosine, 0)
    context = Context.find(corpus, legs, traits.is_note)
    return Features(
        meaning=legs.by_record.get("vector", nothing),
        keywords=legs.by_record["keyword"],
        coverage=_coverage(corpus, legs, context),
        context=context.best(matches) if context else matches,
        answer=context.before(_only(traits.asking, matches)) if context else nothing,
        brevity=matches * traits.brevity * context.is_turn if context else nothing,
        subject=traits.subject,
        date=traits.date,
    )


def _coverage(corpus: Corpus, legs: Legs, context: Context | None) -> Floats:
    """Of a long record, only one passage counts, or it would cover any query."""
    whole = sum(match.weight for match in legs.matches)
    shares = [(match, match.weight / whole) for match in legs.matches]
    nearby = np.zeros(corpus.record_count, np.float32)
    if context:
        for match, share in shares:
            holders = corpus.owners[match.passages]
            is_near = np.zeros(corpus.record_count, bool)
            is_near[context.around(holders)] = True
            is_near[holders] = False
            nearby[is_near] += share
    return held_by_record(corpus, shares) + nearby


def _only(records: Indexes, values: Floats) -> Floats:
    kept = np.zeros_like(values)
    kept[records] = values[records]
    return kept


def brevity_of(lengths: Array) -> Floats:
    """From 1 for a single term, to 0 for a full turn."""
    logs = np.log(lengths.clip(1, FULL_TURN), dtype=np.float32)
    return np.asarray(1 - logs / math.log(FULL_TURN), np.float32)


def _subject(corpus: Corpus, query: str) -> Floats:
    """The keyword leg rewards a rare subject, but all but ignores a speaker of every other turn."""
    values = np.zeros(corpus.record_count, np.float32)
    subjects = subjects_among(corpus, terms.analyse(query))
    for passages, commonness in zip(
        corpus.occurrences([*subjects]), subjects.values(), strict=True
    ):
        records = corpus.owners[passages]
        values[records] = np.maximum(values[records], commonness)
    return values


def subjects_among(corpus: Corpus, found: Iterable[str]) -> dict[str, float]:
    """The terms that some record has as its subject, each with how much it counts."""
    subjects = [*map(terms.as_subject, set(found))]
    counts = zip(subjects, corpus.count_holders(subjects), strict=True)
    common = COMMON_SUBJECT * corpus.whole_record_count
    return {subject: min(count / common, 1) for subject, count in counts if count}
