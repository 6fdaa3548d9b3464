"""`python -m benchmarks.peers FOLDER`: Prism and its peers on a folder of sets."""

import signal
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from pydantic import ValidationError
from rich.console import Console

from benchmarks.peers import basic_memory, mem0, memory_service, prism
from benchmarks.peers.chart import chart as draw
from benchmarks.peers.plan import Plan
from benchmarks.peers.report import report
from benchmarks.peers.results import Results
from benchmarks.peers.run import Amounts, Part, Run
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
        int, typer.Option(min=0, help="Records in the large project; 0 for none.")
    ] = Amounts.large,
    queries: Annotated[
        int | None, typer.Option(min=1, help="Judge quality by only this many a project.")
    ] = None,
    rerank: Annotated[bool, typer.Option(help="Include the rows that rerank.")] = True,
    rerank_all: Annotated[
        bool, typer.Option("--rerank-all", help="Judge them on every set, not only the small size.")
    ] = False,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Save figures as JSON.")] = None,
    chart: Annotated[Path | None, typer.Option(dir_okay=False, help="Draw an SVG chart.")] = None,
) -> None:
    """Measure Prism beside its peers, which are installed in Prism's cache folder on first use."""
    for file in (out, chart):
        if file and not file.parent.is_dir():
            raise typer.BadParameter(f"There is no folder {file.parent}.")
    if source.is_dir():
        amounts = Amounts(large=large, queries=queries, rerank_all=rerank_all)
        results = _measure(source, system or list(Name), part or list(Part), amounts, rerank, out)
    else:
        results = _read(source)
    Console(width=110).print(*report(results))
    if chart:
        if not results.small_quality:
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
    plan = Plan(read_sets(folder))
    with TemporaryDirectory(prefix="prism-peers-") as temporary:
        scratch = Path(temporary)
        scratch.chmod(0o711)  # Under root, PostgreSQL runs as `nobody`.
        rows = [row for name in Name if name in names for row in ROWS[name](scratch)]
        run = Run(plan, [row for row in rows if rerank or not row.reranks], amounts)
        try:
            run.measure(parts)
        finally:
            run.stop()
            # The parts that ended are worth keeping, even if a later one failed.
            if out and run.results.seconds:
                out.write_text(run.results.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return run.results


def _read(file: Path) -> Results:
    try:
        return Results.model_validate_json(file.read_text(encoding="utf-8-sig"))
    except (ValidationError, UnicodeError):
        raise SystemExit(f"{file} is not what --out saves. Give that, or a folder.") from None


if __name__ == "__main__":
    # A run that is told to end still stops its server.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        typer.run(main)
    except PrismError as error:
        raise SystemExit(str(error)) from None
