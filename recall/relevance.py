"""Whether a hit bears on its query at all.

The ranking's score cannot say, since it is scaled to the best hit, however poor that is.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from memory.index import embedder, terms
from memory.index.arrays import Array, Indexes
from memory.index.corpus import Corpus
from recall import ranking
from recall.everyday import EVERYDAY_TERMS, subject_terms
from recall.hits import Hit
from recall.legs import Legs, rarity


class Evidence(NamedTuple):
    cosine: float
    # The query's terms that one passage holds. A term that only it holds counts as about 1.
    rare_terms: float
    # The best of many passages is nearer by chance.
    log_passages: float
    # 1 if the query has a name that no record has, which suggests another project.
    unknown_name: float


# These five are as `python -m benchmarks.fit_relevance` prints them.
WEIGHTS = Evidence(cosine=13.8, rare_terms=2.0, log_passages=-0.98, unknown_name=-1.5)
BIAS = -2.4
# Of other projects' questions, 8% have a hit above 0, and 10%, 30% and 55% one above these.
WEAK = -0.5
FAIR = -2.0
FAINT = -3.2

# The weights were fitted within these bounds.
MOST_RARE_TERMS = 4
FEWEST_PASSAGES, MOST_PASSAGES = 4, 2000

EVERYDAY_WEIGHT = 0.3
# For holding a rare string as it was typed.
LITERAL = 1.5
# For the record whose label the query gives.
LABELLED = 3.0
# A hit matches outright if it holds this share of the query's terms, weighed by their rarity.
MOST_TERMS = 0.75
# A passage without a vector is taken to have this cosine, if it holds all of the query's terms.
COSINE_OF_ALL_TERMS = 0.8
# In a smaller project, a fair match is likely to be the answer. That helps only the best hit.
SMALL_PROJECT_PASSAGES = 200

_NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w+")
_OUTRIGHT_LEGS = {"label", "literal"}


@dataclass(frozen=True)
class Level:
    # Unless one hit reaches this, none bears on the query.
    best: float
    # Each other needs this relevance of its own, or else this share of the best score, as a turn
    # has that answers the question before it.
    others: float
    share_of_score: float
    takes_outright_matches: bool


# For one who asked, and for one who did not.
LENIENT = Level(best=FAINT, others=FAINT, share_of_score=0.55, takes_outright_matches=True)
STRICT = Level(best=0, others=FAIR, share_of_score=0.65, takes_outright_matches=False)


def sift(hits: Sequence[Hit], level: Level) -> list[Hit]:
    """Those of one recall's hits that bear on its query, in their order."""
    outright = [hit.is_outright_match and level.takes_outright_matches for hit in hits]
    best = max((hit.relevance for hit in hits), default=-math.inf)
    if best < level.best and not any(outright):
        return []
    least_score = level.share_of_score * max(hit.score for hit in hits)
    # The reranker spreads the scores, which must not cost a hit that a fast recall would give.
    least_unreranked = level.share_of_score * max(hit.score / hit.reranked_by for hit in hits)
    return [
        hit
        for hit, is_outright in zip(hits, outright, strict=True)
        if is_outright
        or hit.relevance == best >= level.best
        or hit.own_relevance >= level.others
        or hit.score >= least_score
        or hit.score / hit.reranked_by >= least_unreranked
    ]


def are_weak(hits: Sequence[Hit]) -> bool:
    return not any(hit.is_outright_match or hit.relevance >= WEAK for hit in hits)


def judge(
    hits: Sequence[Hit], query: str, corpus: Corpus, legs: Legs, named_times: ranking.NamedTimes
) -> None:
    """Set each hit's `relevance`, `own_relevance` and `is_outright_match`."""
    records = np.array([corpus.record_number(hit.record.id) or 0 for hit in hits], np.int64)
    evidence, shares = evidence_for(records, query, corpus, legs)
    relevances = evidence @ WEIGHTS + BIAS
    is_of_that_time = (records[:, None] == named_times.records).any(axis=1)
    # "What did we decide?" has no subject but a kind.
    kinds = ranking.asked_kinds(query) if len(subject_terms(query)) <= 1 else set()
    smallness = max(math.log(SMALL_PROJECT_PASSAGES) - _log_passages(corpus), 0)
    for place, hit in enumerate(hits):
        hit.relevance = float(relevances[place]) + LITERAL * ("literal" in hit.legs)
        if "label" in hit.legs:
            hit.relevance = max(hit.relevance, LABELLED)
        hit.own_relevance = hit.relevance + WEIGHTS.log_passages * smallness
        hit.is_outright_match = bool(
            _OUTRIGHT_LEGS.intersection(hit.legs)
            or shares[place] >= MOST_TERMS
            or is_of_that_time[place]
            or hit.record.kind in kinds
            or ("graph" in hit.legs and legs.by_record["graph"][records[place]] >= 1)
        )


def evidence_for(records: Indexes, query: str, corpus: Corpus, legs: Legs) -> tuple[Array, Array]:
    """A row of `Evidence` for each record, and the share of the query's terms that it holds."""
    # Other spellings and names, which the keyword leg adds, are no part of that share.
    own = set(terms.analyse(query))
    asked = [match.weight * (match.term in own) for match in legs.matches]
    telling = [
        match.weight * (EVERYDAY_WEIGHT if match.term in EVERYDAY_TERMS else 1)
        for match in legs.matches
    ]
    of_asked, of_telling = legs.held_by(corpus, records, np.array([asked, telling]))
    shares, rare_terms = of_asked / (sum(asked) or 1), of_telling / rarity(corpus, holders=0)
    cosines = COSINE_OF_ALL_TERMS * shares
    if (plain := legs.plain_cosines(corpus, records)) is not None:
        measured = embedder.load().above_chance(plain)
        is_waiting = np.isin(records, legs.unembedded) if legs.unembedded else False
        cosines = np.where(is_waiting, cosines, measured)
    names = terms.analyse(" ".join([*terms.identifiers(query), *_NAME.findall(query)]))
    unknown = {match.term for match in legs.matches if not len(match.passages)}
    evidence = np.empty((len(records), len(Evidence._fields)))
    evidence[:, 0], evidence[:, 1] = cosines, np.minimum(rare_terms, MOST_RARE_TERMS)
    evidence[:, 2:] = _log_passages(corpus), not unknown.isdisjoint(names)
    return evidence, shares


def _log_passages(corpus: Corpus) -> float:
    return math.log(min(max(corpus.worded_passage_count, FEWEST_PASSAGES), MOST_PASSAGES))
