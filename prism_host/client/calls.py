"""Calling a verb on a server that may be away."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from prism_host.client.briefings import Briefings
from prism_host.client.connection import Connection
from prism_host.client.http import with_request_id
from prism_host.client.spool import PATIENCE_SECONDS, Spool, Write, deliver, summon
from prism_host.local.calls import WorkingFolder
from prism_host.local.checkouts.allowlist import confine
from prism_host.local.checkouts.copies import require_no_copy
from prism_host.local.locate import find_pid
from prism_host.local.verbs import anchors
from prism_host.local.verbs.dispatch import dispatch, with_folders_pid
from prism_host.protocol import UNSET
from prism_host.protocol.errors import ConflictError, PrismError, UnavailableError

_WRITES = (
    "prism_remember",
    "prism_decide",
    "prism_todo",
    "prism_wrap",
    "store_session_delta",
    "prism_capture",
)
_SPOOLED = (
    "Kept in the local spool. It will be delivered once when the server is back, "
    "so do not send it again."
)


def call_or_spool(
    connection: Connection, working_folder: WorkingFolder, verb: str, arguments: dict[str, Any]
) -> dict[str, Any]:
    """Like `dispatch`, but with the server away a write is spooled and a briefing is an old one."""
    arguments = with_folders_pid(working_folder, verb, arguments)
    if verb == "prism_start":
        answer = _start(replace(connection, timeout=PATIENCE_SECONDS), working_folder, arguments)
    elif verb in _WRITES and arguments.get("action") != "list":
        impatient = replace(connection, timeout=PATIENCE_SECONDS)
        require_no_copy(impatient, working_folder.path, arguments.get("pid"))
        answer = _write(impatient, working_folder, verb, with_request_id(arguments))
    else:
        catch_up(connection)
        answer = dispatch(connection, working_folder, verb, arguments)
    spool = Spool(connection.config)
    if not answer.get("spooled") and not answer.get("stale"):
        spool.erase_forgotten(connection)
    if notices := spool.take_notices():
        return answer | {"warnings": [*answer.get("warnings", []), *notices]}
    return answer


def catch_up(connection: Connection) -> int:
    """Deliver what was spooled, before a later call. What is left is sent in the background."""
    try:
        return deliver(connection)
    except UnavailableError:
        summon(connection.config)
        raise


def send_or_spool(connection: Connection, verb: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """For a write that Prism itself has put together, and that is masked already."""
    arguments, origin = with_request_id(arguments), connection.origin()
    try:
        deliver(connection)
        return connection.call(verb, arguments, origin)
    except UnavailableError as outage:
        origin = replace(origin, written_at=datetime.now(UTC).isoformat())
        write = Write(verb, arguments, origin, connection.editor, connection.config.token_key)
        return _spool(connection, write, outage)


def _write(
    connection: Connection, working_folder: WorkingFolder, verb: str, arguments: dict[str, Any]
) -> dict[str, Any]:
    from prism_host.protocol.masking import mask_json  # Its patterns take a moment to compile.

    # Before the first attempt, so that a delivery from the spool repeats that very call.
    masked, warnings = mask_json(arguments)
    arguments = masked | {"request_id": arguments["request_id"]}
    origin, now = connection.origin(), datetime.now(UTC)
    try:
        deliver(connection)
        answer = connection.call(verb, arguments, origin)
    except UnavailableError as outage:
        # Loaded here, so that a write that gets through does not wait for Pydantic.
        from prism_host.protocol.writes import check_write

        check_write(verb, arguments)
        write = Write(
            verb,
            arguments,
            replace(origin, written_at=now.isoformat()),
            connection.editor,
            connection.config.token_key,
            anchors.anchoring_for(working_folder, verb, arguments, arguments),
        )
        answer = _spool(connection, write, outage)
    else:
        anchors.finish(connection, working_folder, verb, arguments, answer)
    return answer | {"warnings": [*warnings, *answer.get("warnings", [])]} if warnings else answer


def _spool(connection: Connection, write: Write, outage: PrismError) -> dict[str, Any]:
    try:
        path = Spool(connection.config).keep(write)
    except OSError as error:
        raise ConflictError(
            "disk_error",
            f"{outage.message} The local spool cannot keep the write either: {error}.",
            "Check PRISM_HOME's permissions and free space, and send it again.",
        ) from None
    summon(connection.config)
    return {
        "spooled": True,
        "message": _SPOOLED,
        "pid": write.arguments.get("pid"),
        "path": str(path),
        "warnings": [outage.message],
    }


def _start(
    connection: Connection, working_folder: WorkingFolder, arguments: dict[str, Any]
) -> dict[str, Any]:
    briefings = Briefings(connection.config)
    try:
        catch_up(connection)
        briefing = dispatch(connection, working_folder, "prism_start", arguments)
    except UnavailableError:
        given = {name: str(value) for name, value in arguments.items() if value not in UNSET}
        project = given.get("pid") or _pid_in(working_folder, given.get("project_dir"))
        identity = given.get("identity") or connection.origin().identity
        if project and (last := briefings.last(project, identity)):
            return last
        raise
    briefings.keep(briefing)
    return briefing


def _pid_in(working_folder: WorkingFolder, folder: str | None) -> str | None:
    with suppress(PrismError):
        return find_pid(confine(working_folder, folder or "."))
    return None
