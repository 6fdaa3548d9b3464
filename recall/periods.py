"""Finds the times that a query names: by their dates, or counted back from now."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice

from dateutil.relativedelta import MO, SA, relativedelta

from memory.dates import MONTH, MONTHS, ORDINAL_SUFFIX, YEAR

Period = tuple[datetime, datetime]

# People tell of a thing for some days after it happened.
TOLD_WITHIN = timedelta(days=7)
_YEARS_BACK = 30

_MONTH = rf"(?P<name>{MONTH})\b\.?"
_DAY = rf"(?P<day>[0-3]?[0-9]){ORDINAL_SUFFIX}\b"
_YEAR = rf",? (?P<year>{YEAR})\b"
# From the most exact down. A month's name alone counts only after a preposition: "may" is a verb.
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?P<year>{YEAR})-(?P<month>[01][0-9])(?:-(?P<day>[0-3][0-9]))?\b",
        rf"\b{_DAY} (?:of )?{_MONTH}(?:{_YEAR})?",
        rf"\b{_MONTH} {_DAY}(?:{_YEAR})?",
        rf"\b{_MONTH}{_YEAR}",
        rf"\b(?:in|of|during|last|early|mid|late)[ -]{_MONTH}",
    )
]

_COUNT = (
    r"[0-9]{1,4}|an?|(?:a )?(?:couple(?: of)?|few)|several"
    r"|(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty[ -]?)?(?:one|two|three|four|five|six|seven"
    r"|eight|nine)|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_UNIT = r"minute|hour|day|week|month|year"
# This only finds the phrase, and dateparser reads it. The library's own search takes words such as
# "may", "second" and "on" for dates. A word inside a name, as in `today()`, is no time.
_RELATIVE = re.compile(
    rf"""(?<![\w./`"-])(?P<since>since )?(?:"""
    rf"(?P<count>{_COUNT}) (?P<ago>{_UNIT})s? ago"
    rf"|(?:the (?:last|past)|past|last(?= (?:{_COUNT}) ))"
    rf"(?: (?P<span>{_COUNT}))? (?P<last>{_UNIT})s?"
    r"|(?P<near>(?:last|this) (?P<unit>week|month|year))"
    r"|(?P<weekend>(?:last|this|over the|at the|on the) weekend)"
    r"|(?:last |on |this |(?<=since ))(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
    r"|(?P<day>(?:day before )?yesterday|today|last night|this (?:morning|afternoon|evening))"
    r")(?![\w(`\"]|[-./]\w)",
    re.IGNORECASE,
)
_MOST_RELATIVE = 3
# The least and the most that these words may mean.
_VAGUE = {"couple": ("2", "3"), "few": ("2", "5"), "several": ("3", "7")}
_MIDNIGHT = relativedelta(hour=0, minute=0, second=0, microsecond=0)
# For each unit: from a moment to the start of the period around it, and that period's length.
_AROUND = {
    "minute": (relativedelta(minutes=-10), relativedelta(minutes=20)),
    "hour": (relativedelta(hours=-1), relativedelta(hours=2)),
    "day": (_MIDNIGHT, relativedelta(days=1)),
    "week": (_MIDNIGHT + relativedelta(weekday=MO(-1)), relativedelta(weeks=1)),
    "weekend": (_MIDNIGHT + relativedelta(weekday=SA(-1)), relativedelta(days=2)),
    "month": (_MIDNIGHT + relativedelta(day=1), relativedelta(months=1)),
    "year": (_MIDNIGHT + relativedelta(month=1, day=1), relativedelta(years=1)),
    "night": (_MIDNIGHT + relativedelta(hour=17), relativedelta(hours=13)),
}


def named_periods(query: str, now: datetime) -> Iterator[Period]:
    """When a record about those dates would be written. With no year, it is any year."""
    rest = query.lower()
    for spelling in _SPELLINGS:
        for found in spelling.finditer(rest):
            yield from _periods(found.groupdict(), now)
        rest = spelling.sub("", rest)


def _periods(parts: dict[str, str], now: datetime) -> Iterator[Period]:
    month = int(parts["month"]) if "month" in parts else MONTHS.index(parts["name"][:3]) + 1
    day, year = parts.get("day"), parts.get("year")
    length = relativedelta(days=1) if day else relativedelta(months=1)
    for each in [int(year)] if year else range(now.year - _YEARS_BACK, now.year + 1):
        try:
            start = datetime(each, month, int(day or 1), tzinfo=now.tzinfo)
        except ValueError:
            continue
        yield start, start + length + TOLD_WITHIN


def relative_periods(query: str, now: datetime) -> Iterator[Period]:
    """The times that phrases such as "yesterday" and "3 weeks ago" mean, in the zone of `now`."""
    for found in islice(_RELATIVE.finditer(query), _MOST_RELATIVE):
        # A time before the year 1 cannot be reckoned with.
        with suppress(OverflowError, ValueError):
            start, end = _relative_period(found, now)
            yield start, now + timedelta(seconds=1) if found["since"] or found["last"] else end


def without_relative_times(query: str) -> str:
    return _RELATIVE.sub(" ", query)


def _relative_period(found: re.Match[str], now: datetime) -> Period:
    if unit := found["ago"] or found["last"]:
        count = (found["count"] or found["span"] or "1").lower()
        least, most = next((_VAGUE[word] for word in _VAGUE if word in count), (count, count))
        earliest, latest = (_moment(f"{each} {unit}s ago", now) for each in (most, least))
        if found["last"]:
            # "The last month" runs up to now, whereas "last month" is one of the calendar's.
            return _around(earliest, "minute" if unit.lower() in ("minute", "hour") else "day")
        return _around(earliest, unit)[0], _around(latest, unit)[1]
    if found["weekend"]:
        is_still_on = found["weekend"].lower().startswith("last") and now.isoweekday() > 5
        return _around(now - timedelta(days=2 * is_still_on), "weekend")
    phrase = (found["near"] or found["weekday"] or found["day"]).lower()
    return _around(_moment(phrase, now), found["unit"] or ("night" if "night" in phrase else "day"))


def _moment(phrase: str, now: datetime) -> datetime:
    # It takes a third of a second to load, and few queries need it.
    import dateparser

    settings = {"RELATIVE_BASE": now.replace(tzinfo=None), "PREFER_DATES_FROM": "past"}
    moment: datetime | None = dateparser.parse(phrase, languages=["en"], settings=settings)
    if moment is None:
        raise ValueError(f"{phrase!r} names no time.")
    return moment.replace(tzinfo=now.tzinfo)


def _around(moment: datetime, unit: str) -> Period:
    to_start, length = _AROUND[unit.lower()]
    return moment + to_start, moment + to_start + length
