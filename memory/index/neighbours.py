"""Finds the earlier records that a text may follow up: those on the same subject.

It cannot tell whether the text outdates them, repeats them or adds to them. Nothing tried could.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, Self
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memory.index import arrays, embedder
from memory.index.arrays import Floats, Indexes
from memory.index.shard import NOBODY, UNDATED, Shard, packed


class Evidence(NamedTuple):
    """What speaks for a pair of passages. The last three are of the later one alone."""

    cosine: float
    # The logarithm of its place among the nearest passages.
    place: float
    # How much of the earlier passage the later one repeats, with rare terms counting most.
    coverage: float
    # What they share, against the most that any of the nearest passages shares.
    lead: float
    rarest_shared_term: float
    # The logarithm of the project's size. The more it holds, the likelier a note is a follow-up.
    size: float
    has_word_of_change: float
    has_negation: float
    # How far its vector leans towards sentences that tell of a change.
    leaning: float


# A logistic regression, fitted by `python -m benchmarks.fit_pairs`. A score of 0 is the bar at
# which a write is told of an earlier record.
WEIGHTS = Evidence(0.15, -0.74, 2.52, 3.13, 3.38, 1.63, 1.41, 0.4, 3.69)
BIAS = -15.64

# "It listens on 9090" after "It listens on 8080" tells of no change, and the labels count no
# repeat as a pair. So what nearly restates a passage scores at least this, by its cosine.
_RESTATING_COSINE, _RESTATING_COVERAGE = 0.7, 0.3
_RESTATING_SCORES = 1.0, 3.0

# Terms are compared for this many passages, the nearest by cosine.
SHORTLIST = 40
_LATER_SHORTLIST = 10
_UNRELATED_COSINE = 0.25
# Each costs a scan of the namespace, so the end of a very long record is not compared.
MOST_PROBES = 50
# In a young project every term is rare, so rarity is taken as if it had this many more passages.
_UNRELATED_PASSAGES = 100
# The sizes that the weights were fitted on. Beyond them, size is no further evidence.
_FITTED_SIZES = 300, 500
# This share of a project's passages is above the unrelated cosine. It falls by e with each step.
_SHARE_ABOVE, _COSINE_STEP = 0.2, 0.075
# The index keeps a passage's length and not its terms, so each counts as this rare.
_USUAL_RARITY = 0.55

_CHANGE = re.compile(
    r"""\b(?: now | no\ longer | no\ more | any\ ?more | instead | rather\ than | as\ of | used\ to
    | formerly | previously | gone | legacy | obsolete | stale | outdated | split | rewritten
    | rewrote | (?: mov | renam | replac | remov | deprecat | migrat | retir | supersed ) e[ds]
    | (?: chang | relocat | merg | consolidat | upgrad | downgrad | rais | increas | reduc | decreas
        | disabl | delet | updat | lower | bump | swapp | rework | fold | revert | dropp ) ed
    | switch(?:ed|es|ing) | replacing | dropping | drops | reverts )\b | -> | →""",
    re.IGNORECASE | re.VERBOSE,
)
_NEGATION = re.compile(r"\b(?:no|not|never|only|just)\b|n['\u2019]t\b", re.IGNORECASE)
# Each tells of a change, and then of the same thing at rest.
_CONTRASTS = [
    ("We moved the cache to disk.", "The cache is on disk."),
    ("The flag was removed.", "The flag is optional."),
    ("Renamed the module to core.", "The module is called core."),
    ("The job no longer runs at night.", "The job runs at night."),
    ("Switched the tests to pytest.", "The tests use pytest."),
    ("The timeout is now ten seconds.", "The timeout is ten seconds."),
    ("Replaced the parser with a library.", "The parser is a library."),
    ("Dropped support for the old format.", "It supports the format."),
    ("Use the new endpoint instead.", "Use the endpoint."),
    ("That command is deprecated and gone.", "That command lists files."),
]


@dataclass(frozen=True)
class Probe:
    """A passage of the record whose neighbours are sought."""

    start: int
    terms: bytes
    vector: Floats
    # The last three of `Evidence`.
    signs_of_change: tuple[float, float, float]

    @classmethod
    def of(cls, text: str, start: int, terms: bytes, vector: Floats) -> Self:
        leaning = float(vector @ direction_of_change(embedder.load()))
        signs = bool(_CHANGE.search(text)), bool(_NEGATION.search(text)), leaning
        return cls(start, terms, vector, signs)


class Neighbour(NamedTuple):
    record_id: UUID
    score: float
    # Where its passage begins, and where the probe does that is most like it.
    start: int
    probe_start: int


class Subject(NamedTuple):
    """A record whose neighbours are sought."""

    record_id: UUID
    happened_at: datetime | None
    probes: Sequence[Probe]
    # Its own other revisions are left out, since they would outdo every true neighbour.
    revisions: Iterable[UUID] = ()


class _Near(NamedTuple):
    """Passages among which are a probe's nearest, and what tells which of them count."""

    passages: Indexes
    owners: arrays.Array
    times: Indexes
    # A headline's passage has no terms to compare.
    is_worded: NDArray[np.bool_]
    cosines: Floats


