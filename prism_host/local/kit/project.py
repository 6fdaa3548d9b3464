"""Finding or making the project to which `prism init` adds the kit."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from prism_host.local.calls import WorkingFolder
from prism_host.local.checkouts.allowlist import confine_project
from prism_host.local.home import project_root
from prism_host.local.locate import find_root, is_folder, private_pid
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import ConflictError, NotFoundError
from prism_host.protocol.projects import AdoptionArguments

# Calls a verb by name, with its work on this machine.
CallVerb = Callable[[str, JsonObject], JsonObject]


def choose_folder(
    call: CallVerb, working_folder: WorkingFolder, name: str, given: str | None
) -> Path:
    """The project's folder if there is one already, and else where a new one goes."""
    if given or name == ".":
        folder = confine_project(working_folder, given or ".")
    else:
        name = AdoptionArguments.parse({"name": name}).required("name")
        folder = confine_project(
            working_folder, _existing(call, working_folder, name) or project_root() / name
        )
    _require_shared(folder)
    return folder


def make_whole(call: CallVerb, name: str, folder: Path) -> JsonObject:
    arguments = {"name": None if name == "." else name, "project_dir": str(folder)}
    project = call("bootstrap_project", arguments)
    # Another clone of a private project has only now become private.
    _require_shared(folder)
    return project


def _require_shared(folder: Path) -> None:
    if private_pid(folder):
        raise ConflictError(
            "private_checkout",
            f"{folder} is a private checkout, and the kit's files would show in git.",
            "Use the kit in a checkout that was made without --private.",
        )


def _existing(call: CallVerb, working_folder: WorkingFolder, name: str) -> Path | None:
    root = find_root(working_folder.path)
    if (here := root or working_folder.path).name == name and here != project_root():
        return here
    if not root and is_folder(working_folder.path / name):
        return working_folder.path / name
    with suppress(NotFoundError):
        known = call("prism_status", {"pid": name})
        if known["invariant"]["dir_exists"]:
            return Path(known["project_dir"])
    return None
