"""`python -m benchmarks.later FOLDER`: how Prism fares when nobody says what a record replaces.

It writes each record with `prism_remember`, in file order and without its `supersedes`.
"""

import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import track
from rich.table import Table

from benchmarks.sets import RetrievalSet, SetQuery, SetRecord, read_sets
from benchmarks.systems import TOP
from prism_host.client.http import Client
from prism_host.protocol.errors import PrismError

# An agent seldom reads further.
READ = 5

# A measure's name, and whether it holds for one write, query or hit.
Observation = tuple[str, bool]

console = Console(width=100)


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    only: Annotated[list[str] | None, typer.Option(help="Run only this set.")] = None,
) -> None:
    """Measure each set that names `stale` records, in new projects on the running server."""
    try:
        with Client.from_environment() as client:
            for data in read_sets(folder):
                if any(query.stale for query in data.queries) and (not only or data.name in only):
                    console.print(_table(data.name, list(_observe(client, data))))
    except PrismError as error:
        raise SystemExit(str(error)) from None


class Project:
    def __init__(self, client: Client, records: Sequence[SetRecord]) -> None:
        self._client, self._records = client, records
        self._pid = client.call("prism_create", {"name": f"later-{uuid.uuid4().hex[:8]}"})["pid"]
        # Prism's ids, by the set's.
        self._ids: dict[str, str] = {}

    def write(self) -> Iterator[Observation]:
        for record in track(self._records, "Writing", console=Console(stderr=True), transient=True):
            note = record.model_dump(include={"text", "title", "thread", "occurred_at"})
            answer = self._client.call("prism_remember", note | {"pid": self._pid})
            self._ids[record.id] = answer["id"]
            offered = {each["id"] for each in answer["may_replace"]}
            if outdated := self._ids_of([record.outdates, *record.supersedes]):
                yield "The outdated record is in may_replace", bool(outdated & offered)
            elif not record.follows:
                yield "Plain writes that offer anything", bool(offered)
        while self._client.call("prism_status", {"pid": self._pid})["pending_index"]:
            time.sleep(0.25)

    def ask(self, query: SetQuery) -> Iterator[Observation]:
        arguments = {"query": query.query, "pid": self._pid, "limit": TOP}
        hits = self._client.call("semantic_recall", arguments)["results"]
        right, stale = self._ids_of(query.relevant), self._ids_of([query.stale])
        is_first = bool(hits) and hits[0]["id"] in right
        if stale:
            first = next((hit for hit in hits[:READ] if hit["id"] in right | stale), None)
            is_above = first is not None and first["id"] in stale
            is_misled = first is not None and is_above and not right & _later(first)
            yield "The stale record is in the top five, above the right one", is_above
            yield "Misled: it does not point to the right one either", is_misled
            is_pointed_to = any(right & _later(hit) for hit in hits[:1])
            yield "The right one is first, or the first points to it", is_first or is_pointed_to
        else:
            is_marked = any(hit["id"] in right and hit["temporal"] != "current" for hit in hits)
            yield "A still-true record comes first", is_first
            yield "A still-true record is marked historical", is_marked
        named = (each for record in self._records for each in (record.follows, *record.supersedes))
        followed_up = self._ids_of(list(named))
        for rank, hit in enumerate(hits):
            if hit["id"] not in followed_up:
                name = "Hits that nothing follows up, yet carry a later"
                yield name, bool(_later(hit))
                if rank < READ:
                    yield f"{name}, of the top five", bool(_later(hit))

    def _ids_of(self, set_ids: Sequence[str | None]) -> set[str]:
        return {self._ids[each] for each in set_ids if each in self._ids}


def _observe(client: Client, data: RetrievalSet) -> Iterator[Observation]:
    projects = {group: Project(client, records) for group, records in data.groups().items()}
    for project in projects.values():
        yield from project.write()
    for query in data.queries:
        yield from projects[query.group].ask(query)


def _later(hit: dict[str, Any]) -> set[str]:
    return {each["id"] for each in hit.get("later", [])}


def _table(title: str, observations: Sequence[Observation]) -> Table:
    measures = defaultdict(list)
    for name, holds in observations:
        measures[name].append(holds)
    table = Table("Measure", "Share", "Count", title=title)
    for name, values in sorted(measures.items()):
        table.add_row(name, f"{mean(values):.2f}", f"{sum(values)} of {len(values)}")
    return table


if __name__ == "__main__":
    typer.run(main)
