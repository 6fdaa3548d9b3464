"""What is known of each record for one query. `ranking` weighs these, and adds them up."""

import math
from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from memory.index import terms
from memory.index.arrays import Array, Floats, Indexes
from memory.index.corpus import Corpus
from recall.context import Context, is_conversation, notes_in
from recall.legs import Legs, Match

# `python -m benchmarks.fit_ranking` chooses these two.
# A subject counts in full once this share of the records has it.
COMMON_SUBJECT = 0.1
# A turn of fewer terms than this is brief.
FULL_TURN = 30

# For each byte, a row of its bits.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")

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
    """What needs no vector, and so is worked out while the model reads the query."""

    # The records that may turn out to be a conversation, and those that ask something.
    notes: Indexes
    asking: Indexes
    threads: Context
    # By record. The first two are as they are if only threads give a context.
    coverage: Floats
    brevity: Floats
    subject: Floats
    date: Floats

    @classmethod
    def of(
        cls, corpus: Corpus, query: str, matches: Sequence[Match], of_named_times: Indexes
    ) -> "Traits":
        threads, dates = Context.of_threads(corpus), np.zeros(corpus.record_count, np.float32)
        dates[of_named_times] = 1
        return cls(
            notes=notes_in(corpus),
            asking=corpus.records_with_any([terms.ASKS]),
            threads=threads,
            coverage=_coverage(corpus, matches, threads),
            brevity=_brevity(corpus, threads),
            subject=_subject(corpus, query),
            date=dates,
        )


def measure(corpus: Corpus, legs: Legs, traits: Traits) -> Features[Floats]:
    """Each feature, by record."""
    context, coverage, brevity = traits.threads, traits.coverage, traits.brevity
    if is_conversation(corpus, legs, traits.notes):
        context = Context.with_rows(corpus, traits.notes)
        coverage, brevity = _coverage(corpus, legs.matches, context), _brevity(corpus, context)
    nothing = np.zeros(corpus.record_count, np.float32)
    matches = np.maximum(sum(legs.by_record.values(), nothing) - legs.usual_cosine, nothing)
    return Features(
        meaning=legs.by_record.get("vector", nothing),
        keywords=legs.by_record["keyword"],
        coverage=coverage,
        context=context.best(matches),
        answer=context.passed_on(traits.asking, matches),
        brevity=matches * brevity,
        subject=traits.subject,
        date=traits.date,
    )


def estimate(
    cosines: Floats, keywords: Floats, brevity: Floats, subject: Floats
) -> Features[Floats]:
    """Roughly what `measure` gives passages whose neighbours match no better, for the shortlist."""
    matches, nothing = cosines + keywords, np.zeros_like(cosines)
    return Features(
        meaning=cosines,
        keywords=keywords,
        coverage=keywords,
        context=matches,
        answer=nothing,
        brevity=matches * brevity,
        subject=subject,
        # The records of a named time are chosen apart.
        date=nothing,
    )


def _coverage(corpus: Corpus, matches: Sequence[Match], context: Context) -> Floats:
    """Of a long record, only one passage counts, or it would cover any query."""
    shares = np.array([match.weight for match in matches], np.float32)
    shares /= shares.sum()
    held = np.zeros(corpus.passage_count, np.float32)
    for match, share in zip(matches, shares, strict=True):
        np.add.at(held, match.passages, share)
    coverage = corpus.best_by_record(held)
    # With a bit for each term, one look at the neighbours serves eight terms.
    for first in range(0, len(matches) if len(context.turns) else 0, 8):
        bits, eight = np.zeros(corpus.record_count, np.uint8), shares[first : first + 8]
        for place, match in enumerate(matches[first : first + 8]):
            holders = corpus.owners.take(match.passages)
            bits[holders] = bits.take(holders) | 1 << place
        around = bits.take(context.neighbours)
        only_nearby = np.bitwise_or.reduce(around) & ~around[0]
        np.add.at(coverage, context.turns, (_BITS[:, : len(eight)] @ eight).take(only_nearby))
    return coverage


def _brevity(corpus: Corpus, context: Context) -> Floats:
    values = np.zeros(corpus.record_count, np.float32)
    if len(context.turns):
        lengths = np.bincount(corpus.owners, corpus.lengths)
        values[context.turns] = brevity_of(lengths.take(context.turns))
    return values


def brevity_of(lengths: Array) -> Floats:
    """From 1 for a single term, to 0 for a full turn."""
    logs = np.log(lengths.astype(np.float32).clip(1, FULL_TURN))
    return np.asarray(1 - logs / math.log(FULL_TURN), np.float32)


def _subject(corpus: Corpus, query: str) -> Floats:
    """The keyword leg rewards a rare subject, but all but ignores a speaker of every other turn."""
    values = np.zeros(corpus.record_count, np.float32)
    subjects = subjects_among(corpus, terms.analyse(query))
    # Of a record's subjects, the commonest comes last and so counts.
    for subject in sorted(subjects, key=subjects.__getitem__):
        values[corpus.records_with_any([subject])] = subjects[subject]
    return values


def subjects_among(corpus: Corpus, found: Iterable[str]) -> dict[str, float]:
    """The terms that some record has as its subject, each with how much it counts."""
    subjects = [*map(terms.as_subject, set(found))]
    counts = zip(subjects, corpus.count_holders(subjects), strict=True)
    common = COMMON_SUBJECT * corpus.whole_record_count
    return {subject: min(count / common, 1) for subject, count in counts if count}