def around(
    shard: Shard, subjects: Sequence[Subject], above: float = -math.inf
) -> Iterator[tuple[list[Neighbour], set[UUID]]]:
    """Each one's earlier neighbours that score `above` that, best first, and the nearest later.

    Of two that happened in one second, the first to be stored is the earlier.
    """
    subjects = [each._replace(probes=each.probes[:MOST_PROBES]) for each in subjects]
    near = _near_each(shard, [probe for subject in subjects for probe in subject.probes])
    for subject in subjects:
        yield _around(shard, subject, islice(near, len(subject.probes)), above)


def _near_each(shard: Shard, probes: Sequence[Probe]) -> Iterator[_Near]:
    vectors = np.array([probe.vector for probe in probes])
    # Talk is never paired.
    for passages, rows in shard.near(vectors, with_talk=False):
        owners = shard.owners.take(passages)
        columns = passages, owners, shard.times.take(owners), shard.ends.take(passages) > 0
        for cosines in rows:
            yield _Near(*columns, cosines)


def _around(
    shard: Shard, subject: Subject, near_each: Iterable[_Near], above: float
) -> tuple[list[Neighbour], set[UUID]]:
    own = shard.record_numbers(packed([subject.record_id, *subject.revisions])).tolist()
    is_stored = own[0] != NOBODY
    number = own[0] if is_stored else len(shard.times)
    moment = int(subject.happened_at.timestamp()) if subject.happened_at else UNDATED

    # Of a passage: the start of its probe, its record's number, its own start, and its score.
    matches: list[tuple[int, int, int, float]] = []
    later: set[int] = set()
    for probe, near in zip(subject.probes, near_each, strict=True):
        passages, owners, times, is_worded, cosines = near
        is_earlier = (times < moment) | ((times == moment) & (owners < number))
        after, before = ~is_earlier & (times != UNDATED), is_earlier & is_worded
        for each in own:
            is_other = owners != each
            after &= is_other
            before &= is_other
        later.update(owners[nearest(cosines, after, _LATER_SHORTLIST)].tolist())
        if moment != UNDATED and len(best := nearest(cosines, before, SHORTLIST)):
            chosen = passages[best]
            evidence = evidence_for(shard, probe, chosen, cosines[best], is_stored=is_stored)
            columns = owners[best], shard.starts[chosen], scores(evidence)
            matches += zip([probe.start] * len(best), *map(np.ndarray.tolist, columns), strict=True)
    return _by_record(shard, matches, len(subject.probes), above), set(map(shard.record_id, later))


