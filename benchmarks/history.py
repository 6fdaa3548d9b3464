"""`python -m benchmarks.history`: how a long git history imports, on the running server."""

import random
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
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

COMPONENTS = 40
COMMITS_A_RELEASE = 50
# The start of 2015.
BEGINNING = 1_420_070_400


def main(commits: Annotated[int, typer.Option(min=10, help="In the longer one.")] = 5000) -> None:
    """Import two made-up histories, one ten times the length of the other, into new projects."""
    try:
        with Client.from_environment() as client:
            # The first call loads code and opens connections.
            _, short, long = (_measure(client, count) for count in (1, commits // 10, commits))
    except PrismError as error:
        raise SystemExit(str(error)) from None
    table = Table("Seconds", f"{commits // 10:,} commits", f"{commits:,} commits", "Ratio")
    for step, seconds in long.items():
        table.add_row(step, f"{short[step]:.2f}", f"{seconds:.2f}", f"{seconds / short[step]:.1f}")
    Console(width=100).print(table)


def _measure(client: Client, count: int) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        git = ["git", "-C", str(folder)]
        subprocess.run([*git, "init", "--quiet", "--initial-branch=main"], check=True)
        script = "".join(_script(count)).encode()
        subprocess.run([*git, "fast-import", "--quiet"], input=script, check=True)

        def timed(verb: str, **arguments: Any) -> float:
            started = time.perf_counter()
            dispatch(client, WorkingFolder(folder, confined=False), verb, arguments)
            return time.perf_counter() - started

        name = f"benchmark-{uuid4().hex[:8]}"
        timed("bootstrap_project", name=name, project_dir=str(folder), private=True)
        return {
            "Plan": timed("prism_migrate_git"),
            "Apply": timed("prism_migrate_git", dry_run=False, wait=600),
            "Plan of a repeat": timed("prism_migrate_git"),
        }


def _script(count: int) -> Iterator[str]:
    """For `git fast-import`. Each commit changes three files, in one or two components."""
    chance = random.Random(count)
    for number in range(1, count + 1):
        who = f"Benchmark <benchmark@example.com> {BEGINNING + 3600 * number} +0000"
        yield f"commit refs/heads/main\nmark :{number}\ncommitter {who}\n{_data('Work')}"
        for part in chance.choices(chance.sample(range(COMPONENTS), 2), k=3):
            path = f"packages/part{part}/file{chance.randrange(50)}.py"
            yield f"M 100644 inline {path}\n{_data(f'{path} {number}')}"
        if number % COMMITS_A_RELEASE == 0:
            name = f"v1.{number // COMMITS_A_RELEASE}.0"
            yield f"tag {name}\nfrom :{number}\ntagger {who}\n{_data('Release')}"


def _data(text: str) -> str:
    return f"data {len(text)}\n{text}\n"


if __name__ == "__main__":
    typer.run(main)
