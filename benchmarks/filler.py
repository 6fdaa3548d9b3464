"""A project of any size, made from the sets' own texts, for measuring time."""

import itertools
import random
import re
from collections.abc import Iterator, Sequence

from benchmarks.sets import RetrievalSet, SetRecord

GROUP = "filler"
SEED = 1

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*\n")
# After this many repeats, a longer text is tried: a set holds only so many short ones.
_ATTEMPTS = 20


def records(sets: Sequence[RetrievalSet], count: int) -> list[SetRecord]:
    """`count` records of one group, no two with the same words; a larger count only appends.

    First come the sets' own records, with ids of the form SET/GROUP/ID. Then each is imitated in
    turn, round after round: sentences drawn from its set, until they are about as long as it is.
    An imitation keeps the date, and its round has threads of its own.
    """
    return list(itertools.islice(endless(sets), count))


def endless(sets: Sequence[RetrievalSet]) -> Iterator[SetRecord]:
    return itertools.chain(_originals(sets), _imitations(sets))


def sentences_in(data: RetrievalSet) -> list[str]:
    return [sentence for record in data.records for sentence in sentences_of(record.text)]


def sentences_of(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def _originals(sets: Sequence[RetrievalSet]) -> Iterator[SetRecord]:
    seen = set()
    for data in sets:
        for record in data.records:
            if (words := _words(record.text)) not in seen:
                seen.add(words)
                yield _moved(record, f"{data.name}/{record.group}")


def _imitations(sets: Sequence[RetrievalSet]) -> Iterator[SetRecord]:
    chance = random.Random(SEED)
    seen = {_words(record.text) for data in sets for record in data.records}
    sentences = {data.name: sentences_in(data) for data in sets}
    for round_number in itertools.count(1):
        for data in sets:
            for record in data.records:
                text = _recombined(sentences[data.name], len(record.text), chance, seen)
                moved = _moved(record, f"{data.name}/{record.group}/{round_number}")
                yield moved.model_copy(update={"text": text, "title": None, "supersedes": []})


def _recombined(sentences: list[str], length: int, chance: random.Random, seen: set[str]) -> str:
    while True:
        for _ in range(_ATTEMPTS):
            text = chance.choice(sentences)
            while len(text) < length:
                text += " " + chance.choice(sentences)
            # Cut at the end of a word.
            text = text[:length] + re.split(r"\s", text[length:], maxsplit=1)[0]
            if (words := _words(text)) not in seen:
                seen.add(words)
                return text
        length += 10


def _moved(record: SetRecord, origin: str) -> SetRecord:
    return record.model_copy(
        update={
            "group": GROUP,
            "id": f"{origin}/{record.id}",
            "thread": record.thread and f"{origin}/{record.thread}",
            "supersedes": [f"{origin}/{old}" for old in record.supersedes],
        }
    )


def _words(text: str) -> str:
    return " ".join(text.casefold().split())
