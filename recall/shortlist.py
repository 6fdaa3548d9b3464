"""Chooses the records of a large corpus that are worth ranking.

Every passage gets a rough score, from its keywords and its vector's signs. The best of those get
their true cosine, and the best of these are chosen, with their neighbours in their threads.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from uuid import UUID

import numpy as np
from django.db.models import Aggregate, BinaryField

from memory.index import arrays, embedder, terms
from memory.index import shard as shards
from memory.index.arrays import NOBODY, Array, Floats, Indexes
from memory.index.corpus import Corpus
from memory.index.shard import NO_THREAD, Shard, packed
from memory.models import RecordQuerySet
from recall import context, features, legs, ranking
from recall.query_vector import Vectors

# Records chosen for each hit that is wanted: of all, of a group such as those that hold a string,
# and by each leg alone.
CHOSEN_A_HIT = 22
OF_A_GROUP_A_HIT = 6
BY_A_LEG_A_HIT = 2
# So many passages get their true cosine for each record that is chosen.
RESCORED_A_RECORD = 12

_FEWEST_HITS = 15


class _Packed(Aggregate):
    """Ids in one string, as `packed` gives them."""

    template = "string_agg(uuid_send(%(expressions)s), '')"
    output_field = BinaryField()


@dataclass
class _Scores:
    """One shard's, by passage. They are counted in signs, as `Vectors.agreements` are."""

    shard: Shard
    keyword: Floats
    rough: Floats
    vector: Floats | None
    subjects: Mapping[str, float]
    chosen: list[Array] = field(default_factory=list)

    def best(self, count: int, passages: Array | None = None) -> Array:
        """The records of the best of these passages, or of all: `count` in each of two ways."""
        rough = self.rough if passages is None else self.rough[passages]
        near = arrays.highest(rough, RESCORED_A_RECORD * count)
        near = np.sort(near if passages is None else passages[near])
        cosines = self.cosines(near)
        keywords = self.keyword[near] / self.shard.vectors.signs_a_cosine
        # A record wins by its own score, or by the match that a neighbour lends it.
        lending = self.best_owners(near, cosines + keywords, count)
        own = self.best_owners(near, self.own(near, cosines, keywords), count)
        return arrays.distinct(np.append(lending, own))

    def own(self, passages: Array, cosines: Floats, keywords: Floats) -> Floats:
        """About what the ranking will give them if no neighbour matches better."""
        is_turn = self.shard.thread_keys[self.shard.owners[passages]] != NO_THREAD
        brevity = features.brevity_of(self.shard.lengths[passages]) * is_turn
        is_held = self.shard.postings.holds(terms.hashed(self.subjects), passages)
        subject = (is_held.T * [*self.subjects.values()]).max(axis=1, initial=0)
        parts = ranking.weighed(features.estimate(cosines, keywords, brevity, subject))
        return np.asarray(sum(parts.values()), np.float32)

    def cosines(self, passages: Array) -> Floats:
        if self.vector is None:
            return np.zeros(len(passages), np.float32)
        return np.fmax(self.shard.vectors.cosines(self.vector, passages), 0)

    def best_owners(self, passages: Array, scores: Floats, count: int) -> Array:
        order = passages.argsort()
        owners = self.shard.owners[passages[order]]
        firsts = arrays.bounds_of_runs(owners)[:-1]
        if len(firsts) <= count:
            return owners[firsts]
        return owners[firsts[arrays.highest(np.maximum.reduceat(scores[order], firsts), count)]]

    def with_neighbours(self) -> Array:
        shard, chosen = self.shard, arrays.distinct(np.concatenate(self.chosen, dtype=np.int32))
        in_threads = context.neighbours_of(chosen, shard.previous, shard.following)
        # The neighbours of a record without a thread are those written around it.
        alone = chosen[shard.thread_keys[chosen] == NO_THREAD]
        around = alone[:, None] + np.arange(-context.REACH, context.REACH + 1)
        found = in_threads.ravel(), around.ravel().clip(0, len(shard.times) - 1)
        return arrays.distinct(np.concatenate(found, dtype=np.int32))


