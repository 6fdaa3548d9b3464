"""The namespaces that one query searches, seen as one collection.

Term statistics come from these alone, so no other project has any bearing on the result.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from uuid import UUID

import numpy as np
from django.utils.functional import cached_property
from numpy.typing import NDArray

from memory.index import arrays, terms
from memory.index.arrays import NOBODY, Array, Floats, Indexes
from memory.index.shard import Shard, packed

# A narrowed corpus takes the usual cosine from about this many passages.
_SAMPLED = 1000


class _Whole:
    """All of a shard."""

    def __init__(self, shard: Shard) -> None:
        self.shard = shard
        self.record_count, self.passage_count = len(shard.times), len(shard.owners)
        self.records: Array | slice = slice(None)
        self.passages: Array | None = None

    def owners(self) -> Array:
        return self.shard.owners

    def numbers_of(self, records: Array) -> Array:
        """From the shard's numbers to its own."""
        return np.where(records < self.record_count, records, NOBODY)

    def holders(self, rows: Array, times: Array) -> tuple[Array, Array]:
        return rows, times


class _Chosen(_Whole):
    """Some of a shard's records, with all their passages."""

    records: Array
    passages: Array

    def __init__(self, shard: Shard, records: Array) -> None:
        self.shard, self.records = shard, records
        self.passages = shard.passages_of(records)
        self.record_count, self.passage_count = len(records), len(self.passages)
        self._rows = self.passages.astype(np.int32)

    def owners(self) -> Array:
        return np.arange(self.record_count).repeat(self.shard.passage_counts[self.records])

    def numbers_of(self, records: Array) -> Array:
        return arrays.places_in(self.records, records)

    def holders(self, rows: Array, times: Array) -> tuple[Array, Array]:
        if len(rows) < len(self._rows):
            places = arrays.places_in(self._rows, rows)
            return places[places != NOBODY], times[places != NOBODY]
        places = arrays.places_in(rows, self._rows)
        return np.flatnonzero(places != NOBODY), times[places[places != NOBODY]]


