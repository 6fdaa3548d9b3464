import pytest

from backup.first_format import status_meant
from memory.models import Kind
from memory.statuses import status_named, statuses_of


@pytest.mark.parametrize("kind", Kind)
def test_every_status_names_itself(kind):
    assert [status_named(kind, status) for status in statuses_of(kind)] == statuses_of(kind)


@pytest.mark.parametrize(
    ("words", "status", "label"),
    [
        ("Approved", "accepted", "ADR-1"),
        ("declined", "rejected", "ADR-1 [historical] [rejected]"),
        ("Cancelled", "rejected", "ADR-1 [historical] [rejected]"),
        ("obsolete", "deprecated", "ADR-1 [historical] [deprecated]"),
        ("pending", "proposed", "ADR-1 [wip] [proposed]"),
        ("replaced", "superseded", "ADR-1 [historical]"),
    ],
)
def test_only_what_is_in_force_is_shown_as_such(call, pid, memory, words, status, label):
    call("prism_decide", pid=pid, title="Use MongoDB", decision="Use MongoDB", status=words)

    (hit,) = memory.hits("MongoDB")
    assert (hit["status"], hit["label"]) == (status, label)
    assert (hit["temporal"] == "current") == (status == "accepted")
    assert len(call("prism_briefing", pid=pid)["decisions"]) == (status == "accepted")
    assert call("prism_record", action="list", pid=pid, status=words)["total"] == 1


def test_a_finished_todo_says_so_in_recall(call, pid, memory):
    call("prism_todo", action="add", pid=pid, text="Renew the certificate", status="Completed")
    assert memory.hits("certificate")[0]["label"] == "TODO-1 [done]"


def test_a_record_dated_next_year_is_future(memory):
    planned = memory.store("The office is in Oslo.", occurred_at="2999-01-01")
    assert memory.marks("office") == [(planned, "future")]


def test_an_unknown_status_is_refused_with_the_choices(call, pid):
    error = call.refused("prism_decide", pid=pid, title="A", decision="A", status="acepted")
    assert error.code == "invalid_status"
    assert error.hint.startswith("Did you mean 'accepted'? Choose from: accepted, proposed")


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("approved by ann", "accepted"),
        ("approved, pending review", "proposed"),
        ("not accepted yet", "rejected"),
        ("rejected: too slow", "rejected"),
        ("ask legal", "proposed"),
    ],
)
def test_free_words_of_the_first_format_are_read_with_care(words, status):
    assert status_meant("decision", words) == status


def test_a_fact_about_a_records_status_takes_a_synonym_and_can_be_retracted(call, pid):
    decision = call("prism_decide", pid=pid, title="A", decision="A")
    fact = call("prism_fact", pid=pid, subject_uuid="ADR-1", predicate="status", value="Declined")
    assert fact["state"]["props"]["status"] == "rejected"
    assert call("prism_record", action="get", id=decision["id"])["status"] == "rejected"

    call("prism_retract", assertion_id=fact["assertion_id"])
    assert call("prism_record", action="get", id=decision["id"])["status"] == "accepted"


def test_a_future_record_stays_future_as_the_source_of_a_fact(call, pid, memory):
    note = memory.store("The gateway moves to port 9090.", occurred_at="2999-01-01")
    props = {"key": "gateway", "name": "gateway", "port": 8080}
    uuid = call("prism_entity", pid=pid, type_name="Component", initial_props=props)["uuid"]
    change = {"predicate": "port", "value": 9090, "valid_from": "2999-01-01"}
    call("prism_fact", subject_uuid=uuid, source_memory_id=note, **change)
    assert memory.marks("gateway port") == [(note, "future")]
