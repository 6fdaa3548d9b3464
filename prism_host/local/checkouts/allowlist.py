"""The folders that agents may work in on this machine, and keeping their paths inside them."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

from filelock import FileLock

from prism_host.local.calls import WorkingFolder
from prism_host.local.files import write_atomically
from prism_host.local.home import Home, project_root
from prism_host.local.locate import find_pid, find_root
from prism_host.protocol.errors import ForbiddenError, InvalidError


def allowed_folders() -> list[str]:
    """A file that is lost or damaged allows nothing, until `prism doctor --fix` rebuilds it."""
    return _read() or []


def allow(folder: Path) -> list[Path]:
    """List the folder, and return the editors' files that changed to mirror that."""
    # Loaded here, since every call confines its paths and few change the list.
    from prism_host.local.editors.filesystem import allow_folder

    _revise(lambda folders: folders | {str(folder)})
    return allow_folder(folder)


def disallow(folder: Path) -> list[Path]:
    from prism_host.local.editors.filesystem import disallow_folder

    _revise(lambda folders: folders - {str(folder)})
    return disallow_folder(folder)


def _revise(revise: Callable[[set[str]], set[str]]) -> None:
    with FileLock(_file().with_suffix(".lock")):
        before = set(allowed_folders())
        if (after := revise(before)) != before:
            if _read() is None and _file().exists():
                _file().replace(_file().with_suffix(".damaged"))
            write_atomically(_file(), json.dumps(sorted(after), indent=2).encode())


def _read() -> list[str] | None:
    with suppress(FileNotFoundError, ValueError):
        if isinstance(folders := json.loads(_file().read_bytes()), list):
            return [folder for folder in folders if isinstance(folder, str) and folder]
    return None


def _file() -> Path:
    """A file here and not a table on the server, so no token can widen another machine's list."""
    return Home.from_environment().path / "allowlist.json"


def confine(working_folder: WorkingFolder, path: str | Path) -> Path:
    """The real, absolute path, or a refusal if it leads where an agent may not go."""
    real = resolve(working_folder, path)
    if _is_anothers(working_folder, real):
        raise ForbiddenError(
            "path_not_allowed",
            f"{path} is not in a folder of {working_folder.tied_to}, which this token is tied to.",
            "Name something inside that project.",
        )
    if not may_reach(working_folder, real):
        raise ForbiddenError(
            "path_not_allowed",
            f"{path} leads outside {project_root()} and the allowed folders.",
            "Use a folder inside them, or ask the person to allow this one: "
            """`prism call register_project_paths --json '{"project_dir": "FOLDER"}'`.""",
        )
    with _following(), suppress(FileNotFoundError, NotADirectoryError):
        real.stat()
    return real


def confine_project(working_folder: WorkingFolder, path: str | Path) -> Path:
    """Like `confine`, for a project's folder: any subfolder stands for the top."""
    if working_folder.confined and ".." in PureWindowsPath(path).parts:
        raise InvalidError(
            "invalid_path", f"{path} climbs out of a folder with `..`.", "Give the full path."
        )
    if str(path).startswith("-") or not str(path).isprintable():
        raise InvalidError(
            "invalid_path", f"{str(path)!r} does not look like a folder.", "Give the full path."
        )
    real = confine(working_folder, path)
    folder = confine(working_folder, find_root(real) or real) if real.is_dir() else real
    holds_much_else = any(
        each.is_relative_to(folder) for each in (project_root(), Path.home().resolve())
    )
    if holds_much_else or ".git" in folder.parts:
        raise InvalidError(
            "invalid_path",
            f"{folder} cannot be a project's folder.",
            "Pass name, or a project_dir that holds this one project.",
        )
    return folder


def resolve(working_folder: WorkingFolder, path: str | Path) -> Path:
    """Follow `~` and links. A relative path starts at the working folder."""
    if is_foreign(path):
        raise InvalidError(
            "invalid_path",
            f"{path} is a Windows path, and this machine is not Windows.",
            "Call through `prism mcp` or the `prism` command on the machine that has the folder.",
        )
    with _following():
        return (working_folder.path / Path(path).expanduser()).resolve()


def may_reach(working_folder: WorkingFolder, real: Path) -> bool:
    if _is_anothers(working_folder, real):
        return False
    if not working_folder.confined or real.is_relative_to(project_root()):
        return True
    here = find_root(working_folder.path) or working_folder.path
    # An editor may start its servers in the home folder or above it, which must open nothing.
    is_too_wide = here == here.parent or Path.home().resolve().is_relative_to(here)
    working = [] if is_too_wide else [str(here)]
    return any(real.is_relative_to(folder) for folder in (*working, *allowed_folders()))


def is_foreign(path: str | Path) -> bool:
    windows = PureWindowsPath(path)
    return os.name != "nt" and windows.is_absolute() and not str(path).startswith("/")


def _is_anothers(working_folder: WorkingFolder, real: Path) -> bool:
    return bool(working_folder.tied_to) and find_pid(real) != working_folder.tied_to


@contextmanager
def _following() -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, ValueError) as error:
        raise InvalidError(
            "invalid_path", f"The path cannot be followed ({error}).", "Check it, and its links."
        ) from None
