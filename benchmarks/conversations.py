"""`python -m benchmarks.conversations FOLDER`: what importing talk finds, hides and costs."""

import random
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from benchmarks.measures import Tally
from benchmarks.sets import RetrievalSet, SetRecord, read_sets
from benchmarks.systems import PrismProject
from benchmarks.transcripts import import_transcripts, write_transcripts
from prism_host.client.http import Client
from prism_host.protocol.errors import PrismError

TURNS_A_NOTE = 20
TURNS_A_CONVERSATION = 40
TOOL_OUTPUT_BYTES = 20_000
_PAGE = 1000
_LONGEST_SENTENCE = 200

Row = tuple[str, str, str]


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    only: Annotated[list[str] | None, typer.Option(help="found, crowded or scale.")] = None,
    turns: Annotated[int, typer.Option(min=100, help="In the larger import.")] = 20_000,
) -> None:
    """Needs the sets `dialogue`, `updates` and `bugs`, and a running server."""
    try:
        sets = {each.name: each for each in read_sets(folder)}
        if missing := {"dialogue", "updates", "bugs"} - sets.keys():
            raise SystemExit(f"{folder} lacks {', '.join(sorted(missing))}.")
        unrelated = [sets["dialogue"], sets["bugs"]]
        with Client.from_environment() as client:
            measures = {
                "found": (("Stored directly", "Imported"), _found(client, sets["dialogue"])),
                "crowded": (("Alone", "Beside talk"), _crowded(client, sets["updates"], unrelated)),
                "scale": (("Smaller", "Ten times"), _scale(client, unrelated, turns)),
            }
            for name, (columns, rows) in measures.items():
                if not only or name in only:
                    table = Table(name, *columns)
                    for row in rows:
                        table.add_row(*row)
                    Console(width=100).print(table)
    except PrismError as error:
        raise SystemExit(str(error)) from None


def _found(client: Client, data: RetrievalSet) -> Iterator[Row]:
    direct, imported = Tally(), Tally()
    for group, records in data.groups().items():
        stored = PrismProject(client, records, context=True)
        talk = PrismProject(client, [], context=True)
        _import(talk, records)
        stored.wait_until_indexed()
        talk.wait_until_indexed()
        ids = {record.text.strip(): record.id for record in reversed(records)}
        for offset in range(0, len(records), _PAGE):
            page = {"action": "list", "pid": talk.pid, "limit": _PAGE, "offset": offset}
            for turn in client.call("prism_record", page)["items"]:
                whole = {"action": "get", "id": turn["id"]}
                text = (client.call("prism_record", whole) if turn["truncated"] else turn)["text"]
                talk.set_ids[turn["id"]] = ids.get(text, "")
        for query in (each for each in data.queries if each.group == group):
            direct.ask(stored.search, query.query, query.relevant)
            imported.ask(talk.search, query.query, query.relevant)
    yield "R@10", f"{direct.recall:.3f}", f"{imported.recall:.3f}"


def _crowded(client: Client, data: RetrievalSet, others: Sequence[RetrievalSet]) -> Iterator[Row]:
    alone, beside = Tally(), Tally()
    for group, records in data.groups().items():
        project = PrismProject(client, records, context=True)
        for tally in (alone, beside):
            if tally is beside:
                _import(project, _made_up_talk(others, TURNS_A_NOTE * len(records)))
            project.wait_until_indexed()
            for query in (each for each in data.queries if each.group == group):
                tally.ask(project.search, query.query, query.relevant)
    before, after = (mean(rank >= 1 / 3 for rank in t.reciprocal_ranks) for t in (alone, beside))
    yield "The right note is in the top three", f"{before:.3f}", f"{after:.3f}"
    yield "Recall, median ms", f"{alone.percentile(50):.1f}", f"{beside.percentile(50):.1f}"


def _scale(client: Client, sets: Sequence[RetrievalSet], turns: int) -> Iterator[Row]:
    figures = []
    for count in (turns // 10, turns):
        project = PrismProject(client, [], context=True)
        figures.append((count, *_import(project, _made_up_talk(sets, count), TOOL_OUTPUT_BYTES)))
        if count < turns:
            project.wait_until_indexed()
    names = ("Turns", "Transcripts, MB", "Preview and apply, s", "The command's peak memory, MB")
    for name, small, large in zip(names, *figures, strict=True):
        yield name, f"{small:,.1f}", f"{large:,.1f} ({large / small:.1f} times)"


def _import(
    project: PrismProject, records: Sequence[SetRecord], output_bytes: int = 0
) -> tuple[float, float, float]:
    with TemporaryDirectory() as scratch:
        home, checkout = (Path(scratch).resolve() / name for name in ("claude", "checkout"))
        size = write_transcripts(records, home, checkout, output_bytes=output_bytes)
        return size / 2**20, *import_transcripts(home, checkout, project.pid)


def _made_up_talk(sets: Sequence[RetrievalSet], count: int) -> list[SetRecord]:
    """Each conversation draws on one set, and each turn is two of its sentences."""
    pools = [
        [
            sentence[:_LONGEST_SENTENCE]
            for record in data.records
            for sentence in re.split(r"(?<=[.!?])\s+|\n", record.text)
            if len(sentence.split()) > 3
        ]
        for data in sets
    ]
    chance, start = random.Random(count), datetime(2025, 6, 1, tzinfo=UTC)
    return [
        SetRecord(
            group="talk",
            id=str(number),
            text=" ".join(chance.choices(pools[number // TURNS_A_CONVERSATION % len(pools)], k=2)),
            thread=str(number // TURNS_A_CONVERSATION),
            occurred_at=(start + timedelta(minutes=10 * number)).isoformat(),
        )
        for number in range(count)
    ]


if __name__ == "__main__":
    typer.run(main)
