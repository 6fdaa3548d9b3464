"""Repeats, and writes that are delivered after newer ones."""

from dataclasses import replace

import pytest
from django.utils import timezone

from prism_core import invariants
from prism_host.protocol.headers import Origin
from tests.fixtures import AGENT


@pytest.fixture
def offline(call):
    """`offline()` makes calls that count from that moment, whenever they arrive."""
    return lambda: call.by(replace(AGENT, origin=Origin(written_at=timezone.now().isoformat())))


def texts(call, pid, kind):
    listed = call("prism_record", action="list", pid=pid, kind=kind)["items"]
    return [item["text"] for item in reversed(listed)]


@pytest.mark.parametrize(
    ("verb", "more", "between", "is_duplicate"),
    [
        ("store_session_delta", {}, "Staging is down", False),
        ("store_session_delta", {}, "The disk filled", False),
        ("prism_remember", {}, "Staging is down", False),
        ("prism_remember", {"thread": "ops"}, "The disk filled", False),
        ("prism_remember", {}, "Lunch is at noon", True),
        ("prism_todo", {"action": "add"}, "Staging is down", True),
    ],
)
def test_a_repeat_is_news_if_something_came_between(call, pid, verb, more, between, is_duplicate):
    said = ["Staging is up", between, "Staging is up", "Staging is up"]
    answers = [call(verb, pid=pid, text=text, **more) for text in said]

    assert [answer["duplicate"] for answer in answers] == [False, False, is_duplicate, True]
    assert answers[3]["id"] == answers[2]["id"]


def test_a_batch_keeps_its_last_word_and_is_stored_once(memory):
    said = ["Staging is up", "Staging is down", "Staging is up"]
    first = memory.store_all(said)

    assert len(set(first)) == 3
    assert set(memory.store_all(said)) <= set(first)


def test_a_repeat_brings_its_priority_and_status_and_resets_nothing(call, pid):
    todo = {"action": "add", "pid": pid, "text": "Renew the certificate"}
    call("prism_todo", **todo, priority="low")
    assert call("prism_todo", **todo, priority="critical")["priority"] == "critical"
    call("prism_todo", **todo, status="blocked")

    again = call("prism_todo", **todo)
    assert (again["number"], again["priority"], again["status"]) == (1, "critical", "blocked")


def test_deciding_what_was_proposed_accepts_it(call, pid):
    call("prism_decide", pid=pid, title="SQLite", decision="SQLite")
    choice = {"pid": pid, "title": "MongoDB", "decision": "MongoDB"}
    call("prism_decide", **choice, status="proposed", supersedes="ADR-1")

    assert call("prism_decide", **choice)["number"] == 2
    assert [item["number"] for item in call("prism_briefing", pid=pid)["decisions"]] == [2]


def test_a_repeated_capture_keeps_both_contexts(call):
    for context in ("on the ferry", "at the pier", "at the pier"):
        call("prism_capture", text="Cache the tides", session_context=context)
    (item,) = call("prism_inbox")["items"]
    assert item["session_context"] == {"note": "on the ferry", "note 2": "at the pier"}


def test_a_late_update_changes_only_what_nobody_set_since(call, pid, offline):
    call("prism_todo", action="add", pid=pid, text="Ship")
    laptop = offline()
    call("prism_todo", action="complete", pid=pid, number=1)

    late = laptop("prism_todo", action="update", pid=pid, number=1, status="open", priority="low")
    assert (late["status"], late["priority"]) == ("done", "low")
    assert "stays 'done'" in late["warnings"][0]


def test_late_words_become_an_earlier_revision(call, pid, offline):
    first = call("prism_todo", action="add", pid=pid, text="Ship")
    laptop = offline()
    for text in ("Ship on Monday", "Ship on Friday"):
        call("prism_todo", action="update", pid=pid, number=1, text=text)
    laptop("prism_todo", action="update", pid=pid, number=1, text="Ship today")

    line, record = [], first
    while record["superseded_by"] or not line:
        record = call("prism_record", action="get", id=record["superseded_by"] or first["id"])
        line.append(record["text"])
    assert line == ["Ship", "Ship today", "Ship on Monday", "Ship on Friday"]
    assert invariants.faults() == []


def test_a_late_repeat_brings_back_nothing_that_ended_since(call, pid, offline):
    choice = {"pid": pid, "title": "SQLite", "decision": "SQLite"}
    call("prism_decide", **choice)
    laptop = offline()
    call("prism_decide", pid=pid, title="MongoDB", decision="MongoDB", supersedes="ADR-1")
    call("prism_todo", action="add", pid=pid, text="Ship")
    call("prism_todo", action="complete", pid=pid, number=1)

    assert laptop("prism_decide", **choice)["status"] == "superseded"
    assert laptop("prism_todo", action="add", pid=pid, text="Ship")["status"] == "done"


def test_late_wraps_deltas_and_decisions_take_their_place_in_time(call, pid, offline):
    laptop = offline()
    for writer, word in ((call, "newer"), (laptop, "older")):
        writer("store_session_delta", pid=pid, text=word)
        writer("prism_decide", pid=pid, title=word, decision=word)
        writer("prism_wrap", pid=pid, summary=word)

    briefing = call("prism_briefing", pid=pid)
    assert briefing["last_wrap"]["summary"] == "newer"
    assert [item["title"] for item in briefing["decisions"]] == ["newer", "older"]
    assert texts(call, pid, "delta") == texts(call, pid, "wrap") == ["older", "newer"]


def test_a_late_decision_in_unknown_words_is_kept_as_a_proposal(pid, offline):
    late = offline()("prism_decide", pid=pid, title="A", decision="A", status="ask legal")
    assert (late["status"], late["stated_status"]) == ("proposed", "ask legal")


def test_a_late_delta_between_two_alike_is_not_the_last_word(call, pid, offline):
    call("store_session_delta", pid=pid, text="up")
    laptop = offline()
    call("store_session_delta", pid=pid, text="up")
    laptop("store_session_delta", pid=pid, text="down")
    assert texts(call, pid, "delta") == ["up", "down", "up"]
