"""Mirroring Prism's allowlist into the official filesystem MCP server's arguments.

Only in an editor that is connected, and only what Prism added is ever taken out.
"""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from filelock import FileLock

from prism_host.local.editors.config import Additions, ConfigFile, Settings
from prism_host.local.editors.entries import home_of, our_entry
from prism_host.local.editors.known import Scope, Target, targets
from prism_host.local.home import Home
from prism_host.protocol.errors import PrismError

# Its npm package, its installed program, or a script inside the package.
_FILESYSTEM_SERVER = re.compile(r"(@modelcontextprotocol[/\\]|\bmcp-)server-filesystem\b")

Revision = Callable[[Target, Settings, Additions, Sequence[str]], None]

logger = logging.getLogger(__name__)


def allow_folder(folder: Path) -> list[Path]:
    """Add `folder` wherever a connected editor has that server. Returns the changed files."""
    return _mirror(add_folders, folder)


def disallow_folder(folder: Path) -> list[Path]:
    """Remove `folder` wherever Prism added it. Returns the changed files."""
    return _mirror(remove_folders, folder)


def add_folders(
    target: Target, settings: Settings, additions: Additions, folders: Sequence[str]
) -> None:
    entry = our_entry(target, settings)
    if entry is None or home_of(entry) not in (None, Home.from_environment().path):
        return
    for name, server in _filesystem_servers(target, settings):
        words = server.get("args", [])
        listed = set(map(_as_folder, words))
        if missing := [folder for folder in folders if Path(folder) not in listed]:
            server["args"] = words + missing
            additions.folders[name] = sorted({*additions.folders.get(name, []), *missing})


def remove_folders(
    target: Target, settings: Settings, additions: Additions, folders: Sequence[str] | None = None
) -> None:
    """Without `folders`, all that Prism added."""
    for name, server in _filesystem_servers(target, settings):
        added = additions.folders.pop(name, [])
        leaving = [folder for folder in added if folders is None or folder in folders]
        for folder in leaving:
            if folder in server.get("args", []):
                server["args"].remove(folder)
        if staying := [folder for folder in added if folder not in leaving]:
            additions.folders[name] = staying


def _mirror(revise: Revision, folder: Path) -> list[Path]:
    """Projects' own files are left out: they get committed, and a folder is one machine's."""
    with FileLock(Home.from_environment().path / "editors.lock"):
        own = [target for target in targets(Path.home()) if target.scope is Scope.USER]
        return [target.file for target in own if _revise_file(target, revise, folder)]


def _revise_file(target: Target, revise: Revision, folder: Path) -> bool:
    try:
        change = ConfigFile.read(target.file).change_noting(
            lambda settings, additions: revise(target, settings, additions, [str(folder)])
        )
        if change:
            change.apply()
    except PrismError as error:
        # One editor's broken file must not fail a clone. `prism doctor` reports it.
        logger.warning("%s", error)
        return False
    return change is not None


def _filesystem_servers(target: Target, settings: Settings) -> Iterator[tuple[str, Settings]]:
    servers = settings.get(target.servers_key)
    for name, entry in servers.items() if isinstance(servers, dict) else ():
        match entry:
            case {"command": str(command)} if isinstance(words := entry.get("args", []), list):
                is_text = all(isinstance(word, str) for word in words)
                if is_text and any(map(_FILESYSTEM_SERVER.search, [command, *words])):
                    yield name, entry


def _as_folder(word: str) -> Path:
    return Path.home() / word[2:] if word.startswith("~/") else Path(word)
