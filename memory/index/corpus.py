"""The namespaces that one query searches, seen as one collection.

Term statistics come from these alone, so no other project has any bearing on the result.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from uuid import UUID

import numpy as np

from memory.index import terms
from memory.index.arrays import Floats, Indexes
from memory.index.shard import NOBODY, Shard


class Corpus:
    """Numbers the passages and the records of all its shards consecutively."""

    def __init__(self, shards: Sequence[Shard]) -> None:
        self._shards = [shard for shard in shards if len(shard.owners)]
        self._first_passages = [0, *accumulate(len(shard.owners) for shard in self._shards)]
        self._first_records = [0, *accumulate(len(shard.times) for shard in self._shards)]
        self.namespaces = [shard.namespace for shard in self._shards]
        self.passage_count = self._first_passages[-1]
        self.record_count = self._first_records[-1]
        self.has_foreign_vectors = any(shard.has_foreign_vectors for shard in shards)
        self.owners = self._renumbered([shard.owners for shard in self._shards])
        self.previous = self._renumbered([shard.previous for shard in self._shards])
        self.following = self._renumbered([shard.following for shard in self._shards])
        # By record, whether another shares its thread.
        self.is_turn = (self.previous != NOBODY) | (self.following != NOBODY)
        self.has_threads = bool(self.is_turn.any())
        self.threads = self._renumbered([shard.threads for shard in self._shards])
        self.lengths = _joined([shard.lengths for shard in self._shards])
        # A headline's passage has a vector, and no terms.
        self.worded_passage_count = max(int(np.count_nonzero(self.lengths)), 1)
        self.starts = _joined([shard.starts for shard in self._shards])
        self.ends = _joined([shard.ends for shard in self._shards])
        self.times = _joined([shard.times for shard in self._shards])
        self.is_talk = np.concatenate([np.empty(0, bool), *(s.is_talk for s in self._shards)])
        self.has_talk = bool(self.is_talk.any())
        self.new_terms = _joined([shard.new_terms for shard in self._shards])

    def occurrences(self, wanted: Sequence[str]) -> list[Indexes]:
        """For each term, the passage of every occurrence."""
        hashes = terms.hashed(wanted)
        found: list[list[Indexes]] = [[] for _ in wanted]
        for shard, first in zip(self._shards, self._first_passages, strict=False):
            for place, rows in shard.postings.find(hashes):
                found[place].append(rows + first)
        return [_joined(pieces) for pieces in found]

    def records_with_any(self, wanted: Iterable[str]) -> Indexes:
        """The records that hold one of the terms. A record may be named more than once."""
        return self.owners[_joined(self.occurrences(list(wanted)))]

    def cosines(self, query: Floats) -> Floats:
        return np.concatenate(
            [shard.vectors.cosines(query, len(shard.owners)) for shard in self._shards]
        )

    def vectors_of(self, passages: Iterable[int]) -> Floats:
        """A row for each passage, of NaN if it has no vector yet."""
        positions = [(bisect_right(self._first_passages, each) - 1, each) for each in passages]
        rows = [
            self._shards[position].vectors.row(passage - self._first_passages[position])
            for position, passage in positions
        ]
        return np.stack(np.broadcast_arrays(*rows))

    def best_by_record(self, scores: Floats) -> Floats:
        """Each record's highest score among its passages."""
        best = np.full(self.record_count, -np.inf, np.float32)
        np.maximum.at(best, self.owners, scores)
        return best

    def record_id(self, number: int) -> UUID:
        position = bisect_right(self._first_records, number) - 1
        return self._shards[position].record_ids[number - self._first_records[position]]

    def record_number(self, record_id: UUID) -> int | None:
        for shard, first in zip(self._shards, self._first_records, strict=False):
            number = shard.record_numbers.get(record_id)
            if number is not None and number < len(shard.times):
                return first + number
        return None

    def before(self, record_id: UUID) -> UUID | None:
        """The record that comes before this one in its thread."""
        number = self.record_number(record_id)
        if number is None or self.previous[number] == NOBODY:
            return None
        return self.record_id(int(self.previous[number]))

    def _renumbered(self, numbers: list[Indexes]) -> Indexes:
        return _joined(
            [
                np.where(part == NOBODY, NOBODY, part + first) if first else part
                for part, first in zip(numbers, self._first_records, strict=False)
            ]
        )


def _joined(parts: Sequence[Indexes]) -> Indexes:
    if len(parts) == 1:
        return parts[0]
    return np.concatenate(parts) if parts else np.empty(0, np.int64)
