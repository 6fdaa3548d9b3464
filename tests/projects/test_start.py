import json
from dataclasses import replace

import pytest

from prism_host.local.verbs.briefing import describe_work
from projects.models import Checkpoint
from tests.fixtures import AGENT, READER
from tests.projects.repositories import commit_all, make_repository
from tests.support.git import git


def test_a_project_is_found_exactly_or_not_at_all(agent, cloned, folder, root, other_pid):
    assert agent.at(folder)("prism_start", pid="orchard")["pid"] == other_pid
    assert agent("prism_start", pid="HARBOR")["pid"] == cloned["pid"]
    (folder / "PRISM.md").unlink()
    assert agent("prism_start", project_dir=str(folder))["pid"] == cloned["pid"]
    (root / "Orchard").mkdir()
    assert agent.at(root / "Orchard")("prism_start")["pid"] == other_pid

    unknown = agent.at(folder)("prism_start", pid="harbo")

    assert unknown["pid"] is None
    assert unknown["suggested_bootstrap"]["project_dir"] == str(root / "harbo")


@pytest.mark.parametrize("mark", [".git", "AGENTS.md", "CLAUDE.md", "notes.txt"])
def test_only_a_folder_that_looks_like_a_project_is_suggested(call, root, mark):
    (root / "new").mkdir()
    make_repository(root / "new", {}) if mark == ".git" else (root / "new" / mark).touch()

    suggestion = call("prism_start", project_dir=str(root / "new"))["suggested_bootstrap"]

    assert (suggestion and suggestion["name"]) == (None if mark == "notes.txt" else "new")


def test_a_tied_token_is_briefed_on_its_own_project_alone(call, pid, other_pid):
    tied = call.by(replace(READER, tied_to=pid))

    assert tied("prism_start")["pid"] == pid
    assert tied.refused("prism_start", pid=other_pid).status == 404


def test_the_briefing_holds_what_is_open_and_in_force(call, pid):
    for priority in ("low", "critical", "normal"):
        call("prism_todo", action="add", pid=pid, text=priority, priority=priority)
    call("prism_todo", action="complete", pid=pid, number=3)
    old = call("prism_decide", pid=pid, title="Queue", decision="Use cron")
    call("prism_decide", pid=pid, title="Queue", decision="Use Celery", supersedes=[old["id"]])
    call("prism_decide", pid=pid, title="Maybe", decision="Use Kafka", status="proposed")

    briefing = call("prism_start", pid=pid)

    assert [todo["text"] for todo in briefing["todos"]] == ["critical", "low"]
    assert [decision["number"] for decision in briefing["decisions"]] == [2]
    assert "Unwrapped work" in briefing["rules_reminders"][-1]


@pytest.mark.parametrize("word", ["tide ", "潮汐"])
def test_a_large_project_fits_with_something_of_everything(call, pid, root, word):
    (root / "ORG.md").write_text(word * 3000)
    for number in range(7):
        for kind in ("todo", "decision", "plan", "retro"):
            fields = {"kind": kind, "title": word * 50, "text": f"{number} {word * 60}"}
            call("prism_record", action="create", pid=pid, **fields)
    call("prism_wrap", pid=pid, summary=word * 2000, next_steps=[word * 20] * 30)

    briefing = call("prism_start", pid=pid)

    assert 2000 < len(json.dumps(briefing | {"org_rules": None})) <= 3000
    assert 1500 < len(json.dumps(briefing["org_rules"])) <= 2500
    assert all(briefing[part] for part in ("todos", "decisions", "plans", "retros", "last_wrap"))
    assert briefing["totals"]["todos"] == 7


def test_what_the_next_hour_needs_comes_first_however_much_else_there_is(call, pid):
    rule = "Never deploy on a Friday, since nobody is on call. " * 5 + "Ask Ada first."
    pinned = call("prism_remember", pid=pid, text=rule)["id"]
    call("prism_record", action="pin", id=pinned)
    for number in range(12):
        call("prism_todo", action="add", pid=pid, text=f"Chart channel {number} of the harbor")
    call("prism_remember", pid=pid, text="The tide tables are old.")
    call("prism_wrap", pid=pid, summary="Sounded the bay.", next_steps=["Mend the buoy"])
    call("prism_todo", action="complete", pid=pid, number=2)
    call("prism_remember", pid=pid, text="The buoy is adrift.")
    call("prism_record", action="create", pid=pid, kind="spec", text="Buoys", status="draft")

    briefing = call("prism_start", pid=pid)

    first = [name for name in briefing if name in ("pinned", "last_wrap", "changes", "todos")]
    assert first == ["pinned", "last_wrap", "changes", "todos"]
    assert briefing["pinned"] == [{"id": pinned, "label": "NOTE-1", "text": rule}]
    changes = [(each["label"], each.get("status")) for each in briefing["changes"]]
    assert changes == [("NOTE-3", None), ("TODO-2", "done")]


def test_this_branchs_wrap_comes_first(agent, call, folder):
    inside = agent.at(folder)
    inside("prism_wrap", summary="On main")
    git(folder, "switch", "-q", "next")
    assert inside("prism_start")["last_wrap"]["summary"] == "On main"
    inside("prism_wrap", summary="On next")
    git(folder, "switch", "-q", "main")

    briefing = inside("prism_start")
    assert briefing["last_wrap"]["summary"] == "On main"
    assert "WRAP-2" in briefing["rules_reminders"][0]

    call("prism_wrap", pid="harbor", summary="From a chat")
    assert inside("prism_start")["last_wrap"]["summary"] == "From a chat"


@pytest.mark.parametrize(
    "steps",
    [["Test, then ship", "Rest"], '["Test, then ship","Rest"]', "- Test, then ship\n\n- Rest"],
)
def test_next_steps_arrive_in_any_spelling(call, pid, steps):
    call.by(AGENT)("prism_wrap", pid=pid, summary="Done", next_steps=steps)

    assert call("prism_start", pid=pid)["last_wrap"]["next_steps"] == ["Test, then ship", "Rest"]


def test_one_checkpoint_holds_what_no_wrap_covers(agent, folder):
    inside = agent.at(folder)

    def stop():
        inside("prism_checkpoint", **describe_work(folder))
        return inside("prism_start")["checkpoint"]

    assert stop() is None
    commit_all(folder, "Add the gauge")
    stop()
    (folder / "alarm.py").touch()
    checkpoint = stop()
    assert [line[8:] for line in checkpoint["commits"]] == ["Add the gauge"]
    assert (checkpoint["changed_files"], Checkpoint.objects.count()) == (["alarm.py"], 1)

    inside("prism_wrap", summary="The gauge works")
    assert stop() is None
