"""Turns text into the terms that the keyword leg matches. Records and queries go the same way.

A change here alters what is stored, so it needs `prism index rebuild`.
"""

import re
import threading
import unicodedata
import zlib
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np
import Stemmer
from numpy.typing import NDArray

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be because been before being both but by
    can could d did do does doing during each for from had has have having he her here hers herself
    him himself his how i if in into is it its itself just ll m me my myself nor of on or our ours
    re s she should so some such t than that the their theirs them themselves then there these they
    this those through to too ve very was we were what when where which while who whom whose why
    will with would you your yours yourself
    """.split()  # noqa: SIM905
)

# Held by a passage that asks something, so that the next in its thread counts as the answer.
ASKS = "?"

# Scripts that put no spaces between words. Tombstones hash their words by these two ranges, and
# cannot be made again, so neither may change.
CJK = "\u3040-\u9fff"
THAI = "\u0e00-\u0e7f"
# Keywords add Hangul, for its suffixes, and the rare Chinese characters.
_UNSPACED = f"{THAI}{CJK}\uac00-\ud7af\U00020000-\U0003ffff"
# Katakana's middle dot parts words.
_UNSPACED_RUN = re.compile(rf"(?:(?!\u30fb)[{_UNSPACED}])+")
_WORD = rf"[^\W_{_UNSPACED}]+"
_TOKEN = re.compile(rf"{_UNSPACED_RUN.pattern}|{_WORD}(?:(?:[-./\\:@]|_+|::){_WORD})*[+#]{{0,2}}")
_WORDS = re.compile(_WORD)
_HUMPS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_NUMBERED = re.compile(r"(?<![a-z0-9])([a-z]{2,12})[-_ ]?#?0*([0-9]{1,9})(?![.]?[0-9]|[a-z])")
_SUBJECT = re.compile(r"[\s*\[]*([^\W\d][\w .'-]{0,30})[*\]]*:[\s*]")
_HASH = re.compile(r"(?=[a-f]*[0-9])[0-9a-f]{7,64}")
_SHORT_HASH = 7
_VERSION = re.compile(r"(?<![\w.])([vV]?)([0-9]{1,9}\.[0-9])")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Letters whose stroke or ligature Unicode does not treat as an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "\u0131": "i"}
)

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def fold(text: str) -> str:
    """The text without case, accents or runs of white space."""
    folded = _unaccented(text).casefold()
    return " ".join((folded if folded.isascii() else folded.translate(_PLAIN_LETTERS)).split())


def analyse(text: str) -> list[str]:
    """Every term of the text, with repeats."""
    terms = [term for token in _TOKEN.findall(_unaccented(text)) for term in _token_terms(token)]
    return terms + numbered(text)


def numbered(text: str) -> list[str]:
    """One term for every spelling of a word and its number: ADR-16, adr 16, ADR-0016."""
    pairs = _NUMBERED.findall(text.lower())
    return [f"{word}#{number}" for word, number in pairs if word not in STOP_WORDS]


def identifiers(text: str) -> list[str]:
    """The tokens that are no plain words: paths, constants, codes, unspaced runs."""
    return [
        token
        for token in _TOKEN.findall(_unaccented(text))
        if _UNSPACED_RUN.match(token)
        or not token.replace("-", "").isalpha()
        or len(_HUMPS.findall(token)) > token.count("-") + 1 + (not token.isascii())
    ]


def is_version(text: str) -> bool:
    return " " not in text and bool(_VERSION.match(text))


def with_versions_respelled(query: str) -> str:
    """4.12.1 as v4.12.1, and the other way round. Their terms differ, so a query needs both."""
    return _VERSION.sub(lambda found: found[2] if found[1] else f"v{found[2]}", query)


def subject(text: str) -> list[str]:
    """The terms before an opening colon, which say who speaks or what the text is about."""
    found = _SUBJECT.match(text)
    return analyse(found[1]) if found else []


def as_label(term: str) -> str:
    """The term that only the record with this label has, unlike those that cite it."""
    return f"label {term}"


def as_subject(term: str) -> str:
    return f"subject {term}"


def hashed(terms: Iterable[str]) -> NDArray[np.uint32]:
    """Terms as they are stored: four bytes each, whatever their length."""
    return np.fromiter((zlib.crc32(term.encode()) for term in terms), dtype="<u4")


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


@lru_cache(maxsize=20_000)
def _token_terms(token: str) -> tuple[str, ...]:
    if _UNSPACED_RUN.match(token):
        return (*token, *map("".join, pairwise(token)))
    words = _WORDS.findall(token)
    terms = [term for word in words for term in _word_terms(word)]
    # Adjacent pairs find the whole identifier and any part of it, such as the end of a path.
    terms += [fold(" ".join(pair)) for pair in pairwise(words)]
    if token.endswith(("+", "#")):
        terms.append(fold(token))
    return tuple(terms)


def _word_terms(word: str) -> list[str]:
    folded = fold(word)
    if _HASH.fullmatch(folded):
        return sorted({folded, folded[:_SHORT_HASH]})
    humps = _HUMPS.findall(word) if word.isascii() else []
    parts = [hump.lower() for hump in humps if len(hump) > 1] if len(humps) > 1 else []
    with _stemmer_lock:
        stems: list[str] = _stemmer.stemWords(
            [part for part in (folded, *parts) if part not in STOP_WORDS]
        )
    return stems
