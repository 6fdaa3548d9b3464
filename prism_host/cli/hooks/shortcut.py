"""A quick way from a folder to its project and its server.

Finding both and loading the HTTP client takes ten times as long as a recall. So a hook that has
done it leaves what it found, with the files that it depends on. Until one of those changes, later
hooks send their one request over a bare socket. Only plain HTTP is reached this way.
"""

from __future__ import annotations

import json
import os
import socket
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress

from prism_host import __version__
from prism_host.cli.hooks import ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from prism_host.cli.hooks.events import Event, Json

# For what no file shows, such as a process id that is used again.
_LIFE_SECONDS = 15 * 60
_VARIABLES = ("PRISM_URL", "PRISM_MACHINE", "PRISM_AGENT_IDENTITY", "PROJECT_ROOT", "HOME", "TZ")


class Shortcut:
    """Outside a project, `pid` is None and there is no more to it."""

    def __init__(self, kept: Json) -> None:
        self._kept = kept
        self.pid: str | None = kept.get("pid")
        self.checkout: Json = kept.get("checkout", {})

    @classmethod
    def find(cls, event: Event) -> Shortcut | None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            kept = json.loads(ledger.read(_file_for(event)))
            if (
                kept["key"] == _key(event)
                and 0 <= time.time() - kept["at"] < _LIFE_SECONDS
                and kept["files"] == _states_of(kept["files"])
            ):
                if supervisor := kept.get("supervisor"):
                    # Raises if it has gone: no token goes to a port that the server has left.
                    os.kill(supervisor, 0)
                return cls(kept)
        return None

    @staticmethod
    def keep(event: Event, depends_on: Iterable[object], found: Json) -> None:
        valid = {"key": _key(event), "at": time.time(), "files": _states_of(map(str, depends_on))}
        with suppress(OSError):
            ledger.write(_file_for(event), json.dumps(valid | found))

    @staticmethod
    def discard(event: Event) -> None:
        ledger.remove(_file_for(event))

    def call(self, verb: str, arguments: Json) -> Json:
        try:
            with self._open(verb, arguments) as connection:
                received = b"".join(iter(lambda: connection.recv(65536), b""))
            head, _, body = received.partition(b"\r\n\r\n")
            if head.split()[1:2] == [b"200"]:
                self._heed_forgetting(head.decode("latin-1"))
                return dict(json.loads(body))
        except (OSError, ValueError):
            pass
        from prism_host.protocol.errors import UnavailableError

        raise UnavailableError("shortcut_failed", "The server gave no answer.", "Ask it afresh.")

    def send(self, verb: str, arguments: Json) -> None:
        """Without waiting for the answer."""
        self._open(verb, arguments).close()

    def _open(self, verb: str, arguments: Json) -> socket.socket:
        body, kept = json.dumps(arguments).encode(), self._kept
        headers = kept["headers"] | {
            "Authorization": f"Bearer {self._token()}",
            "Content-Length": len(body),
        }
        # In HTTP/1.0 an answer comes in one piece, and ends when the connection does.
        lines = [f"POST {kept['path']}/{verb} HTTP/1.0", *(f"{k}: {v}" for k, v in headers.items())]
        # As bytes, the host's name needs no codec loaded.
        connection = socket.create_connection((kept["host"].encode(), kept["port"]))
        connection.sendall("\r\n".join([*lines, "", ""]).encode() + body)
        return connection

    def _token(self) -> str:
        """It is read from where it is kept, so that a shortcut holds no copy of it."""
        if token := os.environ.get("PRISM_TOKEN", "").strip():
            return token
        text = ledger.read(self._kept["token_file"]).strip()
        return str(json.loads(text)["token"]).strip() if text.startswith("{") else text

    def _heed_forgetting(self, head: str) -> None:
        """As every client does, drop the kept briefings once something has been forgotten."""
        for line in head.split("\r\n"):
            name, _, value = line.partition(": ")
            seen = ledger.path_to("last-forgetting")
            if name.lower() == self._kept["forgetting_header"] and ledger.read(seen) != value:
                from prism_host.client.briefings import erase_once
                from prism_host.local.home import Home

                erase_once(Home.from_environment(), value)
                ledger.write(seen, value)


def _key(event: Event) -> str:
    settings = [*map(os.environ.get, _VARIABLES), bool(os.environ.get("PRISM_TOKEN", "").strip())]
    return ascii([__version__, event.folder, event.editor, *settings])


def _file_for(event: Event) -> str:
    return ledger.path_to("shortcuts", f"{zlib.crc32(_key(event).encode()):08x}.json")


def _states_of(paths: Iterable[str]) -> dict[str, list[int] | None]:
    states: dict[str, list[int] | None] = {}
    for path in paths:
        states[path] = None
        with suppress(OSError):
            status = os.stat(path)
            states[path] = [status.st_ino, status.st_size, status.st_mtime_ns]
    return states
