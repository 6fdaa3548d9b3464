"""Turning a tool call into a verb, called from the folder that the client works in."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from prism_host.bridge.heartbeat import Heartbeat
from prism_host.contract.arguments import suggest
from prism_host.contract.errors import InvalidError, NotFoundError
from prism_host.contract.tools import verb_arguments
from prism_host.destination import Destination
from prism_host.home import Home
from prism_host.link import Link
from prism_host.local import Place
from prism_host.offline.calls import call_or_spool


class Relay:
    def __init__(self, tool_names: list[str], client_name: str, identity: str | None) -> None:
        self._tool_names = tool_names
        self._folder: Path | None = None
        self._client_name = client_name
        self._identity = identity
        self._heartbeat = Heartbeat()

    def call_tool(self, place: Place, name: str, arguments: object) -> dict[str, Any]:
        if name not in self._tool_names:
            raise NotFoundError(
                "unknown_verb", f"There is no tool {name[:80]!r}.", suggest(name, self._tool_names)
            )
        if not isinstance(arguments, dict | None):
            raise InvalidError(
                "invalid_arguments", "The arguments are not a JSON object.", 'Send {"name": value}.'
            )
        if place.folder != self._folder:
            self._folder = place.folder
            self._heartbeat.stop()
        link = self._link(place.folder)
        answer = call_or_spool(link, place, name, verb_arguments(name, arguments or {}))
        if name == "prism_start" and answer["identity"]:
            self._identity = answer["identity"]
            if answer["pid"]:
                # A heartbeat must not bring back a server that the person has stopped.
                quiet = replace(link, identity=self._identity, starts_server=False)
                self._heartbeat.keep_online(quiet, answer["pid"], answer["identity"])
        return answer

    def _link(self, folder: Path) -> Link:
        """Made for each call, so that a login takes effect without restarting the editor."""
        destination = Destination.from_environment(Home.from_environment())
        return Link(destination, folder, self._client_name, self._identity, starts_server=True)
