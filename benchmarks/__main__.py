"""`python -m benchmarks FOLDER`: recall's quality and latency on a folder of sets."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track
from rich.table import Table

from benchmarks.measures import Tally
from benchmarks.sets import RetrievalSet, read_sets
from benchmarks.systems import Bm25, PrismProject
from memory.index import embedder
from prism_host.client.http import Client
from prism_host.protocol.errors import PrismError

FULL_WEIGHTS = ("onnx/model.onnx", "model.onnx")

console = Console(width=100)
progress = Console(stderr=True)


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    only: Annotated[list[str] | None, typer.Option(help="Run only this set.")] = None,
    deep: Annotated[bool, typer.Option(help="Measure effort=deep too.")] = False,
    rrf: Annotated[bool, typer.Option(help="Measure fusion=rrf too.")] = False,
    context: Annotated[bool, typer.Option(help="Store thread and occurred_at.")] = True,
) -> None:
    """Load each set into new projects on the running server, and ask its queries."""
    variants: dict[str, dict[str, str]] = {"Prism": {}}
    if deep:
        variants["Prism, deep"] = {"effort": "deep"}
    if rrf:
        variants["Prism, RRF"] = {"fusion": "rrf"}
    try:
        sets = [each for each in read_sets(folder) if not only or each.name in only]
        with Client.from_environment() as client:
            yardstick = embedder.fetch_model(FULL_WEIGHTS)
            for each in sets:
                console.print(_measure(each, _load(client, each, context), variants, yardstick))
    except PrismError as error:
        raise SystemExit(str(error)) from None


def _load(client: Client, data: RetrievalSet, context: bool) -> dict[str, PrismProject]:
    started = time.perf_counter()
    with progress.status(f"Loading {data.name}"):
        projects = {
            group: PrismProject(client, records, context=context)
            for group, records in data.groups().items()
        }
        stored = time.perf_counter() - started
        for project in projects.values():
            project.wait_until_indexed()
    indexed = time.perf_counter() - started
    console.print(
        f"{data.name}: {len(data.records):,} records stored in {stored:.1f} s "
        f"and fully indexed in {indexed:.1f} s",
        markup=False,
    )
    return projects


def _measure(
    data: RetrievalSet,
    projects: dict[str, PrismProject],
    variants: dict[str, dict[str, str]],
    yardstick: embedder.Embedder,
) -> Table:
    baselines = {group: Bm25(records) for group, records in data.groups().items()}
    tallies = {name: Tally() for name in ["BM25", *variants]}
    embedding_times = []
    # The measurements take turns, so that a busy machine slows them alike.
    for query in track(data.queries, "Asking", console=progress, transient=True):
        embedding_times.append(_milliseconds(partial(yardstick.embed, query.query)))
        tallies["BM25"].ask(baselines[query.group].search, query.query, query.relevant)
        for name, options in variants.items():
            search = partial(projects[query.group].search, **options)
            tallies[name].ask(search, query.query, query.relevant)
    return _table(tallies, median(embedding_times))


def _milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def _table(tallies: dict[str, Tally], embedding: float) -> Table:
    columns = ["System", "R@10", "MRR", "Right one first", "p50 ms", "p95 ms", "p50 / embedding"]
    table = Table(*columns, caption=f"Embedding a query in fp32: p50 {embedding:.1f} ms\n")
    for name, tally in tallies.items():
        table.add_row(
            name,
            f"{tally.recall:.3f}",
            f"{tally.mrr:.3f}",
            f"{tally.firsts} of {len(tally.shares)}",
            f"{tally.percentile(50):.1f}",
            f"{tally.percentile(95):.1f}",
            f"{tally.percentile(50) / embedding:.1f}",
        )
    return table


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "prism_site.settings")
    typer.run(main)
