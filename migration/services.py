"""Previewing, applying and refreshing imports, for every interface."""

from functools import partial

from migration import conversations, plans, selectors
from migration.conversations import following as talk
from migration.documents import sources
from migration.documents.payloads import PlanDetails
from migration.documents.planning import propose_documents
from migration.history import following
from migration.history.entries import GIT
from migration.history.planning import content_digest, propose_history
from migration.models import Change, FollowedHistory, Plan, Source
from migration.plans import Report
from prism_core.caller import Caller
from prism_host.local.snapshots.history import History
from prism_host.local.verbs.imports import MigrateGitArguments
from prism_host.protocol.snapshots import Snapshot
from projects.models import Project


def plan_snapshot(caller: Caller, project: Project, snapshot: Snapshot, *, dry_run: bool) -> Plan:
    """A new preview or, to be applied, the plan that was previewed on the same content."""
    make = partial(propose_documents, caller, project, snapshot)
    if dry_run:
        return plans.store_plan(caller, make())
    return plans.previewed_plan(caller, project, snapshot.digest, make)


def plan_history(
    caller: Caller, project: Project, history: History, args: MigrateGitArguments
) -> Plan:
    """A new preview or, to be applied, the plan that was previewed with the same arguments."""
    make = partial(propose_history, caller, project, history, args)
    if args.dry_run:
        return plans.store_plan(caller, make())
    return plans.previewed_plan(caller, project, content_digest(history, args), make)


def apply_plan(caller: Caller, plan: Plan, report: Report, *, follow: bool = False) -> None:
    if plan.method == conversations.METHOD:
        # Applying it is the person's yes to keeping new ones.
        plans.apply_plan(caller, plan, report)
        return
    if plan.method == GIT:
        plans.apply_plan(caller, plan, report)
        # Applying begins to follow it. This is for one that was applied, and then unfollowed.
        if follow:
            following.resume(plan)
        return
    if follow:
        # The server would go on reading that folder with no token to hold it to one project.
        caller.require_untied("Following a folder")
    plans.apply_plan(caller, plan, report)
    if follow:
        sources.follow(caller, plan)


def unfollow(caller: Caller, plan: Plan) -> None:
    if plan.method == conversations.METHOD:
        talk.stop(caller, plan.project)
    else:
        (following if plan.method == GIT else sources).unfollow(caller, plan)


def is_followed(plan: Plan) -> bool:
    if plan.method == conversations.METHOD:
        return talk.is_followed(plan.project)
    if plan.method == GIT:
        return FollowedHistory.objects.filter(project=plan.project).exists()
    return sources.sources_of(plan).filter(follow=True).exists()


def plan_refresh(caller: Caller, source: Source, snapshot: Snapshot) -> Plan | None:
    """Following was approved once, so its plans need no preview.

    None if nothing has changed, or if most of the files are gone: that plan waits for a person.
    """
    watched = Source.objects.filter(id=source.id)
    if sources.describe(source).digests == [tree.digest for tree in snapshot.trees]:
        watched.update(commit=snapshot.commit or "", waiting_plan=None)
        return None
    plan = plans.store_plan(caller, propose_documents(caller, source.project, snapshot))
    retires = selectors.work_of(plan).filter(change=Change.RETIRED)
    if PlanDetails.model_validate(plan.details).is_mass_loss and retires.exists():
        watched.update(waiting_plan=plan)
        return None
    return plan
