"""`effort="deep"`: the best hits are read again, each together with the query."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from uuid import UUID

from django.db.models.functions import Right

from memory.index import passages
from memory.index.corpus import Corpus
from memory.models import Record
from recall import excerpts, reranker
from recall.hooks import Hit, Question

HITS_READ = 16
# Reading takes time by the word, so these bound what is read of the query and of each hit.
QUERY_CHARACTERS = 300
PASSAGE_CHARACTERS = 400
# A perfect answer gains this many times the best score so far.
WEIGHT = 1.7
_THREADS = 2
_EXACT = {"label", "literal"}
# A question that a hit may answer is looked for this far from the end of the turn before it.
_ENDING_CHARACTERS = 300
_QUESTION = re.compile(r"[^.!?]{1,120}\?")


def rerank(hits: Sequence[Hit], corpus: Corpus, question: Question) -> None:
    """Raise the scores in place. An exact match counts as a perfect answer, and is not read."""
    exact = [hit for hit in hits if _EXACT.intersection(hit.legs)]
    others = [hit for hit in hits if _EXACT.isdisjoint(hit.legs)]
    read = sorted(others, key=lambda hit: -hit.score)[:HITS_READ]
    if not read:
        return
    lead_ins = _lead_ins(read, corpus, question)
    texts = [_text(hit, lead_ins.get(hit.record.id, ""), question.text) for hit in read]
    judge = partial(reranker.load().judge, question.text[:QUERY_CHARACTERS])
    with ThreadPoolExecutor(_THREADS) as pool:
        verdicts = [*pool.map(judge, texts), *[1.0] * len(exact)]
    unit = WEIGHT * read[0].score
    for hit, verdict in zip([*read, *exact], verdicts, strict=True):
        # Squared, since the model tells good answers apart far better than poor ones.
        hit.score += unit * verdict**2


def _text(hit: Hit, lead_in: str, query: str) -> str:
    (excerpt,) = excerpts.fit([hit.passage], query, PASSAGE_CHARACTERS)
    headline = passages.headline(hit.record.title, hit.record.text)
    return passages.with_heading(lead_in if headline in excerpt else headline, excerpt)


def _lead_ins(hits: Sequence[Hit], corpus: Corpus, question: Question) -> dict[UUID, str]:
    """For each hit in a thread, the last question that the record before it asks."""
    followers = {corpus.before(hit.record.id): hit.record.id for hit in hits}
    earlier = Record.objects.recallable(question.as_of).filter(id__in=followers.keys() - {None})
    endings = earlier.values_list("id", Right("text", _ENDING_CHARACTERS))
    return {
        followers[record_id]: asked[-1]
        for record_id, ending in endings
        if (asked := _QUESTION.findall(ending))
    }
