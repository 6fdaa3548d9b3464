"""`python -m benchmarks.scale FOLDER`: what a hundred times the records cost.

It uses the server of `PRISM_HOME`, and restarts it. Give it a home of its own.
"""

# ruff: noqa: E402
import os
import random
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import harmonic_mean, mean, median
from typing import Annotated, Any
from unittest import mock
from urllib.parse import urlsplit

import django
import numpy as np
import typer
from django.conf import settings
from django.db import connection

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "prism_site.settings")
django.setup()

from benchmarks import filler
from benchmarks.scale_figures import Figures, FirstRecalls, Size
from benchmarks.scale_loading import SIZES, load, project_of
from benchmarks.sets import RetrievalSet, SetRecord, read_sets
from benchmarks.systems import TOP, PrismProject
from memory.index import cache, embedder, embedding, shard, writer
from memory.index.arrays import Floats
from memory.index.corpus import Corpus
from memory.models import Passage, Record
from prism_host.client.http import Client
from prism_host.launcher import running_url
from prism_host.protocol.errors import PrismError
from recall import search
from recall.hits import Question

QUERIES = 200
# A full ranking of a million takes a third of a second.
RANKED_IN_FULL = 100
WRITES = 20
RECORDS_TIMED = 1500
RESTARTS = FORGETS = 3

_VECTORS = "SELECT id, halfvec_send(vector) FROM memory_passage WHERE namespace = %s"


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    only: Annotated[list[str] | None, typer.Option(help="Take texts from this set only.")] = None,
    largest: Annotated[int, typer.Option(min=10_000, help="Its records.")] = SIZES[-1],
) -> None:
    """Load three projects, each ten times the one before, unless they are there. Measure them."""
    if not (sets := [each for each in read_sets(folder) if not only or each.name in only]):
        raise typer.BadParameter(f"{folder} has no such set.", param_hint="--only")
    sizes = largest // 100, largest // 10, largest
    with Client.from_environment() as client:
        typer.echo(load(client, sets, sizes).model_dump_json(), err=True)
    typer.echo(measure(sets, sizes).model_dump_json(indent=2))


def measure(sets: Sequence[RetrievalSet], sizes: Sequence[int] = SIZES) -> Figures:
    """On projects that `load` has made. The first recalls are those of the second size."""
    asked = [query.query for each in sets for query in each.queries]
    queries = random.Random(filler.SEED).sample(asked, min(QUERIES, len(asked)))
    pids = [_pid_of(size) for size in sizes]
    with Client.from_environment() as client:
        recall = partial(_recall, client)
        _in_turns(recall, pids, queries[-10:])
        recalls = _in_turns(recall, pids, queries)
        writes = _in_turns(partial(_write, client), pids, queries[:WRITES])
        statuses = _in_turns(lambda pid, _: client.call("prism_status", {"pid": pid}), pids, "123")
        measured = [
            Size(
                records=size,
                recall_p50=median(recalls[pid]),
                recall_p95=float(np.percentile(recalls[pid], 95)),
                write_p50=median(writes[pid]),
                status_p50=median(statuses[pid]),
                exactness=_exactness(client, pid, queries[:RANKED_IN_FULL]),
            )
            for size, pid in zip(sizes, pids, strict=True)
        ]
    return Figures(
        sizes=measured,
        first_recalls=_first_recalls(sizes[1], pids[1], queries),
        loading_share=_loading_share(filler.records(sets, sizes[0])),
    )


def _pid_of(size: int) -> str:
    if project := project_of(size):
        return project.pid
    raise SystemExit(f"No project of {size:,} records has been loaded.")


def _recall(client: Client, pid: str, query: str) -> list[str]:
    answer = client.call("semantic_recall", {"query": query, "pid": pid, "limit": TOP})
    if answer["provenance"]["degraded"]:
        raise SystemExit(" ".join(answer["warnings"]))
    return [hit["id"] for hit in answer["results"]]


def _write(client: Client, pid: str, about: str) -> str:
    # It answers no query, and repeats no note of an earlier run.
    text = f"Build {uuid.uuid4().hex[:8]} of the billing service took {len(about)} seconds."
    return str(client.call("prism_remember", {"pid": pid, "text": text})["id"])


