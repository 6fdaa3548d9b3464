"""`python -m benchmarks.versions FOLDER HOME`: write and recall times against another version's.

That version's server runs from HOME. The two take turns, so that a busy machine slows them alike.
"""

import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from benchmarks.sets import RetrievalSet, read_sets
from prism_host.client.http import Access, Client
from prism_host.launcher import running_url
from prism_host.local.home import Home
from prism_host.protocol.errors import PrismError

RECALLS = 200

Folder = Annotated[Path, typer.Argument(exists=True, file_okay=False, resolve_path=True)]


def main(
    folder: Folder,
    home: Folder,
    only: Annotated[list[str] | None, typer.Option(help="Run only this set.")] = None,
    writes: Annotated[int, typer.Option(min=1, help="The most records of each set.")] = 500,
) -> None:
    """Write each set's largest group, one record at a time, and ask its queries."""
    if not (url := running_url(Home(home))):
        raise SystemExit(f"No server runs from {home}. Start the other version there.")
    table = Table("Set", "p50", "This version, ms", "The other, ms", "Ratio")
    try:
        access = Access.of_operator(Home(home), url)
        # From one folder, since a client in a checkout also asks git where it is.
        with Client.from_environment(folder=home) as this, Client(access, folder=home) as other:
            for data in read_sets(folder):
                if not only or data.name in only:
                    for verb, (ours, theirs) in _measure([this, other], data, writes).items():
                        figures = f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"
                        table.add_row(data.name, verb, *figures)
    except PrismError as error:
        raise SystemExit(str(error)) from None
    Console(width=100).print(table)


def _measure(clients: Sequence[Client], data: RetrievalSet, writes: int) -> dict[str, list[float]]:
    group, records = max(data.groups().items(), key=lambda each: len(each[1]))
    name = f"versions-{uuid.uuid4().hex[:8]}"
    pids = {client: client.call("prism_create", {"name": name})["pid"] for client in clients}
    fields = {"text", "title", "thread", "occurred_at"}
    notes = [record.model_dump(include=fields) for record in records[:writes]]
    medians = {"prism_remember": _in_turns(pids, "prism_remember", notes)}
    for client, pid in pids.items():
        while client.call("prism_status", {"pid": pid})["pending_index"]:
            time.sleep(0.25)
    queries = [{"query": query.query} for query in data.queries if query.group == group]
    asked = [queries[number % len(queries)] for number in range(RECALLS)]
    return medians | {"semantic_recall": _in_turns(pids, "semantic_recall", asked)}


def _in_turns(pids: dict[Client, str], verb: str, calls: Sequence[dict[str, Any]]) -> list[float]:
    """Each server's median, in milliseconds."""
    times: dict[Client, list[float]] = {client: [] for client in pids}
    for arguments in calls:
        for client, pid in pids.items():
            started = time.perf_counter()
            client.call(verb, arguments | {"pid": pid})
            times[client].append(1000 * (time.perf_counter() - started))
    return list(map(median, times.values()))


if __name__ == "__main__":
    typer.run(main)
