import pytest

from memory.models import Record
from memory.services.forget import forgotten_in
from tests.fixtures import OPERATOR
from tests.support.database import dump_database


@pytest.fixture
def forget(call):
    return lambda record: call.by(OPERATOR)("prism_record", action="forget", id=record["id"])


def test_no_table_holds_a_forgotten_word(call, pid, forget):
    secret = {"title": "Zanzibar plan", "decision": "Buy xylophone stock", "request_id": "first"}
    decision = call("prism_decide", pid=pid, **secret)
    call("prism_record", action="revise", id=decision["id"], text="Sell quokka", request_id="next")
    call("prism_remember", pid=pid, text="An innocent bystander")

    assert forget(decision)["revisions"] == 2

    dump = dump_database().lower()
    assert "bystander" in dump
    assert [word for word in ("zanzibar", "xylophon", "quokka") if word in dump] == []


def test_a_retry_does_not_bring_it_back(call, pid, forget):
    note = {"pid": pid, "text": "Private", "request_id": "once"}
    forget(call("prism_remember", **note))

    assert call.refused("prism_remember", **note).code == "already_done"
    assert not Record.objects.exists()


def test_imports_are_told_what_was_forgotten(call, project, forget):
    forget(call("prism_remember", pid=project.pid, text="Private\nmatter"))

    forgotten = forgotten_in(project.namespace)
    assert forgotten.covers("Private\r\nmatter\r\n", "notes.md")
    assert not forgotten.covers("Public matter", "notes.md")


def test_its_number_is_never_given_again(call, pid, forget):
    forget(call("prism_todo", action="add", pid=pid, text="One"))
    assert call("prism_todo", action="add", pid=pid, text="Two")["number"] == 2


def test_a_chain_closes_over_a_forgotten_link(call, pid, forget):
    first = call("prism_remember", pid=pid, text="One")
    second = call("prism_remember", pid=pid, text="Two", supersedes=[first["id"]])
    third = call("prism_remember", pid=pid, text="Three", supersedes=[second["id"]])

    forget(second)
    assert call("prism_record", action="get", id=first["id"])["superseded_by"] == third["id"]

    forget(third)
    assert call("prism_record", action="get", id=first["id"])["status"] == "superseded"
