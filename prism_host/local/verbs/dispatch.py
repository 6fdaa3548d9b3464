"""The one way from the bridge and the `prism` command to a verb."""

import re
from typing import Any

from prism_host.local.calls import LocalVerb, Server, WorkingFolder
from prism_host.local.checkouts.allowlist import resolve
from prism_host.local.checkouts.copies import require_no_copy
from prism_host.local.locate import find_pid
from prism_host.local.verbs import anchors
from prism_host.protocol import UNSET
from prism_host.protocol.catalogue import catalogue

_IMPORTED_PATHS = {"prism_ingest": "path", "prism_migrate_dfw": "vault_path"}
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def dispatch(
    server: Server, working_folder: WorkingFolder, verb: str, arguments: dict[str, Any]
) -> dict[str, Any]:
    if verb == "prism_history" and arguments.get("path") not in UNSET:
        verb, arguments = "prism_why", {k: v for k, v in arguments.items() if v not in UNSET}
    arguments = with_folders_pid(working_folder, verb, arguments)
    # A briefing asks the question in its answer.
    if verb != "prism_start":
        require_no_copy(server, working_folder.path, arguments.get("pid"))
    if local_verb := find_local_verb(verb):
        return local_verb(server, working_folder, arguments)
    return anchors.finish(server, working_folder, verb, arguments, server.call(verb, arguments))


def find_local_verb(verb: str) -> LocalVerb | None:  # noqa: C901 (a flat table)
    """The verb's file and git work on this machine, if it has any.

    Each is imported at its first call, so that a call of any other verb starts quickly.
    """
    found: LocalVerb
    match verb:
        case "prism_create":
            from prism_host.local.verbs.projects import create as found
        case "bootstrap_project":
            from prism_host.local.verbs.projects import bootstrap as found
        case "prism_clone":
            from prism_host.local.verbs.projects import clone as found
        case "register_project_paths":
            from prism_host.local.verbs.upkeep import register_paths as found
        case "prism_sync_bios":
            from prism_host.local.verbs.upkeep import sync_bios as found
        case "prism_status":
            from prism_host.local.verbs.upkeep import status as found
        case "prism_destroy":
            from prism_host.local.verbs.upkeep import destroy as found
        case "prism_restore_project":
            from prism_host.local.verbs.upkeep import restore as found
        case "prism_start":
            from prism_host.local.verbs.briefing import start as found
        case "prism_ingest":
            from prism_host.local.verbs.imports import prism_ingest as found
        case "prism_migrate_dfw":
            from prism_host.local.verbs.imports import prism_migrate_dfw as found
        case "prism_migrate_git":
            from prism_host.local.verbs.imports import prism_migrate_git as found
        case "prism_why":
            from prism_host.local.verbs.stories import prism_why as found
        case "load_context":
            from prism_host.local.verbs.kit import load_context as found
        case "query_rag":
            from prism_host.local.verbs.kit import query_rag as found
        case "inject_to_rag":
            from prism_host.local.verbs.kit import inject_to_rag as found
        case "get_session_state":
            from prism_host.local.verbs.kit import get_session_state as found
        case _:
            return None
    return found


def with_folders_pid(
    working_folder: WorkingFolder, verb: str, arguments: dict[str, Any]
) -> dict[str, Any]:
    if not _means_this_project(working_folder, verb, arguments):
        return arguments
    # Files go into their own project, and only those that have none into the caller's.
    path = arguments.get(_IMPORTED_PATHS.get(verb, ""))
    owner = find_pid(resolve(working_folder, path)) if isinstance(path, str) else None
    pid = owner or find_pid(working_folder.path)
    return arguments | {"pid": pid} if pid else arguments


def _means_this_project(
    working_folder: WorkingFolder, verb: str, arguments: dict[str, Any]
) -> bool:
    """Whether the call leaves out a `pid` that the working directory should supply."""
    given = {name for name, value in arguments.items() if value not in UNSET}
    points_elsewhere = (
        given & {"pid", "namespace", "project_dir"}
        or arguments.get("scope") == "personal"
        or _UUID.fullmatch(str(arguments.get("id")))
    )
    # Without a pid, a token reaches every project and a person's status lists them all.
    means_every_project = verb == "prism_token" or (
        verb == "prism_status" and not working_folder.confined
    )
    return not points_elsewhere and not means_every_project and verb in catalogue()["takes_pid"]
