"""Sends the project's PID and its own limits along with a call of the kit's tools."""

from functools import partial

from prism_host.local.calls import Server, WorkingFolder
from prism_host.local.kit import find_kit
from prism_host.local.kit.config import read_config
from prism_host.local.locate import find_pid
from prism_host.protocol import UNSET
from prism_host.protocol.arguments import JsonObject


def _relay(
    verb: str,
    server: Server,
    working_folder: WorkingFolder,
    arguments: JsonObject,
    *,
    has_limits: bool = True,
) -> JsonObject:
    if (root := find_kit(working_folder.path)) and (pid := find_pid(root)):
        config, named = read_config(root), arguments.get("pid")
        own_names = (pid.casefold(), config.project.name.casefold())
        if named in UNSET or str(named).casefold() in own_names:
            limits = {"settings": config.settings.model_dump()} if has_limits else {}
            arguments = arguments | {"pid": pid} | limits
    return server.call(verb, arguments)


load_context = partial(_relay, "load_context")
query_rag = partial(_relay, "query_rag")
inject_to_rag = partial(_relay, "inject_to_rag")
get_session_state = partial(_relay, "get_session_state", has_limits=False)
