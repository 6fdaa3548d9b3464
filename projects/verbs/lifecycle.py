"""Getting, keeping and destroying projects. The bridge runs most of these on its own disk."""

from prism_core.caller import Caller, Role
from prism_core.models import Job
from prism_core.registry import verb
from prism_core.schemas import Name, Page, PageArguments
from prism_host.protocol.projects import (
    BootstrapArguments,
    CloneArguments,
    CreateArguments,
    DestroyArguments,
    PathsArguments,
    RestoreArguments,
    SyncArguments,
)
from projects import selectors, services
from projects.schemas import (
    AdoptedOut,
    AllowedOut,
    DestroyedOut,
    ProjectOut,
    ProjectStatus,
    SyncedOut,
)
from projects.services import disk


@verb(Role.AGENT)
def prism_create(caller: Caller, args: CreateArguments) -> AdoptedOut | Job:
    """Start a new project from nothing."""
    return disk.create(caller, args)


@verb(Role.AGENT, toolset="core")
def prism_clone(caller: Caller, args: CloneArguments) -> AdoptedOut | Job:
    """Clone a git repository as a project, or register it if it is already there."""
    return disk.clone(caller, args)


@verb(Role.AGENT, toolset="core")
def bootstrap_project(caller: Caller, args: BootstrapArguments) -> AdoptedOut | Job:
    """Make a folder a project, once the person agrees. Safe to repeat."""
    return disk.bootstrap(caller, args)


@verb(Role.AGENT)
def register_project_paths(caller: Caller, args: PathsArguments) -> AllowedOut | Job:
    """Add a folder to this machine's allowlist, and to editors' filesystem servers."""
    return disk.register_paths(caller, args)


@verb(Role.AGENT, destroys=True)
def prism_sync_bios(caller: Caller, args: SyncArguments) -> SyncedOut | Job:
    """Update CLAUDE.md, AGENTS.md and PRISM.md. A hand-edited PRISM.md needs force."""
    return disk.sync_bios(caller, args)


@verb(Role.AGENT, destroys=True)
def prism_destroy(caller: Caller, args: DestroyArguments) -> DestroyedOut | Job:
    """Archive a project and take Prism out of its folder. Only when the person asks."""
    return disk.destroy(caller, args)


@verb(Role.OPERATOR, toolset=None)
def prism_restore_project(caller: Caller, args: RestoreArguments) -> ProjectOut:
    """Bring back a destroyed project and its records. `prism call` restores its folders too."""
    project = selectors.get_archived_project(caller, args.pid)
    return ProjectOut.of(services.restore_project(caller, project))


class StatusArguments(PageArguments):
    pid: Name | None = None


@verb(Role.READER)
def prism_status(caller: Caller, args: StatusArguments) -> ProjectStatus | Page[ProjectStatus]:
    """Check a project's health and counts or, without a pid, list every project."""
    if args.pid:
        return ProjectStatus.seen_by(caller, selectors.get_project(caller, args.pid))
    projects = selectors.visible_projects(caller).prefetch_related("checkouts")
    return args.page(projects, lambda project: ProjectStatus.seen_by(caller, project))
