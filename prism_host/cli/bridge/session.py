"""The MCP side of the bridge: one conversation with one client, on the standard streams."""

import json
import logging
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from prism_host import __version__
from prism_host.cli.bridge.tools import Tools
from prism_host.local.calls import WorkingFolder
from prism_host.protocol.catalogue import catalogue
from prism_host.protocol.errors import PrismError, internal_error
from prism_host.protocol.tool_results import tool_result

Message = dict[str, Any]

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602


class Channel:
    """Takes the streams for itself, so that no library or child process can print or read there."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        self._writing = threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    def __iter__(self) -> Iterator[object]:
        for line in self._input:
            if not line.strip():
                continue
            try:
                yield json.loads(line)
            except (ValueError, RecursionError):
                self.send(refusal(None, PARSE_ERROR, "The line is not JSON."))

    def send(self, message: Message | list[Message]) -> None:
        line = json.dumps(message, ensure_ascii=False, separators=(",", ":"))
        # A client that has gone also closes our input, which ends the bridge.
        with self._writing, suppress(BrokenPipeError):
            self._output.write(f"{line}\n".encode(errors="replace"))
            self._output.flush()


def envelope(**fields: Any) -> Message:
    return {"jsonrpc": "2.0", **fields}


def refusal(request_id: object, code: int, message: str) -> Message:
    return envelope(id=request_id, error={"code": code, "message": message})


_PATIENCE_SECONDS = 2


class Roots:
    """One answer to `roots/list`, which may still be on its way."""

    def __init__(self, *, awaited: bool, earlier: "Roots | None" = None) -> None:
        self._folders: list[Path] = []
        self._has_moved: bool = bool(earlier and (earlier._folders or earlier._has_moved))
        self._answered = threading.Event()
        if not awaited:
            self._answered.set()

    def learn(self, answer: object) -> None:
        match answer:
            case {"result": {"roots": list(roots)}}:
                self._folders = [folder for root in roots if (folder := _folder_of(root))]
        self._answered.set()

    def working_folder(self) -> WorkingFolder:
        """The working directory, unless it lies outside the folders that the client has open."""
        self._answered.wait(_PATIENCE_SECONDS)
        # No later call waits for a client that stays silent. A late answer still counts.
        self._answered.set()
        working_folder = WorkingFolder.of_agent()
        if any(working_folder.path.is_relative_to(folder) for folder in self._folders):
            return working_folder
        if self._folders:
            return replace(working_folder, path=self._folders[0])
        # The client has left its folder and named no other. The home folder is in no project.
        return (
            replace(working_folder, path=Path.home().resolve())
            if self._has_moved
            else working_folder
        )


def _folder_of(root: object) -> Path | None:
    # Loaded here, since it brings the HTTP stack, which must not delay `initialize`.
    from urllib.request import url2pathname

    with suppress(OSError, RuntimeError, ValueError):
        match root:
            # Cursor sends a bare path, in which `%`, `#` and `?` mean nothing.
            case {"uri": str(uri)} if Path(uri).is_absolute():
                return Path(uri).resolve()
            case {"uri": str(uri)} if (address := urlsplit(uri)).scheme == "file" and address.path:
                return Path(url2pathname(address.path)).resolve()
    return None


if TYPE_CHECKING:
    from prism_host.cli.bridge.relay import Relay

# Newest first.
PROTOCOL_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")

_PARALLEL_CALLS = 16

# A tool call is answered later, so that it holds up no other message.
Reply = Message | Future[Message]

logger = logging.getLogger(__name__)


class Session:
    def __init__(self, channel: Channel, *, identity: str | None, tools: Tools) -> None:
        self._channel = channel
        self._identity = identity
        self._tools = tools
        self._client_name = "mcp"
        self._has_roots = False
        self._roots = Roots(awaited=False)
        self._roots_by_request: dict[str, Roots] = {}
        self._calls = ThreadPoolExecutor(_PARALLEL_CALLS)
        self._opening = threading.Lock()
        self._relay: Relay | None = None

    def run(self) -> None:
        """Serve until the client closes our input, and finish the calls that it had made."""
        with self._calls:
            for received in self._channel:
                if isinstance(received, list) and received:
                    self._handle_batch(received)
                elif isinstance(reply := self._handle(received), Future):
                    reply.add_done_callback(lambda call: self._channel.send(call.result()))
                elif reply:
                    self._channel.send(reply)

    def _handle_batch(self, messages: list[object]) -> None:
        def send(replies: list[Reply]) -> None:
            self._channel.send(
                [reply.result() if isinstance(reply, Future) else reply for reply in replies]
            )

        if replies := [reply for message in messages if (reply := self._handle(message))]:
            # Queued behind the batch's own calls, so it cannot keep them from starting.
            self._calls.submit(send, replies)

    def _handle(self, message: object) -> Reply | None:
        match message:
            case {"id": request_id, "method": str(method), **rest}:
                params = rest.get("params") or {}
                if isinstance(params, dict):
                    return self._answer(request_id, method, params)
                return refusal(request_id, INVALID_PARAMS, "params is not an object.")
            case {"method": "notifications/initialized"} if self._has_roots:
                self._ask_for_roots()
            case {"method": "notifications/roots/list_changed"}:
                self._roots = Roots(awaited=True, earlier=self._roots)
                self._ask_for_roots()
            case {"method": str()}:
                pass
            case {"id": str(request_id), **answer} if request_id in self._roots_by_request:
                self._roots_by_request[request_id].learn(answer)
            case {"id": request_id}:
                return refusal(request_id, INVALID_REQUEST, "There is no method.")
            case _:
                return refusal(None, INVALID_REQUEST, "A message is a JSON object with a method.")
        return None

    def _answer(self, request_id: object, method: str, params: dict[str, Any]) -> Reply:
        match method:
            case "initialize":
                return envelope(id=request_id, result=self._initialize(params))
            case "ping":
                return envelope(id=request_id, result={})
            case "tools/list":
                return envelope(id=request_id, result={"tools": self._tools.listed()})
            case "tools/call":
                # With the roots of this moment, whatever the client opens while the call waits.
                return self._calls.submit(self._call_tool, request_id, params, self._roots)
        return refusal(request_id, METHOD_NOT_FOUND, "Prism offers only tools.")

    def _initialize(self, params: dict[str, Any]) -> dict[str, Any]:
        match params:
            case {"clientInfo": {"name": str(name)}} if name.strip():
                self._client_name = name
        match params:
            case {"capabilities": {"roots": dict()}}:
                self._has_roots = True
                self._roots = Roots(awaited=True)
        asked = params.get("protocolVersion")
        return {
            "protocolVersion": asked if asked in PROTOCOL_VERSIONS else PROTOCOL_VERSIONS[0],
            "capabilities": {"tools": {"listChanged": False}},
            "serverInfo": {"name": "prism", "version": __version__},
            "instructions": catalogue()["instructions"],
        }

    def _ask_for_roots(self) -> None:
        request_id = f"prism-roots-{len(self._roots_by_request)}"
        self._roots_by_request[request_id] = self._roots
        self._channel.send(envelope(id=request_id, method="roots/list"))

    def _call_tool(self, request_id: object, params: dict[str, Any], roots: Roots) -> Message:
        name, arguments = str(params.get("name")), params.get("arguments")
        try:
            result = tool_result(
                self._open_relay().call_tool(roots.working_folder(), name, arguments)
            )
        except PrismError as error:
            result = tool_result(error.as_json(), is_error=True)
        except Exception:
            logger.exception("A tool call failed")
            result = tool_result(internal_error().as_json(), is_error=True)
        return envelope(id=request_id, result=result)

    def _open_relay(self) -> "Relay":
        # Loaded at the first call, so that the HTTP stack never delays `initialize`.
        from prism_host.cli.bridge.relay import Relay

        with self._opening:
            if self._relay is None:
                self._relay = Relay(self._tools, self._client_name, self._identity)
            return self._relay
