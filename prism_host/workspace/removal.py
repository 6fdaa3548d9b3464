"""Unwinding a project. Nothing is erased: records are archived, and a folder goes to a trash."""

import shutil
from pathlib import Path

from prism_host.contract.errors import ConflictError
from prism_host.contract.projects import DestroyArguments, Destroyed, KnownProject
from prism_host.files import timestamp
from prism_host.home import Home, machine_name
from prism_host.local import Place
from prism_host.workspace import allowlist, instructions
from prism_host.workspace.checkouts import folders_of, look_up
from prism_host.workspace.flow import Call, flow, folder_lock
from prism_host.workspace.identity import checkout_of, may_be_copy
from prism_host.workspace.locate import find_root, is_folder, pid_of
from prism_host.workspace.paths import confine
from prism_host.workspace.repository import unsaved_work


@flow(DestroyArguments)
def destroy(call: Call, args: DestroyArguments) -> Destroyed:
    call.require_role("operator" if args.force else "agent", untied=True)
    project = look_up(call.server, args.pid)
    _require_known(project, call.place)
    allowed = allowlist.allowed_folders()
    # A checkout is only somebody's word, so its folder must bear that out before it is touched.
    folders = [
        confine(call.place, folder)
        for folder in folders_of(project, call.place)
        if (pid_of(folder) or str(folder) in allowed) and not may_be_copy(project, folder)
    ]
    if args.delete_dir and not args.force:
        for folder in filter(Path.is_dir, folders):
            _require_saved(folder)

    outcome = Destroyed(pid=project.pid)
    for done, folder in enumerate(folders):
        call.report(done, len(folders), "Unwinding the folders")
        with folder_lock(folder):
            if folder.is_dir() and args.delete_dir:
                outcome.trashed[str(folder)] = str(_move_to_trash(folder, project.pid))
            elif folder.is_dir():
                changed, warnings = instructions.unwind(folder)
                outcome.changed_files += map(str, changed)
                outcome.warnings += warnings
            outcome.changed_files += map(str, allowlist.disallow(folder))
            outcome.removed_from_allowlist.append(str(folder))
    outcome.warnings += [
        f"{each.project_dir} on {each.machine} was not touched."
        for each in project.checkouts
        if each.machine != machine_name()
    ]
    # Last, so that an interrupted call can be repeated.
    call.server.call("prism_archive", {"pid": project.pid})
    return outcome


def _require_known(project: KnownProject, place: Place) -> None:
    """Whoever destroys "this project" in a copy of it does not mean the original."""
    here = find_root(place.folder)
    if not here or pid_of(here) != project.pid or checkout_of(project, here):
        return
    # With no other folder left, this is the project's own, which has moved.
    if any(
        each.machine != machine_name() or is_folder(Path(each.project_dir))
        for each in project.checkouts
    ):
        raise ConflictError(
            "not_a_checkout",
            f"{here} names {project.pid}, but may be only a copy of it, so nothing was destroyed.",
            f"To destroy {project.name}, name it from outside this folder. To give this folder "
            'a project of its own, call bootstrap_project here with strategy "bind".',
        )


def _require_saved(folder: Path) -> None:
    if unsaved := unsaved_work(folder):
        raise ConflictError(
            "unsaved_work",
            f"{folder} holds {' and '.join(unsaved)}, so nothing was destroyed.",
            "Commit and push first, or leave out delete_dir. An operator can pass force.",
        )


def _move_to_trash(folder: Path, pid: str) -> Path:
    destination = Home.from_environment().path / "trash" / f"{pid}-{timestamp()}" / folder.name
    destination.parent.mkdir(parents=True)
    return Path(shutil.move(folder, destination))
