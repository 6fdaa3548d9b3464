"""The statuses that each kind of record can have, a todo's priorities, and their synonyms."""

import re
from collections.abc import Mapping
from enum import StrEnum
from functools import lru_cache


class Status(StrEnum):
    ACCEPTED = "accepted"
    ACTIVE = "active"
    OPEN = "open"
    IN_PROGRESS = "in_progress"
    BLOCKED = "blocked"
    DONE = "done"
    PROPOSED = "proposed"
    DRAFT = "draft"
    REJECTED = "rejected"
    DROPPED = "dropped"
    DEPRECATED = "deprecated"
    SUPERSEDED = "superseded"


class TodoStatus(StrEnum):
    OPEN = "open"
    IN_PROGRESS = "in_progress"
    BLOCKED = "blocked"
    DONE = "done"
    DROPPED = "dropped"


class Priority(StrEnum):
    """From the most pressing down."""

    CRITICAL = "critical"
    IMPORTANT = "important"
    NORMAL = "normal"
    LOW = "low"


_HOLDS = (
    "accepted, active, approved, adopted, decided, agreed, final, current, confirmed, ratified, "
    "effective, valid, published, live, amended, implementable, in force, in effect, in use"
)
_BEGUN = "in progress, started, doing, ongoing, underway"
_FINISHED = "done, complete, completed, finished, implemented, resolved, shipped, delivered"
_CONSIDERED = (
    "proposed, proposal, pending, suggested, tentative, provisional, undecided, idea, rfc, tbd, "
    "discussion, review, in discussion, in review, under discussion, under review, "
    "under consideration, pending approval, pending review, awaiting approval, awaiting review"
)
_DRAFTED = "draft, drafted, drafting, wip, work in progress"
_PUT_OFF = "deferred, postponed, on hold, paused, parked"
_REFUSED = "rejected, declined, denied, refused, not accepted, not approved, not adopted"
_GIVEN_UP = (
    "dropped, abandoned, cancelled, canceled, withdrawn, discarded, killed, dead, "
    "wontfix, wont fix, wont do"
)
_ENDED = (
    "deprecated, obsolete, obsoleted, outdated, retired, archived, expired, inactive, "
    "revoked, rescinded, reverted, reversed"
)
_REPLACED = "superseded, superceded, replaced"

# Each kind's statuses with their synonyms. A new record has the first.
_OF_DECISIONS = {
    Status.ACCEPTED: [_HOLDS, _FINISHED],
    Status.PROPOSED: [_CONSIDERED, _DRAFTED, _PUT_OFF, "open"],
    Status.REJECTED: [_REFUSED, _GIVEN_UP],
    Status.DEPRECATED: [_ENDED],
    Status.SUPERSEDED: [_REPLACED],
}
_OF_TODOS = {
    Status.OPEN: ["open, todo, to do, new, pending, reopened, not started"],
    Status.IN_PROGRESS: [_BEGUN, "active, wip, work in progress"],
    Status.BLOCKED: [_PUT_OFF, "blocked, waiting"],
    Status.DONE: [_FINISHED, "closed, fixed"],
    Status.DROPPED: [_GIVEN_UP, _REFUSED, "obsolete"],
}
_OF_OTHERS = {
    Status.ACTIVE: [_HOLDS, _BEGUN, "open"],
    Status.BLOCKED: ["blocked, waiting"],
    Status.DONE: [_FINISHED, "closed, fixed"],
    Status.PROPOSED: [_CONSIDERED, _PUT_OFF],
    Status.DRAFT: [_DRAFTED],
    Status.REJECTED: [_REFUSED],
    Status.DROPPED: [_GIVEN_UP],
    Status.DEPRECATED: [_ENDED],
    Status.SUPERSEDED: [_REPLACED],
}


def statuses_of(kind: str) -> list[Status]:
    return list(_table_of(kind))


@lru_cache(maxsize=32)
def synonyms_of(kind: str) -> Mapping[str, Status]:
    """Every known spelling, in lower case and with spaces between its words."""
    return {
        synonym: status
        for status, groups in _table_of(kind).items()
        for group in groups
        for synonym in group.split(", ")
    }


def status_named(kind: str, words: str) -> Status | None:
    """The status that these words name as a whole, as "Under-Review" names `proposed`."""
    spelling = " ".join(re.findall(r"[^\W_]+", re.sub("['\u2019]", "", words.lower())))
    return synonyms_of(kind).get(spelling)


def _table_of(kind: str) -> dict[Status, list[str]]:
    return {"decision": _OF_DECISIONS, "todo": _OF_TODOS}.get(kind, _OF_OTHERS)
