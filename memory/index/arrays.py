"""What a shard is made of: plain arrays, which a file can hold as they are."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self, TypeVar

import numpy as np
import simsimd
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Indexes = NDArray[np.int64]
Keys = NDArray[np.uint64]
Terms = NDArray[np.uint32]

NOBODY = -1

_ROW_BITS = np.uint64(32)
_MOST_TIMES = 255
_SAMPLED = 4096
# From this many queries on, a matrix product repays the widening of bytes to floats.
_FEWEST_MULTIPLIED = 16
_WIDENED_AT_ONCE = 512

_Run = TypeVar("_Run", "TermRun", "KeyRun")


def _with_run(runs: Sequence[_Run], run: _Run, merge: Callable[..., _Run]) -> tuple[_Run, ...]:
    """Each run stays over twice the size of the next, so a write seldom touches the large ones."""
    kept = list(runs)
    while kept and len(kept[-1].rows) <= 2 * len(run.rows):
        run = merge(kept.pop(), run)
    if len(run.rows):
        kept.append(run)
    return tuple(kept)


class TermRun(NamedTuple):
    """`terms[n]` is in `rows[bounds[n] : bounds[n + 1]]`, which are in order, so many `times`."""

    terms: Terms
    bounds: Indexes
    rows: NDArray[np.int32]
    times: NDArray[np.uint8]

    @classmethod
    def of(cls, terms: Terms, rows: NDArray[np.int32], times: NDArray[np.uint8]) -> Self:
        """From a sorted term for each row."""
        bounds = bounds_of_runs(terms)
        return cls(terms[bounds[:-1]], bounds, rows, times)

    @classmethod
    def merged(cls, *runs: Self) -> Self:
        terms = np.concatenate([run.terms.repeat(sizes_between(run.bounds)) for run in runs])
        order = terms.argsort(kind="stable")
        rows, times = (np.concatenate(each) for each in list(zip(*runs, strict=True))[2:])
        return cls.of(terms[order], rows[order], times[order])


@dataclass(frozen=True)
class Postings:
    """The rows that hold each term. Adding makes a new one, and so disturbs no search."""

    runs: tuple[TermRun, ...] = ()

    def plus(self, terms: Terms, rows: Array) -> Self:
        """With these occurrences, in rows that come after all that it has."""
        pairs = terms.astype(np.uint64) << _ROW_BITS | rows.astype(np.uint64)
        pairs.sort()
        bounds = bounds_of_runs(pairs)
        times = np.minimum(sizes_between(bounds), _MOST_TIMES).astype(np.uint8)
        pairs = pairs[bounds[:-1]]
        run = TermRun.of((pairs >> _ROW_BITS).astype(np.uint32), pairs.astype(np.int32), times)
        return type(self)(_with_run(self.runs, run, TermRun.merged))

    def renumbered(self, numbers: NDArray[np.int32]) -> Self:
        """Without the rows whose number is NOBODY, and the terms that only they had."""
        runs = []
        for run in self.runs:
            rows = numbers[run.rows]
            is_kept = rows != NOBODY
            losers = run.bounds.searchsorted(np.flatnonzero(~is_kept), side="right") - 1
            sizes = sizes_between(run.bounds) - np.bincount(losers, minlength=len(run.terms))
            bounds = np.append(0, sizes[sizes > 0].cumsum())
            runs.append(TermRun(run.terms[sizes > 0], bounds, rows[is_kept], run.times[is_kept]))
        return type(self)(tuple(run for run in runs if len(run.rows)))

    def find(self, terms: Terms) -> Iterator[tuple[int, NDArray[np.int32], NDArray[np.uint8]]]:
        """A term's place among `terms`, rows that hold it, and how often. It may come again."""
        for run in self.runs:
            starts = run.bounds[run.terms.searchsorted(terms)].tolist()
            ends = run.bounds[run.terms.searchsorted(terms, side="right")].tolist()
            for place, (start, end) in enumerate(zip(starts, ends, strict=True)):
                if start < end:
                    yield place, run.rows[start:end], run.times[start:end]

    def count_rows(self, terms: Terms) -> Indexes:
        """How many rows have each term."""
        counts = np.zeros(len(terms), np.int64)
        for run in self.runs:
            counts += run.bounds[run.terms.searchsorted(terms, side="right")]
            counts -= run.bounds[run.terms.searchsorted(terms)]
        return counts

    def rows_with_all(self, terms: Terms) -> Array:
        found = [np.empty(0, np.int32)]
        for run in self.runs:
            holders = sorted((rows for _, rows, _ in type(self)((run,)).find(terms)), key=len)
            if holders and len(holders) == len(terms):
                rows = holders[0]
                for others in holders[1:]:
                    rows = rows[places_in(others, rows) != NOBODY]
                found.append(rows)
        return np.concatenate(found)

    def holds(self, terms: Terms, rows: Array) -> NDArray[np.bool_]:
        """For each term and each of these rows, whether the row has the term."""
        wanted = rows.astype(np.int32)
        is_held = np.zeros((len(terms), len(rows)), bool)
        for place, holders, _ in self.find(terms):
            is_held[place] |= holders.take(holders.searchsorted(wanted), mode="clip") == wanted
        return is_held


class KeyRun(NamedTuple):
    keys: Keys
    rows: NDArray[np.int32]

    @classmethod
    def merged(cls, *runs: Self) -> Self:
        """Sorted, with the last row that was given for each key."""
        keys, rows = (np.concatenate(each) for each in zip(*runs, strict=True))
        order = keys.argsort(kind="stable")
        lasts = order[bounds_of_runs(keys[order])[1:] - 1]
        return cls(keys[lasts], rows[lasts])


