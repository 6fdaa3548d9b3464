"""What the host's flows ask the server, and tell it. None of these is offered over MCP."""

from dataclasses import replace

from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Name, Page, Result
from prism_host.protocol.arguments import Arguments
from prism_host.protocol.health import Check
from prism_host.protocol.projects import Strategy, Survey
from projects import briefing, health, matching, selectors, services
from projects.briefing import Briefing, BriefingRequest
from projects.schemas import ProjectOut, ProjectWithCheckouts
from projects.services.binding import Binding, bind_folder


class RoleArguments(Arguments):
    role: Role
    untied: bool = False


@verb(Role.READER, toolset=None)
def prism_require_role(caller: Caller, args: RoleArguments) -> Result:
    """Fail unless the caller has this role. A host asks before it changes its own disk."""
    caller.require(args.role, "This")
    if args.untied:
        caller.require_untied("Making, allowing or destroying a project's folder")
    return Result()


class ProjectArguments(Arguments):
    pid: Name | None = None


@verb(Role.READER, toolset=None)
def prism_checkouts(caller: Caller, args: ProjectArguments) -> ProjectWithCheckouts:
    """Show a project, and its folders on each machine."""
    return ProjectWithCheckouts.of(selectors.get_project(caller, args.pid))


class ResolveArguments(ProjectArguments):
    survey: Survey | None = None


class Resolved(Result):
    project: ProjectWithCheckouts | None


@verb(Role.READER, toolset=None)
def prism_resolve(caller: Caller, args: ResolveArguments) -> Resolved:
    """Find the project that a name or a folder stands for: the first half of prism_start."""
    project = matching.resolve(caller, args.pid, args.survey)
    return Resolved(project=ProjectWithCheckouts.of(project) if project else None)


@verb(Role.READER, toolset=None)
def prism_briefing(caller: Caller, args: BriefingRequest) -> Briefing:
    """Brief an agent, given what its host found on disk: the second half of prism_start."""
    return briefing.brief(caller, args)


class BoundOut(Result):
    project: ProjectWithCheckouts
    strategy: Strategy
    private: bool
    warnings: list[str]


@verb(Role.AGENT, toolset=None)
def prism_bind(caller: Caller, args: Binding) -> BoundOut:
    """Record a folder on the caller's machine as a checkout of a known or a new project."""
    bound = bind_folder(caller, args)
    project = ProjectWithCheckouts.of(bound.project)
    return BoundOut(
        project=project, strategy=bound.strategy, private=bound.private, warnings=bound.warnings
    )


@verb(Role.AGENT, toolset=None, destroys=True)
def prism_archive(caller: Caller, args: ProjectArguments) -> ProjectOut:
    """Archive a project and touch no folder: the last step of prism_destroy."""
    return ProjectOut.of(services.archive_project(caller, selectors.get_project(caller, args.pid)))


@verb(Role.READER, toolset=None)
def prism_health(caller: Caller, args: Arguments) -> Page[Check]:
    """Check the server's services, for `prism doctor`."""
    checks = health.check_all()
    if caller.tied_to:
        # The details count the work of every project.
        checks = [replace(each, detail="Working" if each.ok else "Failing") for each in checks]
    return Page(items=checks, total=len(checks))
