import json

import pytest

from prism_host.local.calls import WorkingFolder
from prism_host.local.verbs.dispatch import dispatch
from prism_host.protocol.errors import PrismError
from tests.fixtures import READER
from tests.hooks.conftest import harbor, rest  # noqa: F401
from tests.migration.support import commit, git
from tests.support.bridge import bridge

NET = "MAX_RETRIES = 5\n\n\ndef parse_headers(lines):\n    return lines\n"


class Project:
    """A checkout whose calls are answered in this process. All happens in March 2026."""

    def __init__(self, calls, pid, top):
        self.calls, self.pid, self.top = calls, pid, top

    def call(self, verb, arguments):
        return self.calls(verb, **arguments)

    def commit(self, day, subject, files=None):
        date = f"2026-03-{day:02}T12:00:00Z"
        commit(self.top, files, date=date)
        git(self.top, "commit", "--amend", "-m", subject, date=date)

    def move(self, day, old, new):
        (self.top / new).parent.mkdir(exist_ok=True)
        git(self.top, "mv", old, new)
        self.commit(day, f"Move {old}")

    def note(self, day, text, **fields):
        when = f"2026-03-{day:02}T11:00:00Z"
        return self.calls("prism_remember", pid=self.pid, text=text, occurred_at=when, **fields)

    def why(self, path, folder="", **options):
        here = WorkingFolder(self.top / folder, confined=False, seconds_for_code=60)
        return dispatch(self, here, "prism_why", {"path": path} | options)

    def texts(self, path, **options):
        return [item["text"] for item in self.why(path, **options)["items"]]


@pytest.fixture
def project(call, pid, tmp_path):
    made = Project(call, pid, tmp_path)
    files = {"PRISM.md": f"---\npid: {pid}\n---\n", "src/net.py": NET, "src/db.py": "POOL = 2\n"}
    made.commit(1, "Begin", files | {"src_old/net.txt": "Gone"})
    return made


def test_a_story_follows_renames_and_anchors_what_is_not_anchored(project):
    old = project.note(2, "`parse_headers` keeps the order.")
    project.note(2, "src/db.py pools connections, unlike src_old/net.txt.")
    project.note(4, "`parse_headers` sorts now.", supersedes=[old["id"]])
    project.commit(4, "Sort headers", {"src/net.py": NET.replace("n lines", "n sorted(lines)")})
    project.move(6, "src/net.py", "src/http.py")
    project.move(8, "src", "lib")
    project.note(9, "lib/http.py is due for a rewrite.")

    story = project.why("http.py", folder="lib")

    assert (story["path"], story["former_paths"]) == ("lib/http.py", ["src/http.py", "src/net.py"])
    assert [
        (item["label"], [each["subject"] for each in item.get("commits", ())])
        for item in story["items"]
    ] == [("NOTE-4", []), ("NOTE-3", ["Sort headers"]), ("NOTE-1 [superseded]", [])]
    others = [each["subject"] for each in story["other_commits"]]
    assert others == ["Move src", "Move src/net.py", "Begin"]
    folder = project.why("lib/")
    assert (folder["total"], folder["former_paths"]) == (4, ["src"])


def test_a_name_that_another_file_took_over_is_told_apart(project):
    project.note(2, "src/net.py is the client.")
    project.move(3, "src/net.py", "src/client.py")
    project.commit(5, "Add a server", {"src/net.py": "PORT = 1\n"})
    project.note(6, "src/net.py is the server.")

    assert project.texts("src/client.py") == ["src/net.py is the client."]
    assert project.texts("src/net.py") == ["src/net.py is the server."]
    git(project.top, "mv", "src/client.py", "src/staged.py")
    assert project.texts("src/staged.py") == ["src/net.py is the client."]


def test_a_reader_finds_records_that_it_cannot_anchor_for_good(project, call):
    project.note(2, "`MAX_RETRIES` was tuned by hand.")
    project.calls = call.by(READER)

    assert project.texts("src/net.py") == ["`MAX_RETRIES` was tuned by hand."]


def test_a_long_record_is_shown_from_where_it_names_the_code(project):
    project.note(2, "It was a long week. " * 30 + "We tuned `MAX_RETRIES` by hand.")

    assert project.texts("src/net.py") == ["\u2026 We tuned `MAX_RETRIES` by hand."]


def test_an_exchange_is_one_entry_and_talk_does_not_bury_records(project, call, pid):
    project.note(2, "src/net.py must not log.")
    said = [("person", "Retry less"), ("agent", "Looking"), ("agent", "It retries thrice now")]
    turns = [
        {
            "key": f"{day:016x}{place:016x}",
            "editor": "codex",
            "session": "one",
            "speaker": speaker,
            "text": f"{text} on day {day}",
            "at": f"2026-03-0{day}T10:00:00Z",
            "files": ["src/db.py" if day == 6 else "src/net.py"],
        }
        for day in (3, 4, 5, 6)
        for place, (speaker, text) in enumerate(said)
    ]
    preview = call("prism_conversations", action="preview", pid=pid, turns=turns)
    call("prism_import", action="apply", plan_id=preview["plan_id"])

    story = project.why("src/net.py", limit=2)

    assert [(item["text"], item.get("answer")) for item in story["items"]] == [
        ("Retry less on day 5", "It retries thrice now on day 5"),
        ("src/net.py must not log.", None),
    ]
    assert (story["total"], project.why("src")["total"]) == (4, 5)
    assert call("prism_history", pid=pid, path="src/db.py")["total"] == 1


@pytest.mark.parametrize(
    ("path", "code"),
    [("src/nte.py", "path_not_found"), ("../elsewhere", "invalid_path"), (".", "invalid_path")],
)
def test_a_path_that_has_no_story_is_refused(project, path, code):
    with pytest.raises(PrismError) as refusal:
        project.why(path)
    assert refusal.value.code == code


def test_a_person_and_an_agent_get_the_same_story(server, harbor):  # noqa: F811
    harbor.call("prism_decide", title="Five retries", decision="`MAX_RETRIES` is 5.")
    harbor.commit({"src/net.py": NET.replace("5", "3")}, "Depart from ADR-1")

    printed = server.prism("why", "src/net.py", "--thorough", cwd=harbor.top).stdout
    with bridge(server, cwd=harbor.top) as editor:
        story = editor.call("prism_history", path="src/net.py")

    for words in ("ADR-1 [doubted]", "Five retries", "Depart from ADR-1"):
        assert words in printed
        assert words in json.dumps(story["items"])
    assert "claims" not in story["items"][0]
