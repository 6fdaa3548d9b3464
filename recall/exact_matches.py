"""Exact matches, which outrank any likeness: a record's label, and a string as it was typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from uuid import UUID

import numpy as np

from memory.index import terms
from memory.index.arrays import Floats, Indexes, distinct
from memory.index.corpus import Corpus
from memory.models import Kind

# A string is rare if no more records than this hold it.
RARE = 3
# How many of the passages that have all of a string's terms are read for the string itself.
MOST_READ = 10
MOST_IDENTIFIERS = 5
# A query of at most this many words, stop words aside, is about the identifier that it names.
SHORT_QUERY = 3
# A longer query is prose, and is not looked for in every record's text.
LONGEST_SCANNED = 80
# A scan that would name more records than this reads all instead, until it has found enough.
_MOST_NAMED = 20_000

# Lifts, as multiples of the best score by likeness.
LABEL = 8.0
WHOLE_QUERY = 1.5
IDENTIFIER_ASKED_ABOUT = 1.0
IDENTIFIER = 0.5
CITATION = 1.0

_LABEL_OPENINGS = tuple(f"{kind.prefix.lower()}#" for kind in Kind)
_PLAIN_WORDS = re.compile(r"(?:[A-Z]?[^\W\dA-Z_]+(?:['\u2019][a-z]+)?[,.!]?(?: |$)|[AI] )+")
# What is quoted, and options, variables and dotfiles, whose first character no term keeps.
_MARKED = re.compile(r'`([^`]{1,80})`|"([^"]{1,80})"|(?<!\S)((?:--?|[$.@#])\w(?:[\w.-]{0,80}\w)?)')
# These only look like identifiers: a small number, and a plural such as APIs.
_ORDINARY = re.compile(r"[0-9]{1,2}|[A-Z]+s")
_WORD = "[A-Za-z0-9_]"
_OPERATOR = "[-+*/=<>&|!?%^~#]"


class Closeness(IntEnum):
    """How a text holds a string, with `user-api` as the example."""

    ABSENT = 0
    PART = 1  # user-api-v2
    WHOLE = 2  # User-API
    AS_TYPED = 3


@dataclass(frozen=True)
class Literal:
    """A string in the query, and the likeliest passages to hold it."""

    text: str
    lift: float
    passages: list[int]
    # If more records than this hold it, it tells too little to lift them.
    most_holders: int | None = None
    # Whether a record outside `passages` may hold it, which only a scan of the texts would show.
    needs_scan: bool = False

    @cached_property
    def core(self) -> str:
        """What every holder has. A version is the same with or without its v."""
        return self.text.lstrip("vV") if terms.is_version(self.text) else self.text

    @cached_property
    def pattern(self) -> str:
        """Matches it as typed, and not inside a longer name. PostgreSQL reads it too."""
        return self._standing_alone(self.core)

    def closeness(self, text: str) -> Closeness:
        core, folded = terms.fold(self.core), terms.fold(text)
        if core not in folded:
            return Closeness.ABSENT
        if _PLAIN_WORDS.fullmatch(self.text):
            return Closeness.WHOLE if re.search(self._as_words(core), folded) else Closeness.ABSENT
        if re.search(self.pattern, text):
            return Closeness.AS_TYPED
        if re.search(self._standing_alone(core), folded):
            return Closeness.WHOLE
        return Closeness.PART if re.search(self._as_words(core), folded) else Closeness.ABSENT

    def _as_words(self, core: str) -> str:
        # A version may follow letters, as in v1.21 and go1.21.
        before = "[0-9]" if terms.is_version(self.text) else _WORD
        opening = f"(?<!{before})" if re.match(_WORD, core[0]) else ""
        closing = f"(?!{_WORD})" if re.match(_WORD, core[-1]) else ""
        return opening + re.escape(core) + closing

    def _standing_alone(self, core: str) -> str:
        if terms.is_version(self.text):
            opening = "(?<![0-9][.])"
        else:
            opening = f"(?<!{_WORD}[-./])" if core[0].isalnum() else f"(?<!{_OPERATOR})"
        closing = "(?![+#])" if core[-1].isalnum() else f"(?!{_OPERATOR})"
        return f"{opening}{self._as_words(core)}{closing}(?![-./]{_WORD})"


def suspects(corpus: Corpus, query: str) -> list[Indexes]:
    """For each label and each string that could lift a record, the passages that may hold it."""
    whole = _unquoted(query)
    holders = corpus.occurrences([*_labels(query), *_citations(query)])
    return holders + [_with_every_term(corpus, each) for each in (whole, *_named(query, whole))]


def possible_holders(corpus: Corpus, literal: Literal) -> list[UUID] | None:
    """The records that a scan for it need read. None if any may hold it, or very many."""
    if _escapes_the_index(literal.text):
        return None
    passages = _with_every_term(corpus, literal.text)
    if len(passages) > _MOST_NAMED:
        return None
    return list(map(corpus.record_id, distinct(corpus.owners[passages]).tolist()))


def labelled(corpus: Corpus, query: str) -> Indexes:
    return corpus.records_with_any(_labels(query))


def citing(corpus: Corpus, query: str) -> Indexes:
    """The records that mention a label in the query, however they spell it."""
    return corpus.records_with_any(_citations(query))


def find(corpus: Corpus, query: str, scores: Floats, count: int) -> Iterator[Literal]:
    """The whole query, and its identifiers where they may be rare. `scores` are by passage."""

    def best_first(text: str) -> Indexes:
        passages = _with_every_term(corpus, text)
        return passages[np.argsort(-scores[passages], kind="stable")]

    whole = _unquoted(query)
    if terms.fold(whole):
        yield _whole_query(whole, best_first(whole), max(count, MOST_READ))
    is_short = sum(word not in terms.STOP_WORDS for word in query.lower().split()) <= SHORT_QUERY
    for text in _named(query, whole):
        passages = best_first(text)
        likeliest = passages[:MOST_READ].tolist()
        if is_short and not _ORDINARY.fullmatch(text):
            yield Literal(text, IDENTIFIER_ASKED_ABOUT, likeliest)
        # An identifier's terms all but spell it, so one that many records have is not rare.
        elif len(distinct(corpus.owners[passages])) <= MOST_READ:
            yield Literal(text, IDENTIFIER, likeliest, RARE)


def _labels(query: str) -> list[str]:
    return list(map(terms.as_label, terms.numbered(query)))


def _citations(query: str) -> list[str]:
    return [pair for pair in terms.numbered(query) if pair.startswith(_LABEL_OPENINGS)]


def _named(query: str, whole: str) -> list[str]:
    """The identifiers in the query, and what it quotes."""
    marked = [
        text for found in _MARKED.findall(query) if terms.fold(text := "".join(found).strip())
    ]
    identifiers = {terms.fold(text): text for text in [*marked, *terms.identifiers(query)]}
    identifiers.pop(terms.fold(whole), None)
    return list(identifiers.values())[:MOST_IDENTIFIERS]


def _whole_query(text: str, passages: Indexes, count: int) -> Literal:
    is_plain = bool(_PLAIN_WORDS.fullmatch(text))
    is_crowded = len(passages) > count and not is_plain
    index_may_miss = is_crowded or _escapes_the_index(text)
    return Literal(
        text,
        WHOLE_QUERY,
        passages[:count].tolist(),
        # One everyday word names a topic, which a record may cover in other words.
        most_holders=RARE if is_plain and " " not in text else None,
        needs_scan=index_may_miss and len(text) <= LONGEST_SCANNED,
    )


def _escapes_the_index(text: str) -> bool:
    """Punctuation has no terms, and 1.21 is none of those of go1.21."""
    return terms.is_version(text) or not terms.analyse(text)


def _unquoted(query: str) -> str:
    """Without the quotes around it, or the mark that ends a question. `$?` keeps its own."""
    text = " ".join(query.split())
    if text.endswith("?") and (text[-2:-1].isalnum() or text[-2:-1] in (" ", '"', "'", "`", ")")):
        text = text[:-1].rstrip()
    return text[1:-1].strip() if len(text) > 2 and text[0] == text[-1] in "\"'`" else text


def _with_every_term(corpus: Corpus, text: str) -> Indexes:
    """The passages that have all the terms of one of its spellings."""
    spellings = {text, terms.with_versions_respelled(text)}
    holders = [corpus.passages_with_all(set(terms.analyse(each))) for each in spellings]
    return distinct(np.concatenate(holders))
