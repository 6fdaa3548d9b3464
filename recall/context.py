"""Which records are read together: the turns of a thread, or notes that were written in a row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from memory.index import arrays
from memory.index.arrays import NOBODY, Array, Floats, Indexes
from memory.index.corpus import Corpus
from recall.legs import Legs

# `python -m benchmarks.fit_ranking` chooses these two.
# A record's context is this many records on either side.
REACH = 2
# Notes read as a conversation if those next to the query's nearest ones are nearer than those
# written a while away, by this share of the nearest ones' own lead. That share is about 0.3 in a
# conversation, and 0 among notes that have nothing to do with their neighbours.
LEAST_COHESION = 0.15

# It is measured around so many notes, which tells nothing unless there are far more.
_NEAREST_NOTES = 20
_FEWEST_NOTES = 100
# In the order of writing: the note itself, those next to it, and those a while away.
_STEPS = np.array([0, -2, -1, 1, 2, -40, -32, -24, -16, 16, 24, 32, 40])
_GROUPS_OF_STEPS = np.array([0, 1, 5])


@dataclass(frozen=True)
class Context:
    # The records that have one. Any other stands alone.
    turns: Indexes
    # A column for each turn, as `neighbours_of` gives it.
    neighbours: Array
    # By record: the one after it, or NOBODY.
    following: Array

    @classmethod
    def of_threads(cls, corpus: Corpus) -> Self:
        if not corpus.has_threads:
            nobody = np.full(corpus.record_count, NOBODY, np.int32)
            return cls._linked(nobody != NOBODY, nobody, nobody)
        return cls._linked(corpus.is_turn, corpus.previous, corpus.following)

    @classmethod
    def with_rows(cls, corpus: Corpus, notes: Indexes) -> Self:
        """The threads, and each note linked to the notes that were written next to it."""
        seconds = notes[1:][(np.diff(notes) == 1) & corpus.follows_directly[notes[1:]]]
        previous, following = corpus.previous.copy(), corpus.following.copy()
        previous[seconds], following[seconds - 1] = seconds - 1, seconds
        return cls._linked(corpus.is_turn | (previous >= 0) | (following >= 0), previous, following)

    @classmethod
    def _linked(cls, is_turn: NDArray[np.bool_], previous: Array, following: Array) -> Self:
        turns = np.flatnonzero(is_turn)
        return cls(turns, neighbours_of(turns, previous, following), following)

    def best(self, values: Floats) -> Floats:
        """By record, the highest of its own value and those in its context."""
        best = values.copy()
        best[self.turns] = values.take(self.neighbours).max(axis=0)
        return best

    def passed_on(self, records: Indexes, values: Floats) -> Floats:
        """By record, the value of the one before it, if that is among these. Otherwise 0."""
        following, passed = self.following.take(records), np.zeros_like(values)
        is_followed = following != NOBODY
        passed[following.compress(is_followed)] = values.take(records.compress(is_followed))
        return passed


def neighbours_of(records: Array, previous: Array, following: Array) -> Indexes:
    """These records, and a row for each step away from them. A walk stays at its thread's end."""
    rows = [records]
    for links in (previous, following):
        reached = records
        for _ in range(REACH):
            linked = links.take(reached)
            # A shard's last links may point to records that came after this copy of it.
            reached = np.where((linked != NOBODY) & (linked < len(links)), linked, reached)
            rows.append(reached)
    return np.array(rows, np.int64)


def notes_in(corpus: Corpus) -> Indexes:
    """A record of several passages, or with a title, was written to be read alone."""
    return np.flatnonzero((corpus.passage_counts == 1) & ~corpus.is_turn)


def is_conversation(corpus: Corpus, legs: Legs, notes: Indexes) -> bool:
    """The usual cosine is no yardstick: beside much talk, every note is nearer than that."""
    if legs.vectors is None or len(notes) < _FEWEST_NOTES:
        return False
    nearest = notes[arrays.highest(legs.by_record["vector"].take(notes), _NEAREST_NOTES)]
    cosines = corpus.cosines_beside(legs.vectors.weighted, nearest, _STEPS)
    is_known = ~np.isnan(cosines)
    counts = np.add.reduceat(is_known.sum(axis=0), _GROUPS_OF_STEPS)
    if not counts.all():
        return False
    sums = np.add.reduceat(cosines.sum(axis=0, where=is_known), _GROUPS_OF_STEPS)
    own, next_to, away = (sums / counts).tolist()
    return bool(own > away and next_to - away >= LEAST_COHESION * (own - away))
