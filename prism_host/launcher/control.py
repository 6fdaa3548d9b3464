"""Starting and stopping a home's supervisor from another process."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from prism_host.launcher.address import DEFAULT_HOST
from prism_host.launcher.environment import server_environment
from prism_host.launcher.state import SUPERVISOR, State, require_last_database, running_url
from prism_host.local.home import Home, ServerConfig
from prism_host.protocol.errors import ConflictError, PrismError, UnavailableError

if TYPE_CHECKING:
    from filelock import FileLock

# Time for the supervisor to give each of its children theirs.
_SHUTDOWN_SECONDS = 60


def start_detached(home: Home) -> str:
    """The address of the home's server, which is started first, silently, if it is not up."""
    if url := running_url(home):
        return url
    require_no_login(home)
    require_last_database(home)
    settings = State.read(home).settings
    return launch_supervisor(home, host=DEFAULT_HOST, port=None, quiet=True, settings=settings)


def launch_supervisor(
    home: Home,
    *,
    host: str,
    port: int | None,
    quiet: bool,
    settings: dict[str, str] | None = None,
    meanwhile: Callable[[], None] = lambda: None,
) -> str:
    """Start a supervisor that outlives this process, and wait for its address.

    `settings` fill in those that this process lacks. `meanwhile` runs during the wait.
    """
    require_posix()
    options = json.dumps({"host": host, "port": port, "quiet": quiet})
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "prism_host.launcher", options],
        env=server_environment(settings) | {"PRISM_HOME": str(home.path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL if quiet else None,
        start_new_session=True,
    ) as launch:
        try:
            meanwhile()
            printed, _ = launch.communicate()
        finally:
            launch.kill()  # After Ctrl-C, if it has not yet become the supervisor.
    if not printed:
        raise UnavailableError(
            "start_failed",
            "The server was stopped before it was ready.",
            f"Run `prism up` to watch it start. Its logs are in {home.logs}.",
        )
    report = json.loads(printed)
    if "error" in report:
        raise PrismError.from_json(report, report["status"])
    return str(report["url"])


def stop(home: Home) -> bool:
    """End the home's server, or whatever a killed one left behind. Was anything running?"""
    supervisor = State.read(home).processes.get(SUPERVISOR)
    if supervisor is None:
        return False
    was_running = supervisor.end(_SHUTDOWN_SECONDS)
    # If the lock is taken, a new supervisor has it, and clears the orphans itself.
    with suppress(TimeoutError), supervisor_lock(home).acquire(blocking=False):
        return clear_orphans(home) or was_running
    return was_running


def supervisor_lock(home: Home) -> "FileLock":
    """Held for a supervisor's whole life. The system frees it however the process ends."""
    from filelock import FileLock  # It loads asyncio, and every command imports this module.

    return FileLock(home.path / "server.lock", mode=0o600)


def clear_orphans(home: Home) -> bool:
    """End the children of a supervisor that is gone, last first. Call it holding the lock."""
    state = State.read(home)
    orphans = [process for name, process in state.processes.items() if name != SUPERVISOR]
    ended = [orphan.end() for orphan in reversed(orphans)]
    replace(state, processes={}, url=None).write(home)
    return any(ended)


def require_no_login(home: Home) -> None:
    """A second server would hold a second memory, which no command here would use."""
    if login := ServerConfig.from_login(home):
        raise ConflictError(
            "logged_in_elsewhere",
            f"This machine is logged in to {login.url}, so it runs no server of its own.",
            "Run `prism logout` first, or give the new server another PRISM_HOME.",
        )


def require_posix() -> None:
    if os.name != "posix":
        raise UnavailableError(
            "unsupported_platform",
            "The Prism server does not run on Windows itself.",
            "Run it with Docker Compose or inside WSL, then run `prism login URL` here.",
        )
