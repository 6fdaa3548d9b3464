"""Keeping track of imported folders, so that they do not go stale."""

from django.db import transaction
from django.db.models import Q, QuerySet

from migration.documents.payloads import PlanDetails
from migration.models import Plan, Source
from prism_core.caller import Caller, Role
from prism_core.services.audit import audit
from prism_host.protocol.snapshots import WatchedSource, is_within


def watch(caller: Caller, plan: Plan, *, follow: bool = False) -> None:
    details = PlanDetails.model_validate(plan.details)
    # An upload leaves nothing to watch.
    if not details.path:
        return
    tree_root = details.anchors[0]
    former = _former_sources(plan, details)
    source = sources_of(plan).first()
    if source is None and (source := former.first()):
        # If it was followed, it is followed in its new place.
        source.machine, source.path, source.scope = tree_root.machine, details.path, _scope(details)
    source = source or Source(project=plan.project, method=plan.method)
    # A followed folder stays the one that was approved, whichever checkout refreshes it.
    if follow or not source.follow:
        source.machine, source.path, source.scope = tree_root.machine, details.path, _scope(details)
        source.role, source.follow = caller.role, follow
        source.branch = tree_root.version.branch if follow and tree_root.version else ""
    source.plan, source.commit, source.waiting_plan = plan, details.commit or "", None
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
    details = PlanDetails.model_validate(plan.details)
    same = Q(machine=details.anchors[0].machine, path=details.path)
    if (scope := _scope(details)) is not None:
        same |= Q(scope=scope)
    return sources.filter(same)


def _former_sources(plan: Plan, details: PlanDetails) -> QuerySet[Source]:
    """Where the folder lay before it moved."""
    tree_root = details.anchors[0]
    paths = [f"{tree_root.folder}/{scope}" for scope in tree_root.former_scopes]
    paths += (
        [f"{tree_root.moved_from}/{tree_root.scope}".rstrip("/")] if tree_root.moved_from else []
    )
    former = Q(machine=tree_root.machine, path__in=paths)
    if tree_root.is_checkout:
        former |= Q(scope__in=tree_root.former_scopes)
    return Source.objects.filter(former, project=plan.project, method=plan.method)


def describe(source: Source) -> WatchedSource:
    anchors = PlanDetails.model_validate(source.plan.details).anchors
    fields = ("method", "machine", "path", "scope", "follow", "branch")
    return WatchedSource(
        id=str(source.id),
        by_operator=source.role == Role.OPERATOR,
        commit=source.commit or None,
        waiting=source.waiting_plan.content_digest if source.waiting_plan else None,
        digests=[tree_root.digest for tree_root in anchors],
        **{name: getattr(source, name) for name in fields},
    )


def _scope(details: PlanDetails) -> str | None:
    tree_root = details.anchors[0]
    if tree_root.is_checkout and is_within(details.path, tree_root.folder):
        return details.path.removeprefix(tree_root.folder).strip("/")
    return None
