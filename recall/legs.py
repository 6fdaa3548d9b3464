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
# `python -m benchmarks.fit_ranking` chooses these two.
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
    times: Array


@dataclass(frozen=True)
class Legs:
    """Scores by record, where a leg has found those above 0, and the sum of two by passage."""

    by_record: dict[str, Floats]
    by_passage: Floats
    matches: list[Match]
    # By record, how much nearer than the others it is by chance alone.
    chance: Floats
    # The cosine that a passage has for no good reason.
    usual_cosine: float = 0.0
    # The records that have a passage without a vector.
    unembedded: Sequence[int] = ()
    vectors: Vectors | None = None

    @classmethod
    def search(
        cls,
        corpus: Corpus,
        matches: list[Match],
        embedded: Callable[[], Vectors | None],
        graph: GraphMatches,
    ) -> Self:
        """`embedded` waits for the query's vector, so the other legs go first."""
        keyword = bm25((match[1:] for match in matches), corpus.lengths, corpus.usual_length)
        keyword *= KEYWORD_WEIGHT / (float(keyword.max()) or 1)
        by_record = {"keyword": corpus.best_by_record(keyword)}
        if graph.records:
            by_record["graph"] = _graph(corpus, graph.records)
        chance = _nearer_by_chance(corpus)
        if (vectors := embedded()) is None:
            return cls(by_record, keyword, matches, chance)

        cosines = corpus.cosines(vectors.weighted).clip(_LEAST_COSINE, np.inf)
        unembedded = np.flatnonzero(np.isnan(cosines))
        usual = _usual(corpus.sampled_cosines(vectors.weighted) if corpus.is_narrowed else cosines)
        # Until a passage has a vector, its words speak for both legs.
        cosines[unembedded] = np.where(keyword[unembedded] > 0, usual + keyword[unembedded], 0)
        by_record["vector"] = _less_chance(corpus.best_by_record(cosines), chance)
        waiting = corpus.owners[unembedded].tolist()
        return cls(by_record, keyword + cosines, matches, chance, usual, waiting, vectors)

    def cosines_of(self, corpus: Corpus, record_ids: Collection[UUID]) -> dict[UUID, float]:
        """The vector leg's scores of any records, even those that a narrowed corpus lacks."""
        if self.vectors is None or not record_ids:
            return {}
        scores = self.by_record["vector"]
        if corpus.is_narrowed:
            corpus = corpus.only(record_ids)
            cosines = np.fmax(corpus.cosines(self.vectors.weighted), _LEAST_COSINE)
            scores = _less_chance(corpus.best_by_record(cosines), _nearer_by_chance(corpus))
        numbers = zip(record_ids, corpus.record_numbers(packed(record_ids)), strict=True)
        return {each: float(scores[number]) for each, number in numbers if number != NOBODY}

    def plain_cosines(self, corpus: Corpus, records: Indexes) -> Floats | None:
        """What the vector leg would give these records, if the query's words counted alike."""
        if self.vectors is None:
            return None
        passages, firsts = corpus.passages_of(records)
        cosines = np.fmax(corpus.cosines_of(self.vectors.plain, passages), _LEAST_COSINE)
        return _less_chance(np.maximum.reduceat(cosines, firsts), self.chance[records])

    def held_by(self, corpus: Corpus, records: Indexes, weights: Array) -> Array:
        """The most that the terms of one passage of each record add up to.

        `weights` has rows with a weight for each of the `matches`, and the result a row for each.
        """
        passages, firsts = corpus.passages_of(records)
        is_held = np.zeros((len(self.matches), len(passages)), bool)
        for row, match in zip(is_held, self.matches, strict=True):
            if len(holders := match.passages):
                row[:] = holders.take(holders.searchsorted(passages), mode="clip") == passages
        return np.maximum.reduceat(weights @ is_held, firsts, axis=1)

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
    found = zip(weights, by_rarity(corpus, weights), corpus.holders([*weights]), strict=True)
    return [Match(term, weight, *held) for term, weight, held in found]


def by_rarity(corpus: Corpus, weights: Mapping[str, float]) -> list[float]:
    """Each term's weight, times how rare it is."""
    counts = zip(weights.values(), corpus.count_holders([*weights]), strict=True)
    return [weight * rarity(corpus, holders) for weight, holders in counts]


def rarity(corpus: Corpus, holders: int) -> float:
    return math.log1p((corpus.worded_passage_count - holders + 0.5) / (holders + 0.5))


def bm25(held: Iterable[tuple[float, Array, Array]], lengths: Array, usual_length: float) -> Floats:
    """By passage, from each term's weight, the passages that hold it, and how often each does."""
    scores = np.zeros(len(lengths), np.float32)
    for weight, passages, times in held:
        if len(passages):
            often, places = times.astype(np.float32), passages.astype(np.intp, copy=False)
            relative = lengths.take(places).astype(np.float32) * (K1 * B / usual_length)
            np.add.at(scores, places, weight * often / (often + relative + K1 * (1 - B)))
    return scores


def _nearer_by_chance(corpus: Corpus) -> Floats:
    """By record, what it gains from having many passages."""
    counts = corpus.passage_counts.astype(np.float32)
    # A headline's passage has no end. It is not counted, or a title would cost its record.
    np.subtract.at(counts, corpus.owners.compress(corpus.ends == 0), np.float32(1))
    chance: Floats = CHANCE_COSINE * np.sqrt(np.log(counts.clip(1, np.inf)))
    return chance


def _less_chance(nearest: Floats, chance: Floats) -> Floats:
    """What was found stays above 0."""
    scores: Floats = np.minimum(nearest, (nearest - chance).clip(_LEAST_COSINE, np.inf))
    return scores


def _usual(cosines: Floats) -> float:
    if (is_missing := np.isnan(cosines)).any():
        cosines = cosines[~is_missing]
    return float(cosines.clip(_LEAST_COSINE, np.inf).sum()) / (len(cosines) + _UNRELATED_PASSAGES)


def _graph(corpus: Corpus, strengths: Mapping[UUID, float]) -> Floats:
    scores = np.zeros(corpus.record_count, np.float32)
    numbers = corpus.record_numbers(packed(strengths))
    scores[numbers[numbers != NOBODY]] = np.array([*strengths.values()])[numbers != NOBODY]
    return scores
