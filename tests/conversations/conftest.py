import pytest

from prism_host.local.verbs.conversations import preview
from tests.code.repository import Repository


class Talk:
    """A project's conversations, imported in this process."""

    def __init__(self, calls, pid, top):
        self.calls, self.pid, self.top = calls, pid, top

    def call(self, verb, arguments):
        return self.calls(verb, **arguments)

    def here(self, verb, **arguments):
        return self.calls(verb, pid=self.pid, **arguments)

    def preview(self):
        plan_id = preview(self, self.top, self.pid, lambda *_: None)["plan_id"]
        return self.calls("prism_import", action="show", plan_id=plan_id)

    def ingest(self):
        return self.calls("prism_import", action="apply", plan_id=self.preview()["plan_id"])

    def turns(self):
        listed = self.here("prism_record", action="list", kind="conversation", limit=1000)
        return sorted(listed["items"], key=lambda record: record["number"])

    def texts(self):
        return [turn["text"] for turn in self.turns()]


@pytest.fixture
def top(tmp_path, monkeypatch):
    """A checkout, for a person whose editors have said nothing yet."""
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return Repository.new(tmp_path / "harbor").top


@pytest.fixture
def talk(call, pid, top):
    return Talk(call, pid, top)
