import json
import socket
import subprocess
import uuid

import httpx
import pytest

from tests.projects.repositories import WHOLE, commit_all, contents, make_remote
from tests.support.bridge import bridge
from tests.support.live_server import PRISM, WAIT_SECONDS


@pytest.fixture
def name():
    return f"app-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def remote(tmp_path, name):
    return make_remote(tmp_path / f"{name}.git")


def post(server, path, body):
    headers = {
        "Authorization": f"Bearer {server.operator_token}",
        "Accept": "application/json, text/event-stream",
    }
    return httpx.post(
        server.url + path, json=body, headers=headers, timeout=60, trust_env=False
    ).json()


def test_every_door_ends_in_the_same_state(server, tmp_path, name):
    def over_rest(**arguments):
        return post(server, "/api/v1/verbs/prism_clone", arguments)

    def over_mcp(**arguments):
        params = {"name": "prism_clone", "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return post(server, "/mcp", message)["result"]["structuredContent"]

    def through_the_bridge(**arguments):
        with bridge(server) as editor:
            return editor.call("prism_clone", **arguments)

    states = []
    for door in (over_rest, over_mcp, through_the_bridge):
        folder = server.project_root / f"{name}-{door.__name__}"
        answer = door(github_repo=str(make_remote(tmp_path / f"{folder.name}.git")))
        with bridge(server, cwd=folder) as cold:
            briefing = cold.call("prism_start")
            # The inbox is shared with other tests.
            reminders = [line for line in briefing["rules_reminders"] if "inbox" not in line]
            assert (briefing["pid"], reminders) == (answer["pid"], [])
            assert answer["invariant"] == cold.call("prism_status")["invariant"] == WHOLE
        files = contents(folder)
        states.append(files | {"PRISM.md": files["PRISM.md"].split(b"---\n", 2)[2]})
    assert states[0] == states[1] == states[2]


def test_one_editor_hands_over_to_another(server, name):
    with bridge(server, name="desktop") as first:
        suggestion = first.call("prism_start", pid=name)["suggested_bootstrap"]
        first.call("bootstrap_project", name=name, project_dir=suggestion["project_dir"])
        first.call("prism_start", pid=name, identity="Ada")
        first.call("prism_wrap", pid=name, summary="The gauge works.")

    with bridge(server, "--as", "Scout", cwd=server.project_root / name) as second:
        briefing = second.call("prism_start")

    assert (briefing["identity"], briefing["personas"]) == ("Scout", ["Scout", "Ada"])
    assert (briefing["last_wrap"]["summary"], briefing["last_wrap"]["by"]) == (
        "The gauge works.",
        "Ada",
    )


def test_a_killed_clone_leaves_no_project_and_a_retry_works(server, name, remote):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"git://127.0.0.1:{silent.getsockname()[1]}/{name}"
        with subprocess.Popen([*PRISM, "clone", address], env=server.env) as cloning:
            # Once git has connected, it writes nothing more that would outlast the retry.
            silent.settimeout(WAIT_SECONDS)
            with silent.accept()[0]:
                cloning.kill()
                cloning.wait()
    assert list(server.project_root.glob(".prism-clone-*"))
    assert not (server.project_root / name).exists()

    assert f"Cloned {name}" in server.prism("clone", remote).stdout
    assert not list(server.project_root.glob(".prism-clone-*"))


def test_the_hooks_hand_over_without_a_wrap(server, name, remote, tmp_path):
    server.prism("clone", remote)
    commit_all(server.project_root / name, "Add the gauge")
    inside = {"cwd": str(server.project_root / name)}

    assert server.patient_hook("stop", inside).stdout == ""
    assert "Add the gauge" in server.patient_hook("start", inside).stdout

    outside = server.prism("hook", "start", input=json.dumps({"cwd": str(tmp_path)}))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"PRISM_URL": f"http://127.0.0.1:{silent.getsockname()[1]}", "PRISM_TOKEN": "x"}
        unanswered = server.prism("hook", "start", input=json.dumps(inside), env=env)
    for quiet in (outside, unanswered):
        assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")


def test_the_doctor_mends_a_missing_file_and_leaves_a_hand_edit(server, name, remote):
    def verdicts(*options):
        checks = json.loads(server.prism("doctor", "--json", *options).stdout)["checks"]
        return {check["name"].partition(" (")[0]: check["ok"] for check in checks}

    server.prism("clone", remote)
    folder = server.project_root / name
    (folder / "AGENTS.md").unlink()
    before = verdicts()
    assert (before["Database"], before["Model"], before[name]) == (True, True, False)
    assert verdicts("--fix")[name]

    (folder / "PRISM.md").write_text("Mine.")
    assert not verdicts("--fix")[name]
    assert (folder / "PRISM.md").read_text() == "Mine."
