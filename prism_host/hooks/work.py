"""What each of Claude Code's hooks does inside a project."""

from collections.abc import Callable
from pathlib import Path

from prism_host.contract.errors import PrismError
from prism_host.destination import Destination
from prism_host.home import Home
from prism_host.hooks.briefing import describe
from prism_host.link import Link
from prism_host.local import Place
from prism_host.offline.calls import call_or_spool, catch_up
from prism_host.workspace.checkpoint import describe_work
from prism_host.workspace.copies import require_no_copy
from prism_host.workspace.repository import is_repository

# Sets what the hook will print, in place of anything earlier.
Show = Callable[[str], None]


def carry_out(event: str, root: Path, pid: str, show: Show) -> None:
    link = Link(Destination.from_environment(Home.from_environment()), root, "claude-code")
    if event == "start":
        _briefing(link, pid, show)
    else:
        _checkpoint(link, pid)


def _briefing(link: Link, pid: str, show: Show) -> None:
    try:
        briefing = call_or_spool(
            link, Place(link.folder, confined=True), "prism_start", {"pid": pid}
        )
    except PrismError:
        show("")
    else:
        show(describe(briefing) if briefing["pid"] else "")


def _checkpoint(link: Link, pid: str) -> None:
    if is_repository(link.folder):
        # A wrap that waits in the spool may cover this work.
        catch_up(link)
        require_no_copy(link, link.folder, pid)
        link.call("prism_checkpoint", {"pid": pid} | describe_work(link.folder))
