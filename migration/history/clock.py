"""Git's dates, made to agree with ancestry. They are whole seconds, from anybody's clock."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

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
