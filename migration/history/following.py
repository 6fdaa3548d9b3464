"""Keeping an imported git history up to date, without a preview."""

from django.db import transaction
from django.forms import model_to_dict

from migration import plans
from migration.history.entries import COMMIT, Details
from migration.history.planning import propose_news
from migration.models import Change, FollowedHistory, Plan
from prism_core.caller import Caller, Role
from prism_core.services.audit import audit
from prism_host.local.home import machine_name
from prism_host.local.snapshots.history import History
from prism_host.protocol.errors import ConflictError
from prism_host.protocol.snapshots import WatchedHistory
from projects.models import Project

# Up to this many may always be taken back, or amending a young repository's commit would wait.
_FEW_COMMITS = 10


def follow(plan: Plan) -> None:
    """Go on from what this plan imported. Only an import that was asked for begins to follow."""
    details = Details.model_validate(plan.details)
    state = {
        "branch": details.branch,
        "commits": details.summary.commits,
        "refs": details.refs,
        "is_rewritten": False,
    }
    if details.is_automatic:
        FollowedHistory.objects.filter(project=plan.project).update(**state)
    else:
        FollowedHistory.objects.update_or_create(project=plan.project, defaults=state)


def resume(plan: Plan) -> None:
    details = Details.model_validate(plan.details)
    state = {"branch": details.branch, "commits": details.summary.commits}
    FollowedHistory.objects.get_or_create(project=plan.project, defaults=state)


@transaction.atomic(savepoint=False)
def unfollow(caller: Caller, plan: Plan) -> None:
    if FollowedHistory.objects.filter(project=plan.project).delete()[0]:
        audit(caller, "import.unfollow", [plan], plan.project.pid)


def describe(caller: Caller, project: Project) -> WatchedHistory | None:
    """None, too, for a caller who could not send the news."""
    followed = FollowedHistory.objects.filter(project=project).first()
    if followed is None or not caller.has_role(Role.AGENT):
        return None
    return WatchedHistory(
        **model_to_dict(followed, exclude=["project"]), server_machine=machine_name()
    )


@transaction.atomic
def note_read(project: Project, checkout: str, refs: str) -> FollowedHistory | None:
    """That checkout is not read again until its refs change."""
    if followed := FollowedHistory.objects.select_for_update().filter(project=project).first():
        followed.refs_by_checkout[checkout] = refs
        followed.save()
    return followed


@transaction.atomic
def plan_refresh(caller: Caller, project: Project, history: History) -> Plan | None:
    """None if there is nothing to apply, or if most of the imported commits are gone."""
    if not (followed := note_read(project, history.checkout, history.refs)):
        return None
    try:
        proposal = propose_news(caller, project, history)
    except ConflictError:
        # A shallow clone cannot tell what became of the older commits.
        return None
    lost = sum((item.kind, item.change) == (COMMIT, Change.RETIRED) for item in proposal.items)
    if not history.is_behind:
        followed.is_rewritten = lost > max(_FEW_COMMITS, followed.commits // 2)
        # No checkout is then known to match the memory, so one that is put right is read again.
        followed.refs = "" if followed.is_rewritten else followed.refs
        followed.save()
    if followed.is_rewritten or not proposal.items:
        return None
    return plans.store_plan(caller, proposal)


def apply_refresh(caller: Caller, plan: Plan, report: plans.Report) -> None:
    try:
        plans.apply_plan(caller, plan, report)
    except ConflictError as error:
        if error.code != "preview_required":
            raise
        # Another import came first, so each checkout is compared with that one afresh.
        FollowedHistory.objects.filter(project=plan.project).update(refs_by_checkout={})
        Plan.objects.filter(id=plan.id, status=Plan.Status.PREVIEWED).delete()
