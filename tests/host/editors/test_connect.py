import json
import os
import stat
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from prism_host.local.editors import connection
from prism_host.local.editors.known import Scope, targets_of
from prism_host.local.home import Home
from tests.host.editors.files import FILES, file_of, read, write

JSONC = """\
// My servers
{
    "theme": "dunkel ☾", /* for now */
    "KEY": {
        // Docs first
        "docs": {"url": "https://example.com/a//b"} // not a comment: "//"
    },
    "last": [1, 2,],
}
"""
TOML = """\
# My settings
model = "big"  # for now

[mcp_servers.docs]
command = "docs"

[profiles.fast]
model = "small"
"""


def entry_of(client):
    return read(file_of(client))[FILES[client][1]]["prism"]


def hook_commands(path, event):
    return [hook["command"] for group in read(path)["hooks"][event] for hook in group["hooks"]]


@pytest.mark.parametrize("client", FILES)
def test_each_editor_gets_an_entry_in_the_file_that_it_reads(prism, client, monkeypatch, home):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    file, key = FILES[client]

    assert prism("connect", client).code == 0

    entry = read(Path(file).expanduser())[key]["prism"]
    assert Path([entry["command"], *entry["args"]][-4]).name == "prism"
    assert entry["args"][-3:] == ["mcp", "--tools", "core"]


@pytest.mark.parametrize("client", FILES)
@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_connecting_twice_then_disconnecting_restores_every_byte(prism, client, mark, newline):
    text = TOML if client == "codex" else JSONC.replace("KEY", FILES[client][1])
    original = (mark + text.replace("\n", newline)).encode()
    file = write(file_of(client), original)

    prism("connect", client)
    connected = file.read_bytes()
    assert "already connected" in prism("connect", client).out
    assert file.read_bytes() == connected
    assert list(read(file)[FILES[client][1]]) == ["docs", "prism"]
    assert connected.count(b"\n") == connected.count(newline.encode())

    prism("disconnect", client)
    assert file.read_bytes() == original


def test_comments_in_and_after_our_table_survive_a_disconnect(prism):
    prism("connect", "codex")
    file = file_of("codex")
    write(file, file.read_text() + "\n# The fast one\n[profiles.fast]\nmodel = 'small'\n")

    prism("disconnect", "codex")

    assert "# The fast one\n[profiles.fast]" in file.read_text()
    assert read(file) == {"profiles": {"fast": {"model": "small"}}}


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { docs = { command = "docs" } }\n',
        'mcp_servers.docs.command = "docs"\nmodel = "big"\n',
        '[mcp_servers]\ndocs = { command = "docs" }',
        '[mcp_servers.docs]\ncommand = "docs"\n[tui]\na = 1\n[mcp_servers.b]\ncommand = "b"\n',
    ],
)
def test_any_spelling_of_the_toml_table_is_edited(prism, text):
    file = write(file_of("codex"), text)

    assert prism("connect", "codex").code == 0
    assert entry_of("codex")["args"] == ["mcp", "--tools", "core"]

    prism("disconnect", "codex")
    assert read(file) == tomllib.loads(text)


@pytest.mark.parametrize(
    ("client", "content", "cause"),
    [
        ("cursor", '{\n  // one\n  "a": 1\n  "b": 2\n}', "line 4"),
        ("codex", 'model = "big"\n[broken\n', "line 2"),
        ("codex", 'model = "big"\nlist = [1,', "line 2"),
        ("gemini", "[]", "line 1"),
        ("gemini", '{"mcpServers": []}', "'mcpServers' that is not an object"),
        ("vscode", "{}".encode("utf-16"), "UTF-8"),
        ("cursor", '{"mcpServers": {"prism": {"command": "other"}}}', "does not run `prism mcp`"),
    ],
)
def test_an_unusable_file_is_named_and_left_untouched(prism, client, content, cause):
    file = write(file_of(client), content)
    before = file.read_bytes()

    result = prism("connect", client)

    assert result.code == 1
    assert str(file) in result.err
    assert cause in result.err
    assert file.read_bytes() == before


def test_a_broken_hooks_file_stops_the_whole_connection(prism, home):
    write(home / ".claude/settings.json", "{oops")

    assert prism("connect", "claude-code").code == 1
    assert not (home / ".claude.json").exists()


@pytest.mark.parametrize("indent", [2, None])
def test_a_dry_run_shows_the_change_without_neighbours_and_writes_nothing(prism, indent):
    text = json.dumps({"mcpServers": {"docs": {"env": {"KEY": "s3cret"}}}}, indent=indent)
    file = write(file_of("cursor"), text)

    shown = prism("connect", "cursor", "--dry-run").out

    assert "+ mcpServers.prism = {" in shown
    assert "s3cret" not in shown
    assert file.read_text() == text
    assert not list(Home.from_environment().path.iterdir())


def test_the_old_content_is_backed_up_privately_and_outside_the_project(prism):
    file = write(file_of("vscode"), '{"inputs": []}')

    shown = prism("connect", "vscode").out

    [backup] = (Home.from_environment().path / "editor-backups").iterdir()
    assert backup.read_text() == '{"inputs": []}'
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert str(backup) in shown
    written = {path for path in Path.cwd().rglob("*") if path.is_file()}
    assert written == {file, Path.cwd() / ".github/hooks/prism.json"}


def test_a_linked_file_stays_a_link(prism, home):
    real = write(home / "dotfiles/mcp.json", "{}")
    (home / ".cursor").mkdir()
    file_of("cursor").symlink_to(real)

    prism("connect", "cursor")

    assert "prism" in read(real)["mcpServers"]


