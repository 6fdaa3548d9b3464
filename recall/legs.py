"""The three legs. Each scores every record of the corpus, on a scale that suits any corpus."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self
from uuid import UUID

import numpy as np

from memory.index import terms
from memory.index.arrays import NOBODY, Array, Floats, Indexes
from memory.index.corpus import Corpus
from memory.index.shard import packed
from recall.graph.matches import GraphMatches
from recall.query_vector import Vectors

# BM25's usual constants.
K1 = 1.2
B = 0.75
OTHER_NAME_WEIGHT = 0.5
# The best keyword match counts as much as this gain in cosine.
KEYWORD_WEIGHT = 0.5
# The nearest of n passages is nearer by chance alone, by about this much times the root of log n.
CHANCE_COSINE = 0.035
# A few records say little about the usual cosine, so it is taken as if this many more were at 0.
_UNRELATED_PASSAGES = 10
# The vector leg ranks every passage, however unlike the query.
_LEAST_COSINE = 0.001


class Match(NamedTuple):
    """One of the query's terms: how much it tells, the passages that hold it, and how often."""

    term: str
    weight: float
    passages: Indexes
    times: Indexes


@dataclass(frozen=True)
class Legs:
    """Scores by record, where a leg has found those above 0, and the sum of two by passage."""

    by_record: dict[str, Floats]
    by_passage: Floats
    matches: list[Match]
    # The cosine that a passage has for no good reason.
    usual_cosine: float = 0.0
    # The records that have a passage without a vector.
    unembedded: Sequence[int] = ()
    vectors: Vectors | None = None

    @classmethod
    def search(
        cls,
        corpus: Corpus,
        query: str,
        embedded: Callable[[], Vectors | None],
        graph: GraphMatches,
    ) -> Self:
        """`embedded` waits for the query's vector, so the other legs go first."""
        matches = matches_of(corpus, weights_of(query, graph))
        keyword = _keyword(corpus, matches)
        by_record = {"keyword": corpus.best_by_record(keyword)}
        if graph.records:
            by_record["graph"] = _graph(corpus, graph.records)
        chance = _nearer_by_chance(corpus)
        if (vectors := embedded()) is None:
            return cls(by_record, keyword, matches)

        vector = vectors.weighted
        cosines = np.maximum(corpus.cosines(vector), _LEAST_COSINE)
        unembedded = np.isnan(cosines)
        usual = _usual(corpus.sampled_cosines(vector) if corpus.is_narrowed else cosines)
        # Until a passage has a vector, its words speak for both legs.
        cosines[unembedded] = np.where(keyword[unembedded] > 0, usual + keyword[unembedded], 0)
        by_record["vector"] = _vector(corpus, cosines, chance)
        waiting = corpus.owners[unembedded].tolist()
        return cls(by_record, keyword + cosines, matches, usual, waiting, vectors)

    def cosines_of(self, corpus: Corpus, record_ids: Collection[UUID]) -> dict[UUID, float]:
        """The vector leg's scores of any records, even those that a narrowed corpus lacks."""
        if self.vectors is None or not record_ids:
            return {}
        scores = self.by_record["vector"]
        if corpus.is_narrowed:
            corpus = corpus.only(record_ids)
            scores = _scanned(corpus, self.vectors.weighted)
        numbers = zip(record_ids, corpus.record_numbers(packed(record_ids)), strict=True)
        return {each: float(scores[number]) for each, number in numbers if number != NOBODY}

    def plain_cosines(self, corpus: Corpus, records: Sequence[int]) -> Floats | None:
        """What the vector leg would give these records, if the query's words counted alike."""
        if self.vectors is None:
            return None
        ids = list(map(corpus.record_id, records))
        few = corpus.only(ids)
        return _scanned(few, self.vectors.plain)[few.record_numbers(packed(ids))]

    def that_found(self, record: int) -> list[str]:
        return [
            name
            for name, scores in self.by_record.items()
            if scores[record] > (self.usual_cosine if name == "vector" else 0)
        ]


def weights_of(query: str, graph: GraphMatches) -> dict[str, float]:
    """The query's terms, and those of its other spellings and names."""
    versions = filter(terms.is_version, terms.identifiers(query))
    spellings = [*graph.other_names, *map(terms.with_versions_respelled, versions)]
    weights = dict.fromkeys(terms.analyse(" ; ".join(spellings)), OTHER_NAME_WEIGHT)
    return weights | dict.fromkeys(terms.analyse(query), 1.0)


def matches_of(corpus: Corpus, weights: Mapping[str, float]) -> list[Match]:
    wanted = list(weights)
    found = zip(wanted, corpus.count_holders(wanted), corpus.holders(wanted), strict=True)
    return [
        Match(term, weights[term] * rarity(corpus, count), *held) for term, count, held in found
    ]


def held_by_record(corpus: Corpus, weighed: Iterable[tuple[Match, float]]) -> Floats:
    """The most of these weights that the terms of one of its passages add up to."""
    held = np.zeros(corpus.passage_count, np.float32)
    for match, weight in weighed:
        held[match.passages] += weight
    return corpus.best_by_record(held)


def rarity(corpus: Corpus, holders: int) -> float:
    return math.log1p((corpus.worded_passage_count - holders + 0.5) / (holders + 0.5))


def saturated(times: Array, lengths: Array, usual_length: float) -> Floats:
    """How much a term counts that passages of these lengths hold so many times."""
    often = times.astype(np.float32)
    relative = lengths.astype(np.float32) * (K1 * B / usual_length)
    return np.asarray(often / (often + relative + K1 * (1 - B)), np.float32)


def _keyword(corpus: Corpus, matches: Sequence[Match]) -> Floats:
    scores = np.zeros(corpus.passage_count, np.float32)
    for _, weight, passages, times in matches:
        if len(passages):
            lengths = corpus.lengths[passages]
            scores[passages] += weight * saturated(times, lengths, corpus.usual_length)
    best = float(scores.max())
    return scores * (KEYWORD_WEIGHT / best) if best else scores


def _nearer_by_chance(corpus: Corpus) -> Floats:
    """By record, what it gains from having many passages."""
    # A headline's passage has no end. It is not counted, or a title would cost its record.
    counts = np.bincount(corpus.owners[corpus.ends > 0], minlength=corpus.record_count)
    chance: Floats = CHANCE_COSINE * np.sqrt(np.log(counts.clip(1), dtype=np.float32))
    return chance


def _vector(corpus: Corpus, cosines: Floats, chance: Floats) -> Floats:
    """Each record's nearest passage, less that."""
    nearest = corpus.best_by_record(cosines)
    return np.where(nearest > 0, np.maximum(nearest - chance, _LEAST_COSINE), nearest)


def _scanned(corpus: Corpus, query: Floats) -> Floats:
    cosines = np.fmax(corpus.cosines(query), _LEAST_COSINE)
    return _vector(corpus, cosines, _nearer_by_chance(corpus))


def _usual(cosines: Floats) -> float:
    known = np.maximum(cosines[~np.isnan(cosines)], _LEAST_COSINE)
    return float(known.sum()) / (len(known) + _UNRELATED_PASSAGES)


def _graph(corpus: Corpus, strengths: Mapping[UUID, float]) -> Floats:
    scores = np.zeros(corpus.record_count, np.float32)
    numbers = corpus.record_numbers(packed(strengths))
    scores[numbers[numbers != NOBODY]] = np.array([*strengths.values()])[numbers != NOBODY]
    return scores
