"""The hooks as Claude Code runs them, with no server. Their work is tested end to end."""

import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from prism_host.client.briefings import Briefings
from prism_host.local.home import ServerConfig
from tests.support.live_server import PRISM, WAIT_SECONDS, LiveServer


@pytest.fixture
def machine(tmp_path):
    return LiveServer(tmp_path)


@pytest.fixture
def folder(machine):
    folder = machine.project_root / "harbor"
    folder.mkdir()
    (folder / "PRISM.md").write_text("---\npid: PID-AAAAA\n---\n")
    return folder


@pytest.mark.parametrize(
    ("hook", "event"),
    [
        ("start", ""),
        ("start", "{"),
        ("start", '{"cwd": "\\u0000"}'),
        ("prompt", "[]"),
        ("prompt", '{"cwd": 7, "prompt": {}}'),
        ("tool", '{"tool_input": {"file_path": "\\u0000", "replacements": [7]}}'),
        ("compact", "[" * 2000),
    ],
    ids=lambda value: value[:20],
)
def test_a_hook_is_quiet_about_input_that_it_does_not_know(machine, hook, event):
    ended = machine.prism("hook", hook, input=event)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")


def test_outside_a_project_a_hook_loads_next_to_nothing(machine):
    loaded = machine.prism("hook", "stop", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "prism_host.cli.hooks" in loaded
    assert [heavy for heavy in ("typer", "httpx", "pydantic") if heavy in loaded] == []


@pytest.mark.parametrize("words", [[], ["begin"], ["stop", "--newer-option"]])
def test_a_hook_that_this_release_lacks_fails_no_editor(machine, words):
    ended = machine.prism("hook", *words)
    assert (ended.returncode, ended.stdout) == (0, "")


def test_a_hook_gives_up_on_input_that_never_ends(machine):
    with subprocess.Popen([*PRISM, "hook", "stop"], env=machine.env, stdin=subprocess.PIPE) as hook:
        assert hook.wait(timeout=60) == 0


@pytest.mark.parametrize("hook", ["start", "prompt"])
def test_a_hook_starts_no_server(machine, folder, hook):
    ended = machine.prism("hook", hook, input=json.dumps({"cwd": str(folder), "prompt": "Gauge?"}))

    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")
    assert not machine.home.state_file.exists()


def test_a_conversation_is_briefed_once_though_two_settings_name_the_hook(machine, folder):
    def briefed(session):
        told = {"cwd": str(folder), "session_id": session}
        env = {"PRISM_URL": url, "PRISM_TOKEN": "x", "TMPDIR": str(folder)}
        return "harbor" in machine.patient_hook("start", told, env).stdout

    with ThreadPoolExecutor() as pool:
        # A server that does not answer keeps the hooks running side by side, until it goes.
        with socket.create_server(("127.0.0.1", 0)) as silent:
            silent.settimeout(WAIT_SECONDS)
            url = f"http://127.0.0.1:{silent.getsockname()[1]}"
            Briefings(ServerConfig(machine.home, url)).keep({"pid": "PID-AAAAA", "name": "harbor"})
            first = pool.submit(briefed, "one")
            waiting, _ = silent.accept()
            other = pool.submit(briefed, "two")
            twin = briefed("one")
        waiting.close()

    assert (first.result(), twin, other.result()) == (True, False, True)
