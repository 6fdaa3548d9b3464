"""Sends one request to a server, and gives back its reply. Threads may share a transport."""

import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, IncompleteRead
from ipaddress import ip_address
from typing import Any, NamedTuple, Protocol
from urllib.parse import quote, urlsplit

from prism_host.protocol.errors import InvalidError

CONNECT_SECONDS = 5.0
# A connection that was idle for longer may have been dropped on the way, without a word.
_KEPT_SECONDS = 5
_READ_BYTES = 64 * 1024
_PORTS = {"http": 80, "https": 443}


class Address(NamedTuple):
    """All in ASCII. The path has no closing slash."""

    scheme: str
    host: str
    port: int
    path: str

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"


def parse_address(url: str) -> Address:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.username or parts.password:
            raise InvalidError(
                "invalid_url", "The address holds a name or a password.", "Leave them out."
            )
        host = (parts.hostname or "").encode("idna").decode()
        is_plain = url.isprintable() and host and " " not in host
        if parts.scheme in _PORTS and is_plain and not (parts.query or parts.fragment):
            port = _PORTS[parts.scheme] if parts.port is None else parts.port
            path = quote(parts.path.rstrip("/"), safe="/%:@!$&'()*+,;=")
            return Address(parts.scheme, host, port, path)
    raise InvalidError(
        "invalid_url",
        f"{url!r} is not a server's address.",
        "Write it as https://HOST or http://HOST:PORT.",
    )


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


class Request(NamedTuple):
    method: str
    # Below the address's own.
    path: str
    headers: Mapping[str, str]
    body: bytes | None = None


class Reply(NamedTuple):
    status: int
    # Has `get`, which ignores the case of a name.
    headers: Any
    body: Iterator[bytes]


class NoReplyError(Exception):
    """The server could not be reached."""


class DroppedError(NoReplyError):
    """The connection ended before the whole reply came."""


class LateError(NoReplyError):
    """The server was reached, and then was silent for too long."""


class Transport(Protocol):
    def send(self, request: Request, seconds: float) -> AbstractContextManager[Reply]: ...

    def close(self) -> None: ...


def transport_to(address: Address) -> Transport:
    return _Tls(address) if address.scheme == "https" else _Plain(address)


class _Plain:
    """Never through a proxy, which would read the token.

    The standard library takes half of httpx's time for a call, and far less to load.
    """

    def __init__(self, address: Address) -> None:
        self._address = address
        self._idle: deque[tuple[HTTPConnection, float]] = deque()

    @contextmanager
    def send(self, request: Request, seconds: float) -> Iterator[Reply]:
        connection = self._kept_connection() or self._connect(min(seconds, CONNECT_SECONDS))
        try:
            with _naming_failures():
                connection.sock.settimeout(seconds)
                path = self._address.path + request.path
                # A server that refuses a body may hang up on it, and still have said why.
                with suppress(ConnectionError):
                    connection.request(request.method, path, request.body, request.headers)
                response = connection.getresponse()
            with response:
                yield Reply(response.status, response.headers, _pieces_of(response))
        except BaseException:
            connection.close()
            raise
        if connection.sock:
            self._idle.append((connection, time.monotonic()))

    def close(self) -> None:
        while connection := self._kept_connection():
            connection.close()

    def _kept_connection(self) -> HTTPConnection | None:
        with suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                if time.monotonic() - since < _KEPT_SECONDS and _is_silent(connection):
                    return connection
                connection.close()
        return None

    def _connect(self, seconds: float) -> HTTPConnection:
        connection = HTTPConnection(self._address.host, self._address.port, timeout=seconds)
        try:
            connection.connect()
        except OSError as error:
            raise NoReplyError(error) from None
        return connection


def _is_silent(connection: HTTPConnection) -> bool:
    """An idle connection has something to read only if the server has closed it."""
    connection.sock.setblocking(False)
    try:
        connection.sock.recv(1)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _pieces_of(response: HTTPResponse) -> Iterator[bytes]:
    with _naming_failures():
        while piece := response.read(_READ_BYTES):
            yield piece
        if response.length:
            raise IncompleteRead(b"", response.length)


@contextmanager
def _naming_failures() -> Iterator[None]:
    try:
        yield
    except TimeoutError as error:
        raise LateError(error) from None
    except (OSError, HTTPException) as error:
        raise DroppedError(error) from None


class _Tls:
    def __init__(self, address: Address) -> None:
        import httpx

        self._url = f"https://{address.authority}{address.path}"
        # A proxy cannot reach this machine's loopback.
        self._client = httpx.Client(
            verify=httpx.create_ssl_context(), trust_env=not is_loopback(address.host)
        )

    @contextmanager
    def send(self, request: Request, seconds: float) -> Iterator[Reply]:
        import httpx

        limits = httpx.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
        sent = httpx.Request(
            request.method,
            self._url + request.path,
            content=request.body,
            headers={**request.headers, "Accept-Encoding": "gzip"},
            extensions={"timeout": limits.as_dict()},
        )
        try:
            with closing(self._client.send(sent, stream=True)) as response:
                yield Reply(response.status_code, response.headers, response.iter_bytes())
        except (httpx.ReadTimeout, httpx.WriteTimeout) as error:
            raise LateError(error) from None
        except (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError) as error:
            raise DroppedError(error) from None
        except httpx.RequestError as error:
            raise NoReplyError(error) from None

    def close(self) -> None:
        self._client.close()
