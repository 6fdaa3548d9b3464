from collections import Counter
from collections.abc import Iterator

from django.db.models import Q, QuerySet

from prism_core.caller import Caller, Role
from prism_core.prepared import prepared
from prism_host.protocol.errors import ConflictError, InvalidError, NotFoundError
from projects import hooks
from projects.models import Project


def visible_projects(caller: Caller) -> QuerySet[Project]:
    return _projects(caller.tied_to, archived=False)


def project_choices(caller: Caller) -> list[tuple[str, str]]:
    """Each project's PID and name, for a person to choose from. Namesakes show their PID."""
    projects = list(visible_projects(caller).values_list("pid", "name"))
    uses = Counter(name for _, name in projects)
    return [(pid, name if uses[name] == 1 else f"{name} ({pid})") for pid, name in projects]


def archived_projects(caller: Caller) -> QuerySet[Project]:
    caller.require(Role.OPERATOR, "Seeing destroyed projects")
    return _projects(caller.tied_to, archived=True)


def get_archived_project(caller: Caller, reference: str) -> Project:
    archived = archived_projects(caller)
    if project := _only_match(caller, reference, archived=True):
        return project
    known = ", ".join(f"{each.name} ({each.pid})" for each in archived[:20]) or "none"
    raise NotFoundError(
        "project_not_found",
        f"There is no destroyed project {reference!r}.",
        f"Destroyed projects: {known}.",
    )


def get_project(caller: Caller, reference: str | None) -> Project:
    """The one lookup that checks access: what a caller may not reach does not exist for it."""
    if not (reference := reference or caller.tied_to):
        raise InvalidError(
            "pid_required",
            "This needs a project, and none was named.",
            "Pass `pid`: a PID or a project's name. prism_status lists them.",
        )
    if project := find_project(caller, reference):
        return project
    raise NotFoundError(
        "project_not_found",
        f"There is no project {reference!r}.",
        "prism_status lists the projects, and prism_create makes one.",
    )


def find_project(caller: Caller, reference: str) -> Project | None:
    """By PID, then by name, then by name in any case, then by a former name. Never fuzzily."""
    return _only_match(caller, reference, archived=False)


def _projects(tied_to: str, archived: bool) -> QuerySet[Project]:
    projects = Project.objects.filter(archived_at__isnull=not archived)
    return projects.filter(pid=tied_to) if tied_to else projects


@prepared
def _called(tied_to: str, archived: bool, *, pid: str, name: str) -> QuerySet[Project]:
    return _projects(tied_to, archived).filter(Q(pid=pid) | Q(name__iexact=name))


def _only_match(caller: Caller, reference: str, *, archived: bool) -> Project | None:
    matches = next(filter(None, _matches(caller.tied_to, archived, reference)), [])
    if len(matches) > 1:
        raise ConflictError(
            "ambiguous_project",
            f"Several projects are called {reference!r}.",
            f"Use a PID: {', '.join(project.pid for project in matches)}.",
        )
    return matches[0] if matches else None


def _matches(tied_to: str, archived: bool, reference: str) -> Iterator[list[Project]]:
    alike = _called(tied_to, archived, pid=reference.upper(), name=reference)
    yield [project for project in alike if project.pid == reference.upper()]
    yield [project for project in alike if project.name == reference]
    yield alike
    projects = _projects(tied_to, archived)
    renamed = projects.exclude(former_names=[])
    yield [each for each in renamed if reference.casefold() in map(str.casefold, each.former_names)]
    yield from map(list, hooks.find_by_former_name(projects, reference))