class Corpus:
    """Numbers the passages and the records of all its shards consecutively.

    Given the records that are `chosen` from each shard, in order, it is narrowed: it has only
    those, but its statistics are still of the whole. Arrays are made when they are first used,
    and may be a shard's own, so never write to them.
    """

    def __init__(self, shards: Sequence[Shard], chosen: Sequence[Array] | None = None) -> None:
        self.shards = [shard for shard in shards if len(shard.owners)]
        self.is_narrowed = chosen is not None
        self._parts = list(
            map(_Whole, self.shards) if chosen is None else map(_Chosen, self.shards, chosen)
        )
        self._first_passages = [0, *accumulate(part.passage_count for part in self._parts)]
        self._first_records = [0, *accumulate(part.record_count for part in self._parts)]
        self._numbers: dict[UUID, int | None] = {}
        self.namespaces = [shard.namespace for shard in self.shards]
        self.passage_count = self._first_passages[-1]
        self.record_count = self._first_records[-1]

        totals = [shard.totals for shard in self.shards]
        self.whole_record_count = sum(len(shard.times) for shard in self.shards)
        # A headline's passage has a vector, and no terms.
        self.worded_passage_count = max(sum(each.worded for each in totals), 1)
        self.usual_length = sum(each.terms for each in totals) / self.worded_passage_count
        self.has_unembedded = any(each.unembedded for each in totals)
        self.has_threads = any(each.followers for each in totals)
        self.has_talk = any(each.talk for each in totals)

    @cached_property
    def owners(self) -> Indexes:
        return self._renumbered(lambda part: part.owners()).astype(np.int64, copy=False)

    @cached_property
    def passage_counts(self) -> Array:
        return _joined((part.shard.passage_counts[part.records] for part in self._parts), np.int32)

    @cached_property
    def lengths(self) -> Array:
        return self._by_passage(lambda shard: shard.lengths)

    @cached_property
    def starts(self) -> Array:
        return self._by_passage(lambda shard: shard.starts)

    @cached_property
    def ends(self) -> Array:
        return self._by_passage(lambda shard: shard.ends)

    @cached_property
    def previous(self) -> Array:
        return self._renumbered(lambda part: part.numbers_of(part.shard.previous[part.records]))

    @cached_property
    def following(self) -> Array:
        return self._renumbered(lambda part: part.numbers_of(part.shard.following[part.records]))

    @cached_property
    def is_turn(self) -> NDArray[np.bool_]:
        """By record, whether another shares its thread."""

        def of(part: _Whole) -> Array:
            shard = part.shard
            previous, following = shard.previous[part.records], shard.following[part.records]
            is_followed = (following != NOBODY) & (following < len(shard.times))
            return np.asarray(is_followed | (previous != NOBODY))

        return _joined(map(of, self._parts), bool)

    @cached_property
    def times(self) -> Indexes:
        return _joined(part.shard.times[part.records] for part in self._parts)

    @cached_property
    def is_talk(self) -> NDArray[np.bool_]:
        return _joined((part.shard.is_talk[part.records] for part in self._parts), bool)

    @cached_property
    def follows_directly(self) -> NDArray[np.bool_]:
        """By record, whether it was written just after the one that is numbered before it."""
        numbers = (
            np.arange(part.record_count) if isinstance(part.records, slice) else part.records
            for part in self._parts
        )
        return _joined((np.diff(each, prepend=each[:1]) == 1 for each in numbers), bool)

    def holders(self, wanted: Sequence[str]) -> list[tuple[Indexes, Array]]:
        """For each term, the passages that hold it, in order, and how often each does."""
        hashes = terms.hashed(wanted)
        found: list[tuple[list[Array], list[Array]]] = [([], []) for _ in wanted]
        for part, first in zip(self._parts, self._first_passages, strict=False):
            for place, stored, counts in part.shard.postings.find(hashes):
                rows, times = part.holders(stored, counts)
                found[place][0].append(rows + first if first else rows)
                found[place][1].append(times)
        return [(_joined(rows), _joined(times, np.uint8)) for rows, times in found]

    def count_holders(self, wanted: Sequence[str]) -> list[int]:
        """For each term, how many passages of the whole hold it."""
        hashes = terms.hashed(wanted)
        counts = (shard.postings.count_rows(hashes) for shard in self.shards)
        return list(sum(counts, np.zeros(len(hashes), np.int64)).tolist())

    def occurrences(self, wanted: Sequence[str]) -> list[Indexes]:
        """For each term, the passages that hold it, in order."""
        return [passages for passages, _ in self.holders(wanted)]

    def passages_with_all(self, wanted: Iterable[str]) -> Indexes:
        """In order. None, if no term is wanted."""
        hashes, found = terms.hashed(wanted), []
        for part, first in zip(self._parts, self._first_passages, strict=False):
            rows = part.shard.postings.rows_with_all(hashes)
            found.append(first + part.holders(rows, rows)[0])
        return _joined(found)

    def records_with_any(self, wanted: Iterable[str]) -> Indexes:
        """The records that hold one of the terms. A record may be named more than once."""
        named = list(wanted)
        return self.owners.take(_joined(self.occurrences(named))) if named else _joined([])

    def passages_of(self, records: Indexes) -> tuple[Indexes, Indexes]:
        """Those of a few records, and where among them each record's begin."""
        counts = self.passage_counts[records]
        return arrays.ranges(self.owners.searchsorted(records), counts), counts.cumsum() - counts

    def cosines(self, query: Floats) -> Floats:
        found = (part.shard.vectors.cosines(query, part.passages) for part in self._parts)
        return _joined(found, np.float32)

    def cosines_of(self, query: Floats, passages: Indexes) -> Floats:
        cosines = np.empty(len(passages), np.float32)
        for shard, is_own, rows in self._in_shards(passages):
            cosines[is_own] = shard.vectors.cosines(query, rows)
        return cosines

    def cosines_beside(self, query: Floats, records: Indexes, steps: Indexes) -> Floats:
        """For each record and step, of the one written so much later in the whole. Or NaN."""
        found = np.full((len(records), len(steps)), np.nan, np.float32)
        for part, first in zip(self._parts, self._first_records, strict=False):
            is_own = (records >= first) & (records < first + part.record_count)
            own = records[is_own] - first
            others = (own if isinstance(part.records, slice) else part.records[own])[
                :, None
            ] + steps
            is_there = (others >= 0) & (others < len(part.shard.times))
            if is_there.any():
                cosines = found[is_own]
                passages = part.shard.first_passages[others[is_there]]
                cosines[is_there] = part.shard.vectors.cosines(query, passages)
                found[is_own] = cosines
        return found

    def sampled_cosines(self, query: Floats) -> Floats:
        """Those of passages from all over the whole."""
        step = max(sum(len(shard.owners) for shard in self.shards) // _SAMPLED, 1)
        found = (
            shard.vectors.cosines(query, np.arange(0, len(shard.owners), step))
            for shard in self.shards
        )
        return _joined(found, np.float32)

    def vectors_of(self, passages: Iterable[int]) -> Floats:
        """A row for each passage, of NaN if it has no vector yet."""
        wanted = np.fromiter(passages, np.int64)
        width = max(shard.codes.shape[1] for shard in self.shards)
        vectors = np.full((len(wanted), width or 1), np.nan, np.float32)
        for shard, is_own, rows in self._in_shards(wanted):
            if shard.codes.size:
                vectors[is_own] = shard.vectors.rows(rows)
        return vectors

    def best_by_record(self, scores: Floats) -> Floats:
        """Each record's highest score among its passages."""
        if self.passage_count == self.record_count:
            return scores.astype(np.float32)
        best = np.full(self.record_count, -np.inf, np.float32)
        np.maximum.at(best, self.owners, scores)
        return best

    def record_id(self, number: int) -> UUID:
        shard, own = self._in_shard(number)
        record_id = shard.record_id(own)
        self._numbers[record_id] = int(number)
        return record_id

    def record_number(self, record_id: UUID) -> int | None:
        if record_id not in self._numbers:
            number = int(self.record_numbers(packed([record_id]))[0])
            self._numbers[record_id] = None if number == NOBODY else number
        return self._numbers[record_id]

    def record_numbers(self, record_ids: Array) -> Indexes:
        """NOBODY for those that it lacks. The ids are as `packed` gives them."""
        numbers = np.full(len(record_ids), NOBODY)
        for part, first in zip(self._parts, self._first_records, strict=False):
            own = part.numbers_of(part.shard.record_numbers(record_ids))
            numbers[own != NOBODY] = first + own[own != NOBODY]
        return numbers

    def only(self, record_ids: Iterable[UUID]) -> "Corpus":
        """Narrowed to these records of the whole."""
        ids = packed(record_ids)
        found = (shard.record_numbers(ids) for shard in self.shards)
        return Corpus(self.shards, [arrays.distinct(each[each != NOBODY]) for each in found])

    def before(self, record_id: UUID) -> UUID | None:
        """The record that comes before this one in its thread."""
        if (number := self.record_number(record_id)) is None:
            return None
        shard, own = self._in_shard(number)
        return None if shard.previous[own] == NOBODY else shard.record_id(shard.previous[own])

    def _in_shard(self, number: int) -> tuple[Shard, int]:
        position = bisect_right(self._first_records, number) - 1
        part, own = self._parts[position], number - self._first_records[position]
        return part.shard, own if isinstance(part.records, slice) else part.records[own]

    def _in_shards(self, passages: Indexes) -> Iterator[tuple[Shard, NDArray[np.bool_], Array]]:
        """Each shard, which of these passages are its own, and its numbers for them."""
        for part, first in zip(self._parts, self._first_passages, strict=False):
            is_own = (passages >= first) & (passages < first + part.passage_count)
            own = passages[is_own] - first
            yield part.shard, is_own, own if part.passages is None else part.passages[own]

    def _by_passage(self, column: Callable[[Shard], Array]) -> Array:
        columns = (
            column(part.shard) if part.passages is None else column(part.shard)[part.passages]
            for part in self._parts
        )
        return _joined(columns, np.int32)

    def _renumbered(self, numbers: Callable[[_Whole], Array]) -> Array:
        by_part = zip(map(numbers, self._parts), self._first_records, strict=False)
        moved = (
            np.where(own == NOBODY, NOBODY, own + first) if first else own for own, first in by_part
        )
        return _joined(moved, np.int32)


def _joined(parts: Iterable[Array], kind: type = np.int64) -> Array:
    """A single part is not copied, so the result may be a shard's own array."""
    if len(found := list(parts)) == 1:
        return found[0].astype(kind, copy=False)
    return np.concatenate([np.empty(0, kind), *found], dtype=kind)
