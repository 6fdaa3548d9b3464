"""The measurements. Rows take turns in short blocks, so that each meets the same conditions."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from statistics import median
from typing import TypeVar

from benchmarks.measures import Tally
from benchmarks.peers.plan import Project, sample
from benchmarks.peers.processes import megabytes, wait_until_quiet
from benchmarks.peers.results import Footprint, Times, Writes
from benchmarks.peers.sessions import Row, Session, content
from benchmarks.sets import SetQuery, SetRecord

BLOCK = 20
STARTS = 3
# Not in any set, so that no measured query is answered from a cache.
WARM_UP = "What did we decide about the release?"

Item = TypeVar("Item")


def ask(rows: Sequence[Row], project: Project, queries: list[SetQuery]) -> dict[str, Tally]:
    tallies = {row.name: Tally() for row in rows}
    with _opened(rows, project) as sessions:
        for name, session, block in _turns(sessions, dict.fromkeys(sessions, queries)):
            for query in block:
                tallies[name].add(*session.search(query.query), query.relevant)
    return tallies


def time_searches(rows: Sequence[Row], project: Project, count: int) -> dict[str, Times]:
    tallies = ask(rows, project, sample(project.queries, count))
    return {name: Times.of(tally.milliseconds) for name, tally in tallies.items()}


def time_writes(
    rows: Sequence[Row], project: Project, notes: Mapping[str, list[SetRecord]]
) -> dict[str, Writes]:
    """Each row writes the notes under its name."""
    times: dict[str, list[float]] = defaultdict(list)
    found: dict[str, list[bool]] = defaultdict(list)
    with _opened(rows, project) as sessions:
        for name, session, block in _turns(sessions, notes):
            times[name] += [session.write(note) for note in block]
            found[name].append(block[-1].id in session.search(content(block[-1]))[0])
    return {
        name: Writes(**dict(Times.of(each)), looked_for=len(found[name]), found=sum(found[name]))
        for name, each in times.items()
    }


def footprints(
    rows: Sequence[Row], project: Project, queries: list[SetQuery], notes: list[SetRecord]
) -> dict[str, Footprint]:
    """Start-up and memory, with nothing else running: neighbours would share its pages."""
    for row in rows:
        row.system.stop()
    starts: dict[str, list[float]] = defaultdict(list)
    # The first round warms the disk's cache, and is not counted.
    for row in [*rows] * STARTS:
        with _started(row, project) as (_, seconds):
            starts[row.name].append(seconds)
    figures = {}
    for row in rows:
        with _started(row, project) as (session, seconds):
            idle = _megabytes(session)
            for query in queries:
                session.search(query.query)
            for note in notes:
                session.write(note)
            figures[row.name] = Footprint(
                start_seconds=median([*starts[row.name][1:], seconds]),
                idle_megabytes=idle,
                used_megabytes=_megabytes(session),
            )
    return figures


@contextmanager
def _started(row: Row, project: Project) -> Iterator[tuple[Session, float]]:
    """A system that was not running, and the seconds from its start to its first answer."""
    with row.open(project) as session:
        session.search(WARM_UP)
        yield session, time.perf_counter() - session.began
    row.system.stop()


def _megabytes(session: Session) -> float:
    wait_until_quiet([session.process, *session.server], seconds=1)
    return megabytes([session.process, *session.server])


@contextmanager
def _opened(rows: Sequence[Row], project: Project) -> Iterator[dict[str, Session]]:
    """A session for each row, since a peer would answer its second row from a cache."""
    with ExitStack() as stack:
        sessions = {row.name: stack.enter_context(row.open(project)) for row in rows}
        for session in sessions.values():
            session.search(WARM_UP)
        for session in sessions.values():
            wait_until_quiet([session.process, *session.server])
        yield sessions


def _turns(
    sessions: dict[str, Session], items: Mapping[str, list[Item]]
) -> Iterator[tuple[str, Session, list[Item]]]:
    for start in range(0, max(map(len, items.values()), default=0), BLOCK):
        for name, session in sessions.items():
            yield name, session, items[name][start : start + BLOCK]
            wait_until_quiet([session.process, *session.server])
