"""The one way from the bridge and the `prism` command to a verb."""

import re
from pkgutil import resolve_name
from typing import Any

from prism_host.local.calls import LocalVerb, Server, WorkingFolder
from prism_host.local.checkouts.allowlist import resolve
from prism_host.local.checkouts.copies import require_no_copy
from prism_host.local.locate import find_pid
from prism_host.protocol import UNSET
from prism_host.protocol.catalogue import catalogue

# Verbs whose file or git work runs on this machine, as "module:function". Each is a `LocalVerb`,
# loaded at its first call.
LOCAL_VERBS: dict[str, str] = {
    "prism_create": "prism_host.local.verbs.projects:create",
    "bootstrap_project": "prism_host.local.verbs.projects:bootstrap",
    "prism_clone": "prism_host.local.verbs.projects:clone",
    "register_project_paths": "prism_host.local.verbs.upkeep:register_paths",
    "prism_sync_bios": "prism_host.local.verbs.upkeep:sync_bios",
    "prism_status": "prism_host.local.verbs.upkeep:status",
    "prism_destroy": "prism_host.local.verbs.upkeep:destroy",
    "prism_start": "prism_host.local.verbs.briefing:start",
    "prism_ingest": "prism_host.local.verbs.imports:prism_ingest",
    "prism_migrate_dfw": "prism_host.local.verbs.imports:prism_migrate_dfw",
    "prism_migrate_git": "prism_host.local.verbs.imports:prism_migrate_git",
    "load_context": "prism_host.local.verbs.kit:load_context",
    "query_rag": "prism_host.local.verbs.kit:query_rag",
    "inject_to_rag": "prism_host.local.verbs.kit:inject_to_rag",
    "get_session_state": "prism_host.local.verbs.kit:get_session_state",
}

_IMPORTED_PATHS = {"prism_ingest": "path", "prism_migrate_dfw": "vault_path"}
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def dispatch(
    server: Server, place: WorkingFolder, verb: str, arguments: dict[str, Any]
) -> dict[str, Any]:
    arguments = with_folders_pid(place, verb, arguments)
    # A briefing asks the question in its answer.
    if verb != "prism_start":
        require_no_copy(server, place.folder, arguments.get("pid"))
    if verb in LOCAL_VERBS:
        local_verb: LocalVerb = resolve_name(LOCAL_VERBS[verb])
        return local_verb(server, place, arguments)
    return server.call(verb, arguments)


def with_folders_pid(place: WorkingFolder, verb: str, arguments: dict[str, Any]) -> dict[str, Any]:
    if not _means_this_project(place, verb, arguments):
        return arguments
    # Files go into their own project, and only those that have none into the caller's.
    path = arguments.get(_IMPORTED_PATHS.get(verb, ""))
    owner = find_pid(resolve(place, path)) if isinstance(path, str) else None
    pid = owner or find_pid(place.folder)
    return arguments | {"pid": pid} if pid else arguments


def _means_this_project(place: WorkingFolder, verb: str, arguments: dict[str, Any]) -> bool:
    """Whether the call leaves out a `pid` that the working directory should supply."""
    given = {name for name, value in arguments.items() if value not in UNSET}
    points_elsewhere = (
        given & {"pid", "namespace", "project_dir"}
        or arguments.get("scope") == "personal"
        or _UUID.fullmatch(str(arguments.get("id")))
    )
    # Without a pid, a token reaches every project and a person's status lists them all.
    means_every_project = verb == "prism_token" or (verb == "prism_status" and not place.confined)
    return not points_elsewhere and not means_every_project and verb in catalogue()["takes_pid"]
