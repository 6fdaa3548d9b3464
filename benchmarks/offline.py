"""A set's records in an index of this process's own, for scripts that need no server."""

import hashlib
import shelve
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple, Self
from uuid import UUID

from pgvector import HalfVector

from benchmarks.sets import SetRecord
from memory.index import embedder, writer
from memory.index.corpus import Corpus
from memory.index.shard import PassageRow, Shard
from memory.models import Record
from prism_core.schemas import parse_moment
from prism_host.local.home import cache_folder
from recall.features import Traits
from recall.graph.matches import GraphMatches
from recall.hits import Question
from recall.legs import Legs, matches_of, weights_of
from recall.query_vector import Vectors
from recall.ranking import NamedTimes


class Searched(NamedTuple):
    legs: Legs
    traits: Traits
    times: NamedTimes


class Indexer:
    """Embedding takes minutes, so vectors are kept in Prism's cache folder between runs."""

    def __init__(self) -> None:
        self.model = embedder.fetch_model()
        self._read = cache(self.model.read)

    def __enter__(self) -> Self:
        cache_folder().mkdir(parents=True, exist_ok=True)
        self._vectors = shelve.open(str(cache_folder() / "benchmark-vectors"))
        return self

    def __exit__(self, *_: object) -> None:
        self._vectors.close()

    def corpus(self, records: Sequence[SetRecord], *, context: bool = True) -> Corpus:
        """Records keep their numbers. Without `context`, they have no thread and no date."""
        rows: list[PassageRow] = []
        for number, record in enumerate(records):
            thread = record.thread if context and record.thread else ""
            moment = datetime.now(UTC)
            if context and record.occurred_at:
                moment = parse_moment(record.occurred_at)
            for draft in writer.drafts_of(Record(title=record.title or "", text=record.text)):
                place = (len(rows), UUID(int=number + 1), draft.span.start, draft.span.end)
                stored = (draft.terms, self._vector(draft.text), self.model.signature)
                rows.append(PassageRow(*place, *stored, thread, moment))
        shard = Shard("", self.model.signature)
        shard.absorb(rows)
        return Corpus([shard])

    def search(self, corpus: Corpus, query: str, *, weighted: bool = True) -> Searched:
        question = Question(query, [])
        vectors = Vectors.of(self._read(query), corpus)
        if not weighted:
            vectors = vectors._replace(weighted=vectors.plain)
        times = NamedTimes.find(corpus, question)
        no_graph = GraphMatches(question, datetime.now(UTC))
        matches = matches_of(corpus, weights_of(times.keywords_of(query), no_graph))
        legs = Legs.search(corpus, matches, lambda: vectors, no_graph)
        return Searched(legs, Traits.of(corpus, query, matches, times.records), times)

    def _vector(self, text: str) -> bytes:
        key = hashlib.sha256(f"{self.model.signature}\n{text}".encode()).hexdigest()
        if key not in self._vectors:
            self._vectors[key] = HalfVector(self.model.embed(text)).to_binary()
        vector: bytes = self._vectors[key]
        return vector
