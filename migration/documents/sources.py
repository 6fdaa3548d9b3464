"""Keeping track of imported folders, so that they do not go stale."""

from django.db import transaction
from django.db.models import Q, QuerySet

from migration.documents.payloads import Reading
from migration.models import Plan, Source
from prism_core.caller import Caller, Role
from prism_core.services.audit import audit
from prism_host.protocol.snapshots import WatchedSource, is_within


def watch(caller: Caller, plan: Plan, *, follow: bool = False) -> None:
    reading = Reading.model_validate(plan.details)
    # An upload leaves nothing to watch.
    if not reading.path:
        return
    anchor = reading.anchors[0]
    former = _former_sources(plan, reading)
    source = sources_of(plan).first()
    if source is None and (source := former.first()):
        # If it was followed, it is followed in its new place.
        source.machine, source.path, source.scope = anchor.machine, reading.path, _scope(reading)
    source = source or Source(project=plan.project, method=plan.method)
    # A followed folder stays the one that was approved, whichever checkout refreshes it.
    if follow or not source.follow:
        source.machine, source.path, source.scope = anchor.machine, reading.path, _scope(reading)
        source.role, source.follow = caller.role, follow
        source.branch = anchor.version.branch if follow and anchor.version else ""
    source.plan, source.commit, source.waiting_plan = plan, reading.commit or "", None
    (sources_of(plan) | former).exclude(id=source.id).delete()
    source.save()


@transaction.atomic
def follow(caller: Caller, plan: Plan) -> None:
    watch(caller, plan, follow=True)
    audit(caller, "import.follow", [plan], plan.project.pid)


@transaction.atomic(savepoint=False)
def unfollow(caller: Caller, plan: Plan) -> None:
    sources_of(plan).update(follow=False, waiting_plan=None)
    audit(caller, "import.unfollow", [plan], plan.project.pid)


def stop_watching(plan: Plan) -> None:
    """Or following would bring back what was undone."""
    sources_of(plan).delete()


def sources_of(plan: Plan) -> QuerySet[Source]:
    """The same path, or the same part of the project in another checkout."""
    sources = Source.objects.filter(project=plan.project, method=plan.method)
    if not sources.exists():
        return sources
    reading = Reading.model_validate(plan.details)
    same = Q(machine=reading.anchors[0].machine, path=reading.path)
    if (scope := _scope(reading)) is not None:
        same |= Q(scope=scope)
    return sources.filter(same)


def _former_sources(plan: Plan, reading: Reading) -> QuerySet[Source]:
    """Where the folder lay before it moved."""
    anchor = reading.anchors[0]
    paths = [f"{anchor.folder}/{scope}" for scope in anchor.former_scopes]
    paths += [f"{anchor.moved_from}/{anchor.scope}".rstrip("/")] if anchor.moved_from else []
    former = Q(machine=anchor.machine, path__in=paths)
    if anchor.is_checkout:
        former |= Q(scope__in=anchor.former_scopes)
    return Source.objects.filter(former, project=plan.project, method=plan.method)


def describe(source: Source) -> WatchedSource:
    anchors = Reading.model_validate(source.plan.details).anchors
    fields = ("method", "machine", "path", "scope", "follow", "branch")
    return WatchedSource(
        id=str(source.id),
        by_operator=source.role == Role.OPERATOR,
        commit=source.commit or None,
        waiting=source.waiting_plan.content_digest if source.waiting_plan else None,
        digests=[anchor.digest for anchor in anchors],
        **{name: getattr(source, name) for name in fields},
    )


def _scope(reading: Reading) -> str | None:
    anchor = reading.anchors[0]
    if anchor.is_checkout and is_within(reading.path, anchor.folder):
        return reading.path.removeprefix(anchor.folder).strip("/")
    return None
