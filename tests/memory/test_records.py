import pytest

from memory.models import Record
from tests.fixtures import READER


@pytest.fixture
def record(call, pid):
    return lambda action, **arguments: call("prism_record", action=action, pid=pid, **arguments)


@pytest.fixture
def spec(record):
    return record("create", kind="spec", title="Ingestion", text="Poll hourly.", tags=["io"])


def test_numbers_run_for_each_project_and_kind(call, record, spec, other_pid):
    elsewhere = call("prism_record", action="create", pid=other_pid, kind="spec", text="Other.")

    assert (spec["number"], elsewhere["number"]) == (1, 1)
    assert record("create", kind="plan", text="Backfill.")["number"] == 1
    assert record("create", kind="SPEC", text="Alarms.")["number"] == 2


@pytest.mark.parametrize("label", ["SPEC-1", "spec 1", "SPEC-0001", "spec#1"])
def test_a_label_finds_its_record(record, spec, label):
    assert record("get", id=label)["id"] == spec["id"]


def test_new_words_are_a_revision_that_keeps_the_number(record, spec):
    revised = record("revise", id=spec["id"], text="Poll every minute.")

    assert revised["id"] != spec["id"]
    assert (revised["number"], revised["title"], revised["tags"]) == (1, "Ingestion", ["io"])
    old = record("get", id=spec["id"])
    assert (old["text"], old["superseded_by"]) == ("Poll hourly.", revised["id"])
    assert [item["id"] for item in record("list")["items"]] == [revised["id"]]


def test_a_status_alone_is_no_revision(record, spec):
    changed = record("revise", id=spec["id"], status="Approved", text=spec["text"])

    assert (changed["id"], changed["status"]) == (spec["id"], "active")
    assert Record.objects.count() == 1


def test_revising_an_older_revision_is_a_conflict_that_names_the_newest(call, record, spec):
    newest = record("revise", id=spec["id"], text="Poll every minute.")
    error = call.refused("prism_record", action="revise", id=spec["id"], text="Poll daily.")

    assert (error.status, error.code) == (409, "stale_revision")
    assert newest["id"] in error.message


@pytest.mark.parametrize("text", ["", " "])
def test_a_revision_cannot_be_blank(call, spec, text):
    assert call.refused("prism_record", action="revise", id=spec["id"], text=text).status == 400


def test_a_retired_record_leaves_the_list_but_is_kept(record, spec):
    record("retire", id=spec["id"])

    assert record("list")["total"] == 0
    assert record("list", status="retired")["total"] == 1
    assert record("get", id=spec["id"])["status"] == "retired"


def test_a_status_cannot_pass_for_retiring(call, spec):
    error = call.refused("prism_record", action="revise", id=spec["id"], status="Retired")
    assert 'action="retire"' in error.hint


def test_a_list_filters_pages_and_cuts_long_texts(record, spec):
    for index in range(3):
        record("create", kind="retro", text=f"{index} " + "long " * 200, tags=["ops", "q1"])

    page = record("list", kind="retro", tags=["ops"], limit=1, offset=1)

    assert page["total"] == 3
    (item,) = page["items"]
    assert (item["number"], item["truncated"], len(item["text"])) == (2, True, 400)


def test_a_reader_reads_and_an_agent_does_not_forget(call, spec):
    assert call.by(READER)("prism_record", action="get", id=spec["id"])["text"] == "Poll hourly."
    assert call.by(READER).refused("prism_record", action="retire", id=spec["id"]).status == 403
    assert call.refused("prism_record", action="forget", id=spec["id"]).status == 403


@pytest.mark.parametrize(
    ("reference", "status"),
    [("SPEC-9", 404), ("0190e7a0-0000-7000-8000-000000000000", 404), ("x", 400), ("XYZ-1", 400)],
)
def test_a_wrong_reference_is_named(call, pid, reference, status):
    error = call.refused("prism_record", action="get", pid=pid, id=reference)
    assert (error.status, reference in error.message) == (status, True)
