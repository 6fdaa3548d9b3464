"""`python -m benchmarks.scale FOLDER`: what ten times the records cost, and how fast they load."""

# ruff: noqa: E402
import os
import random
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import harmonic_mean, mean
from typing import Annotated
from unittest import mock

import django
import numpy as np
import typer
from django.db.models import QuerySet
from rich.console import Console
from rich.table import Table

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "prism_site.settings")
django.setup()

from benchmarks import filler
from benchmarks.measures import Tally
from benchmarks.sets import SetRecord, read_sets
from benchmarks.systems import TOP, PrismProject
from memory.index import embedder, embedding, writer
from memory.index.corpus import Corpus
from memory.models import Passage, Record
from prism_host.client.http import Client
from prism_host.protocol.errors import PrismError
from recall import search
from recall.hits import Question

SMALL = 200
QUERIES = 200
RECORDS_TIMED = 2000

console = Console(width=100, markup=False, highlight=False)


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    only: Annotated[list[str] | None, typer.Option(help="Take texts from this set only.")] = None,
    largest: Annotated[int, typer.Option(min=10 * SMALL, help="Its records.")] = 100_000,
) -> None:
    """Load a small project, a large one and one ten times as large on the running server."""
    if not (sets := [each for each in read_sets(folder) if not only or each.name in only]):
        raise typer.BadParameter(f"{folder} has no such set.", param_hint="--only")
    records = filler.records(sets, largest)
    asked = [query.query for each in sets for query in each.queries]
    queries = random.Random(filler.SEED).sample(asked, min(QUERIES, len(asked)))
    with Client.from_environment() as client:
        small = PrismProject(client, records[:SMALL], context=True)
        small.wait_until_indexed()
        alone = list(map(small.search, queries))
        projects = [_load(client, records[:size]) for size in (largest // 10, largest)]
        console.print(_latencies(projects, queries))
        same = sum(small.search(query) == hits for query, hits in zip(queries, alone, strict=True))
        console.print(f"The project of {SMALL}: the same hits for {same} of {len(queries)} queries")
        console.print(f"The largest: {_exactness(projects[-1], queries):.1%} of the exact top ten")


def _load(client: Client, records: Sequence[SetRecord]) -> PrismProject:
    # Before and after, since a machine's speed drifts.
    own_rate_before = _embedders_rate(records)
    started = time.perf_counter()
    project = PrismProject(client, records, context=True)
    stored = time.perf_counter() - started
    project.wait_until_indexed()
    indexed = time.perf_counter() - started
    rate = _passages(project).count() / indexed
    own_rate = harmonic_mean([own_rate_before, _embedders_rate(records)])
    console.print(
        f"{len(records):,} records: found by keyword after {stored:.0f} s, and fully indexed "
        f"after {indexed:.0f} s. That is {rate:.0f} passages a second, {rate / own_rate:.0%} "
        f"of the embedder's own {own_rate:.0f} on {embedding.THREADS} threads."
    )
    return project


def _passages(project: PrismProject) -> QuerySet[Passage]:
    return Passage.objects.filter(namespace=f"project:{project.pid}")


def _embedders_rate(records: Sequence[SetRecord]) -> float:
    sample = random.Random(filler.SEED).sample(records, min(RECORDS_TIMED, len(records)))
    unsaved = (Record(title=each.title or "", text=each.text) for each in sample)
    texts = [draft.text for record in unsaved for draft in writer.drafts_of(record)]
    model = embedder.load()
    started = time.perf_counter()
    with ThreadPoolExecutor(embedding.THREADS) as pool:
        list(pool.map(model.embed, texts))
    return len(texts) / (time.perf_counter() - started)


def _latencies(projects: Sequence[PrismProject], queries: Sequence[str]) -> Table:
    table = Table("Records", "First recall s", "p50 ms", "p95 ms", "p50 / the first row's")
    firsts = [_seconds(project, queries[0]) for project in projects]
    tallies = [Tally() for _ in projects]
    # The projects take turns, so that a busy machine slows them alike.
    for query in queries:
        for project, tally in zip(projects, tallies, strict=True):
            tally.milliseconds.append(1000 * _seconds(project, query))
    for project, first, tally in zip(projects, firsts, tallies, strict=True):
        p50, p95 = tally.percentile(50), tally.percentile(95)
        figures = first, p50, p95, p50 / tallies[0].percentile(50)
        table.add_row(f"{len(project.stored):,}", *(f"{figure:.1f}" for figure in figures))
    return table


def _seconds(project: PrismProject, query: str) -> float:
    started = time.perf_counter()
    project.search(query)
    return time.perf_counter() - started


def _exactness(project: PrismProject, queries: Sequence[str]) -> float:
    """Against the same ranking over the stored vectors, which the server rounds to bytes."""
    stored = _passages(project).order_by("id").values_list("vector", flat=True)
    vectors = np.array([np.asarray(each, np.float32) for each in stored.iterator()])
    shares = []
    with mock.patch.object(Corpus, "cosines", lambda _, query: vectors @ query):
        for query in queries:
            recalled = search.recall(Question(query, [f"project:{project.pid}"]), limit=TOP)
            exact = {str(hit.record.id) for hit in recalled.hits}
            found = {project.stored[each] for each in project.search(query)}
            shares.append(len(exact & found) / len(exact))
    return mean(shares)


if __name__ == "__main__":
    try:
        typer.run(main)
    except PrismError as error:
        raise SystemExit(str(error)) from None