def _by_record(
    shard: Shard, matches: Sequence[tuple[int, int, int, float]], probe_count: int, above: float
) -> list[Neighbour]:
    # A record scores no higher than its best passage.
    promising = {owner for _, owner, _, score in matches if score > above}
    # By a record's number and each probe's start: the score and start of its best passage.
    found: dict[int, dict[int, tuple[float, int]]] = defaultdict(dict)
    for probe_start, owner, start, score in matches:
        if owner in promising and score > found[owner].setdefault(probe_start, (score, start))[0]:
            found[owner][probe_start] = score, start
    earlier = []
    for owner, best in found.items():
        if (score := _as_a_whole(best.values(), probe_count)) > above:
            probe_start, (_, start) = max(best.items(), key=lambda match: match[1][0])
            earlier.append(Neighbour(shard.record_id(owner), score, start, probe_start))
    return sorted(earlier, key=lambda each: -each.score)


def _as_a_whole(matches: Iterable[tuple[float, int]], probe_count: int) -> float:
    """The score at the mean odds of all probes: one of many often matches by chance."""
    return math.log(sum(math.exp(score) for score, _ in matches) / probe_count)


def nearest(cosines: Floats, is_eligible: NDArray[np.bool_], count: int) -> Indexes:
    """The eligible passages with the highest cosines, newest first."""
    eligible = (is_eligible & (cosines > _UNRELATED_COSINE)).nonzero()[0]
    if len(eligible) > count:
        eligible = np.sort(eligible[cosines.take(eligible).argpartition(-count)[-count:]])
    return eligible[::-1]


def evidence_for(
    shard: Shard, probe: Probe, passages: Indexes, cosines: Floats, *, is_stored: bool = False
) -> Floats:
    """A row of `Evidence` for each of these passages, whose cosines with the probe are given."""
    terms = arrays.distinct(np.frombuffer(probe.terms, "<u4"))
    holders = shard.postings.count_rows(terms) - is_stored
    size = len(shard.owners) + _UNRELATED_PASSAGES
    rarities = np.log(size / (np.maximum(holders, 0) + 0.5)) / math.log(size / 0.5)
    shared = shard.postings.holds(terms, passages) * rarities[:, None]
    in_common = shared.sum(axis=0)
    columns = (
        cosines,
        np.log1p((cosines > cosines[:, None]).sum(axis=1) + _nearer_by_chance(size, cosines)),
        np.minimum(in_common / (_USUAL_RARITY * shard.lengths[passages] + 1), 1),
        in_common / in_common.max(initial=0.01),
        shared.max(axis=0, initial=0),
        math.log(min(max(size, _FITTED_SIZES[0]), _FITTED_SIZES[1])),
        *probe.signs_of_change,
    )
    evidence = np.empty((len(passages), len(columns)), np.float32)
    for place, column in enumerate(columns):
        evidence[:, place] = column
    return evidence


def _nearer_by_chance(size: int, cosines: Floats) -> Floats:
    """Being nearest among few says little, so a young project is counted as if it had grown."""
    missing = max(_FITTED_SIZES[1] - size, 0)
    nearer: Floats = missing * _SHARE_ABOVE * np.exp((_UNRELATED_COSINE - cosines) / _COSINE_STEP)
    return nearer


def scores(evidence: Floats, weights: Sequence[float] = WEIGHTS, bias: float = BIAS) -> Floats:
    fitted = evidence @ np.array(weights, np.float32) + bias
    columns = Evidence(*evidence.T)
    restates = (columns.cosine > _RESTATING_COSINE) & (columns.coverage > _RESTATING_COVERAGE)
    least = np.interp(columns.cosine, (_RESTATING_COSINE, 1), _RESTATING_SCORES)
    raised: Floats = np.where(restates, np.maximum(fitted, least), fitted)
    return raised


@lru_cache(maxsize=1)
def direction_of_change(model: embedder.Embedder) -> Floats:
    steps = [model.embed(changed) - model.embed(at_rest) for changed, at_rest in _CONTRASTS]
    direction: Floats = np.sum(steps, axis=0)
    return direction / float(np.linalg.norm(direction))
