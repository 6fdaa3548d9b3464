"""Recognising the project that a folder belongs to, from what the host saw there."""

from pathlib import PureWindowsPath

from prism_core.caller import Caller
from prism_host.local.checkouts.addresses import Address, any_same
from prism_host.protocol.projects import Survey
from projects.models import Checkout, Project
from projects.selectors import find_project, get_project, visible_projects


def resolve(caller: Caller, reference: str | None, survey: Survey | None) -> Project | None:
    """The named project, else the folder's by its PID, its checkout or its name. Never fuzzily."""
    if caller.tied_to:
        return get_project(caller, reference or (survey.claimed_pid if survey else None))
    if reference and not (survey and reference.upper() == survey.claimed_pid):
        return find_project(caller, reference)
    if survey is None:
        return None
    return (
        _by_pid(caller, survey)
        or _by_checkout(caller, survey)
        or _by_enclosing_checkout(caller, survey)
        or _by_folder_name(caller, survey)
    )


def recognise(caller: Caller, survey: Survey, *, is_empty: bool) -> Project | None:
    """The project that a folder would join. A name alone never joins a folder that has content."""
    return (
        _by_pid(caller, survey)
        or _by_checkout(caller, survey)
        or _by_remote(caller, survey)
        or _namesake_without_folder(caller, survey, is_empty=is_empty)
    )


def remotes_of(survey: Survey) -> list[str]:
    """The spellings of its main remote, without credentials."""
    return [str(Address(each)) for each in (survey.remote, *survey.remote_spellings) if each]


def shares_remote(project: Project, survey: Survey) -> bool:
    return any_same(map(Address, project.remotes), map(Address, remotes_of(survey)))


def _by_pid(caller: Caller, survey: Survey) -> Project | None:
    return find_project(caller, survey.claimed_pid) if survey.claimed_pid else None


def _by_remote(caller: Caller, survey: Survey) -> Project | None:
    projects = visible_projects(caller).exclude(remote="").order_by("id") if survey.remote else []
    return next((each for each in projects if shares_remote(each, survey)), None)


def _by_checkout(caller: Caller, survey: Survey) -> Project | None:
    if survey.replaces_checkout:
        return None
    return (
        visible_projects(caller)
        .filter(checkouts__machine=caller.origin.machine, checkouts__project_dir=survey.project_dir)
        .first()
    )


def _by_enclosing_checkout(caller: Caller, survey: Survey) -> Project | None:
    """For a folder that the host could not look into, which may be on any machine."""
    if survey.is_seen:
        return None
    # This flavour reads both kinds of separator.
    folder = PureWindowsPath(survey.project_dir)
    checkouts = Checkout.objects.filter(project__in=visible_projects(caller))
    enclosing = [each for each in checkouts if folder.is_relative_to(each.project_dir)]
    return max(enclosing, key=lambda each: len(each.project_dir)).project if enclosing else None


def _by_folder_name(caller: Caller, survey: Survey) -> Project | None:
    namesakes = [
        project
        for project in visible_projects(caller).filter(name__iexact=survey.name)
        if not survey.claimed_pid and not _are_two_repositories(project, survey)
    ]
    matches = [project for project in namesakes if project.name == survey.name] or namesakes
    return matches[0] if len(matches) == 1 else None


def _namesake_without_folder(caller: Caller, survey: Survey, *, is_empty: bool) -> Project | None:
    """One that has no repository, and no folder on this machine (or, for content, on any)."""
    if survey.claimed_pid:
        return None
    namesakes = visible_projects(caller).filter(name=survey.name, remote="")
    if is_empty:
        return namesakes.exclude(checkouts__machine=caller.origin.machine).first()
    return namesakes.filter(checkouts=None).first()


def _are_two_repositories(project: Project, survey: Survey) -> bool:
    has_repository = project.remote or project.checkouts.filter(is_repository=True).exists()
    could_differ = survey.replaces_checkout or (survey.is_repository and has_repository)
    return bool(could_differ) and not shares_remote(project, survey)
