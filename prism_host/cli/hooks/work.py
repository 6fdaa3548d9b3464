"""What each of Claude Code's hooks does inside a project."""

from collections.abc import Callable
from pathlib import Path

from prism_host.cli.hooks.briefing import describe
from prism_host.client.calls import call_or_spool, catch_up
from prism_host.client.connection import Connection
from prism_host.local.calls import WorkingFolder
from prism_host.local.checkouts.copies import require_no_copy
from prism_host.local.checkouts.repository import is_repository
from prism_host.local.home import Home, ServerConfig
from prism_host.local.verbs.briefing import describe_work
from prism_host.protocol.errors import PrismError

# Sets what the hook will print, in place of anything earlier.
Show = Callable[[str], None]


def carry_out(event: str, root: Path, pid: str, show: Show) -> None:
    connection = Connection(
        ServerConfig.from_environment(Home.from_environment()), root, "claude-code"
    )
    if event == "start":
        _briefing(connection, pid, show)
    else:
        _checkpoint(connection, pid)


def _briefing(connection: Connection, pid: str, show: Show) -> None:
    try:
        briefing = call_or_spool(
            connection, WorkingFolder(connection.folder, confined=True), "prism_start", {"pid": pid}
        )
    except PrismError:
        show("")
    else:
        show(describe(briefing) if briefing["pid"] else "")


def _checkpoint(connection: Connection, pid: str) -> None:
    if is_repository(connection.folder):
        # A wrap that waits in the spool may cover this work.
        catch_up(connection)
        require_no_copy(connection, connection.folder, pid)
        connection.call("prism_checkpoint", {"pid": pid} | describe_work(connection.folder))
