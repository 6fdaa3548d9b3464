"""What a run has found so far. Figures are kept by the name of the row."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ValidationError

from benchmarks.facts import FactWrites
from benchmarks.measures import Tally
from benchmarks.scale_figures import Figures
from prism_host.local.files import write_atomically


class Times(BaseModel):
    count: int
    p50: float
    p95: float

    @classmethod
    def of(cls, milliseconds: Sequence[float]) -> Self:
        p50, p95 = np.percentile(milliseconds, [50, 95])
        return cls(count=len(milliseconds), p50=p50, p95=p95)


class Asked(BaseModel):
    """One project's queries, and how each row answered them."""

    set_name: str
    is_small: bool
    rows: dict[str, Tally]


class Writes(Times):
    # Each block of writes ends with a search for the last one's text.
    looked_for: int
    found: int


class Footprint(BaseModel):
    start_seconds: float
    idle_megabytes: float
    used_megabytes: float


class Results(BaseModel):
    # A digest of Prism's code, the data and the options. Only a run with the same one may go on.
    recipe: str
    machine: str
    versions: dict[str, str]
    # The rows that are Prism's, and those that rerank.
    own_rows: list[str]
    reranking_rows: list[str]
    small_name: str
    large_records: int

    # The steps that have ended, and how long each took.
    seconds: dict[str, float] = {}
    # The largest share of all cores that was in use just before a step.
    busy_share: float = 0
    # Which rows were left out of which steps, for passing the cap on memory.
    left_out: list[str] = []

    asked: list[Asked] = []
    # These three are of the large project.
    searches: dict[str, Times] = {}
    writes: dict[str, Writes] = {}
    footprints: dict[str, Footprint] = {}
    facts: FactWrites | None = None
    scale: Figures | None = None

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            return cls.model_validate_json(file.read_text(encoding="utf-8-sig"))
        except (ValidationError, UnicodeError):
            raise SystemExit(f"{file} is not what --out saves. Name another file.") from None

    def save(self, file: Path) -> None:
        write_atomically(file, self.model_dump_json().encode())

    @property
    def systems(self) -> str:
        return ", ".join(f"{name} {version}" for name, version in self.versions.items())

    @property
    def sets(self) -> dict[str, dict[str, Tally]]:
        names = dict.fromkeys(each.set_name for each in self.asked)
        return {
            name: _pooled(each for each in self.asked if each.set_name == name) for name in names
        }

    @property
    def small(self) -> dict[str, Tally]:
        return _pooled(each for each in self.asked if each.is_small)


def _pooled(projects: Iterable[Asked]) -> dict[str, Tally]:
    """A row that was asked only some of the queries cannot stand beside the others."""
    pooled: dict[str, Tally] = defaultdict(Tally)
    for project in projects:
        for name, tally in project.rows.items():
            pooled[name].extend(tally)
    most = max((len(tally.shares) for tally in pooled.values()), default=0)
    return {name: tally for name, tally in pooled.items() if len(tally.shares) == most}
