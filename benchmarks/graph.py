"""`python -m benchmarks.graph [FOLDER]`: what the tri-graph adds to recall, and what it costs.

The running server stores the data. The questions go through the REST door inside this process,
where PRISM_GRAPH can change from one call to the next, so that all variants share one run.
"""

import os
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import django
import typer
import yaml
from django import test
from rich.console import Console
from rich.table import Table

from benchmarks.measures import Tally
from benchmarks.sets import RetrievalSet, SetRecord, read_sets
from benchmarks.systems import PrismProject
from prism_host.client.http import Access, Client
from prism_host.local.home import Home
from prism_host.protocol.errors import PrismError

KNOWN_ANSWERS = Path(__file__).with_name("known_answers")
VARIANTS = ("off", "marks", "on")
# When the entities, references and undated notes of a known-answer set begin.
BEGINNING = "2025-01-01"
# A small set is asked again until it has given this many timings.
LEAST_TIMINGS = 200

console = Console(width=100)


class Question(NamedTuple):
    kind: str
    query: str
    relevant: list[str]
    search: Callable[[str], list[str]]


class LocalDoor:
    """Calls verbs as `Client` does, but through this process's own request handler."""

    def __init__(self) -> None:
        token = Access.from_environment(Home.from_environment()).token
        self._http = test.Client(headers={"Authorization": f"Bearer {token}", "Host": "localhost"})

    def call(self, verb: str, arguments: dict[str, Any]) -> dict[str, Any]:
        response = self._http.post(f"/api/v1/verbs/{verb}", arguments, "application/json")
        if response.status_code != 200:
            raise PrismError.from_json(response.json(), response.status_code)
        return response.json()


def main(
    folder: Annotated[
        Path | None, typer.Argument(exists=True, file_okay=False, help="Retrieval sets to add.")
    ] = None,
) -> None:
    try:
        sets = read_sets(folder) if folder else []
        with Client.from_environment() as client:
            for path in sorted(KNOWN_ANSWERS.glob("*.yaml")):
                # Every scalar stays text, dates included, until a verb reads it.
                world = yaml.load(path.read_text(encoding="utf-8"), yaml.BaseLoader)
                console.print(_compare(path.stem, list(_known_answers(client, world))))
            for each in sets:
                console.print(_compare(each.name, list(_retrieval(client, each))))
    except PrismError as error:
        raise SystemExit(str(error)) from None


def _known_answers(client: Client, world: dict[str, Any]) -> Iterator[Question]:
    notes = {
        name: note if isinstance(note, dict) else {"text": note, "at": BEGINNING}
        for name, note in world["notes"].items()
    }
    records = [
        SetRecord(group="", id=name, text=note["text"], occurred_at=note["at"])
        for name, note in notes.items()
    ]
    project = PrismProject(client, records, context=True)
    for verb, arguments in _graph_calls(world, project.stored):
        client.call(verb, {"pid": project.pid} | arguments)
    search = _local_search(project)
    for kind, questions in world["questions"].items():
        for each in questions:
            at_its_time = partial(search, as_of=each.get("as_of"))
            yield Question(kind, each["query"], [each["answer"]], at_its_time)


def _graph_calls(world: dict[str, Any], ids: dict[str, str]) -> Iterator[tuple[str, dict]]:
    begun = {"valid_from": BEGINNING}
    for key, entity in world["entities"].items():
        props = {"key": key, **entity.get("props", {})}
        type_name = entity.get("type", "Component")
        yield "prism_entity", {"type_name": type_name, "initial_props": props} | begun
        for alias in entity.get("aliases", []):
            yield "prism_alias", {"surface_form": alias, "canonical_uuid": key}
    for link in world["links"]:
        ends = zip(("source_uuid", "relation", "target_uuid"), link, strict=True)
        yield "prism_link", dict(ends) | begun
    for fact in world["facts"]:
        said = {"subject_uuid": fact["subject"], "predicate": fact["predicate"]}
        cause = {"valid_from": fact["at"], "source_memory_id": ids.get(fact.get("source"))}
        yield "prism_fact", said | cause | {"value": fact["value"]}


def _retrieval(client: Client, data: RetrievalSet) -> Iterator[Question]:
    searches = {
        group: _local_search(PrismProject(client, records, context=True))
        for group, records in data.groups().items()
    }
    for each in data.queries:
        yield Question("all", each.query, each.relevant, searches[each.group])


def _local_search(project: PrismProject) -> Callable[..., list[str]]:
    project.wait_until_indexed()
    project.client = LocalDoor()
    return project.search


def _compare(name: str, questions: list[Question]) -> Table:
    tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
    rounds = 1 + LEAST_TIMINGS // len(questions)
    shuffled = random.Random(0)
    for kind, query, relevant, search in questions * rounds:
        # Whichever variant goes first finds the processor's caches cold.
        for variant in shuffled.sample(VARIANTS, len(VARIANTS)):
            with test.override_settings(PRISM_GRAPH=variant):
                tallies[kind, variant].ask(search, query, relevant)
    return _table(name, tallies, rounds)


def _table(name: str, tallies: dict[tuple[str, str], Tally], rounds: int) -> Table:
    columns = ["Questions", "PRISM_GRAPH", "Right one first", "MRR", "R@10", "p50 ms", "p50 / off"]
    table = Table(*columns, title=name)
    kinds = list(dict.fromkeys(kind for kind, _ in tallies))
    for variant in VARIANTS:
        tallies["all", variant] = _joined(tallies[kind, variant] for kind in kinds)
    for kind in dict.fromkeys([*kinds, "all"]):
        for variant in VARIANTS:
            tally = tallies[kind, variant]
            table.add_row(
                kind,
                variant,
                f"{tally.firsts // rounds} of {len(tally.shares) // rounds}",
                f"{tally.mrr:.3f}",
                f"{tally.recall:.3f}",
                f"{tally.percentile(50):.2f}",
                f"{tally.percentile(50) / tallies[kind, 'off'].percentile(50):.3f}",
            )
        table.add_section()
    return table


def _joined(tallies: Iterable[Tally]) -> Tally:
    joined = Tally()
    for tally in tallies:
        for measure, values in vars(tally).items():
            getattr(joined, measure).extend(values)
    return joined


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "prism_site.settings")
    django.setup()
    typer.run(main)
