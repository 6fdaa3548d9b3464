"""Keeping a project whole on this machine, and taking it away again without erasing anything."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from prism_host.local.calls import Server, WorkingFolder
from prism_host.local.checkouts import allowlist, instructions
from prism_host.local.checkouts.allowlist import confine, confine_project
from prism_host.local.checkouts.five_facts import converge, describe_here
from prism_host.local.checkouts.flow import Call, flow, folder_lock
from prism_host.local.checkouts.identity import (
    checkout_of,
    folder_of,
    folders_of,
    is_replaced,
    look_up,
    may_be_copy,
)
from prism_host.local.checkouts.repository import unsaved_work
from prism_host.local.files import timestamp, write_atomically
from prism_host.local.home import Home, machine_name
from prism_host.local.locate import find_root, is_folder, pid_of
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import ConflictError, NotFoundError
from prism_host.protocol.projects import (
    Allowed,
    DestroyArguments,
    Destroyed,
    KnownProject,
    PathsArguments,
    RestoreArguments,
    SyncArguments,
    Synced,
)


@flow(PathsArguments)
def register_paths(call: Call, args: PathsArguments) -> Allowed:
    folder = confine_project(call.working_folder, args.project_dir)
    call.require_role("agent", untied=True)
    if not folder.is_dir():
        raise NotFoundError("folder_not_found", f"There is no folder {folder}.", "Check the path.")
    changed = allowlist.allow(folder)
    return Allowed(allowlist=allowlist.allowed_folders(), changed_files=list(map(str, changed)))


@flow(SyncArguments)
def sync_bios(call: Call, args: SyncArguments) -> Synced:
    call.require_role("agent")
    project = look_up(call.server, args.pid)
    folder = folder_of(project, call.working_folder)
    with folder_lock(folder):
        return instructions.sync(
            project, folder, args.files, dry_run=args.dry_run, force=args.force
        )


def status(server: Server, working_folder: WorkingFolder, arguments: JsonObject) -> JsonObject:
    """The server's answer, with the five facts as they stand on this machine."""
    answer = server.call("prism_status", arguments)
    for project in answer.get("items", [answer]):
        project |= describe_here(KnownProject.model_validate(project), working_folder)
    return answer


@flow(DestroyArguments)
def destroy(call: Call, args: DestroyArguments) -> Destroyed:
    call.require_role("operator" if args.force else "agent", untied=True)
    project = look_up(call.server, args.pid)
    _require_known(project, call.working_folder)
    allowed = allowlist.allowed_folders()
    # A checkout is only somebody's word, so its folder must bear that out before it is touched.
    folders = [
        confine(call.working_folder, folder)
        for folder in folders_of(project, call.working_folder)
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
            _note_unwound(project.pid, folder, outcome.trashed.get(str(folder)))
    outcome.warnings += [
        f"{each.project_dir} on {each.machine} was not touched."
        for each in project.checkouts
        if each.machine != machine_name()
    ]
    # Last, so that an interrupted call can be repeated.
    call.server.call("prism_archive", {"pid": project.pid})
    return outcome


@flow(RestoreArguments)
def restore(call: Call, args: RestoreArguments) -> JsonObject:
    """Undo `destroy` on this machine: only the folders that it unwound here are touched."""
    answer = call.server.call("prism_restore_project", {"pid": args.pid})
    project = look_up(call.server, answer["pid"])
    restored, warnings = [], []
    for name, in_trash in _unwound(project.pid).items():
        folder = Path(name)
        with folder_lock(folder):
            if in_trash and is_folder(Path(in_trash)) and not os.path.lexists(folder):
                folder.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(in_trash, folder)
            elif in_trash or not _is_still_its(project, folder):
                kept = f" Prism moved the folder to {in_trash}." if in_trash else ""
                warnings.append(f"{folder} is gone, or holds something else now.{kept}")
                continue
            warnings += converge(project, folder).warnings
            restored.append(name)
    _unwound_file(project.pid).unlink(missing_ok=True)
    return answer | {"restored_folders": restored, "warnings": warnings}


def _is_still_its(project: KnownProject, folder: Path) -> bool:
    checkout = project.checkout_at(machine_name(), str(folder))
    if not (checkout and is_folder(folder) and pid_of(folder) in (project.pid, None)):
        return False
    # Without a commit or a remote, only the files that `destroy` took out told it from another.
    return not (checkout.commit or project.remotes) or not is_replaced(project, folder)


def _note_unwound(pid: str, folder: Path, in_trash: str | None) -> None:
    unwound = _unwound(pid)
    # A repeated call finds the folder gone.
    unwound[str(folder)] = in_trash or unwound.get(str(folder))
    write_atomically(_unwound_file(pid), json.dumps(unwound).encode(), private=True)


def _unwound(pid: str) -> dict[str, str | None]:
    """The folders that `destroy` took from a project, each with its place in the trash, if any."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(_unwound_file(pid).read_bytes()))
    return {}


def _unwound_file(pid: str) -> Path:
    return Home.from_environment().path / "destroyed" / f"{pid}.json"


def _require_known(project: KnownProject, working_folder: WorkingFolder) -> None:
    """Whoever destroys "this project" in a copy of it does not mean the original."""
    here = find_root(working_folder.path)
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
