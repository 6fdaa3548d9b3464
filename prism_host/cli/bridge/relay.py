"""Turning a tool call into a verb, and keeping the bridge's persona online meanwhile."""

import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from prism_host.cli.bridge.tools import CALL, Tool, Tools
from prism_host.cli.hooks.handover import given_in_this_editor, without_what_was_given
from prism_host.client.calls import call_or_spool
from prism_host.client.connection import Connection
from prism_host.local.calls import Server, WorkingFolder
from prism_host.local.home import Home, ServerConfig
from prism_host.protocol import HEARTBEAT_SECONDS
from prism_host.protocol.errors import InvalidError, NotFoundError, PrismError
from prism_host.protocol.tool_results import verb_arguments


class Heartbeat:
    def __init__(self) -> None:
        self._replaced = threading.Event()

    def keep_online(self, server: Server, pid: str, identity: str) -> None:
        """From now on, in place of any earlier persona."""
        self.stop()
        self._replaced = threading.Event()
        arguments = (server, {"pid": pid, "identity": identity}, self._replaced)
        threading.Thread(target=self._beat, args=arguments, daemon=True).start()

    def stop(self) -> None:
        self._replaced.set()

    def _beat(self, server: Server, who: dict[str, str], replaced: threading.Event) -> None:
        while not replaced.wait(HEARTBEAT_SECONDS):
            with suppress(PrismError):
                server.call("prism_heartbeat", who)


class Relay:
    def __init__(self, tools: Tools, client_name: str, identity: str | None) -> None:
        self._tools = tools
        self._folder: Path | None = None
        self._client_name = client_name
        self._identity = identity
        self._heartbeat = Heartbeat()

    def call_tool(
        self, working_folder: WorkingFolder, name: str, arguments: object
    ) -> dict[str, Any]:
        if not isinstance(arguments, dict | None):
            raise InvalidError(
                "invalid_arguments", "The arguments are not a JSON object.", 'Send {"name": value}.'
            )
        if name == CALL:
            return self._call_unlisted(working_folder, verb_arguments(name, arguments or {}))
        self._find_tool(name)
        if is_first_here := working_folder.path != self._folder:
            self._folder = working_folder.path
            self._heartbeat.stop()
        connection = self._connection(working_folder.path)
        answer = call_or_spool(
            connection, working_folder, name, verb_arguments(name, arguments or {})
        )
        if name != "prism_start":
            if is_first_here and not answer.get("spooled"):
                self._enter_if_briefed(connection)
            return answer
        self._keep_online(connection, answer)
        is_full = (arguments or {}).get("full") in (True, "true")
        return answer if is_full else without_what_was_given(answer)

    def _enter_if_briefed(self, connection: Connection) -> None:
        """An agent that a hook has briefed calls no `prism_start`, which would bring it online."""
        pid = connection.origin().project
        if pid and connection.origin().identity and given_in_this_editor(pid):
            with suppress(PrismError):
                self._keep_online(connection, connection.call("prism_briefing", {"pid": pid}))

    def _keep_online(self, connection: Connection, briefing: dict[str, Any]) -> None:
        self._identity = briefing["identity"] or self._identity
        if briefing["identity"] and briefing["pid"]:
            # A heartbeat must not bring back a server that the person has stopped.
            quiet = replace(connection, identity=self._identity, starts_server=False)
            self._heartbeat.keep_online(quiet, briefing["pid"], briefing["identity"])

    def _call_unlisted(self, working_folder: WorkingFolder, sent: dict[str, Any]) -> dict[str, Any]:
        from prism_host.cli.bridge.call_arguments import CallArguments

        call = CallArguments.parse(sent)
        if call.verb is None:
            items = [
                {"verb": tool["name"], "description": tool["description"]}
                for tool in self._tools.unlisted
            ]
            return {"items": items, "total": len(items)}
        tool = self._find_tool(call.verb)
        return tool if call.describe else self.call_tool(working_folder, call.verb, call.arguments)

    def _find_tool(self, name: str) -> Tool:
        if name not in self._tools.reachable:
            from prism_host.protocol.arguments import suggest  # It loads Pydantic.

            hint = suggest(name, list(self._tools.reachable))
            raise NotFoundError("unknown_verb", f"There is no tool {name[:80]!r}.", hint)
        return self._tools.reachable[name]

    def _connection(self, folder: Path) -> Connection:
        """Made for each call, so that a login takes effect without restarting the editor."""
        config = ServerConfig.from_environment(Home.from_environment())
        return Connection(config, folder, self._client_name, self._identity, starts_server=True)
