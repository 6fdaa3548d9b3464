"""What must hold of the stored data. Each app declares its own in an `invariants` module."""

from collections.abc import Callable, Iterable

from django.db.models import Q

from prism_core.database import read_snapshot
from prism_core.hooks import Hook
from prism_core.models import Job
from prism_core.schemas import Result

MOST_NAMED = 10

Offenders = Callable[[], Iterable[object]]


class Finding(Result):
    app: str
    rule: str
    broken_by: int
    examples: list[str]


_checks: Hook[[], Finding] = Hook()


def invariant(offenders: Offenders) -> Offenders:
    """Declare a rule: its docstring states it, and it returns the ids of the rows that break it."""

    def examine() -> Finding:
        found = list(offenders())
        return Finding(
            app=offenders.__module__.partition(".")[0],
            rule=offenders.__doc__ or "",
            broken_by=len(found),
            examples=[str(each) for each in found[:MOST_NAMED]],
        )

    _checks.add(examine)
    return offenders


def examine_all() -> list[Finding]:
    with read_snapshot():
        return _checks()


def faults() -> list[Finding]:
    return [finding for finding in examine_all() if finding.broken_by]


@invariant
def jobs_end_once() -> Iterable[object]:
    """A job has a finishing time exactly when it has succeeded or failed."""
    disagree = Q(status__in=Job.UNFINISHED) ^ Q(finished_at=None)
    return Job.objects.filter(disagree).values_list("id", flat=True)
