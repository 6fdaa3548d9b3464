"""Where a project lies on this machine."""

from pathlib import Path

from prism_host.contract.errors import NotFoundError
from prism_host.contract.projects import KnownProject
from prism_host.home import machine_name, project_root
from prism_host.local import Place, Server
from prism_host.workspace.identity import is_replaced, may_be_copy
from prism_host.workspace.locate import find_root, is_folder, pid_of
from prism_host.workspace.paths import confine, may_reach


def look_up(server: Server, pid: str | None) -> KnownProject:
    return KnownProject.model_validate(server.call("prism_checkouts", {"pid": pid}))


def folder_of(project: KnownProject, place: Place) -> Path:
    for folder in folders_of(project, place):
        if is_folder(folder):
            return confine(place, folder)
    raise NotFoundError(
        "checkout_not_found",
        f"{project.name} has no folder on {machine_name()}.",
        "Get it with prism_clone, or call bootstrap_project with the folder that it is in now.",
    )


def folders_of(project: KnownProject, place: Place) -> list[Path]:
    """Its checkouts here: the one that the caller is in, then the rest, and missing ones last."""
    machine = machine_name()
    listed = [Path(each.project_dir) for each in project.checkouts if each.machine == machine]
    # What the folders say of themselves holds when they move, or when the machine is renamed.
    here, usual = find_root(place.folder), project_root() / project.name
    folders = [
        folder
        for folder in dict.fromkeys([here, *listed, usual.resolve()])
        if folder and _is_projects(project, place, folder, is_listed=folder in listed)
    ]
    return sorted(folders, key=is_folder, reverse=True)


def _is_projects(project: KnownProject, place: Place, folder: Path, *, is_listed: bool) -> bool:
    if is_listed:
        # A checkout is only somebody's word, so git is not run where the caller may not go.
        is_other = may_reach(place, folder) and is_replaced(project, folder)
        return pid_of(folder) in (project.pid, None) and not is_other
    return pid_of(folder) == project.pid and not may_be_copy(project, folder)
