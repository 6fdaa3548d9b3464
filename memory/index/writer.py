"""Keeps the index in step with records. Each function joins its caller's transaction."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import takewhile

from django.db import connection
from django.db.models import Q
from pgvector import HalfVector

from memory.index import cache, embedder, embedding, passages, terms
from memory.index.arrays import Floats
from memory.index.neighbours import Probe
from memory.models import THIS_TRANSACTION, Erasure, Passage, Record
from prism_core.database import try_after_commit
from prism_core.prepared import Binary, fetch
from prism_host.protocol.errors import UnavailableError

# A write embeds its own passages within these bounds, and leaves the rest to a job.
MOST_EMBEDDED_AT_ONCE = 50
EMBEDDING_SECONDS = 0.3
# A write that has waited this long for the model commits without it.
_LONGEST_WAIT_SECONDS = 2

DEGRADED = "Stored, but recall is degraded: only keywords find it for now."

_TABLE = """memory_passage
    (record_id, namespace, start, "end", heading, terms, vector, model, is_measured, is_paired)
"""
_INSERT = f"INSERT INTO {_TABLE} VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)"
# Up to this many rows, as of a note and its title, that is quicker than a copy.
_MOST_INSERTED = 2
_COPY = f"COPY {_TABLE} FROM STDIN (FORMAT BINARY)"
_COPY_TYPES = ["uuid", "text", "int4", "int4", "text", "bytea", "bytea", "text", "bool", "bool"]


@dataclass(slots=True)
class Draft:
    record: Record
    span: passages.Span
    terms: bytes
    is_measured: bool
    # It also gets the record's label, which is known only once the record is stored.
    is_opening: bool = False
    vector: bytes | None = None
    model: str = ""
    is_paired: bool = False

    @property
    def text(self) -> str:
        start, end, heading = self.span
        return passages.with_heading(heading, self.record.text[start:end])


class Indexing:
    """Makes records searchable, and embeds them on another thread while the write's SQL runs.

    The keywords commit with the records. Unless `probes` has waited for the vectors, they follow
    before the write is answered.
    """

    def __init__(self, records: Sequence[Record]) -> None:
        self._drafts = drafts_of(*records)
        self._vectors: Future[list[Floats]] | None = None
        self._warnings = []
        # What makes the vectors. Empty while the model is broken.
        self.signature = ""
        try:
            self._model = embedder.load()
        except UnavailableError as error:
            self._warnings.append(f"{DEGRADED} {error}")
            return
        self.signature = self._model.signature
        self._deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        if len(self._drafts) <= MOST_EMBEDDED_AT_ONCE:
            texts = tuple(draft.text for draft in self._drafts)
            self._vectors = _begin(self._model, texts, EMBEDDING_SECONDS)

    def wait_unless_short(self) -> None:
        """Before a lock is taken. One passage is embedded in about the time that its SQL takes."""
        if self._vectors and sum(bool(draft.span.end) for draft in self._drafts) > 1:
            wait([self._vectors], self._deadline - time.monotonic())

    def probes(self) -> list[Probe]:
        """Wait for the vectors, for a caller that pairs the records itself.

        Passages that the model fails on or has no time for are left to the worker.
        """
        if self._vectors is None:
            return []
        seconds = self._deadline - time.monotonic()
        if wait([self._vectors], seconds).not_done or self._vectors.exception():
            return []
        embedded = list(zip(self._drafts, self._vectors.result(), strict=False))
        try:
            probes = [
                Probe.of(draft.text, draft.span.start, draft.terms, vector)
                for draft, vector in embedded
                if draft.span.end
            ]
        except UnavailableError:
            return []
        for draft, vector in embedded:
            draft.vector, draft.model = HalfVector(vector).to_binary(), self.signature
        return probes

    def finish(self, stored: Sequence[Record], *, is_paired: bool = False) -> list[str]:
        """Index those that were stored, and return warnings. The embedder never fails this."""
        ids = {record.id for record in stored}
        for draft in self._drafts:
            draft.is_paired = is_paired and draft.vector is not None
        store([draft for draft in self._drafts if draft.record.id in ids])
        if not self._warnings and any(draft.vector is None for draft in self._drafts):
            try_after_commit(partial(self._see_to_vectors, stored))
        return self._warnings

    def _see_to_vectors(self, stored: Sequence[Record]) -> None:
        """If this fails or is killed, the worker finds what is left without a vector."""
        vectors = self._vectors.result() if self._vectors else []
        places = [(draft.record.id, draft.span.start, draft.span.end) for draft in self._drafts]
        embedding.save(self._model, places[: len(vectors)], vectors)
        if len(vectors) < len(places):
            for namespace in sorted({record.namespace for record in stored}):
                embedding.request(namespace)


def anticipate(title: str, text: str) -> None:
    """Begin to embed a short note that is about to be written. `Indexing` finds the work begun."""
    if len(text) <= passages.LONGEST_PASSAGE:
        Indexing([Record(title=title, text=text)])


def add_records(records: Sequence[Record]) -> list[str]:
    """Make stored records searchable, and return warnings."""
    return Indexing(records).finish(records)


def add_keywords(records: Sequence[Record]) -> None:
    """For bulk work that embedding would slow down. Call `embedding.request` when it is done."""
    store(drafts_of(*records))


def remove_records(records: Sequence[Record]) -> None:
    """Erase all that the index holds of these records."""
    Passage.objects.filter(record__in=records).delete()
    for namespace in sorted({record.namespace for record in records}):
        ids = [record.id for record in records if record.namespace == namespace]
        Erasure.objects.create(namespace=namespace, records=ids)
        try_after_commit(partial(cache.drop_erased, namespace))


def redate(record: Record) -> None:
    """Have every process read again when this record happened."""
    record.passages.update(written_in=THIS_TRANSACTION)


def count_pending(namespace: str) -> int:
    """How many records still wait for a vector, or to be paired."""
    is_waiting = Q(model="") | Q(is_paired=False)
    with suppress(UnavailableError):
        is_waiting |= embedding.by_another_model()
    waiting = Passage.objects.filter(is_waiting, namespace=namespace)
    return waiting.values("record").distinct().count()


def drafts_of(*records: Record) -> list[Draft]:
    """Without the model, passages go by characters alone, and a job measures them later."""
    model = None
    with suppress(UnavailableError):
        model = embedder.load()
    return [draft for record in records for draft in _drafts_of(record, model)]


def _spans_of(
    record: Record, headline: str, model: embedder.Embedder | None
) -> list[passages.Span]:
    asked = record.chunk_size or passages.LONGEST_PASSAGE
    size = min(asked, passages.LONGEST_PASSAGE)
    overlap = (record.chunk_overlap or 0) * size // asked
    spans = passages.split(record.text, headline, size, overlap)
    if model is None:
        return spans
    return [
        part for span in spans for part in passages.fit(record.text, span, model.share_of_input)
    ]


def _drafts_of(record: Record, model: embedder.Embedder | None) -> Iterator[Draft]:
    headline = passages.headline(record.title, record.text)
    is_measured = model is not None
    for position, span in enumerate(_spans_of(record, headline, model)):
        body = record.text[span.start : span.end]
        found = terms.analyse(passages.with_heading(span.heading, body))
        if position == 0:
            found += _record_terms(record, headline)
        if terms.ASKS in body:
            found.append(terms.ASKS)
        yield Draft(record, span, terms.hashed(found).tobytes(), is_measured, position == 0)
    if headline:
        yield Draft(record, passages.Span(0, 0, headline), b"", is_measured)


def _record_terms(record: Record, headline: str) -> list[str]:
    """What finds the record as a whole. The headline's terms count a second time here."""
    return [
        *terms.analyse(record.title or headline),
        *terms.analyse(record.source_file),
        *map(terms.as_subject, terms.subject(record.text)),
    ]


