"""What a home's supervisor has started, kept on disk for the commands that come after it."""

import json
import os
from dataclasses import asdict, dataclass, field
from typing import Self

from prism_host.launcher.processes import ProcessRef
from prism_host.local.files import write_atomically
from prism_host.local.home import Home
from prism_host.protocol.errors import UnavailableError

SUPERVISOR = "supervisor"


@dataclass
class State:
    # By name, in the order of starting. Any of them may have died since.
    processes: dict[str, ProcessRef] = field(default_factory=dict)
    # Set only while the server is ready.
    url: str | None = None
    # These outlive the server, so that the next start can be like the last.
    port: int | None = None
    external_database: bool = False
    settings: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, home: Home) -> Self:
        try:
            saved = json.loads(home.state_file.read_bytes())
            # A copy of a home must not take the original's processes for its own.
            if saved.pop("home") != home.key:
                return cls(external_database=saved["external_database"])
            processes = {name: ProcessRef(**ref) for name, ref in saved.pop("processes").items()}
            return cls(processes, **saved)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return cls()

    def write(self, home: Home) -> None:
        content = json.dumps({"home": home.key} | asdict(self), indent=2)
        write_atomically(home.state_file, content.encode(), private=True)


def running_url(home: Home) -> str | None:
    """The address of this home's server, if it is up and ready."""
    state = State.read(home)
    supervisor = state.processes.get(SUPERVISOR)
    return state.url if supervisor and supervisor.find() else None


def require_last_database(home: Home) -> None:
    """Refuse to swap an outside database for an empty embedded one, as if all were lost."""
    if os.environ.get("PRISM_DATABASE_URL"):
        return
    # The key is stored once a database has been prepared, so that one must lie elsewhere.
    prepared_elsewhere = home.secret_key_file.exists() and not home.embedded_database.exists()
    if prepared_elsewhere or State.read(home).external_database:
        raise UnavailableError(
            "server_not_running",
            f"{home.path} last ran on an outside database, and PRISM_DATABASE_URL is not set here.",
            "Set it and run `prism up --detach`. Prism no longer reads DATABASE_URL, REDIS_URL "
            "or NEO4J_URL: rename them to PRISM_DATABASE_URL, PRISM_REDIS_URL and PRISM_NEO4J_URL. "
            "To leave that database for the home's own, run `prism up --embedded`.",
        )
