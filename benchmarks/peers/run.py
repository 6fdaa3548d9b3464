"""One run: which rows meet which projects, and in what order."""

import os
import platform
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum

import psutil
from rich.console import Console

from benchmarks.peers import parts
from benchmarks.peers.plan import Plan, Project, sample
from benchmarks.peers.prism import Prism
from benchmarks.peers.results import Quality, Results, Size
from benchmarks.peers.sessions import Row, System

progress = Console(stderr=True, log_path=False)


class Part(StrEnum):
    QUALITY = "quality"
    SEARCH = "search"
    WRITE = "write"
    FOOTPRINT = "footprint"


@dataclass(frozen=True)
class Amounts:
    large: int = 10_000
    # For quality, of each project. None is all.
    queries: int | None = None
    rerank_all: bool = False
    searches: int = 100
    reranked_searches: int = 10
    # The fastest two are close, and fewer would not tell them apart.
    writes: int = 300
    # Searches, and as many writes, between the two readings of memory.
    use: int = 10


class Run:
    def __init__(self, plan: Plan, rows: Sequence[Row], amounts: Amounts) -> None:
        self._rows = rows
        self._amounts = amounts
        self._projects = plan.projects()
        self._small = next(project for project in self._projects if project.is_small)
        self._large = plan.large_project(amounts.large) if amounts.large else None
        self._sizes = [project for project in (self._small, self._large) if project]
        self._notes = plan.notes(amounts.writes + amounts.use, beside=self._sizes)
        groups = sum(project.is_small for project in self._projects)
        self.results = Results(
            machine=f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
            f"{psutil.virtual_memory().total / 1e9:.0f} GB",
            busy_share=0,
            versions={row.system.name: row.system.version for row in rows},
            own_rows=[row.name for row in rows if isinstance(row.system, Prism)],
            reranking_rows=[row.name for row in rows if row.reranks],
            small_name=f"{plan.small_set.name}, groups 1 to {groups}",
            small=Size(records=len(self._small.records)),
            large=self._large and Size(records=len(self._large.records)),
        )

    def measure(self, chosen: Sequence[Part]) -> None:
        with self._timed("load"):
            self._load(self._projects if Part.QUALITY in chosen else [], chosen)
        steps = {
            Part.QUALITY: self._quality,
            Part.SEARCH: self._searches,
            Part.WRITE: self._writes,
            Part.FOOTPRINT: self._footprints,
        }
        # In this order, since Prism keeps what is written.
        for part, step in steps.items():
            if part in chosen:
                busy_share = psutil.cpu_percent(interval=2) / 100
                self.results.busy_share = max(self.results.busy_share, busy_share)
                with self._timed(part):
                    step()

    def stop(self) -> None:
        for system in {row.system for row in self._rows}:
            system.stop()

    def _load(self, asked: list[Project], chosen: Sequence[Part]) -> None:
        timed = [] if set(chosen) == {Part.QUALITY} else self._sizes
        # By name, since Prism's two ways of storing share one server.
        work: dict[str, dict[tuple[System, Project], None]] = defaultdict(dict)
        for project in [*asked, *timed]:
            for row in self._rows_for(project) if project in asked else self._timed_rows(project):
                work[row.system.name][row.system, project] = None

        def load(name: str) -> None:
            with self._timed(f"load {name}"):
                for system, project in work[name]:
                    system.load(project)

        with ThreadPoolExecutor() as pool:
            list(pool.map(load, work))

    def _quality(self) -> None:
        by_set: dict[str, dict[str, list[parts.Answer]]] = defaultdict(lambda: defaultdict(list))
        small: dict[str, list[parts.Answer]] = defaultdict(list)
        for project in self._projects:
            rows = self._rows_for(project)
            if not project.is_small and not self._amounts.rerank_all:
                rows = [row for row in rows if not row.reranks]
            queries = sample(project.queries, self._amounts.queries)
            for name, answers in parts.ask(rows, project, queries).items():
                by_set[project.set_name][name] += answers
                if project.is_small:
                    small[name] += answers
        self.results.sets = {name: _complete_rows(answers) for name, answers in by_set.items()}
        self.results.small_quality = _complete_rows(small)

    def _searches(self) -> None:
        if self._large and self.results.large:
            rows = self._timed_rows(self._large)
            counts = {False: self._amounts.searches, True: self._amounts.reranked_searches}
            for reranks, count in counts.items():
                alike = [row for row in rows if row.reranks == reranks]
                self.results.large.searches |= parts.time_searches(alike, self._large, count)

    def _writes(self) -> None:
        for project, size in self._sized():
            rows = [row for row in self._timed_rows(project) if _is_plain(row)]
            size.writes = parts.time_writes(rows, project, self._notes[: self._amounts.writes])

    def _footprints(self) -> None:
        self.stop()
        notes = self._notes[self._amounts.writes :]
        for project, size in self._sized():
            queries = sample(project.queries, self._amounts.use)
            for row in self._timed_rows(project):
                if _is_plain(row):
                    size.footprints |= parts.footprints(row, project, queries, notes)
                elif project.is_small and not row.is_variant:
                    size.footprints |= parts.footprints(row, project, queries, [])

    def _sized(self) -> list[tuple[Project, Size]]:
        sizes = [size for size in (self.results.small, self.results.large) if size]
        return list(zip(self._sizes, sizes, strict=True))

    def _rows_for(self, project: Project) -> list[Row]:
        return [row for row in self._rows if project.is_small or not row.small_only]

    def _timed_rows(self, project: Project) -> list[Row]:
        """Without the rows that would need the project stored a second time."""
        systems = {row.system for row in self._rows if not row.is_variant}
        return [row for row in self._rows_for(project) if row.system in systems]

    @contextmanager
    def _timed(self, step: str) -> Iterator[None]:
        progress.log(f"Started: {step}")
        started = time.perf_counter()
        yield
        self.results.seconds[step] = round(time.perf_counter() - started, 1)
        progress.log(f"Done in {self.results.seconds[step]:.0f} s: {step}")


def _is_plain(row: Row) -> bool:
    return not row.reranks and not row.is_variant


def _complete_rows(answers: dict[str, list[parts.Answer]]) -> dict[str, Quality]:
    """A row that was asked only some of the queries cannot stand beside the others."""
    most = max(map(len, answers.values()), default=0)
    return {
        name: Quality.of(parts.tally(each)) for name, each in answers.items() if len(each) == most
    }