def _label_terms(record: Record) -> bytes:
    labels = terms.numbered(f"{record.short_label} {record.kind}-{record.number}")
    return terms.hashed(map(terms.as_label, labels)).tobytes()


@lru_cache(maxsize=32)
def _begin(model: embedder.Embedder, texts: Sequence[str], seconds: float) -> Future[list[Floats]]:
    """The vectors of as many of the texts as there is time for."""
    deadline = time.monotonic() + seconds
    in_time = takewhile(lambda _: time.monotonic() <= deadline, texts)
    return embedder.threads.submit(lambda: list(map(model.embed, in_time)))


def embed(drafts: Sequence[Draft]) -> None:
    """Give them their vectors before they are stored."""
    model = embedder.load()
    for draft in drafts:
        draft.vector, draft.model = HalfVector(model.embed(draft.text)).to_binary(), model.signature


def store(drafts: Sequence[Draft]) -> None:
    if len(drafts) <= _MOST_INSERTED:
        for draft in drafts:
            fetch(_INSERT, _row_of(draft))
        return
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(_COPY) as copy:
        copy.set_types(_COPY_TYPES)
        for draft in drafts:
            copy.write_row(_row_of(draft))


def _row_of(draft: Draft) -> tuple[object, ...]:
    owner = (draft.record.id, draft.record.namespace)
    found = draft.terms + (_label_terms(draft.record) if draft.is_opening else b"")
    vector = None if draft.vector is None else Binary(draft.vector)
    is_paired = draft.is_paired or draft.record.is_talk
    return (*owner, *draft.span, found, vector, draft.model, draft.is_measured, is_paired)
