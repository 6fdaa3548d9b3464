"""What the bridge asks in order to keep imports fresh."""

from uuid import UUID

from migration import selectors, services, tasks
from migration.documents import sources, versions
from migration.history import ledger
from migration.schemas import Preview
from prism_core.caller import Caller, Role
from prism_core.models import Job
from prism_core.registry import verb
from prism_core.schemas import Name, Page, PageArguments, Result
from prism_host.protocol.arguments import Arguments
from prism_host.protocol.snapshots import ImportedVersions, Snapshot, WatchedSource
from projects.selectors import get_project


class SourcesArguments(PageArguments):
    pid: Name | None = None


class VersionsArguments(Arguments):
    pid: Name | None = None


class Versions(ImportedVersions, Result):
    pass


class RefreshArguments(Arguments):
    source_id: UUID
    snapshot: Snapshot


@verb(Role.READER, toolset=None)
def prism_import_sources(caller: Caller, args: SourcesArguments) -> Page[WatchedSource]:
    """List the folders that a project has imported, and which of them it follows."""
    watched = get_project(caller, args.pid).sources.select_related("plan", "waiting_plan")
    return args.page(watched, sources.describe)


@verb(Role.READER, toolset=None)
def prism_import_versions(caller: Caller, args: VersionsArguments) -> Versions:
    """List the commits that a project's files and history were imported at. The machine that has a
    checkout compares it with these, so that an older one turns nothing back.
    """
    project = get_project(caller, args.pid)
    return Versions(trees=versions.earlier_imports(project), history=ledger.last_version(project))


@verb(Role.AGENT, toolset=None)
def prism_import_refresh(caller: Caller, args: RefreshArguments) -> Preview | Result | Job:
    """Bring a followed folder up to date. The bridge sends this when an agent starts."""
    source = selectors.followed_source(caller, args.source_id)
    if plan := services.plan_refresh(caller, source, args.snapshot):
        return tasks.request_apply(caller, plan)
    return Result()
