"""Turning the bytes of a person's file into text."""

from __future__ import annotations

import re
import unicodedata
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be"]
_CODE_PAGES = {"cp1252": "Windows-1252", "cp1251": "Windows-1251"}
# A few letters can be read as nearly any of these, so each needs the evidence of whole words.
_RARER = {
    **{"cp932": "Shift JIS", "euc_jp": "EUC-JP", "gb18030": "GB 18030", "big5": "Big5"},
    **{"cp949": "EUC-KR", "koi8_r": "KOI8-R"},
}
_ENCODINGS = [*_UNICODE, *_CODE_PAGES, *_RARER]
_FOREIGN_WORD = re.compile(rb"(?:[\x80-\xff][\x40-\xff]){3,}")
_FEWEST_FOREIGN_BYTES = 16
# By how much of the library's measure of mess a rarer encoding must beat the usual ones.
_CLEAR_LEAD = 0.1
# What the wrong code page makes of a word: "cafй" of "café", and "Ïðèâåò" of "Привет".
_GARBLED = re.compile(r"[A-Za-z][\u0400-\u04ff]|[\u0400-\u04ff][A-Za-z]|(?<![A-Za-z])[À-ÿ]{2}")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_STRAY_PAIR = re.compile("[\udc80-\udcff]{2}")
_BEYOND_ASCII = re.compile("[^\0-\x7f\udc80-\udcff]")


class Decoded(NamedTuple):
    # With plain line endings. Empty if the bytes are no text.
    text: str
    # What may have been misread, and what to do about it.
    warnings: list[str]


def decode(content: bytes) -> str:
    return decode_with_warnings(content).text


def decode_with_warnings(content: bytes) -> Decoded:
    """Unicode, or else a guess at the encoding, which a warning names."""
    from charset_normalizer import from_bytes  # Large, and most processes read no file.

    content, warnings = _without_stray_bytes(content)
    # No text is too messy to be text: documents hold diagrams, tables and code.
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100)
    best = _likeliest(list(filter(_is_text, readings)), content)
    if best and (guess := (_CODE_PAGES | _RARER).get(_encoding_of(best))):
        warnings.append(
            f"it is not UTF-8, and {guess} is a guess. If its letters look wrong, save it as UTF-8."
        )
    return Decoded(str(best or "").replace("\r\n", "\n").replace("\r", "\n"), warnings)


def _without_stray_bytes(content: bytes) -> tuple[bytes, list[str]]:
    """The library rules UTF-8 out for one bad byte, which would garble all the good ones."""
    text = content.decode(errors="surrogateescape")
    strays = len(_STRAY_BYTE.findall(text))
    # Another encoding's bytes are UTF-8 only by chance, and far less often than this.
    # Its words are runs of such bytes, where a slip is one alone.
    most_for_each = 1 if len(_STRAY_PAIR.findall(text)) > 2 else 4
    if not strays or "\0" in text or strays > most_for_each * len(_BEYOND_ASCII.findall(text)):
        return content, []
    line = _STRAY_BYTE.split(text, maxsplit=1)[0].count("\n") + 1
    warning = f"{strays} byte(s) are not UTF-8, the first in line {line}, and were read as U+FFFD."
    return content.decode(errors="replace").encode(), [f"{warning} Retype what they stood for."]


def _is_text(reading: CharsetMatch) -> bool:
    text = str(reading)
    if reading.encoding.startswith("utf_16") and not reading.bom:
        # Nearly any bytes can be read so, but only words have a space every so often.
        return "\0" not in text and 40 * (text.count(" ") + text.count("\n")) > len(text)
    return "\0" not in text


def _likeliest(readings: list[CharsetMatch], content: bytes) -> CharsetMatch | None:
    """`readings` are in the library's order, the best first."""
    usual = [each for each in readings if _encoding_of(each) not in _RARER]
    best = min(usual, key=_unlikeliness, default=None)
    if best and _encoding_of(best) in _UNICODE:
        return best
    has_words = sum(map(len, _FOREIGN_WORD.findall(content))) >= _FEWEST_FOREIGN_BYTES
    if (
        readings
        and has_words
        and all(readings[0].chaos + _CLEAR_LEAD <= each.chaos for each in usual)
    ):
        return readings[0]
    return best


def _unlikeliness(reading: CharsetMatch) -> tuple[int, int]:
    """The library's own order reads a few Russian words in an English page as Windows-1252."""
    garbled = len(_GARBLED.findall(str(reading))) if reading.encoding in _CODE_PAGES else 0
    return garbled, _ENCODINGS.index(_encoding_of(reading))


def _encoding_of(reading: CharsetMatch) -> str:
    """The commonest of those that give this very text."""
    return min(reading.could_be_from_charset, key=_ENCODINGS.index)


def plain(text: str) -> str:
    """The text without the differences that nobody can see."""
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()
