"""The way to a server for one person or editor, with its own token, wherever it listens."""

import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from prism_host.client.http import Access, Client, current_origin, with_request_id
from prism_host.launcher import running_url, start_detached
from prism_host.local.files import write_atomically
from prism_host.local.home import Home, ServerConfig
from prism_host.protocol.errors import PrismError, UnauthenticatedError, UnavailableError
from prism_host.protocol.headers import Origin

_LONGEST_PART = 40


def agent_name(editor: str, machine: str | None) -> str:
    return f"{_slug(editor).lower()}@{_slug(machine or '')}"


class AgentToken:
    def __init__(self, home: Home, name: str) -> None:
        self._home = home
        self._name = name
        self.file = home.path / "agent-tokens" / self._name

    def get(self, operator: Access, timeout: float, *, unknown: str = "") -> str:
        """The kept token, or a new one if there is none or it is the `unknown` one."""
        if (kept := self._kept()) not in ("", unknown):
            return kept
        self.file.parent.mkdir(mode=0o700, exist_ok=True)
        # An editor starts a bridge for each window, all at once.
        with FileLock(self.file.parent / ".lock"):
            if self._kept() in ("", unknown):
                with Client(operator, folder=self._home.path, timeout=timeout) as client:
                    minted = client.call(
                        "prism_token", {"action": "create", "name": self._name, "role": "agent"}
                    )
                write_atomically(self.file, minted["token"].encode(), private=True)
            return self._kept()

    def revoked_error(self) -> UnauthenticatedError:
        return UnauthenticatedError(
            "token_revoked",
            f"The token of {self._name} was revoked.",
            f"Tell the person, who can let this editor in again by deleting {self.file}.",
        )

    def _kept(self) -> str:
        try:
            return self.file.read_text().strip()
        except FileNotFoundError:
            return ""


def _slug(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name)[:_LONGEST_PART].strip(".-") or "unnamed"


Answer = TypeVar("Answer")

# Longer than a verb waits for its job, and shorter than the minute that editors give a tool.
EDITOR_SECONDS = 50.0
_RESTART_SECONDS = 7
# After this long a silence, a server elsewhere is pinged before a call waits on it.
_AWAKE_SECONDS = 30

_starting = threading.Lock()


@dataclass(frozen=True)
class Connection:
    """A `Server` that follows this home's own Prism across restarts, and may start it."""

    config: ServerConfig
    folder: Path
    # An editor's name for itself, which makes every call an agent's. None for the person.
    editor: str | None = None
    identity: str | None = None
    starts_server: bool = False
    timeout: float = EDITOR_SECONDS

    def origin(self) -> Origin:
        return current_origin(self.folder, self.identity)

    def call(
        self, verb: str, arguments: dict[str, Any], origin: Origin | None = None
    ) -> dict[str, Any]:
        arguments, origin = with_request_id(arguments), origin or self.origin()
        return self._persist(lambda: self._attempt(verb, arguments, origin))

    def ping(self) -> None:
        self._persist(lambda: self._client(self._find_server(), origin=None).ping())

    @property
    def _may_start(self) -> bool:
        return self.starts_server and self.config.url is None

    def _persist(self, attempt: Callable[[], Answer]) -> Answer:
        """Outlast a restart of this home's server."""
        try:
            return attempt()
        except PrismError as error:
            if not (self._may_start and _is_unreachable(error)):
                raise
        # Loaded here, since nearly every call succeeds at once.
        from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_exponential

        return Retrying(
            retry=retry_if_exception(_is_unreachable),
            wait=wait_exponential(multiplier=0.1, max=2),
            stop=stop_after_delay(_RESTART_SECONDS),
            reraise=True,
        )(attempt)

    def _attempt(self, verb: str, arguments: dict[str, Any], origin: Origin) -> dict[str, Any]:
        def send(access: Access) -> dict[str, Any]:
            client = self._client(access, origin)
            if client.is_remote and time.monotonic() - client.answered_at > _AWAKE_SECONDS:
                client.ping()
            return client.call(verb, arguments, origin, timeout=self.timeout)

        access = self._find_server()
        if not (self.editor and access.is_local_operator):
            return send(access)
        kept = AgentToken(self.config.home, agent_name(self.editor, origin.machine))
        token = kept.get(access, self.timeout)
        try:
            return send(Access(access.url, token))
        except UnauthenticatedError as error:
            if error.code == "token_revoked":
                raise kept.revoked_error() from None
        # The database was replaced, and never knew this token.
        return send(Access(access.url, kept.get(access, self.timeout, unknown=token)))

    def _find_server(self) -> Access:
        """Asked at every call, so that no token goes to a port that the server has left."""
        if self._may_start:
            with suppress(UnavailableError):
                return Access.to(self.config)
            with _starting:
                if running_url(self.config.home) is None:
                    start_detached(self.config.home)
        return Access.to(self.config)

    def _client(self, access: Access, origin: Origin | None) -> Client:
        agent = agent_name(self.editor, origin.machine) if self.editor and origin else None
        return _shared_client(access, self.folder, agent)


def _is_unreachable(error: BaseException) -> bool:
    return isinstance(error, PrismError) and error.code == "server_unreachable"


@cache
def _shared_client(access: Access, folder: Path, agent: str | None) -> Client:
    return Client(access, folder=folder, agent=agent)
