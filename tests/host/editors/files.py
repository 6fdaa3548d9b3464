"""Each editor's default file and key, and ways to read and write it."""

import tomllib
from pathlib import Path

from prism_host.local.editors import formats
from prism_host.local.editors.known import targets_of

FILES = {
    "claude-code": ("~/.claude.json", "mcpServers"),
    "claude-desktop": ("~/.config/Claude/claude_desktop_config.json", "mcpServers"),
    "cursor": ("~/.cursor/mcp.json", "mcpServers"),
    "codex": ("~/.codex/config.toml", "mcp_servers"),
    "vscode": (".vscode/mcp.json", "servers"),
    "gemini": ("~/.gemini/settings.json", "mcpServers"),
}


def file_of(client):
    return targets_of(client, Path.cwd())[0].file


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    text = path.read_text("utf-8-sig")
    return tomllib.loads(text) if path.suffix == ".toml" else formats.parse_json(text)
