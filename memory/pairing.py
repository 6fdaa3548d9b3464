"""Pairs each record with the earlier ones on its subject, at its write or in the background.

A pair is a guess. It is shown as one, and changes no record's status or rank.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from itertools import islice
from typing import Self
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone
from pgvector import HalfVector

from memory import selectors
from memory.index import cache, embedder, embedding, neighbours, passages
from memory.index.neighbours import Neighbour, Probe, Subject
from memory.index.shard import Shard
from memory.models import Kind, Pair, Passage, Record
from memory.namespaces import INBOX, Namespace
from memory.statuses import IN_FORCE
from prism_core import jobs
from prism_core.after_answer import after_answer
from prism_core.models import Job
from prism_core.prepared import insert, prepared
from prism_host.protocol.errors import UnavailableError

# On the scale of `neighbours.scores`. A weak pair is kept, as a query may yet speak for it.
WEAK = -2.0
LIKELY = 0.0
STRONG = 1.0
CERTAIN = 2.5

MOST_KEPT = 5
MOST_OFFERED = 3
EXCERPT_CHARACTERS = 200

# These tell what happened, which no later record undoes.
LOGS = (Kind.WRAP, Kind.JOURNAL, Kind.RETRO)

_BATCH = 128
_MOST_A_TURN = 20_000
# This many passages, as of a revision or a backdated note, are paired in under a second.
_MOST_WITHOUT_A_WORKER = 30
_REST_AFTER_FAILURE = timedelta(minutes=15)


@dataclass(frozen=True)
class Excerpt:
    """One record of a pair, by its title and the first words of the passage that was paired."""

    record: Record
    text: str

    @classmethod
    def of(cls, record: Record, start: int = 0) -> Self:
        passage = record.text[start : start + passages.LONGEST_PASSAGE]
        text = " ".join((f"{record.title}: {passage}" if record.title else passage).split())
        is_short = len(text) <= EXCERPT_CHARACTERS
        return cls(record, text if is_short else f"{text[: EXCERPT_CHARACTERS - 1]}…")


@dataclass
class Comparison:
    """One record against its namespace's index."""

    record: Record
    earlier: list[Neighbour] = field(default_factory=list)
    # Records that are near it and happened after it, and so may be its follow-ups.
    later: set[UUID] = field(default_factory=set)
    # Some passages had no vector yet, as during a bulk write or after a change of model.
    has_missed_some: bool = False

    @property
    def is_complete(self) -> bool:
        """If not, the job compares it again. One that is told late may have follow-ups already."""
        return not (self.later or self.has_missed_some)

    @classmethod
    def of(cls, record: Record, probes: Sequence[Probe], shard: Shard | None) -> Self:
        if shard is None or not is_paired(record):
            return cls(record)
        [found] = neighbours.around(shard, [_subject_of(record, probes)], WEAK)
        return cls(record, *found, has_missed_some=shard.totals.unembedded > 0)


def _subject_of(record: Record, probes: Sequence[Probe]) -> Subject:
    is_revised = record.revision > 1 or not record.is_newest
    revisions = selectors.revisions_of(record).values_list("id", flat=True) if is_revised else ()
    return Subject(record.id, record.happened_at, probes, revisions)


def is_paired(record: Record) -> bool:
    return record.namespace != INBOX.name and not record.is_talk


def index_of(record: Record, model: str) -> Shard | None:
    """What a record that is about to be stored is compared with.

    Hold the namespace's lock. Ask before the transaction writes, after which it could not share
    the process's index.
    """
    if not is_paired(record):
        return None
    current = partial(cache.current_shards, [record.namespace], model)
    # Then the next call finds that the index has taken this record in.
    transaction.on_commit(lambda: after_answer(current))
    return current()[0]


def store(comparisons: Sequence[Comparison]) -> list[Pair]:
    """Keep each stored record's best pairs, and return them. Hold the namespace's lock."""
    ids = list({each.record_id for comparison in comparisons for each in comparison.earlier})
    records = {record.id: record for record in _without_words(ids=ids)} if ids else {}
    pairs: list[Pair] = []
    for comparison in comparisons:
        later = comparison.record
        possible = (
            Pair(earlier=earlier, later=later, score=score, earlier_start=start, later_start=own)
            for record_id, score, start, own in comparison.earlier
            if (earlier := records.get(record_id)) and _can_follow(earlier, later)
        )
        pairs += islice(possible, MOST_KEPT)
    insert(pairs)
    return pairs


def offers(pairs: Sequence[Pair], replaced: Iterable[Record]) -> list[Excerpt]:
    """Of a new record's pairs, best first, those that its writer is asked about."""
    named = {record.first_revision_id for record in replaced}
    unsettled = [
        pair
        for pair in pairs
        if pair.earlier.first_revision_id not in named and _is_replaceable(pair.earlier)
    ]
    if not (offered := unsettled[: count_offered([pair.score for pair in unsettled])]):
        return []
    worded = {each.id: each for each in _with_words(ids=[pair.earlier_id for pair in offered])}
    return [
        Excerpt.of(worded[pair.earlier_id], pair.earlier_start)
        for pair in offered
        if pair.earlier_id in worded
    ]


def count_offered(scores: Sequence[float]) -> int:
    """Given the scores, best first. Even weak pairs are offered if together they are likely."""
    kept = [score for score in scores[:MOST_OFFERED] if score > WEAK]
    return len(kept) if joint_score(kept) > LIKELY else 0


