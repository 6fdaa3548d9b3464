"""One recall, from the question to the ordered hits."""

from dataclasses import dataclass, field
from functools import cache as once
from functools import partial
from typing import Literal, Self

from django.db.models import Q

from memory.index import cache
from memory.index.corpus import Corpus
from memory.models import Kind
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import UnavailableError
from recall import exact_matches, ranking, relevance, reranker, talk
from recall.candidates import Candidates, Eligible
from recall.features import Traits
from recall.follow_ups import add_follow_ups
from recall.graph.matches import GraphMatches
from recall.hits import Hit, Question
from recall.legs import Legs, matches_of, weights_of
from recall.query_vector import QueryVector, Vectors
from recall.shortlist import Shortlist
from recall.time_marks import TimeMarks

Fusion = Literal["score", "rrf"]
Effort = Literal["fast", "deep"]
WipVisibility = Literal["none", "included", "hidden"]

# Hits read beyond the limit, since marks may yet move some down or hide them.
SPARE_HITS = 5

STILL_EMBEDDING = "Some records are still being embedded; until then only keywords find them."


@dataclass
class Recalled:
    facts: list[JsonObject]
    hits: list[Hit] = field(default_factory=list)
    legs: list[str] = field(default_factory=lambda: ["keyword"])
    wip_visibility: WipVisibility = "none"
    is_degraded: bool = False
    warnings: list[str] = field(default_factory=list)

    def degrade(self, warning: str) -> None:
        self.is_degraded = True
        self.warnings.append(warning)

    def vectors_of(self, query: QueryVector, corpus: Corpus) -> Vectors | None:
        try:
            return query.wait(corpus)
        except UnavailableError as error:
            self.degrade(f"Recall is degraded: only keywords were searched. {error}")
            return None

    def describe(self, legs: Legs, corpus: Corpus) -> None:
        self.legs = list(legs.by_record)
        if legs.vectors and corpus.has_unembedded:
            self.warnings.append(STILL_EMBEDDING)

    def answering(
        self, hits: list[Hit], question: Question, graph: GraphMatches, limit: int
    ) -> Self:
        """With the first of these hits that the question lets it show."""
        if graph.has_wip or any(hit.temporal == "wip" for hit in hits[:limit]):
            self.wip_visibility = "included" if question.include_wip else "hidden"
        self.hits = [hit for hit in hits if question.include_wip or hit.temporal != "wip"][:limit]
        return self


def recall(
    question: Question,
    *,
    kind: Kind | None = None,
    tags: list[str] | None = None,
    only: Q | None = None,
    limit: int = 10,
    fusion: Fusion = "score",
    effort: Effort = "fast",
    vector: QueryVector | None = None,
) -> Recalled:
    """Search the question's namespaces. The caller has checked that it may read them."""
    vector = vector or QueryVector(question.text)
    graph = GraphMatches.find(question)
    corpus = Corpus(cache.current_shards(question.namespaces, vector.model))
    outcome = Recalled(graph.facts)
    if not corpus.record_count:
        outcome.vectors_of(vector, corpus)
        return outcome.answering([], question, graph, limit)

    embedded = once(partial(outcome.vectors_of, vector, corpus))
    eligible = Eligible(question.as_of, kind, tuple(tags or ()), only)
    count = max(limit + SPARE_HITS, reranker.HITS_READ if effort == "deep" else 0)
    named_times = ranking.NamedTimes.find(corpus, question)
    keywords = weights_of(named_times.keywords_of(question.text), graph)
    shortlist = None
    if Shortlist.is_needed(corpus):
        wanted = max(count, ranking.RRF_DEPTH if fusion == "rrf" else 0)
        shortlist = Shortlist(corpus, keywords, embedded, wanted)
        shortlist.add(graph.records)
        shortlist.add_best_records(named_times.by_date, named_times.by_relative_time)
        shortlist.add_best_passages(*exact_matches.suspects(corpus, question.text))

    while True:
        if shortlist:
            corpus = shortlist.corpus()
            named_times = ranking.NamedTimes.find(corpus, question)
        matches = matches_of(corpus, keywords)
        traits = Traits.of(corpus, question.text, matches, named_times.records)
        # Score every record: by its keywords, by its meaning, and by its ties in the graph.
        legs = Legs.search(corpus, matches, embedded, graph)
        if fusion == "rrf":
            parts, scores = {}, ranking.by_reciprocal_rank(corpus, legs, named_times)
        else:
            parts = ranking.parts_of_scores(corpus, legs, traits)
            scores = ranking.by_score(parts, named_times)
        # Read the best records, and the exact matches, from the database.
        candidates = Candidates(corpus, legs, talk.weakened(scores, corpus), eligible, shortlist)
        hits = candidates.best(count, question.text)
        time_marks = TimeMarks(hits, question)
        # A filter, a scan or a successor may need records that the shortlist had left out.
        if not (shortlist and shortlist.has_grown(time_marks.successors())):
            break

    outcome.describe(legs, corpus)
    if effort == "deep":
        try:
            reranker.rerank(hits, corpus, question)
        except UnavailableError as error:
            outcome.degrade(f"Recall is degraded: the hits were not reranked. {error}")
    ranking.lift_asked_kinds(hits, question.text)

    # Bring in what replaced them, mark each against time, and put what holds first.
    hits += candidates.successors(time_marks.successors())
    relevance.judge(hits, question.text, corpus, legs, named_times)
    time_marks.mark(hits)
    graph.mark(hits)
    hits = talk.below_records(time_marks.ordered(hits, graph), corpus, legs, question.text)
    outcome.answering(hits, question, graph, limit)
    ranking.explain(outcome.hits, corpus, parts)
    add_follow_ups(outcome.hits, question, corpus, legs)
    return outcome
