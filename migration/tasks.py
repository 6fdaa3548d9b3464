from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from migration import plans, selectors, services
from migration.conversations.forgetting import forget_turns
from migration.documents import sources, versions
from migration.history import following, writing
from migration.models import FollowedHistory, Plan, Source
from migration.schemas import Preview, Undone
from prism_core import jobs
from prism_core.caller import Caller, Role
from prism_core.models import Job
from prism_host.local.checkouts.allowlist import may_reach
from prism_host.local.checkouts.identity import folders_of, look_up
from prism_host.local.home import machine_name
from prism_host.local.snapshots.freshness import Watcher, new_refs
from prism_host.local.snapshots.history import take_history
from prism_host.local.snapshots.versions import checkout_name
from prism_host.local.verbs.imports import MigrateGitArguments, history_of, snapshot_of
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import PrismError
from prism_host.protocol.snapshots import Method, Snapshot
from projects.models import Project
from projects.places import on_server
from projects.selectors import get_project


def _present_plan(caller: Caller, result: JsonObject) -> JsonObject:
    return Preview.of(caller, selectors.get_plan(caller, result["plan_id"])).as_json()


def _present_undone(caller: Caller, result: JsonObject) -> JsonObject:
    plan = selectors.get_plan(caller, result["plan_id"])
    return Undone.of(plan, plans.kept_items(plan)).as_json()


@jobs.job("import_path", present=_present_plan)
def import_path(
    run: jobs.Run, method: Method, path: str | None, dry_run: bool, follow: bool
) -> JsonObject:
    """Does on the server's disk what the bridge does on the user's."""
    server, working_folder = on_server(run.caller)
    run.report(0, 0, "Reading the files")
    pid, snapshot = snapshot_of(server, working_folder, run.job.pid, method, path)
    caller = server.caller
    plan = services.plan_snapshot(caller, get_project(caller, pid), snapshot, dry_run=dry_run)
    if not dry_run:
        services.apply_plan(caller, plan, run.report, follow=follow)
    return {"plan_id": str(plan.id)}


@jobs.job("import_history", present=_present_plan)
def import_history(run: jobs.Run, arguments: JsonObject) -> JsonObject:
    server, working_folder = on_server(run.caller)
    run.report(0, 0, "Reading the history")
    pid, history = history_of(server, working_folder, run.job.pid)
    caller, args = server.caller, MigrateGitArguments.parse(arguments)
    plan = services.plan_history(caller, get_project(caller, pid), history, args)
    if not args.dry_run:
        plans.apply_plan(caller, plan, run.report)
    return {"plan_id": str(plan.id)}


@jobs.job("apply_import", present=_present_plan)
def apply_import(run: jobs.Run, plan_id: str, follow: bool = False) -> JsonObject:
    plan = selectors.get_plan(run.caller, plan_id)
    services.apply_plan(run.caller, plan, run.report, follow=follow)
    return {"plan_id": plan_id}


def request_apply(caller: Caller, plan: Plan, *, follow: bool = False) -> Job:
    pid = plan.project.pid
    return jobs.enqueue(caller, apply_import, pid=pid, plan_id=str(plan.id), follow=follow)


@jobs.job("undo_import", present=_present_undone)
def undo_import(run: jobs.Run, plan_id: str) -> JsonObject:
    plans.undo_plan(run.caller, selectors.get_plan(run.caller, plan_id))
    return {"plan_id": plan_id}


@jobs.job("forget_conversations", can_retry=False)
def forget_conversations(
    run: jobs.Run, thread: str | None, since: str | None, until: str | None
) -> JsonObject:
    project = get_project(run.caller, run.job.pid)
    start, end = (datetime.fromisoformat(each) if each else None for each in (since, until))
    count = forget_turns(run.caller, project, thread, start, end, run.report)
    return {"pid": project.pid, "forgotten": count}


@jobs.job("refresh_import")
def refresh_import(run: jobs.Run, source_id: str) -> None:
    source = selectors.followed_source(run.caller, source_id)
    snapshot = _news_of(run.caller, source)
    if snapshot and (plan := services.plan_refresh(run.caller, source, snapshot)):
        services.apply_plan(run.caller, plan, run.report)


@jobs.every(timedelta(seconds=15))
def refresh_followed_folders() -> None:
    """Those on the server's own disk. The bridge sees to the others when an agent starts."""
    followed = Source.objects.filter(follow=True, machine=machine_name(), project__archived_at=None)
    for source in followed.select_related("project", "plan", "waiting_plan"):
        caller = replace(Caller.on_server(), role=Role(source.role))
        pid = source.project.pid
        is_busy = Job.objects.filter(kind=refresh_import.name, pid=pid, finished_at=None).exists()
        # A folder that is gone or out of reach waits, and prism_start says so.
        with suppress(PrismError):
            if not is_busy and _news_of(caller, source):
                jobs.enqueue(caller, refresh_import, pid=pid, source_id=str(source.id))


def _news_of(caller: Caller, source: Source) -> Snapshot | None:
    _, working_folder = on_server(caller)
    project = source.project
    watcher = Watcher(working_folder, project.pid, project.name, versions.earlier_imports(project))
    return watcher.take_news(sources.describe(source), Path(source.path))


@jobs.job("apply_commits")
def apply_commits(run: jobs.Run, plan_id: str) -> None:
    # An earlier attempt deletes a plan that another import has overtaken.
    if plan := selectors.visible_plans(run.caller).filter(id=plan_id).first():
        following.apply_refresh(run.caller, plan, run.report)


@jobs.job("refresh_history")
def refresh_history(run: jobs.Run) -> None:
    caller, project = run.caller, get_project(run.caller, run.job.pid)
    for folder, branch, refs in _checkouts_with_news(caller, project):
        try:
            history = take_history(folder, writing.last_version(project), branch)
        except PrismError:
            # So that it fails once, and not every 15 seconds.
            following.note_read(project, checkout_name(folder), refs)
            raise
        if plan := following.plan_refresh(caller, project, history):
            following.apply_refresh(caller, plan, run.report)


@jobs.every(timedelta(seconds=15))
def refresh_followed_histories() -> None:
    """As for folders. It reads no more than an agent that is tied to the project could."""
    for each in FollowedHistory.objects.filter(project__archived_at=None).select_related("project"):
        pid = each.project.pid
        caller = replace(Caller.on_server(), role=Role.AGENT, tied_to=pid)
        is_busy = Job.objects.filter(kind=refresh_history.name, pid=pid, finished_at=None).exists()
        with suppress(PrismError):
            if not is_busy and any(_checkouts_with_news(caller, each.project)):
                jobs.enqueue(caller, refresh_history, pid=pid)


def _checkouts_with_news(caller: Caller, project: Project) -> Iterator[tuple[Path, str, str]]:
    """Each with the followed branch and its refs. Importing one may leave the next no news."""
    server, working_folder = on_server(caller)
    for folder in folders_of(look_up(server, project.pid), working_folder):
        watched = following.describe(caller, project)
        if watched and may_reach(working_folder, folder) and (refs := new_refs(folder, watched)):
            yield folder, watched.branch, refs


@jobs.every(timedelta(hours=6))
def delete_expired_previews() -> None:
    plans.delete_expired(Caller.on_server())
