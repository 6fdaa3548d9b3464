"""Calling a Prism server's verbs over HTTP."""

import json
import os
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from itertools import count
from pathlib import Path
from typing import IO, Any, Self
from urllib.parse import quote
from zoneinfo import ZoneInfoNotFoundError

import tzlocal

from prism_host import __version__
from prism_host.client import briefings
from prism_host.client.transports import (
    CONNECT_SECONDS,
    DroppedError,
    LateError,
    NoReplyError,
    Reply,
    Request,
    parse_address,
    transport_to,
)
from prism_host.launcher import running_url
from prism_host.local.calls import WorkingFolder
from prism_host.local.git import read_head
from prism_host.local.home import Home, ServerConfig, machine_name
from prism_host.local.locate import find_root, pid_of
from prism_host.protocol import UNSET
from prism_host.protocol.errors import (
    PrismError,
    TooLargeError,
    UnauthenticatedError,
    UnavailableError,
)
from prism_host.protocol.headers import (
    AUTHOR_HEADER,
    FORGETTING_HEADER,
    ROLE_LIMIT_HEADER,
    UNIQUE_REQUEST_PREFIX,
    VERSION_HEADER,
    Origin,
    require_compatible,
)

_ANSWER_SECONDS = 600.0
_PIECE_BYTES = 4 * 1024 * 1024
_HEADERS = {
    "Content-Type": "application/json",
    "User-Agent": f"prism/{__version__}",
    VERSION_HEADER: __version__,
}


@dataclass(frozen=True, repr=False)
class Access:
    """A server's address, and the token that may be sent there."""

    url: str
    token: str
    # Whether the token is this home's own, as opposed to one that the person supplied.
    is_local_operator: bool = False
    # Whether the server runs from anywhere but this home.
    is_remote: bool = False

    @classmethod
    def of_operator(cls, home: Home, url: str) -> Self:
        """For the server that runs from this home."""
        return cls(url, home.operator_token_file.read_text().strip(), is_local_operator=True)

    @classmethod
    def from_environment(cls, home: Home) -> Self:
        return cls.to(ServerConfig.from_environment(home))

    @classmethod
    def to(cls, config: ServerConfig) -> Self:
        own_url = running_url(config.home)
        url = config.url or own_url
        if url is None:
            raise UnavailableError(
                "server_not_running",
                f"No Prism server runs from {config.home.path}.",
                "Start it with `prism up --detach`, or use one elsewhere with `prism login URL`.",
            )
        if config.token:
            return cls(url, config.token, is_remote=url != own_url)
        if url == own_url:
            with suppress(OSError):
                return cls.of_operator(config.home, url)
        raise UnauthenticatedError(
            "token_required",
            f"There is no token for {url}.",
            "Set PRISM_TOKEN to one from `prism token create NAME --role agent` on that server, "
            "or give it to `prism login URL`.",
        )


