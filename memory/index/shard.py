"""One namespace's index, as a process holds it in memory."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

import numpy as np

from memory.index.arrays import Postings, Vectors, appended

NOBODY = -1
UNDATED = np.iinfo(np.int64).min
# pgvector's binary form opens with two 16-bit numbers.
_VECTOR_HEADER = 4


class PassageRow(NamedTuple):
    id: int
    record_id: UUID
    start: int
    end: int
    terms: bytes
    vector: bytes | None
    model: str
    thread: str
    happened_at: datetime | None
    is_talk: bool = False


class Shard:
    """Passages and records are numbered in the order in which they arrive.

    `absorb` replaces arrays and only adds to lists and dictionaries, so a shallow copy stays
    valid while the original moves on.
    """

    def __init__(self, namespace: str, model: str) -> None:
        self.namespace = namespace
        self.model = model
        self.postings = Postings()
        self.vectors = Vectors()
        # By passage.
        self.owners = self.lengths = np.empty(0, np.int64)
        self.starts = self.ends = np.empty(0, np.int64)
        # By record: the ones before and after it in its thread, and the thread's first.
        self.previous = self.following = self.threads = np.empty(0, np.int64)
        # By record: when it happened, and how many of its terms no earlier record has.
        self.times = self.new_terms = np.empty(0, np.int64)
        # By record: whether it is a turn of a conversation, which nobody chose to write down.
        self.is_talk = np.empty(0, bool)
        self.record_ids: list[UUID] = []
        self.record_numbers: dict[UUID, int] = {}
        self.has_foreign_vectors = False
        self._passage_numbers: dict[int, int] = {}
        self._thread_ends: dict[str, tuple[int, int]] = {}

    def absorb(self, rows: Sequence[PassageRow]) -> None:
        """Take in new passages, and the vectors of known ones. A repeated row does no harm."""
        if new := [row for row in rows if row.id not in self._passage_numbers]:
            self._add_records(new)
            self._add_passages(new)
        self.has_foreign_vectors |= any(row.model not in ("", self.model) for row in rows)
        vectors = {
            self._passage_numbers[row.id]: row.vector[_VECTOR_HEADER:]
            for row in rows
            if row.vector and row.model == self.model
        }
        if vectors:
            values = np.frombuffer(b"".join(vectors.values()), ">f2").astype(np.float32)
            numbers = np.array(list(vectors))
            self.vectors = self.vectors.plus(numbers, values.reshape(len(numbers), -1))

    def _add_records(self, rows: Sequence[PassageRow]) -> None:
        previous, threads, times, is_talk = [], [], [], []
        for row in rows:
            if row.record_id in self.record_numbers:
                continue
            number = self.record_numbers[row.record_id] = len(self.record_ids)
            self.record_ids.append(row.record_id)
            first, last = self._thread_ends.get(row.thread, (number, NOBODY))
            if row.thread:
                self._thread_ends[row.thread] = (first, number)
            previous.append(last)
            threads.append(first)
            is_talk.append(row.is_talk)
            times.append(int(row.happened_at.timestamp()) if row.happened_at else UNDATED)
        numbers = range(len(self.previous), len(self.record_ids))
        self.previous = appended(self.previous, previous)
        self.following = appended(self.following, [NOBODY] * len(previous))
        for last, number in zip(previous, numbers, strict=True):
            if last != NOBODY:
                self.following[last] = number
        self.new_terms = appended(self.new_terms, [0] * len(previous))
        self.threads = appended(self.threads, threads)
        self.times = appended(self.times, times)
        self.is_talk = np.concatenate([self.is_talk, np.array(is_talk, bool)])

    def _add_passages(self, rows: Sequence[PassageRow]) -> None:
        numbers = range(len(self.owners), len(self.owners) + len(rows))
        self._passage_numbers.update(zip((row.id for row in rows), numbers, strict=True))
        lengths = [len(row.terms) // 4 for row in rows]
        terms = np.frombuffer(b"".join(row.terms for row in rows), "<u4")
        holders = np.repeat(numbers, lengths)
        self.owners = appended(self.owners, [self.record_numbers[row.record_id] for row in rows])
        distinct, firsts = np.unique(terms, return_index=True)
        bringers = self.owners[holders[firsts[self.postings.lacks(distinct)]]]
        self.new_terms = self.new_terms + np.bincount(bringers, minlength=len(self.new_terms))
        self.postings = self.postings.plus(terms, holders)
        self.lengths = appended(self.lengths, lengths)
        self.starts = appended(self.starts, [row.start for row in rows])
        self.ends = appended(self.ends, [row.end for row in rows])
