"""One recall, from the question to the ordered hits."""

from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from django.db.models import Q

from memory.index import cache, embedder
from memory.index.arrays import Floats
from memory.index.corpus import Corpus
from memory.models import Kind
from prism_host.protocol.errors import UnavailableError
from recall import deep
from recall.candidates import Candidates, Eligible
from recall.fusion import OfThatTime, by_reciprocal_rank, by_score
from recall.hooks import GraphMatches, Hit, Question, graph
from recall.kinds import lift_asked_kinds
from recall.legs import Legs
from recall.timeline import Timeline

Fusion = Literal["score", "rrf"]
Effort = Literal["fast", "deep"]
WipVisibility = Literal["none", "included", "hidden"]

# Hits read beyond the limit, since marks may yet move some down or hide them.
SPARE_HITS = 5

REBUILD_DUE = (
    "Recall is degraded: some vectors were made by another embedding model, so only keywords find "
    "their records. A rebuild is due: run `prism index rebuild`."
)
STILL_EMBEDDING = "Some records are still being embedded; until then only keywords find them."


@dataclass
class Recalled:
    reading: GraphMatches
    hits: list[Hit] = field(default_factory=list)
    legs: list[str] = field(default_factory=lambda: ["keyword"])
    wip_visibility: WipVisibility = "none"
    is_degraded: bool = False
    warnings: list[str] = field(default_factory=list)

    def degrade(self, warning: str) -> None:
        self.is_degraded = True
        self.warnings.append(warning)


def recall(
    question: Question,
    *,
    kind: Kind | None = None,
    tags: list[str] | None = None,
    only: Q | None = None,
    limit: int = 10,
    fusion: Fusion = "score",
    effort: Effort = "fast",
) -> Recalled:
    """Search the question's namespaces. The caller has checked that it may read them."""
    vector = _QueryVector(question.text)
    outcome = Recalled(graph.read(question))
    corpus = Corpus(cache.current_shards(question.namespaces, vector.model))
    hits = []
    if corpus.record_count:
        of_that_time = OfThatTime.find(corpus, question)
        keywords = of_that_time.keywords_of(question.text)
        legs = Legs.search(corpus, keywords, partial(vector.wait, outcome), outcome.reading)
        _describe(corpus, legs, outcome)
        if fusion == "rrf":
            scores = by_reciprocal_rank(corpus, legs, of_that_time)
        else:
            scores = by_score(corpus, legs, question.text, of_that_time)
        eligible = Eligible(question.as_of, kind, tuple(tags or ()), only)
        candidates = Candidates(corpus, legs, scores, eligible)
        hits = _ranked(candidates, question, limit + SPARE_HITS, effort, outcome)
    else:
        vector.wait(outcome)

    if outcome.reading.has_wip or any(hit.temporal == "wip" for hit in hits[:limit]):
        outcome.wip_visibility = "included" if question.include_wip else "hidden"
    outcome.hits = [hit for hit in hits if question.include_wip or hit.temporal != "wip"][:limit]
    return outcome


def _ranked(
    candidates: Candidates, question: Question, count: int, effort: Effort, outcome: Recalled
) -> list[Hit]:
    hits = candidates.best(max(count, deep.HITS_READ) if effort == "deep" else count, question.text)
    if effort == "deep":
        try:
            deep.rerank(hits, candidates.corpus, question)
        except UnavailableError as error:
            outcome.degrade(f"Recall is degraded: the hits were not reranked. {error}")
    lift_asked_kinds(hits, question.text)
    timeline = Timeline(hits, question)
    hits += candidates.successors(timeline.successors())
    timeline.mark(hits)
    outcome.reading.mark(hits)
    return timeline.ordered(hits, outcome.reading)


class _QueryVector:
    """Embedded on another thread, while the graph, the index and the keywords are looked up."""

    def __init__(self, query: str) -> None:
        self._vector: Future[Floats]
        try:
            model = embedder.load()
        except UnavailableError as error:
            # Without a model, no stored vector is of use.
            self.model, self._vector = "", Future()
            self._vector.set_exception(error)
        else:
            self.model, self._vector = model.signature, embedder.threads.submit(model.embed, query)

    def wait(self, outcome: Recalled) -> Floats | None:
        try:
            return self._vector.result()
        except UnavailableError as error:
            outcome.degrade(f"Recall is degraded: only keywords were searched. {error}")
            return None


def _describe(corpus: Corpus, legs: Legs, outcome: Recalled) -> None:
    outcome.legs = list(legs.by_record)
    if legs.has_unembedded and corpus.has_foreign_vectors:
        outcome.degrade(REBUILD_DUE)
    elif legs.has_unembedded:
        outcome.warnings.append(STILL_EMBEDDING)