class Client:
    """One kept-alive connection to a server. Threads may share it."""

    def __init__(
        self,
        access: Access,
        *,
        folder: Path,
        agent: str | None = None,
        timeout: float = _ANSWER_SECONDS,
    ) -> None:
        """With `agent`, even an operator's token acts as an agent, and signs with that name."""
        self._transport = transport_to(parse_address(access.url))
        self.url = access.url
        self.is_remote = access.is_remote
        self.answered_at = float("-inf")
        self._folder = folder
        self._timeout = timeout
        self._credentials = {"Authorization": f"Bearer {quote(access.token, errors='replace')}"}
        if agent:
            self._credentials |= agent_headers(agent)

    @classmethod
    def from_environment(
        cls, *, folder: Path | None = None, timeout: float = _ANSWER_SECONDS
    ) -> Self:
        access = Access.from_environment(Home.from_environment())
        return cls(access, folder=folder or WorkingFolder.of_person().path, timeout=timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.close()

    def call(
        self,
        verb: str,
        arguments: dict[str, Any],
        origin: Origin | None = None,
        *,
        timeout: float | None = None,
    ) -> dict[str, Any]:
        post = Request(
            "POST",
            f"/api/v1/verbs/{quote(verb, safe='', errors='replace')}",
            _HEADERS | self._credentials | (origin or current_origin(self._folder)).as_headers(),
            json.dumps(with_request_id(arguments)).encode(),
        )
        return self._request(post, timeout)

    def upload(self, parcel: str, content: IO[bytes]) -> None:
        """In pieces, which a proxy lets through and a dropped connection does not lose."""
        for offset in count(0, _PIECE_BYTES):
            piece = content.read(_PIECE_BYTES)
            self._request(self._for_parcel("PUT", f"{parcel}?offset={offset}", piece))
            if len(piece) < _PIECE_BYTES:
                return

    def download(self, parcel: str, file: IO[bytes]) -> None:
        self._request(self._for_parcel("GET", parcel), into=file)

    def _for_parcel(self, method: str, path: str, content: bytes | None = None) -> Request:
        headers = _HEADERS | self._credentials | {"Content-Type": "application/octet-stream"}
        return Request(method, f"/api/v1/parcels/{path}", headers, content)

    def _request(
        self, request: Request, timeout: float | None = None, into: IO[bytes] | None = None
    ) -> dict[str, Any]:
        try:
            return self._exchange(request, timeout or self._timeout, into)
        except LateError:
            raise UnavailableError(
                "server_timeout",
                f"The Prism server at {self.url} did not answer in time.",
                "The work may still finish. Check with `prism status` before you repeat it.",
            ) from None
        except NoReplyError as error:
            raise self._unreachable(error) from None

    def ping(self) -> None:
        """Fail within seconds unless a compatible Prism is awake there. It sends no token."""
        get = Request("GET", "/healthz", _HEADERS)
        try:
            health = self._exchange(get, CONNECT_SECONDS)
        except NoReplyError as error:
            raise self._unreachable(error) from None
        if "version" not in health:
            raise self._not_prism(HTTPStatus.OK)
        require_compatible(client=__version__, server=str(health["version"]))

    def _exchange(
        self, request: Request, seconds: float, into: IO[bytes] | None = None
    ) -> dict[str, Any]:
        """A dropped connection gets one more attempt, within the same time."""
        deadline = time.monotonic() + seconds

        def attempt() -> dict[str, Any]:
            left = max(deadline - time.monotonic(), 0.1)
            with self._transport.send(request, left) as reply:
                if into and reply.status == HTTPStatus.OK and reply.headers.get(VERSION_HEADER):
                    into.seek(0)
                    into.writelines(reply.body)
                    return {}
                content = b"".join(reply.body)
            return self._read(reply, content)

        with suppress(DroppedError):
            return attempt()
        return attempt()

    def _read(self, reply: Reply, content: bytes) -> dict[str, Any]:
        if version := reply.headers.get(VERSION_HEADER):
            require_compatible(client=__version__, server=version)
            self.answered_at = time.monotonic()
        if forgetting := reply.headers.get(FORGETTING_HEADER):
            briefings.erase_once(Home.from_environment(), forgetting)
        with suppress(ValueError):
            match reply.status, json.loads(content):
                case 200, dict(answer):
                    return answer
                case status, {"error": {"code": str(), "message": str(), "hint": str()}} as body:
                    error = PrismError.from_json(body, status)
                    if self.is_remote and isinstance(error, UnauthenticatedError):
                        error.hint += f" Give it to `prism login {self.url}`, or in PRISM_TOKEN."
                    raise error
        raise self._not_prism(reply.status)

    def _not_prism(self, status: int) -> PrismError:
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return TooLargeError(
                "limit_exceeded",
                f"A proxy in front of {self.url} refused the request as too large.",
                "Raise the proxy's limit on a request's body.",
            )
        return UnavailableError(
            "unexpected_answer",
            f"{self.url} answered {status}, and not as a Prism server does.",
            "Check the address, and any proxy in front of the server.",
        )

    def _unreachable(self, error: NoReplyError) -> UnavailableError:
        return UnavailableError(
            "server_unreachable",
            f"Cannot reach the Prism server at {self.url}: {str(error).rstrip('.')}.",
            "Check that its machine is awake and has run `prism up`, and that the address is right."
            if self.is_remote
            else "Start it with `prism up --detach`, or check PRISM_URL.",
        )


def agent_headers(name: str) -> dict[str, str]:
    return {ROLE_LIMIT_HEADER: "agent", AUTHOR_HEADER: quote(name)}


def current_origin(folder: Path, identity: str | None = None) -> Origin:
    identity = identity or os.environ.get("PRISM_AGENT_IDENTITY")
    root = find_root(folder)
    return Origin(
        machine_name(),
        *read_head(root or folder),
        identity,
        project=pid_of(root) if root else None,
        time_zone=_time_zone(),
    )


def _time_zone() -> str | None:
    """If this machine's settings contradict each other, the server's zone has to do."""
    with suppress(ZoneInfoNotFoundError):
        return tzlocal.get_localzone_name()
    return None


def with_request_id(arguments: dict[str, Any]) -> dict[str, Any]:
    """Arguments that are safe to send twice: the server answers a repeat with its first result."""
    if arguments.get("request_id") in UNSET:
        return arguments | {"request_id": f"{UNIQUE_REQUEST_PREFIX}{uuid.uuid4()}"}
    return arguments
