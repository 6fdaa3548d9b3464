from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from django.db import connection

from memory.models import Record
from prism_core.dispatch import call_verb
from prism_host.protocol.errors import ConflictError
from tests.fixtures import AGENT, OPERATOR
from tests.support.database import dump_database

TEXT = "Try caching the tide tables overnight"


@pytest.fixture
def item(call):
    return call("prism_capture", text=TEXT, tags="idea", session_context={"app": "desktop"})["id"]


@pytest.fixture
def triage(call, item):
    return lambda action, **more: call("prism_triage", action=action, inbox_id=item, **more)


@pytest.fixture
def places(call):
    """Every namespace in which recall finds the text, once for each hit."""

    def search():
        answers = [
            call("semantic_recall", query=TEXT, namespace=name) for name in ("*", "inbox:personal")
        ]
        return [hit["namespace"] for answer in answers for hit in answer["results"]]

    return search


def test_a_capture_keeps_its_details_and_is_found_only_in_the_inbox(call, item, places):
    (listed,) = call("prism_inbox")["items"]

    assert (listed["id"], listed["text"], listed["tags"]) == (item, TEXT, ["idea"])
    assert (listed["author"], listed["session_context"]) == ("agent", {"app": "desktop"})
    assert places() == ["inbox:personal"]
    assert call("prism_capture", text=TEXT)["id"] == item


def test_context_may_be_prose_and_its_secrets_are_masked(call):
    call("prism_capture", text="x", session_context="seen at https://me:hunter2@host/")
    (listed,) = call("prism_inbox")["items"]
    assert listed["session_context"] == {"note": "seen at https://me:[masked password]@host/"}


def test_a_promoted_item_keeps_its_time_and_is_found_once(call, item, pid, triage, places):
    promoted = triage("to_project", target_pid="harbor")

    record = call("prism_record", action="get", id=promoted["record_id"])
    assert (promoted["status"], promoted["pid"], record["tags"]) == ("triaged", pid, ["idea"])
    assert record["provenance"]["occurred_at"] == promoted["created_at"] < promoted["triaged_at"]
    assert record["provenance"]["inbox_id"] == item
    assert places() == [f"project:{pid}"]
    assert call("prism_inbox")["total"] == 0


@pytest.mark.parametrize(
    ("action", "found"), [("discard", []), ("to_personal", ["global:personal"])]
)
def test_reopening_puts_it_back_in_the_inbox_alone(triage, places, action, found):
    first = triage(action)
    assert triage(action) == first
    assert places() == found

    assert triage("reopen")["status"] == "open"
    assert places() == ["inbox:personal"]

    triage(action)
    assert places() == found


def test_a_second_different_decision_is_a_conflict(triage):
    triage("to_personal")
    with pytest.raises(ConflictError, match="sent to global:personal"):
        triage("discard")


def test_reopening_never_retires_what_was_edited_since(call, triage):
    call("prism_record", action="revise", id=triage("to_personal")["record_id"], text="Better")
    with pytest.raises(ConflictError, match="changed since"):
        triage("reopen")


def test_an_item_revised_in_the_inbox_is_promoted_as_it_now_reads(call, item, triage):
    call("prism_record", action="revise", id=item, text="Cache them weekly")
    record_id = triage("to_personal")["record_id"]
    assert call("prism_record", action="get", id=record_id)["text"] == "Cache them weekly"


@pytest.mark.parametrize("copy", ["id", "record_id"])
def test_forgetting_either_copy_erases_both(call, pid, triage, copy):
    promoted = triage("to_project", target_pid=pid, request_id="r1")
    call.by(OPERATOR)("prism_record", action="forget", id=promoted[copy])

    dump = dump_database()
    assert "overnight" not in dump
    assert "desktop" not in dump


def test_a_tied_token_has_no_inbox(call, api, item, pid):
    tied = call.by(replace(AGENT, tied_to=pid))

    assert tied.refused("prism_inbox").status == 403
    assert tied.refused("prism_capture", text="x").status == 403
    assert api(pid=pid).get("/api/v1/inbox/").status_code == 403
    assert api().get("/api/v1/inbox/?status=open").json()["items"][0]["id"] == item


@pytest.mark.django_db(transaction=True)
def test_people_who_triage_at_once_make_one_record(pid, other_pid):
    item = call_verb(AGENT, "prism_capture", {"text": TEXT})["id"]

    def send(target):
        arguments = {"action": "to_project", "inbox_id": item, "target_pid": target}
        try:
            return call_verb(AGENT, "prism_triage", arguments)["record_id"]
        except ConflictError:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(send, [pid, other_pid] * 3))

    assert outcomes.count(None) == 3
    assert set(outcomes) == {None, str(Record.objects.get(project__isnull=False).id)}
