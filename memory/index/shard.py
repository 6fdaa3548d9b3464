"""One namespace's index, as a process holds it: in arrays, with no object for any row."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, Self
from uuid import UUID

import numpy as np
from numpy.typing import DTypeLike, NDArray

from memory.index import arrays
from memory.index.arrays import (
    Array,
    Floats,
    Indexes,
    KeyRun,
    Keys,
    Lookup,
    Postings,
    TermRun,
    Vectors,
)

NOBODY = arrays.NOBODY
UNDATED = np.iinfo(np.int64).min
# Up to this many passages, a search compares every vector. Past it, their signs choose which.
MOST_SCANNED = 30_000
_RESCORED = 2000
_QUERIES_AT_ONCE = 128

# pgvector's binary form opens with two 16-bit numbers.
_VECTOR_HEADER = 4
_BATCH = 2000
NO_THREAD = 0
_ODD = np.uint64(0x9E3779B97F4A7C15)

Numbers = NDArray[np.int32]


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


@dataclass(frozen=True)
class Totals:
    """Over all of a shard, so that no search has to count them."""

    terms: int = 0
    # Passages: those with terms, and those with no vector of the shard's model.
    worded: int = 0
    unembedded: int = 0
    # Records: the turns of conversations, and those that follow another in a thread.
    talk: int = 0
    followers: int = 0


# What each column holds, but for the vectors, whose width the first one decides.
_BY_PASSAGE: dict[str, DTypeLike] = {
    "passage_ids": np.int64,
    "owners": np.int32,
    "starts": np.int32,
    "ends": np.int32,
    "lengths": np.int32,
    "is_deliberate": np.bool_,
    "scales": np.float32,
}
_BY_RECORD: dict[str, DTypeLike] = {
    "record_ids": np.dtype("V16"),
    "passage_counts": np.int32,
    "thread_keys": np.uint64,
    "times": np.int64,
    "is_talk": np.bool_,
}
_LINKS = dict.fromkeys(("first_passages", "previous", "following"), np.int32)
COLUMNS = (*_BY_PASSAGE, "codes", "signs", *_BY_RECORD, *_LINKS)


class Shard:
    """Records are numbered in the order in which they arrive, and each one's passages together.

    A column is the start of a longer array, into which `absorb` writes. So a shallow copy stays
    valid while the original moves on, except that `following` may then point past its end.
    """

    # By passage.
    passage_ids: Indexes
    owners: Numbers
    starts: Numbers
    ends: Numbers
    lengths: Numbers
    is_deliberate: NDArray[np.bool_]
    codes: NDArray[np.int8]
    signs: NDArray[np.uint8]
    scales: Floats
    # By record.
    record_ids: Array
    first_passages: Numbers
    passage_counts: Numbers
    times: Indexes
    # Whether it is a turn of a conversation, which nobody chose to write down.
    is_talk: NDArray[np.bool_]
    # Its thread's name as a hash, and the records before and after it there.
    thread_keys: Keys
    previous: Numbers
    following: Numbers

    def __init__(self, namespace: str, model: str) -> None:
        self.namespace = namespace
        self.model = model
        self.totals = Totals()
        self.postings = Postings()
        self._records = self._thread_ends = Lookup()
        self._room: dict[str, Array] = {}
        for name, kind in (_BY_PASSAGE | _BY_RECORD | _LINKS).items():
            self._set(name, np.empty(0, kind))
        self._set("codes", np.empty((0, 0), np.int8))
        self._set("signs", np.empty((0, 0), np.uint8))

    @property
    def vectors(self) -> Vectors:
        return Vectors(self.codes, self.signs, self.scales)

    def record_id(self, number: int) -> UUID:
        return UUID(bytes=self.record_ids[number].tobytes())

    def record_numbers(self, record_ids: Array) -> Indexes:
        """NOBODY for those that it lacks. The ids are as `packed` gives them."""
        return self._records.find(_keys_of(record_ids))

    def passages_of(self, records: Array) -> Indexes:
        return arrays.ranges(self.first_passages[records], self.passage_counts[records])

    def near(self, queries: Floats, *, with_talk: bool) -> Iterator[tuple[Indexes, Floats]]:
        """Passages, in order, among which are the nearest, and a row of cosines for each query.

        The queries come in their order, in groups that have the same passages.
        """
        is_all = with_talk or not self.totals.talk
        rows = None if is_all else np.flatnonzero(self.is_deliberate)
        if len(self.owners if rows is None else rows) <= MOST_SCANNED:
            passages = np.arange(len(self.owners)) if rows is None else rows
            for start in range(0, len(queries), _QUERIES_AT_ONCE):
                group = queries[start : start + _QUERIES_AT_ONCE]
                yield passages, self.vectors.cosines(group, rows)
            return
        for query in queries:
            agreements = self.vectors.agreements(query)
            best = arrays.highest(agreements if rows is None else agreements[rows], _RESCORED)
            passages = np.sort(best if rows is None else rows[best])
            yield passages, self.vectors.cosines(query[None], passages)

    def absorb(self, rows: Iterable[PassageRow]) -> int:
        """Take in new records, and the vectors and times of known ones. Returns how many rows.

        Rows may come in any order, or again. All of a record's passages come in one call.
        """
        remaining, batches = iter(rows), []
        while batch := list(islice(remaining, _BATCH)):
            batches.append(_Rows.of(batch, self.model))
        if not batches:
            return 0
        columns = {
            name: np.concatenate([each.columns[name] for each in batches])
            for name in batches[0].columns
        }
        ids, owners = columns["passage_ids"], self.record_numbers(columns["record_ids"])
        is_new = owners == NOBODY
        passages = np.full(len(ids), NOBODY)
        if not is_new.all():
            passages[~is_new] = self._passages_with(ids[~is_new], owners[~is_new])
            self.times[owners[~is_new]] = columns["times"][~is_new]
        if is_new.any():
            passages[is_new] = self._add({name: each[is_new] for name, each in columns.items()})
            terms = np.frombuffer(b"".join(each.terms for each in batches), "<u4")
            is_new_term = is_new.repeat(columns["lengths"])
            holders = passages[is_new].astype(np.int32).repeat(columns["lengths"][is_new])
            self.postings = self.postings.plus(terms[is_new_term], holders)
        for start in range(0, len(ids), _BATCH):
            self._set_vectors(passages[start : start + _BATCH], batches.pop(0))
        return len(ids)

    def without(self, record_ids: Array) -> Self:
        """A new shard, just as if these records had never been."""
        numbers = self.record_numbers(record_ids)
        is_kept = np.ones(len(self.times), bool)
        is_kept[numbers[numbers != NOBODY]] = False
        stays = is_kept[self.owners]
        shard = type(self)(self.namespace, self.model)
        for name in (*_BY_PASSAGE, "codes", "signs"):
            shard._set(name, getattr(self, name).compress(stays, axis=0))
        for name in _BY_RECORD:
            shard._set(name, getattr(self, name)[is_kept])
        shard.owners[:] = np.arange(len(shard.times)).repeat(shard.passage_counts)
        renumbering = np.where(stays, stays.cumsum(dtype=np.int32) - 1, np.int32(NOBODY))
        shard.postings = self.postings.renumbered(renumbering)
        shard._take_in(0, 0)
        return shard

    def as_arrays(self) -> dict[str, Array]:
        """All that `from_arrays` needs, beside the totals."""
        named = {name: getattr(self, name) for name in COLUMNS}
        for name, runs in self._runs().items():
            if runs:
                run = runs[0] if len(runs) == 1 else type(runs[0]).merged(*runs)
                named |= {f"{name}.{field}": each for field, each in run._asdict().items()}
        return named

    @classmethod
    def from_arrays(
        cls,
        namespace: str,
        model: str,
        totals: Totals,
        named: Mapping[str, Array],
        lengths: Mapping[str, int],
    ) -> Self:
        """Each column may be longer than its length, and then grows into the rest."""

        def fields(name: str) -> list[list[Array]]:
            found = [each for key, each in named.items() if key.startswith(f"{name}.")]
            return [found] if found else []

        shard = cls(namespace, model)
        shard.totals = totals
        for name in COLUMNS:
            shard._set(name, named[name], lengths[name])
        shard.postings = Postings(tuple(map(TermRun._make, fields("postings"))))
        shard._records = Lookup(tuple(map(KeyRun._make, fields("records"))))
        shard._thread_ends = Lookup(tuple(map(KeyRun._make, fields("thread_ends"))))
        return shard

    def _runs(self) -> dict[str, tuple[TermRun, ...] | tuple[KeyRun, ...]]:
        lookups = {"records": self._records.runs, "thread_ends": self._thread_ends.runs}
        return {"postings": self.postings.runs, **lookups}

    def _passages_with(self, ids: Indexes, owners: Indexes) -> Indexes:
        """An unknown passage of a known record is NOBODY. An erasure is about to replace it."""
        known = self.passages_of(arrays.distinct(owners))
        known = known[self.passage_ids[known].argsort()]
        places = arrays.places_in(self.passage_ids[known], ids)
        return np.where(places == NOBODY, NOBODY, known[places])

    def _add(self, rows: dict[str, Array]) -> Indexes:
        """Add these rows without their vectors, and return each one's number."""
        first_passage, first_record = len(self.owners), len(self.times)
        keys, ids = _keys_of(rows["record_ids"]), rows["passage_ids"]
        order = ids.argsort()
        # Two transactions may have drawn their passages' ids in turns.
        if len(order) > 2:
            _, firsts, records = np.unique(keys[order], return_index=True, return_inverse=True)
            order = order[firsts[records].argsort(kind="stable")]
        bounds = arrays.bounds_of_runs(keys[order])
        openings, counts = bounds[:-1], arrays.sizes_between(bounds)
        for name in ("record_ids", "thread_keys", "times", "is_talk"):
            self._extend(name, rows[name][order[openings]])
        self._extend("passage_counts", counts)
        for name in ("passage_ids", "starts", "ends", "lengths"):
            self._extend(name, rows[name][order])
        self._extend("owners", np.arange(first_record, len(self.times)).repeat(counts))
        self._extend("is_deliberate", ~rows["is_talk"][order])
        self._extend("scales", np.full(len(ids), np.nan))
        for name in ("codes", "signs"):
            self._grow(name, len(ids))
        self._take_in(first_passage, first_record)
        return first_passage + order.argsort()

    def _take_in(self, first_passage: int, first_record: int) -> None:
        """Work out all that follows from the rows that were added, which begin here."""
        numbers = np.arange(first_record, len(self.times))
        counts, lengths = self.passage_counts[first_record:], self.lengths[first_passage:]
        self._extend("first_passages", first_passage + counts.cumsum() - counts)
        self._records = self._records.plus(_keys_of(self.record_ids[first_record:]), numbers)
        self._extend("previous", np.full(len(numbers), NOBODY))
        self._extend("following", np.full(len(numbers), NOBODY))
        if len(turns := numbers[self.thread_keys[first_record:] != NO_THREAD]):
            self._link(turns[self.thread_keys[turns].argsort(kind="stable")])
        totals = self.totals
        self.totals = Totals(
            totals.terms + int(lengths.sum()),
            totals.worded + int(np.count_nonzero(lengths)),
            totals.unembedded + int(np.count_nonzero(np.isnan(self.scales[first_passage:]))),
            totals.talk + int(np.count_nonzero(self.is_talk[first_record:])),
            totals.followers + int(np.count_nonzero(self.previous[first_record:] != NOBODY)),
        )

    def _link(self, turns: Indexes) -> None:
        """Put new records at the ends of their threads. They come thread by thread."""
        keys = self.thread_keys[turns]
        bounds = arrays.bounds_of_runs(keys)
        openings, closings = bounds[:-1], bounds[1:] - 1
        previous = np.append(NOBODY, turns[:-1])
        previous[openings] = self._thread_ends.find(keys[openings])
        self.previous[turns] = previous
        self.following[previous[previous != NOBODY]] = turns[previous != NOBODY]
        self._thread_ends = self._thread_ends.plus(keys[closings], turns[closings])

    def _set_vectors(self, passages: Indexes, rows: "_Rows") -> None:
        if rows.vectors is None:
            return
        if not self.codes.shape[1]:
            for name, array in (("codes", rows.vectors.codes), ("signs", rows.vectors.signs)):
                self._set(name, np.zeros((len(self.owners), array.shape[1]), array.dtype))
        embedded = passages[rows.embedded]
        targets = embedded[embedded != NOBODY]
        unembedded = self.totals.unembedded - int(np.count_nonzero(np.isnan(self.scales[targets])))
        self.totals = replace(self.totals, unembedded=unembedded)
        # The scale comes last, so that a search under way meets no half of a vector.
        for name in Vectors._fields:
            getattr(self, name)[targets] = getattr(rows.vectors, name)[embedded != NOBODY]

    def _set(self, name: str, room: Array, length: int | None = None) -> None:
        self._room[name] = room
        setattr(self, name, room[:length])

    def _grow(self, name: str, count: int) -> None:
        """Lengthen a column by zeros."""
        column, room = getattr(self, name), self._room[name]
        length = len(column) + count
        if length > len(room):
            room = np.zeros((length + length // 4 + 16, *column.shape[1:]), column.dtype)
            room[: len(column)] = column
        self._set(name, room, length)

    def _extend(self, name: str, values: Array) -> None:
        start = len(getattr(self, name))
        self._grow(name, len(values))
        getattr(self, name)[start:] = values


class _Rows(NamedTuple):
    """A batch of rows as arrays, so that a large load never holds many objects."""

    columns: dict[str, Array]
    terms: bytes
    # The rows that have a vector of the shard's model.
    embedded: Indexes
    vectors: Vectors | None

    @classmethod
    def of(cls, rows: list[PassageRow], model: str) -> Self:
        ids, records, starts, ends, terms, stored, models, threads, times, is_talk = zip(
            *rows, strict=True
        )
        columns = {
            "passage_ids": np.array(ids, np.int64),
            "record_ids": packed(records),
            "starts": np.array(starts, np.int32),
            "ends": np.array(ends, np.int32),
            "lengths": np.array([len(each) // 4 for each in terms], np.int32),
            "thread_keys": np.array(list(map(_thread_key, threads)), np.uint64),
            "times": np.array([int(each.timestamp()) if each else UNDATED for each in times]),
            "is_talk": np.array(is_talk, bool),
        }
        embedded = [place for place, each in enumerate(stored) if each and models[place] == model]
        vectors = None
        if embedded:
            values = np.frombuffer(b"".join([stored[place] for place in embedded]), ">f2")
            halves = values.reshape(len(embedded), -1)[:, _VECTOR_HEADER // 2 :]
            vectors = Vectors.of(halves.astype(np.float32))
        return cls(columns, b"".join(terms), np.array(embedded, np.int64), vectors)


def packed(record_ids: Iterable[UUID]) -> Array:
    return np.frombuffer(b"".join([each.bytes for each in record_ids]), "V16")


def _keys_of(record_ids: Array) -> Keys:
    """Half as long as the ids. Among a million, two are alike once in 30 million projects."""
    halves = record_ids.view(">u8")
    keys: Keys = halves[::2] * _ODD ^ halves[1::2]
    return keys


@lru_cache(maxsize=64)
def _thread_key(thread: str) -> int:
    digest = hashlib.blake2b(thread.encode(), digest_size=8).digest()
    return int.from_bytes(digest) if thread else NO_THREAD