@dataclass(frozen=True)
class Lookup:
    """A dictionary from keys to rows. Adding makes a new one."""

    runs: tuple[KeyRun, ...] = ()

    def plus(self, keys: Keys, rows: Array) -> Self:
        run = KeyRun.merged(KeyRun(keys, rows.astype(np.int32)))
        return type(self)(_with_run(self.runs, run, KeyRun.merged))

    def find(self, keys: Keys) -> Indexes:
        """Each key's row, or NOBODY."""
        rows = np.full(len(keys), NOBODY)
        for run in self.runs:
            places = run.keys.searchsorted(keys)
            is_there = run.keys.take(places, mode="clip") == keys
            rows[is_there] = run.rows[places[is_there]]
        return rows


class Vectors(NamedTuple):
    """Unit vectors at one byte a dimension, and again at one bit. A missing one's scale is NaN."""

    codes: NDArray[np.int8]
    signs: NDArray[np.uint8]
    scales: Floats

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        scales = np.abs(vectors).max(axis=-1) / 127
        codes = np.rint(vectors / scales[..., None]).astype(np.int8)
        return cls(codes, np.packbits(vectors > 0, axis=-1), scales)

    def rows(self, rows: Array) -> Floats:
        vectors: Floats = self.codes[rows] * self.scales[rows, None]
        return vectors

    def cosines(self, query: Floats, rows: Array | None = None) -> Floats:
        """The query, or each of several, against these rows or all. NaN where a row has none."""
        codes, scales = self.codes, self.scales
        if rows is not None:
            codes, scales = codes.take(rows, axis=0), scales[rows]
        shape = *query.shape[:-1], len(scales)
        if not codes.size:
            return np.full(shape, np.nan, np.float32)
        asked = self.of(query)
        cosines: Floats = _dots(np.atleast_2d(asked.codes), codes)
        cosines *= asked.scales[..., None]
        cosines *= scales
        return cosines.reshape(shape)

    def agreements(self, query: Floats) -> Floats:
        """How many of each row's signs are the query's. It tells the cosine to within about 0.1."""
        if not self.signs.size:
            return np.zeros(len(self.scales), np.float32)
        opposite = np.packbits(query <= 0)[None]
        agreements: Floats = _compared(opposite, self.signs, "hamming", "bin8")[0]
        return agreements

    @property
    def signs_a_cosine(self) -> float:
        """The share that differ is the angle over pi. Where it matters, that is nearly a line."""
        return max(int(self.codes.shape[1]) / 2.8, 1)


def _dots(queries: NDArray[np.int8], codes: NDArray[np.int8]) -> Floats:
    """NumPy has no fast product of bytes. Floats hold these sums exactly, so both ways agree."""
    if len(queries) < _FEWEST_MULTIPLIED:
        return _compared(queries, codes, "dot", "int8")
    dots = np.empty((len(queries), len(codes)), np.float32)
    widened = queries.astype(np.float32)
    for start in range(0, len(codes), _WIDENED_AT_ONCE):
        part = slice(start, start + _WIDENED_AT_ONCE)
        np.matmul(widened, codes[part].astype(np.float32).T, out=dots[:, part])
    return dots


def _compared(
    queries: Array, rows: Array, metric: Literal["dot", "hamming"], kind: Literal["int8", "bin8"]
) -> Floats:
    """Never with `out=`: SimSIMD then drops a reference to None, which in time ends Python 3.11."""
    return np.asarray(simsimd.cdist(queries, rows, metric, dtype=kind, out_dtype="float32"))


def highest(values: Floats, count: int, above: float = -np.inf) -> Indexes:
    """Where the `count` highest values are, in no order. Of equal ones, the later is taken."""
    found = np.empty(0, np.int64)
    if (step := len(values) // _SAMPLED) > 1 and len(values) > 4 * count:
        # A bar that a few more than `count` should pass. Sorting all would take ten times as long.
        bar = np.sort(values[::step])[-(3 * count // (2 * step) + 10)]
        found = np.flatnonzero(values >= bar) if bar > above else found
    if len(found) < count:
        found = np.flatnonzero(values > above)
    if len(found) <= count:
        return found
    passed = values[found]
    least = np.sort(passed)[-count]
    return np.concatenate([found[passed == least], found[passed > least]])[-count:]


def bounds_of_runs(values: Array) -> Indexes:
    """Where each run of equal values begins, and where the last one ends."""
    differs = np.ones(len(values) + 1, bool)
    differs[1:-1] = values[1:] != values[:-1]
    return differs.nonzero()[0]


def sizes_between(bounds: Array) -> Array:
    """As `np.diff`, whose checks take longer than a write's few rows do."""
    sizes: Array = bounds[1:] - bounds[:-1]
    return sizes


def distinct(values: Array) -> Array:
    """As `np.unique`, which hashes and is several times slower."""
    ordered = np.sort(values)
    return ordered[bounds_of_runs(ordered)[:-1]]


def ranges(starts: Array, sizes: Array) -> Indexes:
    """Each start, and the numbers after it, so many in all."""
    numbers: Indexes = np.arange(sizes.sum()) + (starts - (sizes.cumsum() - sizes)).repeat(sizes)
    return numbers


def places_in(ordered: Array, values: Array) -> Indexes:
    """Where each value is among the ordered ones, or NOBODY."""
    if not len(ordered):
        return np.full(len(values), NOBODY)
    places = ordered.searchsorted(values.astype(ordered.dtype, copy=False))
    return np.where(ordered.take(places, mode="clip") == values, places, NOBODY)
