import pytest

from prism_host.local.calls import WorkingFolder
from prism_host.local.verbs import dispatch as dispatching
from prism_host.local.verbs.dispatch import dispatch

RECORD_ID = "019b76da-a800-7000-8000-000000000000"


class Echo:
    def call(self, verb, arguments):
        return arguments


def where(server, working_folder, arguments):
    return arguments | {"folder": working_folder.path}


@pytest.fixture(autouse=True)
def no_local_verbs(monkeypatch):
    monkeypatch.setattr(dispatching, "find_local_verb", lambda verb: None)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "PRISM.md").write_bytes(b"\xef\xbb\xbf---\r\npid: 'PID-AB123'\r\n---\r\n")
    (tmp_path / "src").mkdir()
    return tmp_path / "src"


@pytest.mark.parametrize(
    ("verb", "arguments", "pid"),
    [
        ("prism_remember", {}, "PID-AB123"),
        ("prism_remember", {"pid": "null", "scope": ""}, "PID-AB123"),
        ("prism_remember", {"pid": "other"}, "other"),
        ("prism_remember", {"scope": "personal"}, None),
        ("prism_record", {"action": "get", "id": RECORD_ID}, None),
        ("prism_status", {}, "PID-AB123"),
        ("prism_token", {"action": "create"}, None),
        ("prism_job", {}, None),
    ],
)
def test_the_folder_supplies_a_pid_only_where_that_keeps_the_meaning(folder, verb, arguments, pid):
    assert dispatch(Echo(), WorkingFolder(folder, confined=True), verb, arguments).get("pid") == pid


def test_a_persons_status_covers_every_project(folder):
    assert dispatch(Echo(), WorkingFolder(folder, confined=False), "prism_status", {}) == {}


def test_a_local_verb_runs_here_with_the_pid_filled_in(folder, monkeypatch):
    monkeypatch.setattr(dispatching, "find_local_verb", {"prism_todo": where}.get)

    answer = dispatch(Echo(), WorkingFolder(folder, confined=True), "prism_todo", {})

    assert answer == {"pid": "PID-AB123", "folder": folder}


def test_an_agent_works_in_the_folder_that_claude_code_names(folder, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(folder))

    assert WorkingFolder.of_agent() == WorkingFolder(folder, confined=True)
