"""The two structures that recall scans in memory.

Neither is changed in a way that disturbs a search under way: adding makes a new one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import simsimd
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indexes = NDArray[np.int64]

# Rows to a block: few enough that a write can copy one.
_BLOCK = 1024
_ROW_BITS = np.uint64(32)
_LAST_ROW = np.uint64(2**32 - 1)


@dataclass(frozen=True)
class Postings:
    """Every occurrence of every term, as `term << 32 | row`, in a few sorted runs."""

    runs: tuple[NDArray[np.uint64], ...] = ()

    def plus(self, terms: NDArray[np.uint32], rows: Indexes) -> Self:
        run = np.sort(terms.astype(np.uint64) << _ROW_BITS | rows.astype(np.uint64))
        runs = list(self.runs)
        # Each run stays over twice the size of the next, so a write seldom touches the large ones.
        while runs and len(runs[-1]) <= 2 * len(run):
            run = np.sort(np.concatenate([runs.pop(), run]), kind="stable")
        return type(self)((*runs, run))

    def lacks(self, terms: NDArray[np.uint32]) -> NDArray[np.bool_]:
        """For each term, whether no row has it."""
        lowest = terms.astype(np.uint64) << _ROW_BITS
        is_missing = np.ones(len(terms), bool)
        for run in self.runs:
            is_missing &= run.searchsorted(lowest) == run.searchsorted(lowest | _LAST_ROW)
        return is_missing

    def count_rows(self, terms: NDArray[np.uint32]) -> Indexes:
        """How many rows have each term."""
        counts = np.zeros(len(terms), np.int64)
        for place, rows in self.find(terms):
            counts[place] += 1 + np.count_nonzero(rows[1:] != rows[:-1])
        return counts

    def holds(self, terms: NDArray[np.uint32], rows: Indexes) -> NDArray[np.bool_]:
        """For each term and each of these rows, whether the row has the term."""
        keys = terms.astype(np.uint64)[:, None] << _ROW_BITS | rows.astype(np.uint64)
        is_held = np.zeros(keys.shape, bool)
        for run in filter(len, self.runs):
            is_held |= run.take(run.searchsorted(keys), mode="clip") == keys
        return is_held

    def find(self, terms: NDArray[np.uint32]) -> Iterator[tuple[int, Indexes]]:
        """The rows of every occurrence, in pieces, each with its term's place among `terms`."""
        lowest = terms.astype(np.uint64) << _ROW_BITS
        highest = lowest | _LAST_ROW
        for run in self.runs:
            bounds = run.searchsorted(lowest).tolist(), run.searchsorted(highest).tolist()
            for place, (start, end) in enumerate(zip(*bounds, strict=True)):
                if start < end:
                    yield place, (run[start:end] & _LAST_ROW).view(np.int64)


@dataclass(frozen=True)
class Vectors:
    """Unit vectors at one byte a dimension. A row that has none yet has a scale of NaN."""

    blocks: tuple[NDArray[np.int8], ...] = ()
    scales: tuple[Floats, ...] = ()

    def plus(self, rows: Indexes, vectors: Floats) -> Self:
        codes, scale = _quantised(vectors)
        blocks, scales = list(self.blocks), list(self.scales)
        while len(blocks) * _BLOCK <= rows.max():
            blocks.append(np.zeros((_BLOCK, vectors.shape[1]), np.int8))
            scales.append(np.full(_BLOCK, np.nan, np.float32))
        for block in np.unique(rows // _BLOCK):
            inside = rows // _BLOCK == block
            blocks[block], scales[block] = blocks[block].copy(), scales[block].copy()
            blocks[block][rows[inside] % _BLOCK] = codes[inside]
            scales[block][rows[inside] % _BLOCK] = scale[inside]
        return type(self)(tuple(blocks), tuple(scales))

    def row(self, number: int) -> Floats:
        block, place = divmod(number, _BLOCK)
        if block >= len(self.blocks):
            return np.full(1, np.nan, np.float32)
        vector: Floats = self.blocks[block][place] * self.scales[block][place]
        return vector

    def cosines(self, query: Floats, count: int) -> Floats:
        """The query against each of `count` rows, none skipped. NaN where there is no vector."""
        if not self.blocks:
            return np.full(count, np.nan, np.float32)
        codes, scale = _quantised(query)
        # NumPy has no fast product of bytes, and widening them first takes over twice as long.
        dots = [np.asarray(simsimd.dot(block, codes)) for block in self.blocks]
        products = np.concatenate(dots, dtype=np.float32) * scale
        missing = np.full(max(count - len(products), 0), np.nan, np.float32)
        return np.concatenate([products * np.concatenate(self.scales), missing])[:count]


def _quantised(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    scales = np.abs(vectors).max(axis=-1) / 127
    return np.rint(vectors / scales[..., None]).astype(np.int8), scales


def appended(array: Indexes, values: Sequence[int]) -> Indexes:
    return np.concatenate([array, np.array(values, np.int64)]) if values else array
