"""A hook's ordinary way to its project and its server, which leaves a shortcut for the next."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prism_host import __version__
from prism_host.cli.hooks.events import CLIENT_NAMES, Event
from prism_host.cli.hooks.shortcut import Shortcut
from prism_host.local.git import work_tree_at
from prism_host.local.home import Home, ServerConfig
from prism_host.local.locate import checkout_key, find_root, pid_of

if TYPE_CHECKING:
    from prism_host.client.connection import Connection


def find_project(event: Event) -> tuple[Path, str] | None:
    """The top of the event's checkout, and its PID."""
    root = find_root(Path(event.folder))
    if root and (pid := pid_of(root)):
        return root, pid
    if Home.from_environment().path.is_dir():
        Shortcut.keep(event, _project_files(Path(event.folder), root), {})
    return None


def describe(root: Path) -> dict[str, Any]:
    """Of `head_files`, one changes at every commit, merge or switch of branch."""
    tree = work_tree_at(root)
    heads = [tree.git_folder / name for name in ("HEAD", "logs/HEAD")] if tree else []
    heads += [tree.shared_folder / name for name in ("refs/heads", "reftable")] if tree else []
    return {"root": str(root), "key": checkout_key(root), "head_files": list(map(str, heads))}


def connection_to(event: Event, root: Path) -> "Connection":
    from prism_host.client.connection import Connection

    config = ServerConfig.from_environment(Home.from_environment())
    return Connection(config, root, CLIENT_NAMES[event.editor])


def connect(event: Event, root: Path, pid: str) -> "Connection":
    """Raises if the folder may be a mere copy of the project."""
    from prism_host.local.checkouts.copies import require_no_copy

    connection = connection_to(event, root)
    require_no_copy(connection, root, pid)
    return connection


def leave_shortcut(event: Event, connection: "Connection", pid: str) -> None:
    """Call it once the server has answered, since the editor then has its token."""
    from prism_host.client.connection import AgentToken, agent_name
    from prism_host.client.http import Access, agent_headers
    from prism_host.client.transports import parse_address
    from prism_host.launcher.state import SUPERVISOR, State
    from prism_host.protocol.headers import FORGETTING_HEADER, VERSION_HEADER

    home, root = connection.config.home, connection.folder
    access = Access.to(connection.config)
    address = parse_address(access.url)
    if address.scheme != "http":
        return
    # The commit would soon be an old one, and a hook writes nothing that needs it.
    origin = replace(connection.origin(), commit=None)
    agent = agent_name(CLIENT_NAMES[event.editor], origin.machine)
    token_file = AgentToken(home, agent).file if access.is_local_operator else home.login_file
    files = [*_project_files(Path(event.folder), root), home.state_file, home.login_file]
    supervisor = None if access.is_remote else State.read(home).processes[SUPERVISOR].pid
    found = {
        "pid": pid,
        "checkout": describe(root),
        "host": address.host,
        "port": address.port,
        "path": f"{address.path}/api/v1/verbs",
        "headers": origin.as_headers()
        | agent_headers(agent)
        | {"Host": address.authority, "Content-Type": "application/json"}
        | {VERSION_HEADER: __version__},
        "forgetting_header": FORGETTING_HEADER.lower(),
        "token_file": str(token_file),
        "supervisor": supervisor if os.name == "posix" else None,
    }
    Shortcut.keep(event, files, found)


def _project_files(folder: Path, root: Path | None) -> list[Path]:
    """Those that say, or could come to say, which project and branch the folder belongs to."""
    below = [each for each in (folder, *folder.parents) if not root or root in each.parents]
    files = [each / name for each in below for name in (".git", "PRISM.md")]
    if root and (tree := work_tree_at(root)):
        return [*files, root / "PRISM.md", tree.git_folder / "HEAD", tree.shared_folder / "config"]
    return [*files, root / "PRISM.md", root / ".git"] if root else files
