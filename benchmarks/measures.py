"""Quality and latency over a run of queries."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import mean
from typing import Self

import numpy as np


@dataclass
class Tally:
    # For each query, the share of its relevant records that was found.
    shares: list[float] = field(default_factory=list)
    reciprocal_ranks: list[float] = field(default_factory=list)
    milliseconds: list[float] = field(default_factory=list)

    def ask(self, search: Callable[[str], list[str]], query: str, relevant: Sequence[str]) -> None:
        started = time.perf_counter()
        found = search(query)
        self.add(found, 1000 * (time.perf_counter() - started), relevant)

    def add(self, found: Sequence[str], milliseconds: float, relevant: Sequence[str]) -> None:
        self.milliseconds.append(milliseconds)
        self.shares.append(len(set(found) & set(relevant)) / len(set(relevant)))
        ranks = (rank for rank, each in enumerate(found, start=1) if each in relevant)
        self.reciprocal_ranks.append(1 / next(ranks, float("inf")))

    def extend(self, other: Self) -> None:
        self.shares += other.shares
        self.reciprocal_ranks += other.reciprocal_ranks
        self.milliseconds += other.milliseconds

    @property
    def recall(self) -> float:
        return mean(self.shares)

    @property
    def mrr(self) -> float:
        return mean(self.reciprocal_ranks)

    @property
    def firsts(self) -> int:
        return self.reciprocal_ranks.count(1)

    def percentile(self, percent: int) -> float:
        return float(np.percentile(self.milliseconds, percent))
