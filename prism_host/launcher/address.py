"""Where the web server listens."""

import errno
import os
import socket
from contextlib import suppress
from ipaddress import ip_address

from prism_host.protocol.errors import ConflictError, ForbiddenError, InvalidError

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7747

_ANY_FREE_PORT = 0


def listen(host: str, port: int | None, *, usual_port: int) -> socket.socket:
    """Take `port` or fail; with none given, take the usual port or else a free one."""
    if port is not None:
        return _bind(host, port)
    with suppress(ConflictError):
        return _bind(host, usual_port)
    return _bind(host, _ANY_FREE_PORT)


def local_name(listener: socket.socket) -> str:
    """The host by which this machine reaches a listener, as it is written in a URL."""
    address = ip_address(listener.getsockname()[0])
    if address.version == 6:
        return "[::1]" if address.is_unspecified else f"[{address}]"
    return DEFAULT_HOST if address.is_unspecified else str(address)


def _bind(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found)  # IPv4, where the name has both.
        _require_allowed_hosts(str(address[0]))
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise ConflictError(
                "port_in_use",
                f"Port {port} on {host} is already in use by another program.",
                "Stop that program, choose another --port, or leave --port out.",
            ) from None
        raise InvalidError(
            "cannot_listen",
            f"Cannot listen on {host}, port {port}: {error}.",
            "Give --host an address of this machine, and --port a number from 1024 up.",
        ) from None


def _require_allowed_hosts(address: str) -> None:
    if not ip_address(address).is_loopback and not os.environ.get("PRISM_ALLOWED_HOSTS"):
        raise ForbiddenError(
            "allowed_hosts_required",
            f"Listening on {address} would open Prism to other machines.",
            "Set PRISM_ALLOWED_HOSTS to the names that they will use, separated by commas.",
        )