def joint_score(scores: Sequence[float]) -> float:
    """Of the best three, given best first. Scores are logarithms of odds, and the odds add up."""
    return float(np.logaddexp.reduce(scores[:MOST_OFFERED]))


@jobs.every(timedelta(seconds=2))
def request_pairing() -> None:
    """For bulk writes, imports, revisions, and whatever was stored or indexed some other way."""
    waiting = _unpaired().exclude(model="").values_list("namespace", flat=True)
    if not (namespaces := set(waiting.distinct())):
        return
    has_failed = Q(status=Job.Status.FAILED, finished_at__gt=timezone.now() - _REST_AFTER_FAILURE)
    busy = Job.objects.filter(
        Q(kind=embedding.embed_passages.name, finished_at=None)
        | Q(Q(finished_at=None) | has_failed, kind=pair_records.name)
    )
    with suppress(UnavailableError):
        for namespace in sorted(namespaces - {job.parameters["namespace"] for job in busy}):
            if Passage.objects.filter(embedding.by_another_model(), namespace=namespace).exists():
                continue
            is_small = not waiting.filter(namespace=namespace)[_MOST_WITHOUT_A_WORKER:].exists()
            embedding.request_job(pair_records, namespace, is_small=is_small)


@jobs.job("pair_records")
def pair_records(run: jobs.Run, namespace: str) -> None:
    # Oldest first, so that a record's follow-ups from the same import are compared only once.
    happened_at = Coalesce("record__occurred_at", "record__created_at")
    waiting = _unpaired().filter(namespace=namespace).exclude(model="").order_by(happened_at, "id")
    total = waiting.count()
    ids = list(dict.fromkeys(waiting.values_list("record", flat=True)[:_MOST_A_TURN]))
    deadline = time.monotonic() + embedding.TURN_SECONDS
    for done in range(0, len(ids), _BATCH):
        if time.monotonic() > deadline:
            embedding.request_job(pair_records, namespace)
            return
        run.report(done, total, "Looking for records on the same subject")
        _pair_batch(namespace, ids[done : done + _BATCH])
    if total > _MOST_A_TURN:
        embedding.request_job(pair_records, namespace)


def _unpaired() -> QuerySet[Passage]:
    return Passage.objects.filter(is_paired=False)


def _pair_batch(namespace: str, record_ids: Sequence[UUID]) -> None:
    embedded = Passage.objects.filter(record__any=record_ids).exclude(model="")
    passage_ids = list(embedded.values_list("id", flat=True))
    shard = cache.current_shards([namespace], embedder.load().signature)[0]
    comparisons = _compare_stored(record_ids, shard)
    # Those that happened later but were paired first have not met these yet.
    later = {each for comparison in comparisons for each in comparison.later}
    overtaken = Passage.objects.filter(record__any=later - set(record_ids), is_paired=True)
    comparisons += _compare_stored(set(overtaken.values_list("record", flat=True)), shard)
    with transaction.atomic():
        Namespace(namespace).lock()
        compared = Record.objects.filter(id__any=[each.record.id for each in comparisons])
        unforgotten = set(compared.values_list("id", flat=True))
        Pair.objects.filter(later__any=unforgotten).delete()
        store([each for each in comparisons if each.record.id in unforgotten])
        Passage.objects.filter(id__any=passage_ids).update(is_paired=True)


def _compare_stored(record_ids: Iterable[UUID], shard: Shard) -> list[Comparison]:
    worded = Passage.objects.filter(record__any=record_ids, model=shard.model, end__gt=0)
    rows = worded.order_by("start").values_list(
        "record", "heading", embedding.BODY, "terms", embedding.PACKED_VECTOR, "start"
    )
    probes = defaultdict(list)
    for record_id, heading, body, terms, stored, start in rows:
        vector = HalfVector.from_binary(stored).to_numpy().astype(np.float32)
        text = passages.with_heading(heading, body)
        probes[record_id].append(Probe.of(text, start, terms, vector))
    records = list(filter(is_paired, _without_words(ids=list(probes))))
    found = neighbours.around(shard, [_subject_of(each, probes[each.id]) for each in records], WEAK)
    return [Comparison(record, *each) for record, each in zip(records, found, strict=True)]


def _can_follow(earlier: Record, later: Record) -> bool:
    is_todo = [record.kind == Kind.TODO for record in (earlier, later)]
    if is_todo[0] != is_todo[1]:
        return False
    if any(end and end < later.effective_at for end in (earlier.superseded_at, earlier.retired_at)):
        return False
    # An import has no order of its own. Without a date, only the time that it was read is known.
    if earlier.migration_source:
        return earlier.effective_at < later.effective_at
    return is_paired(earlier)


def _is_replaceable(record: Record) -> bool:
    is_open = not record.is_withheld and record.superseded_at is None
    return is_open and record.shown_status in IN_FORCE and record.kind not in LOGS


@prepared
def _without_words(*, ids: list[UUID]) -> QuerySet[Record]:
    return Record.objects.filter(id__any=ids).defer("text", "tags").order_by()


@prepared
def _with_words(*, ids: list[UUID]) -> QuerySet[Record]:
    """Not the kit's documents, which only an approval replaces."""
    return Record.objects.filter(id__any=ids, document=None).order_by()
