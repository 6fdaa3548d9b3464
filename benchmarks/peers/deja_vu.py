"""`python -m benchmarks.peers.deja_vu FOLDER PROGRAM`: Prism and deja-vu, on the same transcripts.

deja-vu takes nothing but transcripts, and answers with conversations and not with records, so it
has a comparison of its own.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from benchmarks.measures import Tally
from benchmarks.peers.environments import run, variables
from benchmarks.peers.plan import SMALL_GROUPS
from benchmarks.peers.sessions import mcp_client
from benchmarks.sets import SetQuery, SetRecord, read_sets
from benchmarks.systems import TOP, PrismProject
from benchmarks.transcripts import import_transcripts, write_transcripts
from prism_host.client.http import Client
from prism_host.local.home import Home
from prism_host.protocol.errors import PrismError


@dataclass
class Figures:
    turns: Tally = field(default_factory=Tally)
    conversations: Tally = field(default_factory=Tally)
    import_seconds: list[float] = field(default_factory=list)
    # Excerpts that could not be traced to a turn, and so count as wrong.
    untraced: int = 0

    def add(self, found: Sequence[SetRecord | None], ms: float, right: Sequence[SetRecord]) -> None:
        self.untraced += found.count(None)
        self.turns.add([each.id if each else "" for each in found], ms, [e.id for e in right])
        threads = list(dict.fromkeys(str(each.thread) for each in found if each))
        self.conversations.add(threads, ms, [str(each.thread) for each in right])

    def column(self) -> dict[str, str]:
        ranks = self.conversations.reciprocal_ranks
        return {
            "R@10, of turns": f"{self.turns.recall:.3f}",
            "A right conversation is first": f"{mean(rank == 1 for rank in ranks):.3f}",
            "Or in the top three": f"{mean(rank >= 1 / 3 for rank in ranks):.3f}",
            "Search p50, ms": f"{self.turns.percentile(50):.0f}",
            "Search p95, ms": f"{self.turns.percentile(95):.0f}",
            "Import of a project, s": f"{mean(self.import_seconds):.1f}",
            "Untraced excerpts": str(self.untraced),
        }


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    program: Annotated[Path, typer.Argument(exists=True, resolve_path=True, help="`deja` itself.")],
    groups: Annotated[int, typer.Option(min=1, help="How many projects.")] = SMALL_GROUPS,
) -> None:
    """Needs the set `dialogue`, and a running server."""
    data = next((each for each in read_sets(folder) if each.name == "dialogue"), None)
    if data is None:
        raise SystemExit(f"{folder} lacks dialogue.")
    prism, deja = Figures(), Figures()
    with Client.from_environment() as client:
        for group, records in list(data.groups().items())[:groups]:
            queries = [each for each in data.queries if each.group == group]
            with TemporaryDirectory() as home:
                _compare(client, program, Path(home).resolve(), records, queries, prism, deja)
    table = Table(f"{len(prism.turns.shares)} queries", "Prism", "deja-vu")
    for name, figure in prism.column().items():
        table.add_row(name, figure, deja.column()[name])
    Console(width=100).print(table)


def _compare(
    client: Client,
    program: Path,
    home: Path,
    records: Sequence[SetRecord],
    queries: Sequence[SetQuery],
    prism: Figures,
    deja: Figures,
) -> None:
    checkout, env = home / "checkout", variables(home) | {"DEJA_EMBED": "off"}
    write_transcripts(records, home / ".claude", checkout)
    project = PrismProject(client, [], context=True)
    started = time.perf_counter()
    import_transcripts(home / ".claude", checkout, project.pid)
    project.wait_until_indexed()
    prism.import_seconds.append(time.perf_counter() - started)
    started = time.perf_counter()
    run([program, "index"], env)
    deja.import_seconds.append(time.perf_counter() - started)

    turns, by_id = Turns(records), {each.id: each for each in records}
    own = os.environ | {"HOME": str(home), "PRISM_HOME": str(Home.from_environment().path)}
    with (
        mcp_client([sys.executable, "-P", "-m", "prism_host", "mcp"], own, checkout) as ours,
        mcp_client([program, "mcp"], env, checkout) as theirs,
    ):
        for query in queries:
            right = [by_id[each] for each in query.relevant]
            asked = {"query": query.query, "limit": TOP}
            answer, ms = ours.call("semantic_recall", asked | {"detail": "full"})
            hits = (answer.structuredContent or {})["results"]
            prism.add([turns.quoted_in(hit["text"]) for hit in hits], ms, right)
            # Its tool answers in prose, so that gives the time, and its command the ranking.
            _, ms = theirs.call("recall", asked)
            excerpts = _excerpts(program, query.query, env)[:TOP]
            deja.add(list(map(turns.quoted_in, excerpts)), ms, right)


def _excerpts(program: Path, query: str, env: dict[str, str]) -> list[str]:
    """Two or three for each conversation, the best conversation's first."""
    command = [str(program), "search", "--json", query]
    printed = subprocess.run(command, env=env, cwd=env["HOME"], capture_output=True, check=True)
    hits = json.loads(printed.stdout)["hits"] or []
    return [excerpt for hit in hits for excerpt in hit["snippets"] or []]


class Turns:
    """Traces an excerpt back to its turn, by its letters and digits alone."""

    def __init__(self, records: Sequence[SetRecord]) -> None:
        self._records = {self._letters(each.text): each for each in reversed(records)}

    def quoted_in(self, excerpt: str) -> SetRecord | None:
        letters = self._letters(excerpt)
        holders = (record for text, record in self._records.items() if letters in text)
        return self._records.get(letters) or next(holders, None)

    @staticmethod
    def _letters(text: str) -> str:
        return re.sub(r"[\W_]+", "", text)


if __name__ == "__main__":
    try:
        typer.run(main)
    except PrismError as error:
        raise SystemExit(str(error)) from None
