import json
from pathlib import Path

import pytest

from prism_host.local.checkouts import allowlist
from prism_host.local.editors import allow_folder, disallow_folder
from tests.host.editors.files import file_of, read, write

PACKAGE = "@modelcontextprotocol/server-filesystem"
CURSOR = f"""{{
  "mcpServers": {{
    "files": {{
      "command": "npx",
      "args": [
        "-y", "{PACKAGE}@latest",
        "~/notes" // mine
      ]
    }},
    "other": {{"command": "other", "args": ["/srv"]}}
  }}
}}
"""
CODEX = '[mcp_servers.fs]\ncommand = "mcp-server-filesystem"\nargs = ["/srv"]  # mine\n'


def test_a_folder_is_added_once_to_each_editor_that_has_the_server(prism, home):
    cursor, codex = write(file_of("cursor"), CURSOR), write(file_of("codex"), CODEX)
    write(file_of("gemini"), '{"mcpServers": {"remote": {"httpUrl": "https://example.com"}}}')
    for client in ("cursor", "codex", "gemini"):
        prism("connect", client)
    connected = (cursor.read_text(), codex.read_text())
    folder = home / "my app"

    assert allow_folder(folder) == [cursor, codex]
    assert allow_folder(folder) == []

    assert read(cursor)["mcpServers"]["files"]["args"][-2:] == ["~/notes", str(folder)]
    assert read(cursor)["mcpServers"]["other"]["args"] == ["/srv"]
    assert read(codex)["mcp_servers"]["fs"]["args"] == ["/srv", str(folder)]

    assert disallow_folder(folder) == [cursor, codex]
    assert (cursor.read_text(), codex.read_text()) == connected


def test_an_editor_that_is_not_connected_to_this_prism_is_left_alone(prism, home, monkeypatch):
    write(file_of("cursor"), CURSOR)
    write(file_of("codex"), CODEX)
    prism("connect", "codex")
    monkeypatch.setenv("PRISM_HOME", str(home / "another prism"))

    assert allow_folder(home / "app") == []


@pytest.mark.parametrize("spelling", ["~/notes", "HOME/notes", "HOME/notes/"])
def test_a_folder_that_the_person_listed_is_neither_added_nor_removed(prism, home, spelling):
    write(file_of("cursor"), CURSOR.replace("~/notes", spelling.replace("HOME", str(home))))
    prism("connect", "cursor")

    assert allow_folder(home / "notes") == []
    assert disallow_folder(home / "notes") == []


def test_connecting_adds_the_allowlist_and_disconnecting_removes_only_that(prism, home):
    file = write(file_of("cursor"), CURSOR)
    allowlist.allow(home / "notes")
    allowlist.allow(home / "first")

    prism("connect", "cursor")
    allowlist.allow(home / "second")

    listed = read(file)["mcpServers"]["files"]["args"][2:]
    assert listed == ["~/notes", f"{home}/first", f"{home}/second"]
    prism("disconnect", "cursor")
    assert file.read_text() == CURSOR


def test_a_projects_own_file_gets_no_path(home):
    servers = {"mcpServers": {"files": {"command": "npx", "args": [PACKAGE]}}}
    write(Path(".mcp.json"), json.dumps(servers))

    assert allow_folder(Path.cwd()) == []


def test_one_broken_file_does_not_stop_the_others(prism, home, caplog):
    broken, codex = write(file_of("cursor"), "{oops"), write(file_of("codex"), CODEX)
    prism("connect", "codex")

    assert allow_folder(home / "app") == [codex]
    assert str(broken) in caplog.text
