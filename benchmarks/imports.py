"""`python -m benchmarks.imports`: how a large vault imports, on the running server."""

import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from uuid import uuid4

import typer
from rich.console import Console
from rich.table import Table

from prism_host.client.http import Client
from prism_host.local.calls import WorkingFolder
from prism_host.local.verbs.dispatch import dispatch
from prism_host.protocol.errors import PrismError

KINDS = ("plan", "spec", "retro", "journal", "note")
SYLLABLES = ("ka", "lo", "mi", "ter", "sun", "ra", "vel", "do", "pin", "es", "ul", "bro")
PROBE_SECONDS = 0.25


@dataclass
class Figures:
    pid: str
    preview: float = 0
    searchable: float = 0
    applied: float = 0
    repeat: float = 0
    # Of the calls that an agent made while the import ran.
    recalls: list[float] = field(default_factory=list)
    writes: list[float] = field(default_factory=list)


def main(files: Annotated[int, typer.Option(min=10, help="In the larger vault.")] = 5000) -> None:
    """Import two made-up vaults, one ten times the size of the other, into new projects."""
    try:
        with Client.from_environment() as client:
            small = _measure(client, files // 10)
            while client.call("prism_status", {"pid": small.pid})["pending_index"]:
                time.sleep(1)
            large = _measure(client, files)
    except PrismError as error:
        raise SystemExit(str(error)) from None

    table = Table("Seconds", f"{files // 10:,} files", f"{files:,} files", "Ratio")
    rows: dict[str, Callable[[Figures], float]] = {
        "Preview": lambda figures: figures.preview,
        "Apply, until found by keyword": lambda figures: figures.searchable,
        "Apply, to its end": lambda figures: figures.applied,
        "Preview of a repeat": lambda figures: figures.repeat,
        "Recall meanwhile, median": lambda figures: median(figures.recalls),
        "Recall meanwhile, slowest": lambda figures: max(figures.recalls),
        "Write meanwhile, median": lambda figures: median(figures.writes),
        "Write meanwhile, slowest": lambda figures: max(figures.writes),
    }
    for name, pick in rows.items():
        table.add_row(
            name, f"{pick(small):.2f}", f"{pick(large):.2f}", f"{pick(large) / pick(small):.1f}"
        )
    Console(width=100).print(table)


def _measure(client: Client, count: int) -> Figures:
    name = f"benchmark-{uuid4().hex[:8]}"
    pid = client.call("prism_create", {"name": name})["pid"]
    figures = Figures(pid)

    def timed(verb: str, **arguments: Any) -> tuple[float, dict[str, Any]]:
        started = time.perf_counter()
        answer = dispatch(client, WorkingFolder.of_person(), verb, {"pid": pid, **arguments})
        return time.perf_counter() - started, answer

    with TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        vault = str(_write_vault(Path(scratch) / "Vault", name, count))
        figures.preview, _ = timed("prism_migrate_dfw", vault_path=vault)
        started = time.perf_counter()
        applying = pool.submit(
            timed, "prism_migrate_dfw", vault_path=vault, dry_run=False, wait=600
        )
        while not (applying.done() and figures.searchable):
            if applying.done():
                applying.result()
            seconds, answer = timed("semantic_recall", query=f"marker{count - 1}x", limit=1)
            figures.recalls.append(seconds)
            is_found = any(hit["provenance"]["source_file"] for hit in answer["results"])
            if is_found and not figures.searchable:
                figures.searchable = time.perf_counter() - started
            figures.writes.append(timed("prism_remember", text=f"Probe {len(figures.writes)}")[0])
            time.sleep(PROBE_SECONDS)
        figures.applied, _ = applying.result()
        figures.repeat, _ = timed("prism_migrate_dfw", vault_path=vault)
    return figures


def _write_vault(vault: Path, name: str, count: int) -> Path:
    """Each file has frontmatter, three sections of 50 made-up words, and a wiki-link."""
    chance = random.Random(count)
    words = ["".join(chance.choices(SYLLABLES, k=3)) for _ in range(3000)]
    folder = vault / "projects" / name
    folder.mkdir(parents=True)
    (folder / "_index.md").write_text(f"# {name}\n", encoding="utf-8")
    for number in range(count):
        created = date(2020, 1, 1) + timedelta(days=number % 2000)
        sections = "".join(
            f"## {chance.choice(words)}\n\n{' '.join(chance.choices(words, k=50))}.\n\n"
            for _ in range(3)
        )
        (folder / f"page-{number}.md").write_text(
            f"---\ntype: {KINDS[number % len(KINDS)]}\ncreated: {created}\n---\n\n"
            f"# {' '.join(chance.choices(words, k=3))}\n\n{sections}"
            f"See [[page-{chance.randrange(count)}]], marker{number}x.\n",
            encoding="utf-8",
        )
    return vault


if __name__ == "__main__":
    typer.run(main)
