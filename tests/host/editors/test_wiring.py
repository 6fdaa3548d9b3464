from pathlib import Path

from prism_host.local.editors import check_wiring
from prism_host.local.program import launch_command
from tests.host.editors.files import FILES, file_of, write


def wiring_of(client):
    [wiring] = [found for found in check_wiring(Path.cwd()) if found.target.client == client]
    return wiring


def test_every_editor_starts_absent():
    report = check_wiring(Path.cwd())

    assert {found.target.client: found.state for found in report} == dict.fromkeys(FILES, "absent")


def test_a_moved_program_is_drift_that_reconnecting_mends(prism):
    prism("connect", "cursor")
    file = file_of("cursor")
    write(file, file.read_text().replace(launch_command()[0], "/moved/prism"))

    assert wiring_of("cursor").state == "drifted"
    assert "/moved/prism" in wiring_of("cursor").problem

    prism("connect", "cursor")
    assert wiring_of("cursor").state == "connected"


def test_another_home_is_drift(prism, monkeypatch, tmp_path):
    prism("connect", "codex")
    monkeypatch.setenv("PRISM_HOME", str(tmp_path))

    assert wiring_of("codex").state == "drifted"


def test_a_missing_hook_is_drift(prism, home):
    prism("connect", "claude-code")
    assert wiring_of("claude-code").state == "connected"

    (home / ".claude/settings.json").unlink()

    assert wiring_of("claude-code").problem == "Its SessionStart hook is missing."


def test_a_broken_file_is_reported_with_its_line():
    write(file_of("gemini"), "{\noops")

    assert wiring_of("gemini").state == "unreadable"
    assert "line 2" in wiring_of("gemini").problem
