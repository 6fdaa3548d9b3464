"""Which records are read together: the turns of a thread, or notes that were written in a row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from memory.index import arrays
from memory.index.arrays import NOBODY, Floats, Indexes
from memory.index.corpus import Corpus
from recall.legs import Legs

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


@dataclass(frozen=True)
class Context:
    # By record: the one before it and the one after it, or NOBODY.
    previous: Indexes
    following: Indexes
    # By record: whether it has either.
    is_turn: NDArray[np.bool_]

    @staticmethod
    def notes_in(corpus: Corpus) -> NDArray[np.bool_]:
        """A record of several passages, or with a title, was written to be read alone."""
        return np.asarray((np.bincount(corpus.owners) == 1) & ~corpus.is_turn)

    @classmethod
    def find(cls, corpus: Corpus, legs: Legs, is_note: NDArray[np.bool_]) -> Self | None:
        """None if every record stands alone."""
        if _cohesion(corpus, legs, np.flatnonzero(is_note)) >= LEAST_COHESION:
            return cls._with_rows(corpus, is_note)
        if not corpus.has_threads:
            return None
        return cls(corpus.previous, corpus.following, corpus.is_turn)

    def around(self, records: Indexes) -> Indexes:
        """The records in the context of these, each as often as it is in one."""
        found = []
        for links in (self.previous, self.following):
            reached = records
            for _ in range(REACH):
                reached = links[reached]
                found.append(reached := reached[reached != NOBODY])
        return np.concatenate(found)

    def best(self, values: Floats) -> Floats:
        """By record, the highest of its own value and those in its context. None is negative."""
        best = values
        for links in (self.previous, self.following):
            reached = values
            for _ in range(REACH):
                reached = _of(links, reached)
                best = np.maximum(best, reached)
        return best

    def before(self, values: Floats) -> Floats:
        """By record, the value of the one before it."""
        return _of(self.previous, values)

    @classmethod
    def _with_rows(cls, corpus: Corpus, is_note: NDArray[np.bool_]) -> Self:
        """The threads, and each note linked to the notes that were written next to it."""
        firsts = np.flatnonzero(is_note[:-1] & is_note[1:] & corpus.follows_directly[1:])
        previous, following = corpus.previous.copy(), corpus.following.copy()
        previous[firsts + 1], following[firsts] = firsts, firsts + 1
        return cls(previous, following, corpus.is_turn | (previous >= 0) | (following >= 0))


def _cohesion(corpus: Corpus, legs: Legs, notes: Indexes) -> float:
    """The usual cosine is no yardstick: beside much talk, every note is nearer than that."""
    if legs.vectors is None or len(notes) < _FEWEST_NOTES:
        return 0
    nearest = notes[arrays.highest(legs.by_record["vector"][notes], _NEAREST_NOTES)]
    cosines = corpus.cosines_beside(legs.vectors.weighted, nearest, _STEPS)
    groups = [each[~np.isnan(each)] for each in np.split(cosines, [1, 5], axis=1)]
    if not all(map(len, groups)):
        return 0
    own, next_to, away = (float(each.mean()) for each in groups)
    return (next_to - away) / (own - away) if own > away else 0


def _of(links: Indexes, values: Floats) -> Floats:
    """NOBODY points at the end, where a 0 is put."""
    return np.append(values, np.float32(0))[links]
