"""Recognising forgotten words in a text, from hashes alone.

A tombstone has a hash of its record's whole text, and one of each sentence. So the sentences are
found again after they were moved, wrapped, or changed by a word.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from memory.index.terms import CJK, THAI, fold
from memory.models import Record, Tombstone
from prism_host.protocol.hashing import digest
from prism_host.protocol.text import plain

_SHORTEST_PHRASE = 3
_LONGEST_PHRASE = 20
_MOST_INSERTED = 3
# Unrelated texts may share fewer words in a row than this.
_TELLING_WORDS = 6

_WORD = re.compile(rf"[{THAI}{CJK}]|[^\W_{THAI}{CJK}]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[。\uff01\uff1f]")
_BULLET = re.compile(r"^\s*([-*+]|\d+[.)])\s+(\[.\]\s+)?")
_PRIVATE_SUBJECT = re.compile(
    r"pass(word|wd|phrase|code)|secret|credential|confidential|private|salary|token|\bpin\b"
    r"|\b(ssn|iban|phone)\b|(key|code|address|combination)( is\b| ?[:=])",
    re.IGNORECASE,
)
_DATE = re.compile(r"\W*\d{4}-\d\d-\d\d")
_PLACEHOLDERS = frozenset({"redacted", "removed", "hidden", "masked", "xxx", "xxxx"})


class Risk(IntEnum):
    """How likely a phrase is to be the reason for forgetting its record."""

    PLAIN = 0
    # It speaks of a password or the like, or holds a long number, an id or an email address.
    PRIVATE = 1
    # Such a value on its own, from a sentence that does both.
    SECRET = 2


class Phrase(NamedTuple):
    length: int
    risk: int
    # Only an earlier revision said it.
    is_earlier: int
    # Short hashes of its first and last two words, which tell where to compare the others.
    opening: int
    closing: int
    whole: int
    # With one minor word left out, in turn.
    variants: tuple[int, ...]

    @classmethod
    def of(cls, words: Sequence[str], risk: Risk, *, is_earlier: bool) -> "Phrase":
        minor = [
            position
            for position, word in enumerate(words)
            if len(words) >= (8 if word.isalpha() and len(word) > 3 else 5)
        ]
        variants = tuple(_hash_without(words, position) for position in minor)
        ends = _anchor(words[:2]), _anchor(words[-2:])
        return cls(len(words), int(risk), int(is_earlier), *ends, _hash(words), variants)

    @classmethod
    def parse(cls, spelled: str) -> "Phrase":
        length, risk, is_earlier, opening, closing, whole, *variants = (
            int(number, 16) for number in spelled.split()
        )
        return cls(length, risk, is_earlier, opening, closing, whole, tuple(variants))

    def spelled(self) -> str:
        return " ".join(f"{number:x}" for number in (*self[:-1], *self.variants))

    def begins_at(self, words: Sequence[str], start: int, *, any_number: bool) -> bool:
        """As it was, with one minor word replaced, or with a few words put in."""
        same = words[start : start + self.length]
        if _hash(same) == self.whole:
            return True
        if self.variants and any(
            word not in _PLACEHOLDERS and _hash_without(same, position) in self.variants
            for position, word in enumerate(same)
            if any_number or word.isalpha()
        ):
            return True
        return any(
            _hash([*same[:cut], *words[start + cut + gap : start + self.length + gap]])
            == self.whole
            for gap in range(1, _MOST_INSERTED + 1)
            for cut in range(1, self.length)
        )


class Forgotten:
    """Tells an import, a rebuild or a restore what not to bring back."""

    def __init__(self, tombstones: Iterable[Tombstone]) -> None:
        self._marks: set[str] = set()
        self._phrases: dict[Tombstone, list[Phrase]] = {}
        # Each phrase, with its tombstone and how far before this anchor it would begin.
        self._anchored: dict[int, list[tuple[Tombstone, Phrase, int]]] = defaultdict(list)
        for tombstone in tombstones:
            self._marks.add(tombstone.digest)
            self._phrases[tombstone] = list(map(Phrase.parse, tombstone.phrases))
            for phrase in self._phrases[tombstone]:
                self._anchored[phrase.opening].append((tombstone, phrase, 0))
                for gap in range(_MOST_INSERTED + 1) if phrase.length > 2 else ():
                    offset = phrase.length - 2 + gap
                    self._anchored[phrase.closing].append((tombstone, phrase, offset))

    def covers(self, text: str, *source_keys: str) -> bool:
        """Whether a source still holds forgotten words, and has not been cleaned of them."""
        sources = set(map(source_mark, source_keys))
        # A tombstone of the first format may be of a source, whatever that says now.
        if self._is_marked(text) or not self._marks.isdisjoint(sources):
            return True
        words = words_of(text) if self._anchored else []
        for tombstone, left in self._find(words, sources).items():
            is_same_source = tombstone.source in sources
            if is_same_source or self._is_no_accident(tombstone, left, words):
                is_cut = is_same_source and len(words) < tombstone.word_count
                if not self._is_cleaned(tombstone, left, len(words) if is_cut else None):
                    return True
        return False

    def covers_record(self, record: Record) -> bool:
        """What was written here by hand has no source to come from again, so it must be equal."""
        if record.source_key:
            return self.covers(record.text, record.source_key)
        return self._is_marked(record.text)

    def is_quoted_in(self, text: str) -> bool:
        words = words_of(text) if self._anchored else []
        return self._is_marked(text) or any(
            self._is_no_accident(tombstone, left, words)
            for tombstone, left in self._find(words).items()
        )

    def _is_marked(self, text: str) -> bool:
        return bool(self._marks) and text_mark(text) in self._marks

    def _find(
        self, words: Sequence[str], sources: Collection[str] = ()
    ) -> dict[Tombstone, set[Phrase]]:
        """With another number, a sentence is the same one only in the same source."""
        found: dict[Tombstone, set[Phrase]] = defaultdict(set)
        for position in range(len(words)):
            for size in (1, 2):
                anchor = _anchor(words[position : position + size])
                for tombstone, phrase, offset in self._anchored.get(anchor, ()):
                    is_new = phrase not in found.get(tombstone, ())
                    if (
                        is_new
                        and offset <= position
                        and phrase.begins_at(
                            words, position - offset, any_number=tombstone.source in sources
                        )
                    ):
                        found[tombstone].add(phrase)
        return found

    def _is_no_accident(self, tombstone: Tombstone, left: set[Phrase], words: list[str]) -> bool:
        length = _length(left)
        is_most = 2 * length >= _length(self._phrases[tombstone])
        is_prominent = length > _SHORTEST_PHRASE or len(words) <= 2 * _TELLING_WORDS
        return bool(_risk(left)) or length >= _TELLING_WORDS or (is_most and is_prominent)

    def _is_cleaned(self, tombstone: Tombstone, left: set[Phrase], cut_to: int | None) -> bool:
        """Nobody said which words were the reason, so the riskiest are taken to be.

        Where none stand out, it counts if sentences were deleted and hardly anything was added.
        """
        gone = [p for p in self._phrases[tombstone] if p not in left and not p.is_earlier]
        if not gone or _risk(left) == Risk.SECRET or any(phrase.is_earlier for phrase in left):
            return False
        if _risk(gone) != _risk(left):
            return _risk(gone) > _risk(left)
        return cut_to is not None and tombstone.word_count - cut_to >= _length(gone) * 3 / 4


def by_namespace(tombstones: Iterable[Tombstone]) -> defaultdict[str, Forgotten]:
    grouped = defaultdict(list)
    for tombstone in tombstones:
        grouped[tombstone.namespace].append(tombstone)
    forgotten = {namespace: Forgotten(each) for namespace, each in grouped.items()}
    return defaultdict(lambda: Forgotten([]), forgotten)


def tombstones_of(revisions: Sequence[Record], shared_lines: Collection[str]) -> list[Tombstone]:
    """`shared_lines` are those that other records hold too, such as a template's."""
    newest, *earlier = sorted(revisions, key=lambda revision: -revision.revision)
    phrases: dict[tuple[str, ...], Phrase] = {}
    for revision in (newest, *earlier):
        for words, risk in _phrases_in(revision.text, shared_lines):
            if words not in phrases:
                phrases[words] = Phrase.of(words, risk, is_earlier=revision is not newest)
    first = Tombstone(
        namespace=newest.namespace,
        digest=text_mark(newest.text),
        source=source_mark(newest.source_key) if newest.source_key else "",
        word_count=len(words_of(newest.text)),
        phrases=sorted(phrase.spelled() for phrase in phrases.values()),
    )
    others = {text_mark(revision.text) for revision in earlier} - {first.digest}
    return [first, *(Tombstone(namespace=first.namespace, digest=mark) for mark in sorted(others))]


