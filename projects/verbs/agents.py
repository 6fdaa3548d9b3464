"""Agents entering projects, and who they are."""

from prism_core.caller import Caller, Role
from prism_core.dispatch import InProcessServer
from prism_core.registry import verb
from prism_core.schemas import Moment, Name, Page, PageArguments, Result
from prism_host.local.verbs import briefing
from prism_host.protocol.arguments import Arguments
from prism_host.protocol.projects import StartArguments
from projects import presence, selectors
from projects.briefing import Briefing
from projects.models import Persona
from projects.places import on_server


@verb(Role.READER, toolset="core")
def prism_start(caller: Caller, args: StartArguments) -> Briefing:
    """Call this first, unless a hook briefed you: it finds the project, and how it stands."""
    server, working_folder = on_server(caller)
    # The disk is the server's, but the agent is wherever it says that it is.
    if caller.origin.machine:
        server = InProcessServer(caller)
    return Briefing.model_validate(briefing.start(server, working_folder, args.model_dump()))


class WhoisArguments(PageArguments):
    pid: Name | None = None


class PersonaOut(Result):
    name: str
    pid: str
    online: bool
    # Where it is online now.
    machines: list[str | None]
    last_machine: str | None
    last_started_at: Moment


@verb(Role.READER)
def prism_whois(caller: Caller, args: WhoisArguments) -> Page[PersonaOut]:
    """List the names that agents work under, and who is online where."""
    projects = (
        [selectors.get_project(caller, args.pid)]
        if args.pid
        else selectors.visible_projects(caller)
    )
    online = presence.online({project.pid for project in projects})

    def present(persona: Persona) -> PersonaOut:
        who = (persona.project.pid, persona.name)
        machines = [each.machine for each in online if (each.pid, each.identity) == who]
        return PersonaOut(
            name=persona.name,
            pid=persona.project.pid,
            online=bool(machines),
            machines=machines,
            last_machine=persona.last_machine or None,
            last_started_at=persona.last_started_at,
        )

    return args.page(
        Persona.objects.filter(project__in=projects).select_related("project"), present
    )


class HeartbeatArguments(Arguments):
    pid: Name
    identity: Name


@verb(Role.READER, toolset=None)
def prism_heartbeat(caller: Caller, args: HeartbeatArguments) -> Result:
    """Keep a persona online. The bridge sends this for as long as its editor runs."""
    project = selectors.get_project(caller, args.pid)
    persona = project.personas.filter(name__iexact=args.identity).first()
    if persona and caller.has_role(Role.AGENT):
        presence.announce(caller, project, persona.name)
    return Result()
