"""Fits the hits' texts into a budget of characters."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

from memory.index import terms

# Less than this tells nothing, so a tight budget goes to the first hits.
LEAST_USEFUL = 200
_PIECE = re.compile(r"\S{1,40}\s*(?:\S{1,40}\s*){0,3}")
_ELLIPSIS = "…"


def fit(passages: Sequence[str], query: str, budget: int) -> list[str]:
    """The passages, with the longest cut evenly, each around the query's words."""
    share = max(_even_share([len(passage) for passage in passages], budget), LEAST_USEFUL)
    wanted = _terms_of(query)
    texts = []
    for passage in passages:
        texts.append(_cut(passage, wanted, min(share, budget)))
        budget -= len(texts[-1])
    return texts


def cut(passage: str, query: str, size: int) -> str:
    return _cut(passage, _terms_of(query), size)


@lru_cache(maxsize=32)
def _terms_of(query: str) -> frozenset[str]:
    return frozenset(terms.analyse(query))


@lru_cache(maxsize=10_000)
def _terms_in(word: str) -> tuple[str, ...]:
    return tuple(terms.analyse(word))


def _even_share(lengths: list[int], budget: int) -> int:
    """The most that any one may have, when the short ones leave their rest to the others."""
    for taken, length in enumerate(sorted(lengths)):
        if length > (share := budget // (len(lengths) - taken)):
            return share
        budget -= length
    return max(lengths, default=0)


def _cut(passage: str, wanted: frozenset[str], size: int) -> str:
    if len(passage) <= size:
        return passage
    room = size - 2 * len(_ELLIPSIS)
    if room <= 0:
        return ""
    start = _best_start(passage, wanted, room)
    end = start + room
    opening = _ELLIPSIS if start else ""
    return opening + passage[start:end].rstrip() + (_ELLIPSIS if end < len(passage) else "")


def _word_by_word(text: str) -> Iterable[str]:
    return chain.from_iterable(map(_terms_in, text.split()))


def _best_start(passage: str, wanted: frozenset[str], room: int) -> int:
    """Where the stretch with the most of the query's terms begins, with those in its middle."""
    if not wanted:
        return 0
    pieces = list(_PIECE.finditer(passage))
    # Only a word with its number, as in "ADR 7", makes a term across a space.
    analyse = terms.analyse if any("#" in term for term in wanted) else _word_by_word
    matches = [
        (piece.start(), piece.end(), found)
        for piece in pieces
        if (found := wanted.intersection(analyse(piece[0])))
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
