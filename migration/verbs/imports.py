from functools import partial
from typing import Literal
from uuid import UUID

from migration import selectors, services, tasks
from migration.documents import sources
from migration.schemas import PlanSummary, Preview, Undone
from prism_core import jobs
from prism_core.caller import Caller, Role
from prism_core.models import Job
from prism_core.registry import verb
from prism_core.schemas import Name, Page, PageArguments
from prism_host.local.verbs.imports import ImportArguments, IngestArguments, MigrateDfwArguments
from prism_host.protocol.snapshots import Method, Snapshot
from projects.selectors import get_project

ROLES = {
    "list": Role.READER,
    "show": Role.READER,
    "apply": Role.AGENT,
    "undo": Role.AGENT,
    "unfollow": Role.AGENT,
}


class SnapshotArguments(ImportArguments):
    snapshot: Snapshot


class PlanArguments(PageArguments):
    action: Literal["list", "show", "apply", "undo", "unfollow"]
    plan_id: UUID | None = None
    pid: Name | None = None
    follow: bool = False


@verb(Role.AGENT)
def prism_ingest(caller: Caller, args: IngestArguments) -> Preview | Job:
    """Import a folder of Markdown, text or ADRs. Preview, show the person, then repeat with
    dry_run=false.
    """
    return _read_on_server(caller, args, "folder", args.path)


@verb(Role.AGENT)
def prism_migrate_dfw(caller: Caller, args: MigrateDfwArguments) -> Preview | Job:
    """Import a DFW project and its vault. Preview, show the person, then repeat with
    dry_run=false.
    """
    return _read_on_server(caller, args, "dfw", args.vault_path)


@verb(Role.AGENT, toolset=None)
def prism_import_snapshot(caller: Caller, args: SnapshotArguments) -> Preview | Job:
    """Preview or apply files that were read on another machine. The bridge and the `prism` command
    send prism_ingest and prism_migrate_dfw this way.
    """
    project = get_project(caller, args.pid)
    plan = services.plan_snapshot(caller, project, args.snapshot, dry_run=args.dry_run)
    if args.dry_run:
        return Preview.of(caller, plan)
    return tasks.request_apply(caller, plan, follow=args.follow)


@verb(ROLES, toolset=None, destroys=True)
def prism_import(
    caller: Caller, args: PlanArguments
) -> Preview | Undone | PlanSummary | Page[PlanSummary] | Job:
    """List imports, page through one's whole preview, apply it, undo it, or stop following its
    folder.
    """
    if args.action == "list":
        plans = selectors.visible_plans(caller)
        plans = plans.filter(project=get_project(caller, args.pid)) if args.pid else plans
        return args.page(plans, partial(PlanSummary.of, caller))

    plan = selectors.get_plan(caller, args.required("plan_id"))
    match args.action:
        case "show":
            return Preview.of(caller, plan, args)
        case "apply":
            return tasks.request_apply(caller, plan, follow=args.follow)
        case "undo":
            return jobs.enqueue(
                caller, tasks.undo_import, pid=plan.project.pid, plan_id=str(plan.id)
            )
        case "unfollow":
            sources.unfollow(caller, plan)
            return PlanSummary.of(caller, plan)


def _read_on_server(caller: Caller, args: ImportArguments, method: Method, path: str | None) -> Job:
    options = args.model_dump(include={"dry_run", "follow"})
    pid = get_project(caller, args.pid).pid
    return jobs.enqueue(caller, tasks.import_path, pid=pid, method=method, path=path, **options)
