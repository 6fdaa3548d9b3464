"""Fits the hits' texts into a budget of characters."""

import re
from collections.abc import Sequence

from memory.index import terms

# Less than this tells nothing, so a tight budget goes to the first hits.
LEAST_USEFUL = 200
_PIECE = re.compile(r"\S{1,40}\s*(?:\S{1,40}\s*){0,3}")
_ELLIPSIS = "…"


def fit(passages: Sequence[str], query: str, budget: int) -> list[str]:
    """The passages, with the longest cut evenly, each around the query's words."""
    share = max(_even_share([len(passage) for passage in passages], budget), LEAST_USEFUL)
    wanted = set(terms.analyse(query))
    texts = []
    for passage in passages:
        texts.append(_cut(passage, wanted, min(share, budget)))
        budget -= len(texts[-1])
    return texts


def cut(passage: str, query: str, size: int) -> str:
    return _cut(passage, set(terms.analyse(query)), size)


def _even_share(lengths: list[int], budget: int) -> int:
    """The most that any one may have, when the short ones leave their rest to the others."""
    for taken, length in enumerate(sorted(lengths)):
        if length > (share := budget // (len(lengths) - taken)):
            return share
        budget -= length
    return max(lengths, default=0)


def _cut(passage: str, wanted: set[str], size: int) -> str:
    if len(passage) <= size:
        return passage
    room = size - 2 * len(_ELLIPSIS)
    if room <= 0:
        return ""
    start = _best_start(passage, wanted, room)
    end = start + room
    opening = _ELLIPSIS if start else ""
    return opening + passage[start:end].rstrip() + (_ELLIPSIS if end < len(passage) else "")


def _best_start(passage: str, wanted: set[str], room: int) -> int:
    """Where the stretch with the most of the query's terms begins, with those in its middle."""
    pieces = list(_PIECE.finditer(passage))
    matches = [
        (piece.start(), piece.end(), found)
        for piece in pieces
        if (found := wanted.intersection(terms.analyse(piece[0])))
    ]
    stretches = [
        [match for match in matches[first:] if match[1] <= start + room] or [matches[first]]
        for first, (start, _, _) in enumerate(matches)
    ]
    if not stretches:
        return 0
    best = max(stretches, key=lambda each: len(set().union(*(found for _, _, found in each))))
    start, end = best[0][0], best[-1][1]
    ideal = min(start - max(room - (end - start), 0) // 2, len(passage) - room)
    return next(piece.start() for piece in pieces if piece.start() >= ideal) if ideal > 0 else 0
