"""The editors that Prism can connect, and where each keeps its MCP servers."""

import os
import sys
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import platformdirs

from prism_host.protocol.arguments import suggest
from prism_host.protocol.errors import InvalidError


class Scope(StrEnum):
    # For all of one person's projects, in a file that no repository holds.
    USER = "user"
    # In a file of the project, which is likely to be committed.
    PROJECT = "project"


@dataclass(frozen=True)
class Target:
    """One place where one editor can be connected."""

    client: str
    scope: Scope
    file: Path
    servers_key: str = "mcpServers"
    # Whether an entry states `"type": "stdio"`.
    typed: bool = False
    hooks_file: Path | None = None


def targets(folder: Path) -> list[Target]:
    """Every target for work in `folder`. An editor's first is its default."""
    home = Path.home()
    claude = _folder_from("CLAUDE_CONFIG_DIR")
    codex, gemini = codex_home(), gemini_home()
    return [
        Target(
            "claude-code",
            Scope.USER,
            (claude or home) / ".claude.json",
            typed=True,
            hooks_file=(claude or home / ".claude") / "settings.json",
        ),
        Target(
            "claude-code",
            Scope.PROJECT,
            folder / ".mcp.json",
            typed=True,
            hooks_file=folder / ".claude" / "settings.json",
        ),
        Target("claude-desktop", Scope.USER, _claude_desktop() / "claude_desktop_config.json"),
        *(
            Target(
                "cursor",
                scope,
                top / ".cursor" / "mcp.json",
                hooks_file=_with_sh(top / ".cursor" / "hooks.json"),
            )
            for scope, top in ((Scope.USER, home), (Scope.PROJECT, folder))
        ),
        Target(
            "codex",
            Scope.USER,
            codex / "config.toml",
            "mcp_servers",
            hooks_file=_with_sh(codex / "hooks.json"),
        ),
        Target(
            "vscode",
            Scope.PROJECT,
            folder / ".vscode" / "mcp.json",
            "servers",
            typed=True,
            hooks_file=_with_sh(folder / ".github" / "hooks" / "prism.json"),
        ),
        Target(
            "vscode",
            Scope.USER,
            settings_folder("Code") / "User/mcp.json",
            "servers",
            typed=True,
            hooks_file=_with_sh(home / ".copilot" / "hooks" / "prism.json"),
        ),
        Target(
            "gemini",
            Scope.USER,
            gemini / "settings.json",
            hooks_file=_with_sh(gemini / "settings.json"),
        ),
    ]


def _with_sh(hooks_file: Path) -> Path | None:
    """A hook's command is written for `sh`, which on Windows only Claude Code runs it with."""
    return None if os.name == "nt" else hooks_file


def targets_by_client(folder: Path) -> dict[str, list[Target]]:
    grouped: dict[str, list[Target]] = {}
    for target in targets(folder):
        grouped.setdefault(target.client, []).append(target)
    return grouped


def targets_of(client: str, folder: Path, scope: Scope | None = None) -> list[Target]:
    known = targets_by_client(folder)
    if client not in known:
        raise InvalidError(
            "unknown_client", f"Prism knows no editor {client[:80]!r}.", suggest(client, known)
        )
    if found := [target for target in known[client] if scope in (None, target.scope)]:
        return found
    raise InvalidError("invalid_scope", f"{client} has no {scope} scope.", "Leave out --scope.")


def claude_home() -> Path:
    return _folder_from("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"


def codex_home() -> Path:
    return _folder_from("CODEX_HOME") or Path.home() / ".codex"


def gemini_home() -> Path:
    return (_folder_from("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def _claude_desktop() -> Path:
    # Installed from the Microsoft Store, it reads a private copy of the roaming folder.
    local = _folder_from("LOCALAPPDATA")
    private = sorted(local.glob("Packages/Claude_*/LocalCache/Roaming/Claude")) if local else []
    return private[0] if private else settings_folder("Claude")


def settings_folder(application: str) -> Path:
    if sys.platform == "darwin":
        # platformdirs follows XDG_CONFIG_HOME there too, and these editors do not.
        return Path.home() / "Library" / "Application Support" / application
    return platformdirs.user_config_path(application, appauthor=False, roaming=True)


def _folder_from(variable: str) -> Path | None:
    return Path(value).expanduser() if (value := os.environ.get(variable)) else None
