"""Which namespace a record is most like, if it is like any."""

import math
from collections.abc import Sequence
from uuid import UUID

import numpy as np

from memory.index import cache, embedder
from memory.index.arrays import Floats
from memory.index.shard import Shard
from memory.models import Passage, Record
from prism_host.protocol.errors import UnavailableError

# The cosine at which two passages are about one thing. The best of many unrelated passages gets
# nearer by chance, so the bar rises with each tenfold of a namespace's size.
_RELATED = 0.32
_PER_TENFOLD = 0.04


def closest_namespaces(records: Sequence[Record], namespaces: Sequence[str]) -> dict[UUID, str]:
    """Judged by each record's opening passage. Empty while the embedder is broken."""
    try:
        model = embedder.load().signature
    except UnavailableError:
        return {}
    embedded = Passage.objects.filter(record__in=records, model=model, end__gt=0)
    openings = embedded.order_by("record_id", "start").distinct("record_id")
    shards = [shard for shard in cache.current_shards(namespaces, model) if len(shard.owners)]
    closest = {}
    for record_id, stored in openings.values_list("record_id", "vector"):
        vector = np.asarray(stored, np.float32)
        margins = {shard.namespace: _margin(shard, vector) for shard in shards}
        if max(margins.values(), default=0) > 0:
            closest[record_id] = max(margins, key=margins.__getitem__)
    return closest


def _margin(shard: Shard, vector: Floats) -> float:
    [(_, cosines)] = shard.near(vector[None], with_talk=True)
    bar = _RELATED + _PER_TENFOLD * math.log10(len(shard.owners))
    return float(np.nan_to_num(cosines).max()) - bar
