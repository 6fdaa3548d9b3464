"""The few records that bear on what a user typed, who did not ask for any."""

import re
from collections.abc import Sequence

from django.db.models import Q

from memory.index import terms
from recall import relevance, search
from recall.hits import Hit, Question

MOST_QUERIES = 3
LONGEST_QUERY = 300

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
# What steers any agent in any project, and so names no subject.
_EVERYDAY = frozenset(
    terms.analyse(
        "yes no ok okay go on ahead continue please thanks run test commit push fix try it good"
    )
)


def recall(
    prompt: str, namespaces: Sequence[str], *, limit: int = 4, only: Q | None = None
) -> list[Hit]:
    """Best first, and mostly none. The caller has checked that it may read the namespaces."""
    hits = [
        hit
        for query in queries_of(prompt)
        for hit in search.recall(Question(query, namespaces), only=only, limit=limit).hits
        if hit.relevance >= relevance.STRICT
    ]
    return list({hit.record.id: hit for hit in hits}.values())[:limit]


def queries_of(prompt: str) -> list[str]:
    pieces = _SENTENCE_END.split(prompt) if len(prompt) > LONGEST_QUERY else [prompt]
    queries = (piece[:LONGEST_QUERY] for piece in pieces)
    return [each for each in queries if set(terms.analyse(each)) - _EVERYDAY][:MOST_QUERIES]
