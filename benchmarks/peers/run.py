"""One run, as steps. Each holds both sides of its ratios, and is saved as soon as it ends."""

import hashlib
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
from rich.console import Console

from benchmarks import facts
from benchmarks.measures import Tally
from benchmarks.peers import parts
from benchmarks.peers.plan import Plan, Project, sample
from benchmarks.peers.prism import Prism, Server
from benchmarks.peers.processes import OverCapError
from benchmarks.peers.results import Asked, Results
from benchmarks.peers.sessions import Part, Row
from benchmarks.scale_figures import Figures
from benchmarks.systems import Bm25

BASELINE = "BM25"
_SOURCE = Path(__file__).parents[2]

progress = Console(stderr=True, log_path=False, markup=False)


@dataclass(frozen=True)
class Amounts:
    large: int = 10_000
    # Of the projects that only Prism loads.
    largest: int = 1_000_000
    # For quality, of each project. None is all.
    queries: int | None = None
    rerank_all: bool = False
    searches: int = 100
    reranked_searches: int = 10
    # The fastest two are close, and fewer would not tell them apart.
    writes: int = 300
    # Searches, and as many writes, between the two readings of memory.
    use: int = 10


@dataclass(frozen=True)
class Step:
    name: str
    part: Part
    # What its rows must have loaded.
    project: Project | None
    rows: list[Row]
    measure: Callable[[list[Row]], None]


class Run:
    def __init__(self, plan: Plan, rows: Sequence[Row], amounts: Amounts, out: Path) -> None:
        self._plan, self._rows, self._amounts, self._out = plan, rows, amounts, out
        self._projects = plan.projects()
        self._large = plan.large_project(amounts.large)
        self._notes = plan.notes(2 * amounts.writes + amounts.use, beside=[self._large])
        groups = sum(project.is_small for project in self._projects)
        self.results = Results(
            recipe=_recipe(plan.sets, amounts, [row.name for row in rows]),
            machine=f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
            f"{psutil.virtual_memory().total / 1e9:.0f} GB",
            versions={row.system.name: row.system.version for row in rows},
            own_rows=[row.name for row in rows if isinstance(row.system, Prism)],
            reranking_rows=[row.name for row in rows if row.reranks],
            small_name=f"{plan.small_set.name}, groups 1 to {groups}",
            large_records=amounts.large,
        )
        if out.exists():
            self._resume(out)

    def measure(self, chosen: Sequence[Part]) -> None:
        """Take the steps of these parts that have not ended yet."""
        for step in self._steps():
            if step.part in chosen and step.rows and step.name not in self.results.seconds:
                progress.log(f"Started: {step.name}")
                started = time.perf_counter()
                self._take(step)
                self.results.seconds[step.name] = round(time.perf_counter() - started, 1)
                self.results.save(self._out)

    def stop(self) -> None:
        for system in {row.system for row in self._rows}:
            system.stop()

    def _resume(self, file: Path) -> None:
        earlier = Results.read(file)
        if (earlier.recipe, earlier.machine) != (self.results.recipe, self.results.machine):
            raise SystemExit(
                f"{file} is from a run with other code, data or options, or on another machine. "
                "Give --out another file."
            )
        self.results = earlier
        progress.log(f"Going on after {len(earlier.seconds)} steps")

    def _steps(self) -> Iterator[Step]:
        # Writes come last, since Prism keeps them.
        costs = {
            Part.SEARCH: self._search,
            Part.FOOTPRINT: self._footprint,
            Part.WRITE: self._write,
        }
        for part, measure in costs.items():
            yield Step(part, part, self._large, self._rows_for(part), measure)
        alone = self._rows[:1] if self.results.own_rows else []
        yield Step(Part.FACTS, Part.FACTS, None, alone, lambda _: self._facts())
        yield Step(Part.SCALE, Part.SCALE, None, alone, lambda _: self._scale())
        for number, project in enumerate(self._projects, start=1):
            rows = [
                row
                for row in self._rows_for(Part.QUALITY)
                if project.is_small
                or not row.small_only
                or (row.reranks and self._amounts.rerank_all)
            ]
            name = f"quality {number}, {project.set_name}"
            yield Step(name, Part.QUALITY, project, rows, partial(self._quality, project))

    def _rows_for(self, part: Part) -> list[Row]:
        return [row for row in self._rows if part in row.parts]

    def _take(self, step: Step) -> None:
        for row in step.rows if step.project else ():
            row.system.load(step.project)
        busy_share = psutil.cpu_percent(interval=1) / 100
        self.results.busy_share = max(self.results.busy_share, busy_share)
        rows = step.rows
        while rows:
            try:
                step.measure(rows)
                return
            except OverCapError as error:
                if error.row is None:
                    raise
                self.results.left_out.append(f"{error.row} is left out of {step.name}. {error}")
                rows = [row for row in rows if row.name != error.row]

    def _quality(self, project: Project, rows: list[Row]) -> None:
        queries = sample(project.queries, self._amounts.queries)
        tallies = parts.ask(rows, project, queries) | {BASELINE: Tally()}
        baseline = Bm25(project.records)
        for query in queries:
            tallies[BASELINE].ask(baseline.search, query.query, query.relevant)
        asked = Asked(set_name=project.set_name, is_small=project.is_small, rows=tallies)
        self.results.asked.append(asked)

    def _search(self, rows: list[Row]) -> None:
        counts = {False: self._amounts.searches, True: self._amounts.reranked_searches}
        for reranks, count in counts.items():
            alike = [row for row in rows if row.reranks == reranks]
            self.results.searches |= parts.time_searches(alike, self._large, count)

    def _footprint(self, rows: list[Row]) -> None:
        use = self._amounts.use
        queries = sample(self._large.queries, use)
        self.results.footprints = parts.footprints(rows, self._large, queries, self._notes[-use:])

    def _write(self, rows: list[Row]) -> None:
        # To a system's second row, the notes of its first would be duplicates.
        count, notes = self._amounts.writes, {}
        for number, row in enumerate(rows):
            first = count * sum(earlier.system is row.system for earlier in rows[:number])
            notes[row.name] = self._notes[first : first + count]
        self.results.writes = parts.time_writes(rows, self._large, notes)

    def _facts(self) -> None:
        with self._own_server() as server, server.client() as client:
            self.results.facts = facts.measure(client)

    def _scale(self) -> None:
        """In a process of its own, since it reads the database with the server's settings."""
        words = [str(self._plan.folder), f"--only={self._plan.small_set.name}"]
        words += [f"--largest={self._amounts.largest}"]
        with self._own_server() as server:
            command = [sys.executable, "-m", "benchmarks.scale", *words]
            done = subprocess.run(command, env=server.env, cwd=_SOURCE, stdout=subprocess.PIPE)
        if done.returncode:
            raise SystemExit("The benchmark of scale failed, for the reason above.")
        self.results.scale = Figures.model_validate_json(done.stdout)

    @contextmanager
    def _own_server(self) -> Iterator[Server]:
        """Its home lies beside the figures, so that a run that goes on need not load it again."""
        self.stop()
        server = Server.under(self._out.with_suffix(".home"))
        server.start()
        try:
            yield server
        finally:
            server.stop()


def _recipe(*ingredients: object) -> str:
    digest = hashlib.sha256(repr(ingredients).encode())
    packages = (each.parent for each in _SOURCE.glob("*/__init__.py"))
    for package in sorted(each for each in packages if each.name not in ("benchmarks", "tests")):
        for file in sorted(package.rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()
