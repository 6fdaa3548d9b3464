"""How projects stand on the server's own machine, and who is at work in them."""

from collections.abc import Iterable
from dataclasses import dataclass

from prism_core.caller import Caller
from prism_host.local.checkouts.five_facts import check
from prism_host.local.checkouts.identity import folders_of
from projects import presence
from projects.models import Project
from projects.places import on_server
from projects.schemas import ProjectWithCheckouts

# For each of the five facts: its name, and what is said when it holds and when it does not.
_WORDS = {
    "dir_exists": ("Folder", "Exists", "Is missing"),
    "git_repo": ("Git", "Is in order", "Is no longer a repository"),
    "pid_exists": ("PID", "Is known to this server", "Is not known to this server"),
    "allowlisted": ("Allowlist", "Lets agents work in the folder", "Does not list the folder"),
    "bios_synced": ("Instructions", "Are in sync", "Are out of sync"),
}


@dataclass(frozen=True)
class Fact:
    name: str
    holds: bool
    explanation: str


@dataclass(frozen=True)
class Overview:
    project: Project
    # None if it was never on this machine, which is no fault: the facts then go unchecked.
    folder: str | None
    facts: list[Fact]
    online: list[presence.Presence]

    @property
    def is_whole(self) -> bool:
        return all(fact.holds for fact in self.facts)


def overviews(caller: Caller, projects: Iterable[Project]) -> list[Overview]:
    """Prefetch the projects' checkouts, and this makes no query."""
    projects = list(projects)
    online = presence.online({project.pid for project in projects})
    return [
        overview_of(caller, project, [each for each in online if each.pid == project.pid])
        for project in projects
    ]


def overview_of(caller: Caller, project: Project, online: list[presence.Presence]) -> Overview:
    known = ProjectWithCheckouts.of(project)
    folder = next(iter(folders_of(known, on_server(caller)[1])), None)
    if folder is None:
        return Overview(project, None, [], online)
    invariant = check(known, folder).model_dump()
    facts = [
        Fact(name, invariant[field], held if invariant[field] else broken)
        for field, (name, held, broken) in _WORDS.items()
    ]
    return Overview(project, str(folder), facts, online)
