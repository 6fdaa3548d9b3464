"""`python -m benchmarks.peers FOLDER`: every target, and Prism beside its peers, in one run."""

import signal
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from rich.console import Console

from benchmarks.peers import basic_memory, mem0, memory_service, prism
from benchmarks.peers.chart import chart as draw
from benchmarks.peers.plan import Plan
from benchmarks.peers.processes import OverCapError
from benchmarks.peers.report import report, with_tables
from benchmarks.peers.results import Results
from benchmarks.peers.run import Amounts, Run
from benchmarks.peers.sessions import Part
from benchmarks.sets import read_sets
from prism_host.protocol.errors import PrismError


class Name(StrEnum):
    PRISM = "prism"
    MEMORY_SERVICE = "mcp-memory-service"
    MEM0 = "mem0"
    BASIC_MEMORY = "basic-memory"


ROWS = {
    Name.PRISM: prism.rows,
    Name.MEMORY_SERVICE: memory_service.rows,
    Name.MEM0: mem0.rows,
    Name.BASIC_MEMORY: basic_memory.rows,
}


def main(
    source: Annotated[
        Path, typer.Argument(exists=True, help="A folder of sets, or an earlier run's --out.")
    ],
    system: Annotated[list[Name] | None, typer.Option(help="Run only this system.")] = None,
    part: Annotated[list[Part] | None, typer.Option(help="Run only this part.")] = None,
    large: Annotated[
        int, typer.Option(min=1, help="Records in the timed project.")
    ] = Amounts.large,
    largest: Annotated[
        int, typer.Option(min=10_000, help="Records in the largest project at scale.")
    ] = Amounts.largest,
    queries: Annotated[
        int | None, typer.Option(min=1, help="Judge quality by only this many a project.")
    ] = None,
    rerank: Annotated[bool, typer.Option(help="Include the rows that rerank.")] = True,
    rerank_all: Annotated[
        bool, typer.Option("--rerank-all", help="Judge them on every set, not only the small size.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Save each step here, and go on from it.")
    ] = None,
    chart: Annotated[Path | None, typer.Option(dir_okay=False, help="Draw an SVG chart.")] = None,
    manual: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Rewrite this page's tables.")
    ] = None,
) -> None:
    """Measure Prism beside its peers, which are installed in Prism's cache folder on first use."""
    for file in (out, chart):
        if file and not file.parent.is_dir():
            raise typer.BadParameter(f"There is no folder {file.parent}.")
    if source.is_dir():
        amounts = Amounts(large=large, largest=largest, queries=queries, rerank_all=rerank_all)
        results = _measure(source, system or list(Name), part or list(Part), amounts, rerank, out)
    else:
        results = Results.read(source)
    Console(width=140).print(*report(results))
    if manual:
        page = with_tables(manual.read_text(encoding="utf-8"), results)
        manual.write_text(page, encoding="utf-8")
    if chart:
        if not results.small:
            raise SystemExit("The chart shows quality: run with --part quality too.")
        chart.write_text(draw(results), encoding="utf-8")


def _measure(
    folder: Path,
    names: list[Name],
    parts: list[Part],
    amounts: Amounts,
    rerank: bool,
    out: Path | None,
) -> Results:
    plan = Plan(read_sets(folder), folder.resolve())
    with TemporaryDirectory(prefix="prism-peers-") as temporary:
        scratch = Path(temporary)
        scratch.chmod(0o711)  # Under root, PostgreSQL runs as `nobody`.
        rows = [row for name in Name if name in names for row in ROWS[name](scratch)]
        rows = [row for row in rows if rerank or not row.reranks]
        run = Run(plan, rows, amounts, (out or scratch / "figures.json").absolute())
        try:
            run.measure(parts)
        finally:
            run.stop()
    return run.results


if __name__ == "__main__":
    # A run that is told to end still stops its server.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        typer.run(main)
    except (PrismError, OverCapError) as error:
        raise SystemExit(str(error)) from None
