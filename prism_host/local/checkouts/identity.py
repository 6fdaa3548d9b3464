"""Where a project lies on this machine, and whether a folder is really a checkout of it."""

from contextlib import suppress
from pathlib import Path

from prism_host.local.calls import Server, WorkingFolder
from prism_host.local.checkouts import copies, instructions, repository
from prism_host.local.checkouts.addresses import Address, any_same
from prism_host.local.checkouts.allowlist import confine, may_reach
from prism_host.local.git import ask_git, work_tree_at
from prism_host.local.home import machine_name, project_root
from prism_host.local.locate import find_root, is_folder, pid_of, remote_settings
from prism_host.protocol.errors import ForbiddenError, NotFoundError
from prism_host.protocol.projects import KnownCheckout, KnownProject, Survey


def resolve(server: Server, pid: str | None, survey: Survey | None) -> KnownProject | None:
    """The project that a name or a folder stands for. Marks the survey if its path misleads."""
    question = {"pid": pid, "survey": survey.model_dump() if survey else None}
    if (found := server.call("prism_resolve", question)["project"]) is None:
        return None
    project = KnownProject.model_validate(found)
    if survey and survey.is_seen and not survey.replaces_checkout:
        survey.replaces_checkout = is_replaced(project, Path(survey.project_dir))
        if survey.replaces_checkout:
            return resolve(server, pid, survey)
    return project


def original_of(server: Server, survey: Survey) -> KnownProject | None:
    """The project that a folder names, if the folder may be only a copy of it."""
    # A token that is tied to another project finds none.
    with suppress(NotFoundError):
        if (project := resolve(server, None, survey)) and may_be_copy(
            project, Path(survey.project_dir)
        ):
            return project
    return None


def confirm(server: Server, project: KnownProject, folder: Path) -> None:
    """Note whether the folder may be a copy, and tell the server of a checkout's new remote."""
    survey = repository.survey(folder, project.name)
    is_same = not may_be_copy(project, folder)
    copies.keep_answer(folder, project.pid, is_same=is_same)
    checkout = project.checkout_at(machine_name(), str(folder))
    is_news = survey.remote and survey.remote not in project.remotes
    if is_same and is_news and checkout:
        state = {"private": checkout.private, "commit": checkout.commit or None}
        with suppress(ForbiddenError):
            server.call("prism_bind", {"survey": survey.model_dump(), "strategy": "join"} | state)


def may_be_copy(project: KnownProject, folder: Path) -> bool:
    """It names the project, and its main remote is one that the project has never had."""
    if pid_of(folder) != project.pid or not remote_settings(folder):
        return False
    origin, *others = repository.remotes(folder) or [[]]
    if not origin or _has_had(project, origin):
        return False
    checkout = checkout_of(project, folder)
    # A checkout may gain its first remote, or put a fork's in front of the one that it had.
    has_grown = not project.remotes or any(_has_had(project, each) for each in others)
    return not (checkout and has_grown and (not checkout.commit or _holds(folder, checkout)))


def is_replaced(project: KnownProject, folder: Path) -> bool:
    """Whether another repository now lies where one of the project's checkouts was."""
    checkout = project.checkout_at(machine_name(), str(folder))
    if not checkout or not work_tree_at(folder) or pid_of(folder) == project.pid:
        return False
    if project.remotes and (remotes := repository.remotes(folder)):
        return not any(_has_had(project, each) for each in remotes)
    return not (_holds(folder, checkout) if checkout.commit else instructions.has_block(folder))


def checkout_of(project: KnownProject, folder: Path) -> KnownCheckout | None:
    """The known checkout that is this folder, or another worktree of its repository."""
    tree = work_tree_at(folder)
    folders = [folder, *(tree.siblings() if tree else [])]
    found = (project.checkout_at(machine_name(), str(each)) for each in folders)
    return next(filter(None, found), None)


def _has_had(project: KnownProject, spellings: list[Address]) -> bool:
    """A clone of one of its own checkouts counts."""
    here = (each.project_dir for each in project.checkouts if each.machine == machine_name())
    folders = [each for each in here if is_folder(Path(each))]
    return any_same(spellings, map(Address, [*project.remotes, *folders]))


def _holds(folder: Path, checkout: KnownCheckout) -> bool:
    return bool(ask_git(folder, "cat-file", "-t", "--end-of-options", checkout.commit))


def look_up(server: Server, pid: str | None) -> KnownProject:
    return KnownProject.model_validate(server.call("prism_checkouts", {"pid": pid}))


def folder_of(project: KnownProject, working_folder: WorkingFolder) -> Path:
    for folder in folders_of(project, working_folder):
        if is_folder(folder):
            return confine(working_folder, folder)
    raise NotFoundError(
        "checkout_not_found",
        f"{project.name} has no folder on {machine_name()}.",
        "Get it with prism_clone, or call bootstrap_project with the folder that it is in now.",
    )


def folders_of(project: KnownProject, working_folder: WorkingFolder) -> list[Path]:
    """Its checkouts here: the one that the caller is in, then the rest, and missing ones last."""
    machine = machine_name()
    listed = [Path(each.project_dir) for each in project.checkouts if each.machine == machine]
    # What the folders say of themselves holds when they move, or when the machine is renamed.
    here, usual = find_root(working_folder.path), project_root() / project.name
    folders = [
        folder
        for folder in dict.fromkeys([here, *listed, usual.resolve()])
        if folder and _is_projects(project, working_folder, folder, is_listed=folder in listed)
    ]
    return sorted(folders, key=is_folder, reverse=True)


def _is_projects(
    project: KnownProject, working_folder: WorkingFolder, folder: Path, *, is_listed: bool
) -> bool:
    if is_listed:
        # A checkout is only somebody's word, so git is not run where the caller may not go.
        is_other = may_reach(working_folder, folder) and is_replaced(project, folder)
        return pid_of(folder) in (project.pid, None) and not is_other
    return pid_of(folder) == project.pid and not may_be_copy(project, folder)
