from migration import tasks
from migration.history.services import plan_history
from migration.schemas import HistoryPreview, Preview
from prism_core import jobs
from prism_core.caller import Caller, Role
from prism_core.models import Job
from prism_core.registry import verb
from prism_host.local.snapshots.history import History
from prism_host.local.verbs.imports import MigrateGitArguments
from projects.selectors import get_project


class SentHistoryArguments(MigrateGitArguments):
    history: History


@verb(Role.AGENT)
def prism_migrate_git(caller: Caller, args: MigrateGitArguments) -> HistoryPreview | Job:
    """Import git tags and commits as history. Preview, then repeat with dry_run=false."""
    pid = get_project(caller, args.pid).pid
    return jobs.enqueue(caller, tasks.import_history, pid=pid, arguments=args.model_dump())


@verb(Role.AGENT, toolset=None)
def prism_import_history(caller: Caller, args: SentHistoryArguments) -> Preview | Job:
    """Preview or apply a git history that was read on another machine. The bridge and the `prism`
    command send prism_migrate_git this way.
    """
    project = get_project(caller, args.pid)
    plan = plan_history(caller, project, args.history, args)
    if args.dry_run:
        return Preview.of(caller, plan)
    return tasks.request_apply(caller, plan)
