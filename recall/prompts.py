"""The few records that bear on what a user typed, who did not ask for any."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from uuid import UUID

import numpy as np
from django.db.models import Q

from memory.index import cache, embedder
from memory.index.corpus import Corpus
from prism_host.protocol.errors import UnavailableError
from recall import relevance, search
from recall.everyday import subject_terms
from recall.hits import Hit, Question
from recall.legs import matches_of

MOST_HITS = 6
MOST_QUERIES = 3
# One vector says little about a longer text, so a prompt is asked a sentence or a line at a time.
LONGEST_QUERY = 240
# A sentence without an end, as in dictation, is asked in overlapping stretches of this many words.
STRETCH_WORDS = 16
# Of a longer prompt, the middle is pasted matter.
MOST_PIECES = 120
# A question is chosen over a statement unless that has this many times its rare terms.
QUESTION_WEIGHT = 2.0
# Each piece is another chance of a false match, so a statement's bar rises by this times their log.
PER_LOG_PIECES = 0.3

_PIECE_END = re.compile(r"(?<=[^\W\d]{2}[.!?])\s+|(?<=[?)\d`'\"][.?])\s+|\n")
_NUMBER = re.compile(r"\b[0-9][0-9a-fA-FTZ:.,+-]*")
# What opens a line of a log: a time, a level.
_LOG_PREFIX = re.compile(
    r"(?:[\[(]?(?:[0-9]{2,4}[-:/][0-9][0-9TZ:.,/+-]*|TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL)"
    r"[\])]?[\s:|-]+)*"
)


def recall(
    prompt: str, namespaces: Sequence[str], *, limit: int = MOST_HITS, only: Q | None = None
) -> list[Hit]:
    """Best first, and mostly none. The caller has checked that it may read the namespaces."""
    pieces = pieces_of(prompt)
    queries = pieces if len(pieces) <= MOST_QUERIES else _likeliest(pieces, _corpus(namespaces))
    found = []
    for query in queries:
        hits = search.recall(Question(query, namespaces), only=only, limit=limit).hits
        found.append(relevance.sift(hits, _level(query, len(pieces))))
    found.sort(key=lambda hits: -max((hit.relevance for hit in hits), default=0))
    # The queries take turns, so that each subject of the prompt gets its best record.
    merged: dict[UUID, Hit] = {}
    for hit in filter(None, chain.from_iterable(zip_longest(*found))):
        merged.setdefault(hit.record.id, hit)
    return list(merged.values())[:limit]


def pieces_of(prompt: str) -> list[str]:
    """Its sentences and lines that have a subject, and all of it if it is short.

    Of lines that differ only in their numbers, as a log's do, one is kept.
    """
    whole = [" ".join(prompt.split())] if len(prompt) <= LONGEST_QUERY else []
    lines = (_LOG_PREFIX.sub("", " ".join(line.split()), 1) for line in _PIECE_END.split(prompt))
    pieces = [*whole, *chain.from_iterable(map(_stretches, lines))]
    distinct = list({_NUMBER.sub("0", piece): piece for piece in pieces}.values())
    del distinct[MOST_PIECES // 2 : -MOST_PIECES // 2]
    return list(filter(subject_terms, distinct))


def _level(query: str, piece_count: int) -> relevance.Level:
    rise = 0 if "?" in query else PER_LOG_PIECES * math.log(piece_count)
    return replace(relevance.STRICT, best=relevance.STRICT.best + rise)


def _likeliest(pieces: Sequence[str], corpus: Corpus) -> list[str]:
    """Those whose terms one passage holds best, which is known without embedding them."""

    def promise(piece: str) -> float:
        held = np.zeros(corpus.passage_count, np.float32)
        matches = matches_of(corpus, dict.fromkeys(subject_terms(piece), 1.0))
        for match in matches:
            held[match.passages] += match.weight
        weight = QUESTION_WEIGHT if "?" in piece else 1
        return weight * float(held.max(initial=0)) / math.sqrt(len(matches))

    # Among many, a statement with a single telling word is an aside.
    telling = [each for each in pieces if "?" in each or len(subject_terms(each)) > 1]
    return sorted(telling, key=promise, reverse=True)[:MOST_QUERIES]


def _stretches(sentence: str) -> Iterator[str]:
    if len(sentence) <= LONGEST_QUERY:
        yield sentence
        return
    words, step = sentence.split(), STRETCH_WORDS // 2
    for start in range(0, max(len(words) - step, 1), step):
        yield " ".join(words[start : start + STRETCH_WORDS])[:LONGEST_QUERY]


def _corpus(namespaces: Sequence[str]) -> Corpus:
    try:
        model = embedder.load().signature
    except UnavailableError:
        model = ""
    return Corpus(cache.current_shards(namespaces, model))
