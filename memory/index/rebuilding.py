"""Making the index again from the records, while recall and writes go on."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from pgvector import HalfVector

from memory.index import embedder, embedding, passages, writer
from memory.models import Erasure, Passage, Record
from memory.namespaces import Namespace
from prism_core import jobs
from prism_core.caller import Caller
from prism_host.protocol.errors import UnavailableError

# A passage's vector and the model that made it, by its record, start, end and heading.
Vectors = Mapping[tuple[UUID, int, int, str], tuple[bytes | None, str]]

_DISCARDED_AT_ONCE = 2000


def rebuild(run: jobs.Run, namespace: str) -> int:
    """Swap in new passages at once, and return how many records they cover.

    They borrow the vectors that the present model gave the old ones, until jobs have made all anew.
    """
    records = Record.objects.filter(namespace=namespace).order_by("id")
    # The slow part comes before the lock. A record's words never change, so these stay good.
    drafts = {record.id: writer.drafts_of(record) for record in records}
    with transaction.atomic():
        Namespace(namespace).lock()
        ids = list(records.values_list("id", flat=True))
        for record in records.filter(id__in=set(ids) - drafts.keys()):
            drafts[record.id] = writer.drafts_of(record)
        old = Passage.objects.filter(record__namespace=namespace)
        vectors: Vectors = {}
        with suppress(UnavailableError):
            vectors = vectors_of(old.filter(model=embedder.load().signature).exclude(vector=None))
        old.delete()
        Erasure.objects.create(namespace=namespace)
        writer.store(lend(vectors, (draft for each in ids for draft in drafts[each])))
        embedding.request(namespace)
        if vectors:
            jobs.enqueue_once(run.caller, renew_vectors, namespace=namespace, after=0)
    return len(ids)


def vectors_of(stored: QuerySet[Passage]) -> Vectors:
    rows = stored.values_list("record", "start", "end", "heading", embedding.PACKED_VECTOR, "model")
    return {row[:4]: row[4:] for row in rows}


def lend(vectors: Vectors, drafts: Iterable[writer.Draft]) -> list[writer.Draft]:
    lent = list(drafts)
    for draft in lent:
        draft.vector, draft.model = vectors.get((draft.record.id, *draft.span), (None, ""))
    return lent


@jobs.job("renew_vectors")
def renew_vectors(run: jobs.Run, namespace: str, after: int) -> None:
    """Embed again the passages that have a vector, and replace any that comes out otherwise."""
    model = embedder.load()
    embedded = Passage.objects.filter(namespace=namespace, model=model.signature).order_by("id")
    rows = embedded.values_list("id", "heading", embedding.BODY, embedding.PACKED_VECTOR)
    deadline = time.monotonic() + embedding.TURN_SECONDS
    while batch := list(rows.filter(id__gt=after)[: embedding.BATCH]):
        wrong = []
        for after, heading, text, stored in batch:
            vector = HalfVector(model.embed(passages.with_heading(heading, text)))
            if vector.to_binary() != stored:
                wrong.append(Passage(id=after, vector=vector))
        if wrong:
            with transaction.atomic():
                Passage.objects.bulk_update(wrong, ["vector"])
                Erasure.objects.create(namespace=namespace)
        if time.monotonic() > deadline:
            jobs.enqueue_once(run.caller, renew_vectors, namespace=namespace, after=after)
            return


@jobs.every(timedelta(seconds=10))
def request_change_of_model() -> None:
    """Only a model that works replaces another, so a mistyped name costs no vector."""
    with suppress(UnavailableError):
        if _of_other_models().exists() and not jobs.is_under_way(change_model):
            jobs.enqueue_once(Caller.on_server(), change_model)


@jobs.job("change_model")
def change_model(run: jobs.Run) -> None:
    """Make the passages that another model embedded wait for this one, as new passages do."""
    deadline = time.monotonic() + embedding.TURN_SECONDS
    while _discard_batch():
        if time.monotonic() > deadline:
            jobs.enqueue_once(run.caller, change_model)
            return


def _of_other_models() -> QuerySet[Passage]:
    return Passage.objects.filter(embedding.by_another_model())


@transaction.atomic
def _discard_batch() -> int:
    free = _of_other_models().select_for_update(skip_locked=True)
    batch = dict(free.values_list("id", "namespace")[:_DISCARDED_AT_ONCE])
    # Its tokenizer may differ too, and need a passage cut shorter.
    Passage.objects.filter(id__in=batch).update(vector=None, model="", is_measured=False)
    for namespace in sorted(set(batch.values())):
        embedding.request(namespace)
    return len(batch)


@jobs.every(timedelta(seconds=10))
def request_measuring() -> None:
    if _unmeasured().exists() and not jobs.is_under_way(measure):
        with suppress(UnavailableError):
            embedder.load()
            jobs.enqueue_once(Caller.on_server(), measure)


@jobs.job("measure_passages")
def measure(run: jobs.Run) -> None:
    """Cut again the records that were indexed without the model's tokenizer, if they need it."""
    deadline = time.monotonic() + embedding.TURN_SECONDS
    while passage := _unmeasured().first():
        embedder.load()
        _measure_batch(passage.namespace)
        if time.monotonic() > deadline:
            jobs.enqueue_once(run.caller, measure)
            return


def _unmeasured() -> QuerySet[Passage]:
    return Passage.objects.filter(is_measured=False, record__is_withheld=False)


@transaction.atomic
def _measure_batch(namespace: str) -> None:
    Namespace(namespace).lock()
    ids = set(_unmeasured().filter(namespace=namespace).values_list("record", flat=True)[:200])
    stored = Passage.objects.filter(record__in=ids)
    vectors = vectors_of(stored)
    drafts = writer.drafts_of(*Record.objects.filter(id__in=ids))
    places = {(draft.record.id, *draft.span) for draft in drafts}
    changed = {place[0] for place in places ^ vectors.keys()}
    stored.exclude(record__in=changed).update(is_measured=True)
    if changed:
        stored.filter(record__in=changed).delete()
        Erasure.objects.create(namespace=namespace, records=list(changed))
        writer.store(lend(vectors, (draft for draft in drafts if draft.record.id in changed)))
        embedding.request(namespace)