class Shortlist:
    """It grows when a step of the recall asks for records that it lacks."""

    def __init__(
        self,
        whole: Corpus,
        weights: Mapping[str, float],
        embedded: Callable[[], Vectors | None],
        hits: int,
    ) -> None:
        self.whole = self._corpus = whole
        self.depth = CHOSEN_A_HIT * max(hits, _FEWEST_HITS)
        self._of_a_group = OF_A_GROUP_A_HIT * max(hits, _FEWEST_HITS)
        self._best_of: dict[str, list[UUID]] = {}
        by_a_leg = BY_A_LEG_A_HIT * max(hits, _FEWEST_HITS)

        # The signs are read outside Python's lock, so the keywords are scored meanwhile.
        by_signs = embedder.threads.submit(_agreements, whole, embedded)
        keywords = _keywords(whole, weights)
        by_keyword = [arrays.highest(each, by_a_leg, above=0) for each in keywords]
        best = max(
            each[worded].max(initial=0) for each, worded in zip(keywords, by_keyword, strict=True)
        )
        for shard, keyword in zip(whole.shards, keywords, strict=True):
            keyword *= shard.vectors.signs_a_cosine * legs.KEYWORD_WEIGHT / (best or 1)
        subjects = features.subjects_among(whole, weights)
        vector, agreements = by_signs.result()
        self._scores = []
        for shard, keyword, worded, rough in zip(
            whole.shards, keywords, by_keyword, agreements, strict=True
        ):
            scores = _Scores(shard, keyword, rough, vector, subjects, [shard.owners[worded]])
            near = arrays.highest(rough, 2 * RESCORED_A_RECORD * by_a_leg)
            scores.chosen.append(scores.best_owners(near, scores.cosines(near), by_a_leg))
            rough += keyword
            scores.chosen.append(scores.best(self.depth))
            if shard.totals.talk:
                deliberate = np.flatnonzero(shard.is_deliberate)
                scores.chosen.append(scores.best(self._of_a_group, deliberate))
            self._scores.append(scores)

    @staticmethod
    def is_needed(corpus: Corpus) -> bool:
        return corpus.passage_count > shards.MOST_SCANNED

    def corpus(self) -> Corpus:
        self._corpus = Corpus(self.whole.shards, [each.with_neighbours() for each in self._scores])
        return self._corpus

    def has_grown(self, needed: Collection[UUID]) -> bool:
        """Add these. Returns whether the last `corpus` lacks any of them, or of a `best_of`."""
        ids = packed(chain(needed, *self._best_of.values()))
        is_known = self.whole.record_numbers(ids) != NOBODY
        self.add(needed)
        return bool((self._corpus.record_numbers(ids)[is_known] == NOBODY).any())

    def add(self, record_ids: Iterable[UUID]) -> None:
        ids = packed(record_ids)
        for scores in self._scores:
            numbers = scores.shard.record_numbers(ids)
            scores.chosen.append(numbers[numbers != NOBODY])

    def add_best_passages(self, *groups: Indexes) -> None:
        """The best of each group, by their numbers in the whole."""
        first = 0
        for scores in self._scores:
            for own in _within(groups, first, len(scores.shard.owners)):
                scores.chosen.append(scores.best(self._of_a_group, own))
            first += len(scores.shard.owners)

    def add_best_records(self, *groups: Indexes) -> None:
        first = 0
        for scores in self._scores:
            for own in _within(groups, first, len(scores.shard.times)):
                scores.chosen.append(scores.best(self.depth, scores.shard.passages_of(own)))
            first += len(scores.shard.times)

    def best_of(self, name: str, records: RecordQuerySet) -> list[UUID]:
        """Add the best of these records, and return their ids. Each `name` is queried once."""
        if name not in self._best_of:
            found = records.order_by().aggregate(ids=_Packed("id"))["ids"] or b""
            self._best_of[name] = []
            for scores in self._scores:
                shard = scores.shard
                numbers = shard.record_numbers(np.frombuffer(found, "V16"))
                best = scores.best(self.depth, shard.passages_of(numbers[numbers != NOBODY]))
                scores.chosen.append(best)
                self._best_of[name] += map(shard.record_id, best)
        return self._best_of[name]


def _within(groups: Iterable[Indexes], first: int, count: int) -> list[Indexes]:
    """Of each group that has any, the numbers that fall in one shard, as it counts them."""
    own = (group[(group >= first) & (group < first + count)] - first for group in groups)
    return [group for group in own if len(group)]


def _agreements(
    whole: Corpus, embedded: Callable[[], Vectors | None]
) -> tuple[Floats | None, list[Floats]]:
    if (vectors := embedded()) is None:
        return None, [np.zeros(len(shard.owners), np.float32) for shard in whole.shards]
    return vectors.weighted, [shard.vectors.agreements(vectors.weighted) for shard in whole.shards]


def _keywords(whole: Corpus, weights: Mapping[str, float]) -> list[Floats]:
    """BM25, by shard and passage."""
    hashes, rarities = terms.hashed(weights), legs.by_rarity(whole, weights)
    found = []
    for shard in whole.shards:
        held = (
            (rarities[place], rows, times) for place, rows, times in shard.postings.find(hashes)
        )
        found.append(legs.bm25(held, shard.lengths, whole.usual_length))
    return found
