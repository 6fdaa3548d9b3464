from dataclasses import replace

import pytest

from memory.models import Record
from prism_host.protocol.headers import Origin
from tests.fixtures import AGENT, OPERATOR


@pytest.fixture
def notes(call, pid, other_pid):
    """The first note of each place, by its label as it was answered."""
    stored = [
        call("prism_remember", pid=pid, text="A plum of this project"),
        call("prism_remember", scope="personal", text="A personal plum"),
        call("prism_capture", text="A captured plum"),
        call.by(replace(AGENT, origin=Origin(project=pid)))(
            "prism_remember", pid=other_pid, text="A plum of another project"
        ),
    ]
    return {each["label"]: each["id"] for each in stored}


def test_a_label_outside_the_project_names_its_place(notes, other_pid):
    assert list(notes) == ["NOTE-1", "personal/NOTE-1", "inbox/NOTE-1", f"{other_pid}/NOTE-1"]


def test_forgetting_by_label_erases_the_record_that_was_shown(call, pid, notes):
    for label, record_id in notes.items():
        forgotten = call.by(OPERATOR)("prism_record", action="forget", pid=pid, id=label)
        assert forgotten["id"] == record_id


@pytest.mark.parametrize("namespace", [None, "*", "orchard", "inbox:personal"])
@pytest.mark.parametrize("home", [None, "harbor"])
def test_every_hit_is_found_again_by_its_label(call, notes, namespace, home):
    call("prism_decide", pid="orchard", title="Plums", decision="No plum", status="rejected")
    hits = call("semantic_recall", query="plum", pid=home, namespace=namespace)["results"]

    found = [call("prism_record", action="get", pid=home, id=hit["label"]) for hit in hits]
    assert [record["id"] for record in found] == [hit["id"] for hit in hits] != []


def test_a_tied_token_reaches_no_other_place_by_label(call, pid, notes):
    tied = call.by(replace(AGENT, tied_to=pid))
    for label in list(notes)[1:]:
        assert tied.refused("prism_record", action="get", id=label).status in (403, 404)


def test_records_that_share_a_number_get_an_ending_each(call, pid, memory):
    first, second = memory.store_all(["A plum.", "A ripe plum tree."])
    Record.objects.filter(id=second).update(number=1)

    labels = {hit["label"]: hit["id"] for hit in memory.hits("plum")}
    assert labels == {f"NOTE-1~{each[-6:]}": each for each in (first, second)}
    for label, record_id in labels.items():
        assert call("prism_record", action="get", pid=pid, id=label)["id"] == record_id

    call("prism_record", action="retire", id=first)
    error = call.by(OPERATOR).refused("prism_record", action="forget", pid=pid, id="NOTE-1")
    assert (error.code, Record.objects.count()) == ("ambiguous_record", 2)


def test_a_todo_is_completed_by_another_projects_label(call, pid, other_pid):
    for project in (pid, other_pid):
        call("prism_todo", action="add", pid=project, text="Ship", status="blocked")
    done = call("prism_todo", action="complete", pid=pid, number=f"{other_pid}/TODO-1 [blocked]")
    assert (done["pid"], done["status"]) == (other_pid, "done")
