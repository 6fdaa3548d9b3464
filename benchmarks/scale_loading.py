"""Projects of up to a million records, copied straight into the running server's database.

Embedding that many would take an hour, so each vector is made from those of its real sentences.
"""

import random
import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import attrgetter
from statistics import mean
from unittest import mock

import numpy as np
from django.db import connection, transaction
from django.utils.dateparse import parse_datetime
from django.utils.timezone import is_naive, make_aware
from pgvector import HalfVector
from pydantic import BaseModel

from benchmarks import filler
from benchmarks.sets import RetrievalSet, SetRecord
from memory.index import embedder, writer
from memory.index.arrays import Floats
from memory.models import Kind, Passage, Record
from memory.namespaces import Namespace
from memory.services import rows
from prism_host.client.http import Client
from projects.models import Project

SIZES = 10_000, 100_000, 1_000_000
# How much of the difference of two random sentences' vectors is added to each vector.
PERTURBATION = 0.3

_BATCH = 5000
_COMPARED = 200


class Loaded(BaseModel):
    seconds: float
    # The mean cosine of a made vector with the one that the model gives its text.
    likeness: float | None = None


def project_of(size: int) -> Project | None:
    return Project.objects.filter(name=f"scale-{size}").first()


def load(client: Client, sets: Sequence[RetrievalSet], sizes: Sequence[int] = SIZES) -> Loaded:
    """Make a project of each size, unless it is there. Each is the start of the next."""
    started = time.perf_counter()
    made = None
    for size in sizes:
        if project_of(size) is None:
            client.call("prism_create", {"name": f"scale-{size}"})
        namespace = Namespace.of(Project.objects.get(name=f"scale-{size}"))
        if not Passage.objects.filter(namespace=namespace.name).exists():
            made = made or MadeVectors(sets)
            _copy(namespace, islice(filler.endless(sets), size), made)
    if made is None:
        return Loaded(seconds=0)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE memory_record, memory_passage")
    seconds = time.perf_counter() - started
    return Loaded(seconds=seconds, likeness=made.likeness(filler.records(sets, min(sizes))))


class MadeVectors:
    """The mean of the real vectors of a text's sentences, weighed by length, and then perturbed."""

    def __init__(self, sets: Sequence[RetrievalSet]) -> None:
        self.model = embedder.load()
        self._sentences = sorted({each for data in sets for each in filler.sentences_in(data)})
        self._vectors = np.array(list(map(self.model.embed, self._sentences)))
        self._chance = np.random.default_rng(filler.SEED)

    def of(self, texts: Sequence[str]) -> Floats:
        parts = [filler.sentences_of(text) or [text] for text in texts]
        sentences = [each for part in parts for each in part]
        # A sentence that was cut short sorts just before the whole of it.
        places = np.array([bisect_left(self._sentences, each) for each in sentences])
        lengths = np.array(list(map(len, sentences)), np.float32)
        weighed = self._vectors.take(places, axis=0, mode="clip") * lengths[:, None]
        means = _unit(np.add.reduceat(weighed, np.cumsum([0, *map(len, parts[:-1])])))
        one, other = self._vectors[self._chance.integers(len(self._vectors), size=(2, len(texts)))]
        return _unit(means + PERTURBATION * (one - other))

    def likeness(self, records: Sequence[SetRecord]) -> float:
        texts = [each.text for each in random.Random(filler.SEED).choices(records, k=_COMPARED)]
        pairs = zip(self.of(texts), map(self.model.embed, texts), strict=True)
        return mean(float(made @ real) for made, real in pairs)


def _unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return scaled


@transaction.atomic
def _copy(namespace: Namespace, notes: Iterator[SetRecord], made: MadeVectors) -> None:
    fields = Record._meta.concrete_fields
    columns = ", ".join(f'"{field.column}"' for field in fields)
    values = attrgetter(*(field.attname for field in fields))
    # Counting tokens and checking foreign keys would take as long as all the rest.
    with (
        mock.patch.object(made.model, "share_of_input", lambda _: 0),  # noqa: PT008  No call is kept.
        connection.cursor() as cursor,
    ):
        cursor.execute("SET LOCAL session_replication_role = replica")
        while records := [_record(namespace, note) for note in islice(notes, _BATCH)]:
            rows.assign_numbers(namespace, records)
            with cursor.copy(f"COPY memory_record ({columns}) FROM STDIN") as copy:
                for record in records:
                    copy.write_row(values(record))
            drafts = writer.drafts_of(*records)
            for draft, vector in zip(drafts, made.of([each.text for each in drafts]), strict=True):
                draft.vector, draft.model = HalfVector(vector).to_binary(), made.model.signature
                draft.is_paired = True
            writer.store(drafts)


def _record(namespace: Namespace, note: SetRecord) -> Record:
    moment = parse_datetime(note.occurred_at or "")
    record = Record(
        project=namespace.project,
        namespace=namespace.name,
        author="benchmark",
        kind=Kind.NOTE.value,
        status=Kind.NOTE.first_status,
        title=note.title or "",
        text=note.text,
        thread=note.thread or "",
        occurred_at=make_aware(moment) if moment and is_naive(moment) else moment,
    )
    record.first_revision_id, record.fingerprint = record.id, rows.fingerprint(record)
    return record
