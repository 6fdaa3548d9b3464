"""What travels in a request's headers: where the call comes from, and the caller's release."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Self
from urllib.parse import quote, unquote

from prism_host.protocol.errors import ConflictError

VERSION_HEADER = "Prism-Version"
# Lowers a token's role for one request, so that a bridge never acts as an operator.
ROLE_LIMIT_HEADER = "Prism-Role-Limit"
# Names the author of one request. Only an operator may, who could make a token of that name.
AUTHOR_HEADER = "Prism-Author"
# In an answer: changes whenever a record is forgotten.
FORGETTING_HEADER = "Prism-Last-Forgetting"
# Starts a random `request_id`, which no other caller shares, so it holds under any token's name.
UNIQUE_REQUEST_PREFIX = "unique:"

_LONGEST_VALUE = 255


@dataclass(frozen=True)
class Origin:
    machine: str | None = None
    branch: str | None = None
    commit: str | None = None
    identity: str | None = None
    # ISO 8601. Set only for a write that waited in a spool.
    written_at: str | None = None
    # The PID of the folder that the call comes from, which a label without a place means.
    project: str | None = None
    # An IANA name, such as Europe/Oslo.
    time_zone: str | None = None

    def as_headers(self) -> dict[str, str]:
        # Percent-encoded, since a branch or a persona may be named in any script.
        return {
            _header(name): quote(value, errors="replace")
            for name, value in vars(self).items()
            if value
        }

    @classmethod
    def from_headers(cls, headers: Mapping[str, str]) -> Self:
        return cls(*(decode_header(headers.get(_header(field.name), "")) for field in fields(cls)))


@cache
def _header(name: str) -> str:
    return f"Prism-{name.title().replace('_', '-')}"


def decode_header(value: str) -> str | None:
    return unquote(value).replace("\0", "")[:_LONGEST_VALUE] or None


VERSION_MISMATCH = "version_mismatch"


def require_compatible(*, client: str, server: str) -> None:
    """Releases that differ only in their patch number speak the same verbs."""
    if _series(client) != _series(server):
        raise ConflictError(
            VERSION_MISMATCH,
            f"The client is Prism {client[:40]} and the server is Prism {server[:40]}.",
            "Upgrade the older one, so that the first two numbers agree, and restart it.",
        )


def _series(version: str) -> list[str]:
    return version.split(".")[:2]
