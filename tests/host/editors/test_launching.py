"""What an editor starts from the entry that Prism wrote, with the environment that it gives."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from prism_host.cli.commands.kit import check_server
from prism_host.local.editors import check_wiring, entries
from prism_host.local.editors.connection import plan_connection
from prism_host.local.editors.known import Scope, targets_of
from prism_host.local.kit.checks import examine
from prism_host.local.kit.scaffold import scaffold
from tests.host.editors.files import FILES, file_of, read, write
from tests.support.git import commit, git

WITH_PROJECT_SCOPE = ["claude-code", "cursor", "vscode"]
BARE = {"prism": {"command": "prism", "args": ["mcp"]}}


@pytest.fixture(autouse=True)
def project(home, monkeypatch):
    folder = Path.cwd() / "harbor"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def private(project):
    git(project, "init", "-q")
    git(project, "config", "prism.pid", "PID-AB123")
    return project


@pytest.fixture
def echo(home, monkeypatch):
    """Stands where `prism` is installed, and prints what it was started with."""
    program = write(home / "it's a venv/prism", '#!/bin/sh\necho "$PRISM_HOME|$PRISM_URL|$*"\n')
    program.chmod(0o755)
    monkeypatch.setattr(entries, "launch_command", lambda: [str(program)])
    return program


def target_of(client, scope):
    return targets_of(client, Path.cwd(), scope)[0]


def project_command(client):
    entry = read(target_of(client, Scope.PROJECT).file)[FILES[client][1]]["prism"]
    return [entry["command"], *entry["args"]]


def from_the_desktop(command, sent="", **variables):
    env = {"HOME": os.environ["HOME"], "PATH": os.defpath} | variables
    return subprocess.check_output(command, input=sent, env=env, text=True)


def entry_check(root):
    return next(check for check in examine(root, check_server).checks if check.name == "MCP entry")


@pytest.mark.parametrize("client", WITH_PROJECT_SCOPE)
def test_a_projects_entry_starts_the_bridge_without_the_virtualenv(prism, client):
    prism("connect", client, "--scope", "project")

    pong = from_the_desktop(project_command(client), '{"id": 1, "method": "ping"}')

    assert json.loads(pong)["result"] == {}


@pytest.mark.parametrize("client", WITH_PROJECT_SCOPE)
def test_a_projects_files_are_the_same_on_every_machine(prism, client, monkeypatch, tmp_path):
    def connect(folder):
        folder.mkdir()
        monkeypatch.chdir(folder)
        prism("connect", client, "--scope", "project")
        return {path: path.read_text() for path in Path().rglob("*.json")}

    here = connect(tmp_path / "here")
    for name in ("HOME", "PRISM_HOME", "PRISM_BACKUP_DIR", "PRISM_MACHINE", "PRISM_TOKEN"):
        monkeypatch.setenv(name, str(tmp_path / "s3cret"))

    assert here
    assert connect(tmp_path / "there") == here


def test_a_projects_entry_and_hooks_get_this_prisms_settings(prism, echo, monkeypatch):
    monkeypatch.setenv("PRISM_URL", "https://prism.example")
    monkeypatch.setenv("PRISM_TOKEN", "prism_s3cret")
    prism("connect", "claude-code", "--scope", "project", "--tools", "core")
    [hook] = read(Path(".claude/settings.json"))["hooks"]["Stop"][0]["hooks"]
    ours, command = (
        f"{os.environ['PRISM_HOME']}|https://prism.example",
        project_command("claude-code"),
    )

    assert from_the_desktop(command) == f"{ours}|mcp --tools core\n"
    assert from_the_desktop(["sh", "-c", hook["command"]]) == f"{ours}|hook stop\n"
    assert from_the_desktop(command, PRISM_HOME="/other") == "/other||mcp --tools core\n"
    assert "s3cret" not in entries.script_file().read_text()


def test_a_colleague_who_never_connected_gets_the_prism_on_their_path(prism, echo):
    prism("connect", "vscode")
    entries.script_file().unlink()

    path = f"{os.defpath}:{echo.parent}"
    assert from_the_desktop(project_command("vscode"), PATH=path) == "||mcp --tools core\n"


def test_a_cloned_kit_is_ready_only_once_its_entry_can_start(prism, project):
    scaffold(project, "harbor", {})
    assert entry_check(project).ok

    entries.script_file().unlink()
    assert "prism connect" in entry_check(project).hint

    prism("connect", "claude-code")
    assert entry_check(project).ok


def test_a_kit_for_a_second_home_leaves_other_projects_on_the_first(prism, project, monkeypatch):
    prism("connect", "vscode")
    script = entries.script_file().read_text()
    monkeypatch.setenv("PRISM_HOME", str(project.parent / "second"))

    scaffold(project, "harbor", {})

    assert entries.script_file().read_text() == script
    assert entry_check(project).ok


def test_a_bare_prism_that_only_the_virtualenv_has_is_reported_and_mended(
    prism, project, monkeypatch
):
    monkeypatch.setenv("PATH", str(Path(entries.launch_command()[0]).parent))
    write(project / ".mcp.json", json.dumps({"mcpServers": BARE}))

    assert "cannot find" in entry_check(project).detail
    assert "cannot find" in prism("connect", "claude-code").err

    scaffold(project, "harbor", {})
    assert entry_check(project).ok


@pytest.mark.parametrize("client", WITH_PROJECT_SCOPE)
@pytest.mark.parametrize("scope", [(), ("--scope", "project")])
def test_connecting_in_a_private_checkout_shows_nothing_in_git(prism, private, client, scope):
    assert prism("connect", client, *scope).code == 0

    assert git(private, "status", "--porcelain", "--ignored") == ""
    assert "prism" in read(target_of(client, Scope.USER).file)[FILES[client][1]]


def test_a_tracked_entry_in_a_private_checkout_is_neither_mended_nor_removed(prism, private):
    write(private / ".mcp.json", json.dumps({"mcpServers": BARE}))
    git(private, "add", ".")
    commit(private)

    for change in plan_connection(target_of("claude-code", Scope.PROJECT)):
        change.apply()
    prism("disconnect", "claude-code")

    assert git(private, "status", "--porcelain") == ""


@pytest.mark.parametrize("client", ["codex", "gemini", "cursor", "claude-desktop"])
def test_the_default_folders_are_named_since_the_editor_may_work_out_others(
    prism, client, home, monkeypatch
):
    monkeypatch.setattr("prism_host.local.home.is_root", lambda: False)
    for ours, general in [("PRISM_HOME", "XDG_DATA_HOME"), ("PRISM_CACHE", "XDG_CACHE_HOME")]:
        monkeypatch.delenv(ours)
        monkeypatch.setenv(general, str(home / general))

    prism("connect", client)

    variables = read(file_of(client))[FILES[client][1]]["prism"]["env"]
    assert variables["PRISM_HOME"] == f"{home}/XDG_DATA_HOME/prism"
    assert variables["PRISM_CACHE"] == f"{home}/XDG_CACHE_HOME/prism"


def test_codex_and_gemini_pass_on_what_they_would_withhold_by_name(prism, monkeypatch):
    monkeypatch.setenv("PRISM_TOKEN", "prism_s3cret")
    entry = '[mcp_servers.prism]\ncommand = "prism"\nargs = ["mcp"]\nenv_vars = ["MINE"]\n'
    codex, gemini = write(file_of("codex"), entry), file_of("gemini")

    prism("connect", "codex")
    prism("connect", "gemini")

    for name in ("PRISM_TOKEN", "SSH_AUTH_SOCK"):
        assert {name, "MINE"} < set(read(codex)["mcp_servers"]["prism"]["env_vars"])
        assert read(gemini)["mcpServers"]["prism"]["env"][name] == f"${{{name}}}"
    assert "s3cret" not in codex.read_text() + gemini.read_text()


@pytest.mark.parametrize(
    ("client", "file", "old", "new"),
    [
        ("codex", ".codex/config.toml", "SSH_AUTH_SOCK", "OTHER"),
        ("gemini", ".gemini/settings.json", "PRISM_TOKEN", "OTHER"),
        ("gemini", ".gemini/settings.json", "AGENTS.md", "OTHER.md"),
        ("claude-code", ".claude/settings.json", "|fork", ""),
        ("vscode", ".config/prism/bin/prism", "exec ", "exec /moved"),
    ],
)
def test_what_a_connection_lacks_is_drift_that_reconnecting_mends(
    prism, home, client, file, old, new
):
    def states():
        return [each.state for each in check_wiring(Path.cwd()) if each.target.client == client]

    prism("connect", client)
    write(home / file, (home / file).read_text().replace(old, new))
    assert states() == ["drifted"]

    prism("connect", client)
    assert states() == ["connected"]
