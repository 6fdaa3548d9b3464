"""Talk is weaker than a decision: where the turns of conversations stand among the hits."""

from collections.abc import Sequence

import numpy as np
from django.utils import timezone

from memory.index.arrays import Floats
from memory.index.corpus import Corpus
from memory.models import Record
from recall.hits import Hit
from recall.legs import Legs

# The share of its score that a turn keeps.
KEEPS = 0.8
# So many of the best deliberate records are read, however many turns outscore them.
RECORDS_READ = 5
# A record is on a turn's subject if their passages have this cosine, or if it matches the query
# nearly as well. Either way it must match the query at least this share as well as the turn.
SAME_SUBJECT = 0.45
NEARLY_AS_WELL = 0.8
LEAST_SHARE = 0.35
# More would bury an answer that only the talk holds.
MOST_ABOVE_A_TURN = 2


def weakened(scores: Floats, corpus: Corpus) -> Floats:
    return np.where(corpus.is_talk, KEEPS * scores, scores) if corpus.has_talk else scores


def below_records(hits: Sequence[Hit], corpus: Corpus, legs: Legs, query: str) -> list[Hit]:
    """The same hits, with the current records on each turn's subject moved above it."""
    turns = [hit for hit in hits if hit.record.is_talk and "label" not in hit.legs]
    records = [hit for hit in hits if not hit.record.is_talk and hit.temporal == "current"]
    ordered = list(hits)
    if not turns or not records:
        return ordered
    passages = [hit.passage_number for hit in (*turns, *records)]
    vectors, matches = corpus.vectors_of(passages), legs.by_passage[passages]
    cosines = vectors[: len(turns)] @ vectors[len(turns) :].T
    shares = matches[len(turns) :] / np.maximum(matches[: len(turns), None], 1e-6)
    is_alike = ((cosines >= SAME_SUBJECT) & (shares >= LEAST_SHARE)) | (shares >= NEARLY_AS_WELL)
    # Whoever asks for one name wants what holds it, and not a note with a name like it.
    if len(query.split()) == 1:
        holds = np.array(["literal" in hit.legs for hit in (*turns, *records)])
        is_alike &= holds[len(turns) :] >= holds[: len(turns), None]
    for turn, row in zip(turns, is_alike, strict=True):
        for record in (records[each] for each in np.flatnonzero(row)[:MOST_ABOVE_A_TURN]):
            if ordered.index(record) > (place := ordered.index(turn)):
                ordered.remove(record)
                ordered.insert(place, record)
                record.score = turn.score
    return ordered


def describe(turn: Record) -> str:
    """What a reader must know before relying on it."""
    who = f" by the {turn.speaker}" if turn.speaker else ""
    where = f"a {turn.migration_source} conversation" if turn.migration_source else "a conversation"
    when = f"on {timezone.localdate(turn.happened_at)}" if turn.happened_at else "of unknown date"
    return f"Said{who} in {where} {when}."
