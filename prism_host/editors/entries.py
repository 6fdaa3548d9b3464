"""Recognising Prism's entry among an editor's MCP servers."""

from pathlib import Path

from prism_host.editors.config import Settings
from prism_host.editors.known import Target

SERVER_NAME = "prism"


def our_entry(target: Target, settings: Settings) -> Settings | None:
    """The server named `prism`, unless that is some other program of the same name."""
    match settings.get(target.servers_key):
        case {"prism": {"command": str(), "args": list(words)} as entry} if "mcp" in words:
            return dict(entry)
    return None


def home_of(entry: Settings) -> Path | None:
    match entry:
        case {"env": {"PRISM_HOME": str(folder)}}:
            return Path(folder).expanduser().resolve()
    return None