def text_mark(text: str) -> str:
    return digest("text", plain(text))


def source_mark(source_key: str) -> str:
    return digest("source", source_key)


def words_of(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def _phrases_in(text: str, shared_lines: Collection[str]) -> list[tuple[tuple[str, ...], Risk]]:
    """Headings, fragments and shared lines count only if they look private, or are all there is."""
    every, telling = [], []
    for line in text.splitlines():
        is_own = line not in shared_lines and not line.startswith("#")
        for sentence in _SENTENCE_END.split(_BULLET.sub("", line)):
            for words, risk in _cut(sentence):
                every.append((words, risk))
                if risk == Risk.SECRET or (
                    len(words) >= _SHORTEST_PHRASE and (is_own or risk == Risk.PRIVATE)
                ):
                    telling.append((words, risk))
    return telling or every


def _cut(sentence: str) -> Iterator[tuple[tuple[str, ...], Risk]]:
    values = list(filter(_is_value, re.split(r"[\s=]+", sentence)))
    is_about_secret = bool(_PRIVATE_SUBJECT.search(sentence))
    for value in values if is_about_secret else ():
        yield tuple(words_of(value)[:_LONGEST_PHRASE]), Risk.SECRET
    words = tuple(words_of(sentence))
    parts = -(-len(words) // _LONGEST_PHRASE)
    for part in range(parts):
        piece = words[part * len(words) // parts : (part + 1) * len(words) // parts]
        yield piece, Risk.PRIVATE if values or is_about_secret else Risk.PLAIN


def _is_value(token: str) -> bool:
    """Such as hunter2, 555-867-5309 or bob@example.com."""
    is_code = any(map(str.isdigit, token)) or "@" in token.strip("@")
    return is_code and sum(map(str.isalnum, token)) >= 7 and not _DATE.match(token)


def _risk(phrases: Iterable[Phrase]) -> int:
    return max(phrase.risk for phrase in phrases)


def _length(phrases: Iterable[Phrase]) -> int:
    return sum(phrase.length for phrase in phrases)


def _anchor(words: Sequence[str]) -> int:
    return zlib.crc32(" ".join(words).encode()) >> 12


def _hash(words: Sequence[str]) -> int:
    return int(digest(*words)[:10], 16)


def _hash_without(words: Sequence[str], position: int) -> int:
    blank = "" if words[position].isalpha() else "0"
    return _hash([*words[:position], blank, *words[position + 1 :]])
