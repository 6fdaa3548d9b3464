"""What is measured. Each system stores one group's records, and answers with their ids."""

import heapq
import math
import re
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import Stemmer

from benchmarks.sets import SetRecord
from memory.index.terms import STOP_WORDS
from prism_host.client.http import Client
from prism_host.protocol import limits

TOP = 10


class Bm25:
    """The textbook baseline: Snowball stems and a stop list, with nothing tuned."""

    K1, B = 1.2, 0.75

    def __init__(self, records: Sequence[SetRecord]) -> None:
        self._stemmer = Stemmer.Stemmer("english")
        self._postings: dict[str, dict[str, int]] = defaultdict(dict)
        self._lengths = {}
        for record in records:
            stems = self._stems(f"{record.title or ''} {record.text}")
            self._lengths[record.id] = len(stems)
            for stem, times in Counter(stems).items():
                self._postings[stem][record.id] = times
        self._usual_length = sum(self._lengths.values()) / max(len(records), 1)

    def search(self, query: str) -> list[str]:
        scores: dict[str, float] = defaultdict(float)
        for stem in dict.fromkeys(self._stems(query)):
            holders = self._postings.get(stem, {})
            rarity = math.log1p((len(self._lengths) - len(holders) + 0.5) / (len(holders) + 0.5))
            for record_id, times in holders.items():
                length = 1 - self.B + self.B * self._lengths[record_id] / self._usual_length
                scores[record_id] += rarity * times / (times + self.K1 * length)
        return heapq.nlargest(TOP, scores, key=scores.__getitem__)

    def _stems(self, text: str) -> list[str]:
        words = [word for word in re.findall(r"\w+", text.lower()) if word not in STOP_WORDS]
        return list(self._stemmer.stemWords(words))


class PrismProject:
    """A new project on the running server, reached over REST."""

    def __init__(self, client: Client, records: Sequence[SetRecord], *, context: bool) -> None:
        self.client = client
        name = f"benchmark-{uuid.uuid4().hex[:8]}"
        created = client.call("prism_create", {"name": name})
        self.pid, self.folder = created["pid"], Path(created["project_dir"])
        fields = {"text", "title", "thread", "occurred_at"} if context else {"text", "title"}
        stored: dict[str, str] = {}
        for batch in _batches(records):
            notes = [
                record.model_dump(include=fields)
                | {"supersedes": [stored[old] for old in record.supersedes if old in stored]}
                for record in batch
            ]
            ids = client.call("prism_remember_many", {"pid": self.pid, "records": notes})["ids"]
            stored.update(zip((record.id for record in batch), ids, strict=True))
        # Prism's ids, by the set's.
        self.stored = stored
        # Of records with the same words, which Prism stores once, the first gives the id.
        self.set_ids = {prism_id: set_id for set_id, prism_id in reversed(stored.items())}

    def wait_until_indexed(self) -> None:
        while pending := self.client.call("prism_status", {"pid": self.pid})["pending_index"]:
            # Counting takes time from the work that it counts.
            time.sleep(0.25 + pending / 10_000)

    def search(self, query: str, **options: str) -> list[str]:
        arguments = {"query": query, "pid": self.pid, "limit": TOP} | options
        answer = self.client.call("semantic_recall", arguments)
        if answer["provenance"]["degraded"]:
            raise SystemExit(" ".join(answer["warnings"]))
        return [self.set_ids.get(hit["id"], "") for hit in answer["results"]]


def _batches(records: Sequence[SetRecord]) -> Iterator[list[SetRecord]]:
    """As large as a call may be, but a record comes in a later call than those it supersedes."""
    batch: dict[str, SetRecord] = {}
    for record in records:
        if len(batch) == limits.BULK_RECORDS.maximum or batch.keys() & record.supersedes:
            yield list(batch.values())
            batch = {}
        batch[record.id] = record
    if batch:
        yield list(batch.values())