def _milliseconds(call: Callable[..., object], *arguments: Any) -> float:
    started = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - started)


def _in_turns(
    call: Callable[[str, str], object], pids: Sequence[str], texts: Sequence[str]
) -> dict[str, list[float]]:
    """The projects take turns, so that a busy machine slows them alike."""
    times: dict[str, list[float]] = {pid: [] for pid in pids}
    for turn in range(0, len(texts), 10):
        # Ten at a time, or the large one would empty the processor's cache before every call.
        for pid in pids:
            times[pid] += [_milliseconds(call, pid, text) for text in texts[turn : turn + 10]]
    return times


def _first_recalls(records: int, pid: str, queries: Sequence[str]) -> FirstRecalls:
    after_restart, forgets, after_forget = [], [], []
    for query in queries[:RESTARTS]:
        _restart()
        with Client.from_environment() as client:
            after_restart.append(_milliseconds(_recall, client, pid, query))
    with Client.from_environment() as client:
        for query in queries[:FORGETS]:
            forgetting = {"action": "forget", "id": _write(client, pid, query)}
            _recall(client, pid, queries[-1])
            forgets.append(_milliseconds(client.call, "prism_record", forgetting))
            after_forget.append(_milliseconds(_recall, client, pid, query))
    return FirstRecalls(
        records=records,
        after_restart=median(after_restart),
        after_forget=median(after_forget),
        forget=median(forgets),
    )


def _restart() -> None:
    port = urlsplit(running_url(settings.PRISM_HOME) or "").port
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]
    for words in (["down"], ["up", "--detach", "--port", str(port)]):
        command = [sys.executable, "-m", "prism_host", *words]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _loading_share(records: Sequence[SetRecord]) -> float:
    # Before and after, since a machine's speed drifts.
    own_rate_before = _embedders_rate(records)
    started = time.perf_counter()
    with Client.from_environment() as client:
        project = PrismProject(client, records, context=True)
        project.wait_until_indexed()
    seconds = time.perf_counter() - started
    rate = Passage.objects.filter(namespace=f"project:{project.pid}").count() / seconds
    return rate / harmonic_mean([own_rate_before, _embedders_rate(records)])


def _embedders_rate(records: Sequence[SetRecord]) -> float:
    sample = random.Random(filler.SEED).sample(records, min(RECORDS_TIMED, len(records)))
    unsaved = (Record(title=each.title or "", text=each.text) for each in sample)
    texts = [draft.text for record in unsaved for draft in writer.drafts_of(record)]
    model = embedder.load()
    started = time.perf_counter()
    with ThreadPoolExecutor(embedding.THREADS) as pool:
        list(pool.map(model.embed, texts))
    return len(texts) / (time.perf_counter() - started)


def _exactness(client: Client, pid: str, queries: Sequence[str]) -> float:
    """Against the ranking of every record, with no shortlist, by the vectors as they are stored."""
    namespace = f"project:{pid}"
    vectors = _stored_vectors(namespace)
    shares = []
    with (
        mock.patch.object(shard, "MOST_SCANNED", len(vectors)),
        mock.patch.object(Corpus, "cosines", lambda _, query: vectors @ query),
    ):
        for query in queries:
            recalled = search.recall(Question(query, [namespace]), limit=TOP)
            exact = {str(hit.record.id) for hit in recalled.hits}
            shares.append(len(exact.intersection(_recall(client, pid, query))) / len(exact))
    return mean(shares)


def _stored_vectors(namespace: str) -> Floats:
    """In the order of the index."""
    (index,) = cache.current_shards([namespace], embedder.load().signature)
    places = dict(zip(index.passage_ids.tolist(), range(len(index.owners)), strict=True))
    vectors = np.empty(index.codes.shape, np.float32)
    with connection.cursor() as cursor:
        for passage_id, stored in cursor.stream(_VECTORS, [namespace], binary=True):
            vectors[places[passage_id]] = np.frombuffer(stored, ">f2", offset=4)
    return vectors


if __name__ == "__main__":
    try:
        typer.run(main)
    except PrismError as error:
        raise SystemExit(str(error)) from None
