"""Who is asking. Every service takes a `Caller`, and every selector is scoped by one."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.utils import timezone

from prism_host.local.home import machine_name
from prism_host.protocol.arguments import storable
from prism_host.protocol.errors import ForbiddenError
from prism_host.protocol.headers import Origin
from prism_host.protocol.roles import Role

__all__ = ["Caller", "Role"]


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    # The PID of the one project that this caller may reach, or "" for all of them.
    tied_to: str = ""
    origin: Origin = field(default_factory=Origin)
    request_id: str = ""
    # The server's address as this caller reached it, for links. Empty without a request.
    base_url: str = ""

    @classmethod
    def on_server(cls, name: str = "system") -> Self:
        """Prism itself, or a person at the server's own terminal."""
        return cls(name, Role.OPERATOR, origin=Origin(machine=machine_name()))

    @property
    def signature(self) -> dict[str, str]:
        """The fields of an `AuthoredRow`."""
        return {
            "author": self.name,
            "persona": self.origin.identity or "",
            "machine": self.origin.machine or "",
            "branch": self.origin.branch or "",
            "commit": self.origin.commit or "",
        }

    @property
    def written_at(self) -> datetime:
        """Now, or earlier for a write that waited in a spool."""
        now = timezone.now()
        with suppress(ValueError, TypeError):
            return min(now, storable(datetime.fromisoformat(self.origin.written_at or "")))
        return now

    @property
    def time_zone(self) -> tzinfo:
        """Where the caller is, or else the server."""
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            if self.origin.time_zone:
                return ZoneInfo(self.origin.time_zone)
        return timezone.get_current_timezone()

    def has_role(self, role: Role) -> bool:
        return self.role.rank >= role.rank

    def require(self, role: Role, doing: str) -> None:
        if not self.has_role(role):
            raise ForbiddenError(
                "forbidden",
                f"{doing} needs the {role} role, and this token's role is {self.role}.",
                f"Ask the person, or use a token from `prism token create NAME --role {role}`.",
            )

    def require_untied(self, doing: str) -> None:
        if self.tied_to:
            raise ForbiddenError(
                "forbidden",
                f"{doing} is outside {self.tied_to}, the one project that this token may reach.",
                "Use a token that is not tied to a project.",
            )
