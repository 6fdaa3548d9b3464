"""Reading the dates that people write, without guessing."""

import re
from contextlib import suppress
from datetime import datetime

from dateutil import parser
from django.utils import timezone

from memory.dates import MONTH, ORDINAL_SUFFIX, YEAR
from prism_host.protocol.arguments import storable

_MONTH = rf"{MONTH}\.?"
_DAY = rf"\d\d?{ORDINAL_SUFFIX}"
_TIME = r"(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?(?: ?(?:Z\b|UTC\b|[+-]\d\d:?\d\d))?)?"
DATE = re.compile(
    rf"""(?<![\d.])(?:
        \d{{4}}(?P<mark>[-/.])\d\d?(?P=mark)\d\d?
        | (?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]\d{{4}}
        | {_DAY}[ -](?:of\ )?{_MONTH},?[ -]\d{{4}}
        | \d{{4}}[ -]{_MONTH}[ -]{_DAY}
        | \b{_MONTH}\ {_DAY},?\ \d{{4}}
    )(?!\d)(?-x:{_TIME})""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_IN_FILE_NAME = re.compile(rf"(?<![0-9])({YEAR})([-_.]?)([01][0-9])\2([0-3][0-9])(?!\d)")


def find_date(text: str, warnings: list[str]) -> datetime | None:
    """The first whole date in `text`. Without an offset, it is in the server's time zone."""
    if not (found := DATE.search(text)):
        return None
    if found["first"]:
        first, second = int(found["first"]), int(found["second"])
        if first != second and max(first, second) <= 12:
            warnings.append(
                f"the date {found[0]} may be day or month first, so it was not used. "
                "Write it as YYYY-MM-DD."
            )
            return None
    with suppress(ValueError, OverflowError):
        moment = parser.parse(found[0])
        if 1900 < moment.year < 2200:
            return storable(moment if timezone.is_aware(moment) else timezone.make_aware(moment))
    warnings.append(f"{found[0]} is not a date, so it was not used.")
    return None


def date_in_file_name(name: str) -> datetime | None:
    found = _IN_FILE_NAME.search(name)
    return find_date(f"{found[1]}-{found[3]}-{found[4]}", []) if found else None


def without_date(text: str) -> str:
    """A heading with its date, and the punctuation around that, taken out."""
    text = re.sub(r"[(\[]\s*[)\]]|\*\*\s*:?\*\*", "", DATE.sub("", text, count=1))
    return text.strip(" \t:|,-\u2013\u2014")
