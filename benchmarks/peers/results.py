"""What a run found. Figures are kept by the name of the row."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel

from benchmarks.measures import Tally


class Times(BaseModel):
    count: int
    p50: float
    p95: float

    @classmethod
    def of(cls, milliseconds: Sequence[float]) -> Self:
        p50, p95 = np.percentile(milliseconds, [50, 95])
        return cls(count=len(milliseconds), p50=p50, p95=p95)


class Quality(BaseModel):
    recall: float
    mrr: float
    firsts: int
    search: Times

    @classmethod
    def of(cls, tally: Tally) -> Self:
        search = Times.of(tally.milliseconds)
        return cls(recall=tally.recall, mrr=tally.mrr, firsts=tally.firsts, search=search)


class Writes(Times):
    # Each block of writes ends with a search for the last one's text.
    looked_for: int
    found: int


class Footprint(BaseModel):
    start_seconds: float
    idle_megabytes: float
    used_megabytes: float


class Size(BaseModel):
    """The costs with one project of this many records."""

    records: int
    searches: dict[str, Times] = {}
    writes: dict[str, Writes] = {}
    footprints: dict[str, Footprint] = {}


class Results(BaseModel):
    machine: str
    # The largest share of all cores that was in use just before one of the timed parts.
    busy_share: float
    versions: dict[str, str]
    # The rows that are Prism's, and those that use a cross-encoder.
    own_rows: list[str]
    reranking_rows: list[str]
    # Within a table, every row was asked the same queries.
    sets: dict[str, dict[str, Quality]] = {}
    small_name: str
    small_quality: dict[str, Quality] = {}
    small: Size | None = None
    large: Size | None = None
    seconds: dict[str, float] = {}
