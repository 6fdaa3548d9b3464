"""Whether a hit bears on its query at all.

The ranking's score cannot say, since it is scaled to the best hit, however poor that is.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memory.index.arrays import Floats
from memory.index.corpus import Corpus
from recall.hits import Hit
from recall.legs import Legs

# The relevance that a hit needs to be shown to one who asked, and to one who did not.
LENIENT = 0.1
STRICT = 0.5


class Evidence(NamedTuple):
    cosine: float
    # The share of the query's terms that the hit holds, each weighed by its rarity.
    held: float


WEIGHTS = Evidence(cosine=12.0, held=6.0)
BIAS = -7.0


def judge(hits: Sequence[Hit], corpus: Corpus, legs: Legs) -> None:
    """Give each hit its relevance."""
    numbers = [corpus.record_number(hit.record.id) or 0 for hit in hits]
    chances = 1 / (1 + np.exp(-(evidence_for(numbers, corpus, legs) @ WEIGHTS + BIAS)))
    for hit, chance in zip(hits, chances.tolist(), strict=True):
        hit.relevance = 1.0 if "label" in hit.legs else chance


def evidence_for(records: Sequence[int], corpus: Corpus, legs: Legs) -> Floats:
    """A row of `Evidence` for each record."""
    whole = sum(match.weight for match in legs.matches) or 1.0
    by_passage = np.zeros(corpus.passage_count, np.float32)
    for match in legs.matches:
        by_passage[match.passages] += match.weight / whole
    held = corpus.best_by_record(by_passage)[records]
    cosines = legs.by_record["vector"][records] if "vector" in legs.by_record else held
    return np.column_stack([cosines, held])
