"""The background work that gives vectors to the passages that a write left without."""

import os
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import BinaryField, F, Func, Q, QuerySet
from django.db.models.functions import Substr
from pgvector import HalfVector
from pgvector.psycopg.halfvec import HalfVectorBinaryDumper

from memory.index import cache, embedder, passages
from memory.index.arrays import Floats
from memory.models import Passage
from prism_core import jobs
from prism_core.caller import Caller
from prism_core.models import Job
from prism_host.protocol.errors import UnavailableError

BATCH = 64
# After this long a job hands over to a new one, so that other jobs get their turn.
TURN_SECONDS = 10

# For all of a worker's jobs together. With four, a large machine stays free for its owner's work.
THREADS = min(os.cpu_count() or 1, 4)

# The stretch of its record's text that a passage covers.
BODY = Substr("record__text", F("start") + 1, F("end") - F("start"))
# Its vector as `HalfVector.to_binary` gives it, which is far quicker to read than its text.
PACKED_VECTOR = Func("vector", function="halfvec_send", output_field=BinaryField())

_threads = ThreadPoolExecutor(THREADS, thread_name_prefix="embedding")

# A vector can be made again, so its commit need not wait for the disk.
_SAVE = """
    UPDATE memory_passage SET vector = %s::halfvec, model = %s, written_in = DEFAULT
    FROM set_config('synchronous_commit', 'off', true)
    WHERE record_id = %s AND start = %s AND "end" = %s
"""


def save(
    model: embedder.Embedder, places: Sequence[tuple[UUID, int, int]], vectors: Iterable[Floats]
) -> None:
    """Give each passage, named by its record, start and end, its vector.

    Call it in a transaction that writes nothing else, or in none.
    """
    pairs = zip(places, vectors, strict=True)
    # Each is sent as soon as it is made, while the next ones are embedded.
    rows: Any = ((HalfVector(vector), model.signature, *place) for place, vector in pairs)
    with connection.cursor() as cursor:
        cursor.adapters.register_dumper(HalfVector, HalfVectorBinaryDumper)
        cursor.executemany(_SAVE, rows)


def pending() -> QuerySet[Passage]:
    return Passage.objects.filter(model="")


def by_another_model() -> Q:
    """Passages that are about to be embedded again. Raises if the present model does not work."""
    present = embedder.load().signature
    # As two ranges, which the index answers without reading the present model's rows.
    return Q(model__gt="", model__lt=present) | Q(model__gt=present)


def request(namespace: str) -> None:
    request_job(embed_passages, namespace)


def request_job(kind: jobs.JobKind, namespace: str, *, is_small: bool = False) -> None:
    """For work on one namespace's index. The job belongs to its project, if it has one."""
    scope, _, name = namespace.partition(":")
    pid = name if scope == "project" else None
    start = jobs.run_here if is_small else jobs.enqueue_once
    start(Caller.on_server(), kind, pid=pid, namespace=namespace)


@jobs.job("embed_passages")
def embed_passages(run: jobs.Run, namespace: str) -> None:
    try:
        model = embedder.load()
    except UnavailableError:
        model = embedder.fetch_model()
    done, total = 0, pending().filter(namespace=namespace).count()
    deadline = time.monotonic() + TURN_SECONDS
    while embedded := _embed_batch(model, namespace):
        done += embedded
        run.report(done, max(done, total), "Embedding")
        if time.monotonic() > deadline:
            request(namespace)
            return
    cache.save_if_large(namespace, model.signature)


@jobs.every(timedelta(seconds=10))
def catch_up_once_repaired() -> None:
    with suppress(UnavailableError):
        for namespace in _neglected():
            embedder.load()
            request(namespace)


@jobs.every(timedelta(minutes=15))
def try_to_repair() -> None:
    """The job downloads a missing model, or else shows among the failed jobs why it cannot."""
    for namespace in _neglected()[:1]:
        request(namespace)


def _neglected() -> list[str]:
    """The namespaces that have passages waiting, and no job on its way."""
    under_way = Job.objects.filter(kind=embed_passages.name, finished_at=None)
    waiting = pending().exclude(namespace__in=[job.parameters["namespace"] for job in under_way])
    # An import asks for its vectors when it is done. Until then, making them would slow it.
    running = Job.objects.filter(status=Job.Status.RUNNING).values_list("pid", flat=True)
    at_work = [f"project:{pid}" for pid in running]
    visible = waiting.filter(record__is_withheld=False).exclude(namespace__in=at_work)
    return sorted(visible.values_list("namespace", flat=True).distinct())


@transaction.atomic
def _embed_batch(model: embedder.Embedder, namespace: str) -> int:
    waiting = pending().filter(namespace=namespace).order_by("id")
    rows = waiting.values_list("record_id", "start", "end", "heading", BODY)
    batch = list(rows.select_for_update(skip_locked=True, of=["self"])[:BATCH])
    texts = [passages.with_heading(heading, text) for *_, heading, text in batch]
    save(model, [row[:3] for row in batch], _threads.map(model.embed, texts))
    return len(batch)
