"""What earlier imports of a project's history have written, and still stands."""

from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from migration import selectors
from migration.history.entries import COMMIT, METHOD
from migration.models import Change, Plan, PlanItem
from prism_host.protocol.snapshots import Version
from projects.models import Project


class Written(NamedTuple):
    item_id: UUID
    kind: str
    title: str
    digest: str
    date: datetime | None
    # Where the history that brought it was read, if that is known.
    checkout: str | None


def applied_plans(project: Project) -> QuerySet[Plan]:
    """Newest first."""
    is_applied = (Plan.Status.PUBLISHED, Plan.Status.APPLIED)
    return project.plans.filter(method=METHOD, status__in=is_applied).order_by("-applied_at")


def latest_plan(project: Project) -> Plan | None:
    """The last that changed anything."""
    return next((each for each in applied_plans(project) if selectors.work_of(each).exists()), None)


def standing(project: Project) -> dict[str, Written]:
    """By key."""
    items = PlanItem.objects.filter(plan__in=applied_plans(project), is_ticked=True)
    items = items.exclude(change=Change.UNCHANGED).order_by("plan__applied_at")
    rows = items.values_list("key", "plan", "id", "kind", "title", "outcome__digest", "date")
    checkouts = dict(applied_plans(project).values_list("id", "details__checkout"))
    latest = {key: Written._make([*rest, checkouts.get(plan)]) for key, plan, *rest in rows}
    return {key: written for key, written in latest.items() if written.digest}


def last_version(project: Project) -> Version | None:
    """The newest commit that stands. Imported commits are dated in the order of their ancestry."""
    written = standing(project)
    dates = {key: each.date for key, each in written.items() if each.kind == COMMIT and each.date}
    if not dates:
        return None
    key = max(dates, key=dates.__getitem__)
    return Version(
        commit=key.rpartition(":")[2],
        at=max(int(dates[key].timestamp()), 0),
        checkout=written[key].checkout or "",
    )