def test_a_persona_is_refused_in_a_projects_file(prism):
    assert prism("connect", "vscode", "--as", "Ada").code == 1
    assert not file_of("vscode").exists()


def test_the_home_reaches_the_bridge_and_the_token_does_not(prism, monkeypatch):
    monkeypatch.setenv("PRISM_TOKEN", "prism_s3cret")

    prism("connect", "claude-desktop")

    assert entry_of("claude-desktop")["env"]["PRISM_HOME"] == os.environ["PRISM_HOME"]
    assert "s3cret" not in file_of("claude-desktop").read_text()


def test_reconnecting_mends_the_program_and_keeps_what_the_person_added(prism):
    old = {
        "command": "/old/prism",
        "args": ["mcp", "--as", "Ada"],
        "env": {"A": "1"},
        "trust": True,
    }
    write(file_of("gemini"), json.dumps({"mcpServers": {"prism": old}}))

    prism("connect", "gemini", "--tools", "all")

    entry = entry_of("gemini")
    assert Path(entry["command"]).exists()
    assert entry["args"] == ["mcp", "--as", "Ada", "--tools", "all"]
    assert (entry["env"]["A"], entry["trust"]) == ("1", True)


def test_other_hooks_survive_and_ours_are_installed_once(prism, home):
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    original = json.dumps(theirs, indent=2)
    file = write(home / ".claude/settings.json", original)

    prism("connect", "claude-code")
    prism("connect", "claude-code")

    assert [line.split()[-1] for line in hook_commands(file, "Stop")] == ["done", "stop"]
    assert read(file)["hooks"]["SessionStart"][0]["matcher"] == "startup|resume|clear|compact|fork"
    prism("disconnect", "claude-code")
    assert file.read_text() == original


def test_hooks_run_from_a_home_with_a_space(prism, home, monkeypatch):
    program = write(home / "it's bin/prism", '#!/bin/sh\necho "$PRISM_HOME|$*"\n')
    program.chmod(0o755)
    monkeypatch.setattr(connection, "launch_command", lambda: [str(program)])

    prism("connect", "claude-code")

    [line] = hook_commands(home / ".claude/settings.json", "SessionStart")
    printed = subprocess.check_output(line, shell=True, env={}, text=True)
    assert printed == f"{os.environ['PRISM_HOME']}|hook start\n"


def test_a_store_install_of_claude_desktop_is_found(prism, home, monkeypatch):
    private = home / "Local/Packages/Claude_abc/LocalCache/Roaming/Claude"
    private.mkdir(parents=True)
    monkeypatch.setenv("LOCALAPPDATA", str(home / "Local"))

    prism("connect", "claude-desktop")

    assert (private / "claude_desktop_config.json").exists()


@pytest.mark.parametrize("client", ["claude-desktop", "vscode"])
def test_on_macos_the_settings_folder_ignores_xdg(home, client, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.setattr(sys, "platform", "darwin")

    [target] = targets_of(client, Path.cwd(), Scope.USER)

    assert target.file.is_relative_to(home / "Library/Application Support")


def test_gemini_is_connected_in_its_own_home_and_reads_the_instructions(prism, home, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "work"))

    prism("connect", "gemini")

    settings = read(home / "work/.gemini/settings.json")
    assert settings["context"]["fileName"] == ["GEMINI.md", "AGENTS.md", "PRISM.md"]
    assert not (home / ".gemini").exists()


@pytest.mark.parametrize(
    ("context", "names"),
    [
        ({"fileName": "OURS.md"}, ["OURS.md", "AGENTS.md", "PRISM.md"]),
        ({"fileName": ["AGENTS.md", "GEMINI.md"]}, ["AGENTS.md", "GEMINI.md", "PRISM.md"]),
        ({"fileName": ["GEMINI.md"]}, ["GEMINI.md", "AGENTS.md", "PRISM.md"]),
        ({"discoveryMaxDirs": 9}, ["GEMINI.md", "AGENTS.md", "PRISM.md"]),
    ],
)
def test_geminis_own_instruction_files_stay_first_and_are_left_at_the_end(prism, context, names):
    original = json.dumps({"context": context})
    file = write(file_of("gemini"), original)

    prism("connect", "gemini")
    assert read(file)["context"]["fileName"] == names

    prism("disconnect", "gemini")
    assert file.read_text() == original


@pytest.mark.parametrize("theirs", [[], [{"type": "command", "command": "say hello"}]])
def test_a_start_hook_that_misses_forks_is_widened_and_no_other_is(prism, home, theirs):
    narrow = "startup|resume|clear|compact"
    group = {"matcher": narrow, "hooks": [*theirs, {"command": "prism hook start"}]}
    file = write(home / ".claude/settings.json", json.dumps({"hooks": {"SessionStart": [group]}}))

    prism("connect", "claude-code")

    *others, ours = read(file)["hooks"]["SessionStart"]
    assert (ours["matcher"], len(ours["hooks"])) == (f"{narrow}|fork", 1)
    assert others == ([{"matcher": narrow, "hooks": theirs}] if theirs else [])


def test_disconnecting_what_was_never_connected_creates_nothing(prism, home):
    assert "not connected" in prism("disconnect", "claude-code").out
    assert not list(home.iterdir())


def test_a_misspelt_editor_gets_the_nearest_name(prism):
    assert "Did you mean 'claude-code'?" in prism("connect", "claudecode").err
