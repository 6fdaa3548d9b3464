"""When a history's commits happened, and what its tags' names and messages say."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from prism_host.local.snapshots.history import Commit, Tag

_EPOCH = datetime.fromtimestamp(0, UTC)
# What keeps apart, and in order, things that happened within one second.
_TAG_STEP = timedelta(microseconds=1)
_COMMIT_STEP = 10 * _TAG_STEP


def commit_moments(commits: Sequence[Commit]) -> list[datetime]:
    """Strictly rising. A commit whose date is out of order takes that of the one before it."""
    trusted = _longest_rise([commit.at for commit in commits])
    first = min((commits[place].at for place in trusted), default=0)
    moments: list[datetime] = []
    for place, commit in enumerate(commits):
        moment = _moment(commit.at if place in trusted else first)
        moments.append(max(moment, moments[-1] + _COMMIT_STEP) if moments else moment)
    return moments


def tag_moments(tags: Sequence[Tag], commits: Sequence[datetime]) -> list[datetime]:
    """Strictly rising, each within its own second."""
    moments: list[datetime] = []
    for tag in tags:
        moment = _moment(tag.at)
        if tag.base >= 0 and commits[tag.base].replace(microsecond=0) == moment:
            moment = commits[tag.base]
        moments.append(max(moment, moments[-1] + _TAG_STEP) if moments else moment)
    return moments


def _moment(seconds: int) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


def _longest_rise(values: Sequence[int]) -> set[int]:
    """The places of the most values that never fall, so that one wild date moves no other."""
    ends: list[int] = []
    before = []
    for place, value in enumerate(values):
        length = bisect_right(ends, value, key=values.__getitem__)
        before.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [place]
    places = set()
    place = ends[-1] if ends else -1
    while place >= 0:
        places.add(place)
        place = before[place]
    return places


_VERSION = re.compile(
    r"(?P<prefix>.*?)[-_/@]?(?P<v>v\.?)?"
    r"(?P<text>(?P<numbers>\d{1,9}(?:[._]\d{1,9})*)"
    r"(?:[-._]?(?P<stage>dev|alpha|a|beta|b|m|preview|pre|rc|c|final|release|ga|post|patch|p)"
    r"(?P<steps>(?:[-._]?\d{1,14}(?!\d))*))?(?:\+[\w.-]+)?)",
    re.IGNORECASE,
)
# No version is longer, and the pattern is slow on long names.
_LONGEST_TAG = 200
_PLAIN_PREFIXES = ("", "r", "rel", "release", "releases", "ver", "version")
_STAGES = ("dev", "alpha a", "beta b", "m preview pre", "rc c", "final release ga", "post patch p")
_STAGE_RANKS = {name: rank for rank, names in enumerate(_STAGES) for name in names.split()}
_EVENTS = {
    "renamed": r"renam(e|ed|es|ing)|rebrand(ed)?",
    "breaking_change": r"breaking changes?|backwards?[- ]incompatible",
    "security_fix": r"security (fix(es)?|release|update|patch)|cve-\d+-\d+",
    "bug_fix": r"(bug|hot)[- ]?fix(es)?",
    "migrated": r"migrat(e|ed|es) (to|from)",
    "deprecated": r"deprecat(e|ed|es)",
}
_NEGATION = re.compile(r"\b(no|not|non|never|without|revert\w*)\b|n't", re.IGNORECASE)


class Release(NamedTuple):
    # Numbers, stage and steps: 2.0-rc.2 comes before 2.0-rc.10, and both before 2.0.
    order: tuple[tuple[int, ...], int, tuple[int, ...]]
    version: str


def find_releases(tags: Iterable[str], project_names: Collection[str]) -> dict[str, Release]:
    """By tag. A prefix other than the project's marks a part's release, as in `plugin-3.0`."""
    short = (tag for tag in tags if len(tag) <= _LONGEST_TAG)
    matches = [match for match in map(_VERSION.fullmatch, short) if match and _is_version(match)]
    prefixes = Counter(match["prefix"].lower() for match in matches)
    own = prefixes.keys() & {*_PLAIN_PREFIXES, *map(str.lower, project_names)}
    own = own or {prefix for prefix, _ in prefixes.most_common(1)}
    return {match.string: _release(match) for match in matches if match["prefix"].lower() in own}


def classify(subject: str, *, is_release: bool) -> str:
    """A particular event only if the message names exactly one, and denies nothing."""
    named = [e for e, words in _EVENTS.items() if re.search(rf"\b({words})\b", subject, re.I)]
    if len(named) == 1 and not _NEGATION.search(subject):
        return named[0]
    return "release" if is_release else "tagged"


def _is_version(match: re.Match[str]) -> bool:
    """A bare number is a date or a build, and `v1.0-fix-2.1` is no release of `v1.0-fix`."""
    has_parts = not match["numbers"].isdecimal()
    return bool(has_parts or match["v"]) and not re.search(r"\d[._]\d", match["prefix"])


def _release(match: re.Match[str]) -> Release:
    numbers = _integers(match["numbers"])
    while numbers[-1:] == (0,):
        numbers = numbers[:-1]
    stage = _STAGE_RANKS[(match["stage"] or "final").lower()]
    return Release(
        (numbers, stage, _integers(match["steps"] or "")), match["text"].replace("_", ".")
    )


def _integers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)))
