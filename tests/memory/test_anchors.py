"""What the server keeps of what checkouts find."""

from dataclasses import replace

import pytest
from django.utils import timezone

from memory.models import Anchors
from prism_core.services.sign_in import user_for
from tests.fixtures import AGENT, OPERATOR

DOUBT = {"reason": "code", "message": "MAX_RETRIES is now 8 (net.py)."}


def finding(record, doubts=(DOUBT,), **anchoring):
    anchors = [{"kind": "symbol", "name": "MAX_RETRIES", "paths": ["net.py"], "value": "5"}]
    found = {"anchors": anchors, "found_at": timezone.now().isoformat()} | anchoring
    return {"id": record["id"], "anchoring": found, "doubts": list(doubts)}


@pytest.fixture
def note(call, pid):
    record = call("prism_remember", pid=pid, text="MAX_RETRIES is 5", occurred_at="2024-03-04")
    call("prism_anchors", action="report", pid=pid, findings=[finding(record)])
    return record


def hit(call, pid, **options):
    return call("semantic_recall", pid=pid, query="MAX_RETRIES", **options)["results"][0]


def test_a_doubt_marks_a_record_and_changes_nothing_else(call, pid, note):
    found = hit(call, pid)
    assert (found["doubts"], found["temporal"]) == ([DOUBT], "current")
    assert call("prism_record", action="get", id=note["id"])["doubts"] == [DOUBT]


def test_todays_code_casts_no_doubt_on_the_past(call, pid, note):
    assert "doubts" not in hit(call, pid, as_of="2024-06-01")


def test_a_replaced_record_is_historical_and_no_longer_doubted(call, pid, note):
    call("prism_remember", pid=pid, text="We retry eight times", supersedes=[note["id"]])
    assert "doubts" not in call("prism_record", action="get", id=note["id"])


def test_new_tags_do_not_end_a_doubt(call, pid, note):
    call("prism_record", action="revise", id=note["id"], tags=["network"])
    assert hit(call, pid)["doubts"] == [DOUBT]


def test_a_check_that_began_before_a_confirmation_does_not_undo_it(call, pid, note):
    call("prism_record", action="confirm", id=note["id"])
    call("prism_anchors", action="report", pid=pid, findings=[finding(note) | {"anchoring": None}])
    assert "doubts" not in hit(call, pid)


def test_forgetting_a_record_forgets_its_anchors(call, note):
    call.by(OPERATOR)("prism_record", action="forget", id=note["id"])
    assert not Anchors.objects.exists()


def test_a_report_reaches_only_its_own_projects_records(call, pid, other_pid, note):
    cleared = [finding(note, doubts=[], checkout="elsewhere")]
    assert call("prism_anchors", action="report", pid=other_pid, findings=cleared)["records"] == 0
    tied = call.by(replace(AGENT, tied_to=other_pid))
    assert tied.refused("prism_anchors", action="list", pid=pid)
    assert hit(call, pid)["doubts"] == [DOUBT]


def test_the_browsers_recall_shows_the_doubt(client, note):
    client.force_login(user_for(OPERATOR))
    page = client.get("/admin/recall/", {"query": "MAX_RETRIES"}).text
    assert DOUBT["message"] in page
