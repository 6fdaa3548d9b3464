"""The hooks that `prism connect` writes, in each editor's own format."""

import json
import subprocess
from pathlib import Path

import pytest

from prism_host.cli.hooks import ledger
from prism_host.local.editors import check_wiring
from tests.host.editors.files import read, write

# The file, whether its hooks are grouped, the timeout, and each event's hook.
WIRING = {
    "claude-code": (
        "~/.claude/settings.json",
        True,
        5,
        "SessionStart=start UserPromptSubmit=prompt PreToolUse=tool Stop=stop",
    ),
    "codex": (
        "~/.codex/hooks.json",
        True,
        5,
        "SessionStart=start UserPromptSubmit=prompt PreToolUse=tool Stop=stop",
    ),
    "cursor": (
        "~/.cursor/hooks.json",
        False,
        5,
        "sessionStart=start postToolUse=tool preCompact=compact stop=stop",
    ),
    "gemini": (
        "~/.gemini/settings.json",
        True,
        5000,
        "SessionStart=start BeforeAgent=prompt AfterTool=tool PreCompress=compact AfterAgent=stop",
    ),
    "vscode": (
        ".github/hooks/prism.json",
        False,
        5,
        "SessionStart=start UserPromptSubmit=prompt PreToolUse=tool PreCompact=compact Stop=stop",
    ),
}


def hooks_file(client):
    return Path(WIRING[client][0]).expanduser()


def states_of(client):
    return [each.state for each in check_wiring(Path.cwd()) if each.target.client == client]


@pytest.mark.parametrize("client", WIRING)
def test_each_editor_gets_its_own_events_shape_and_units(prism, client):
    _, is_grouped, timeout, expected = WIRING[client]
    prism("connect", client)

    found = []
    for event, [entry] in read(hooks_file(client))["hooks"].items():
        [hook] = entry["hooks"] if is_grouped else [entry]
        assert hook["timeout"] == timeout
        found.append(f"{event}={hook['command'].partition(' hook ')[2].split()[0]}")
    assert found == expected.split()
    assert states_of(client) == ["connected"]

    prism("disconnect", client)
    left = {"cursor": {"version": 1, "hooks": {}}, "claude-code": {}, "gemini": {}}
    assert read(hooks_file(client)) == left.get(client, {"hooks": {}})


@pytest.mark.parametrize("client", WIRING)
@pytest.mark.parametrize("has_hooks", [True, False])
def test_a_persons_own_hooks_file_gets_every_byte_back(prism, client, has_hooks):
    _, is_grouped, _, events = WIRING[client]
    hook = {"command": "say done"}
    theirs = {events.split()[-1].partition("=")[0]: [{"hooks": [hook]} if is_grouped else hook]}
    content = {"version": 1, "hooks": theirs} if has_hooks else {"note": "mine"}
    original = f"// Mine\n{json.dumps(content, indent=4)}\n"
    file = write(hooks_file(client), original)

    prism("connect", client)
    assert "already connected" in prism("connect", client).out
    assert ("say done" in file.read_text()) == has_hooks
    prism("disconnect", client)
    assert file.read_text() == original


def test_a_connection_from_before_these_hooks_has_drifted_until_it_is_made_again(prism):
    prism("connect", "codex")
    hooks_file("codex").unlink()
    assert states_of("codex") == ["drifted"]

    assert "type /hooks" in prism("connect", "codex").err
    assert states_of("codex") == ["connected"]


def test_a_projects_hook_is_quiet_where_prism_is_not_installed(prism, tmp_path):
    prism("connect", "vscode")
    [hook] = read(hooks_file("vscode"))["hooks"]["PreToolUse"]
    bare = {"HOME": str(tmp_path), "PATH": str(tmp_path)}
    ended = subprocess.run(["/bin/sh", "-c", hook["command"]], env=bare, capture_output=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, b"", b"")


def test_the_doctor_says_when_each_hook_last_ran_and_gave_something(prism):
    prism("connect", "codex")
    ledger.note_run("codex", "prompt", gave=True, trouble="")
    ledger.note_run("codex", "tool", gave=False, trouble="token_revoked")

    said = " ".join(prism("doctor").out.split())
    assert "codex start hook Never ran. Codex skips" in said.replace(":", "")
    assert "Last gave something less than a minute ago" in said
    assert "token_revoked. Never gave anything" in said
