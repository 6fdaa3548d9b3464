"""A turn in a conversation is often understood only by those around it."""

import re

import numpy as np

from memory.index import terms
from memory.index.arrays import Floats, Indexes
from memory.index.corpus import Corpus
from memory.index.shard import NOBODY
from recall.legs import Legs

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


def in_context(corpus: Corpus, legs: Legs, scores: Floats) -> Floats:
    """What each record gains from its thread. One that has none is a thread of its own."""
    gains: Floats = np.maximum(scores - legs.usual_cosine, 0)
    if not corpus.has_threads:
        return BEST_IN_THREAD * gains
    best = np.zeros_like(gains)
    np.maximum.at(best, corpus.threads, gains)
    lifts: Floats = BEST_IN_THREAD * best[corpus.threads]
    return lifts + _from_neighbours(corpus, gains) + _from_neighbours_terms(corpus, legs)


def worth(corpus: Corpus, query: str) -> Floats:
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
