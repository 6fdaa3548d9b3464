from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from django.db import connection

from memory.models import Record
from prism_core.dispatch import call_verb
from prism_core.models import AuditEvent
from prism_host.protocol.headers import Origin
from tests.fixtures import AGENT, READER


def get(call, record_id):
    return call("prism_record", action="get", id=record_id)


def test_a_note_says_where_it_went_and_who_wrote_it(call, pid):
    caller = replace(AGENT, origin=Origin("laptop", "main", "abc123", "Scout"))
    stored = call.by(caller)("prism_remember", pid="harbor", text="Deploys go out on Tuesdays.")

    assert (stored["pid"], stored["namespace"]) == (pid, f"project:{pid}")
    provenance = get(call, stored["id"])["provenance"]
    assert provenance | {"created_at": None} == dict.fromkeys(provenance) | {
        "author": "agent",
        "persona": "Scout",
        "machine": "laptop",
        "branch": "main",
        "commit": "abc123",
    }
    event = AuditEvent.objects.get(action="record.create")
    assert (event.author, [str(id_) for id_ in event.targets]) == ("agent", [stored["id"]])
    assert event.targets[0].version == 7


def test_without_a_project_or_a_scope_nothing_is_written(call):
    error = call.refused("prism_remember", text="Where does this go?")

    assert error.code == "scope_required"
    assert "personal" in error.hint
    assert "inbox" in error.hint
    assert not Record.objects.exists()


def test_personal_scope_wins_over_the_open_project(call, pid):
    stored = call("prism_remember", pid=pid, scope="personal", text="I prefer tabs.")
    assert (stored["pid"], stored["namespace"]) == (None, "global:personal")


@pytest.mark.parametrize("text", ["", " \n\t", "\u3000"])
def test_blank_text_is_refused(call, pid, text):
    assert call.refused("prism_remember", pid=pid, text=text).code == "blank_text"


def test_a_reader_cannot_write(call, pid):
    assert call.by(READER).refused("prism_remember", pid=pid, text="Hello").status == 403


def test_the_same_text_again_is_one_record_that_gains_its_tags(call, pid):
    first = call("prism_remember", pid=pid, text="Pool size\nis 20.", tags=["db"])
    again = call("prism_remember", pid=pid, text=" Pool size\r\nis 20.\n", tags=["ops"])

    assert (first["duplicate"], again["duplicate"], again["id"]) == (False, True, first["id"])
    assert get(call, first["id"])["tags"] == ["db", "ops"]


@pytest.mark.parametrize(
    "difference",
    [
        {"text": "Pool size is 21."},
        {"pid": "orchard"},
        {"scope": "personal"},
        {"thread": "retro"},
        {"occurred_at": "2020-01-01"},
    ],
)
def test_another_figure_place_or_time_is_a_new_record(call, pid, other_pid, difference):
    note = {"pid": pid, "text": "Pool size is 20."}
    call("prism_remember", **note)
    assert call("prism_remember", **note | difference)["duplicate"] is False


def test_a_superseded_text_can_become_true_again(call, pid):
    old = call("prism_remember", pid=pid, text="Port 80.")
    new = call("prism_remember", pid=pid, text="Port 90.", supersedes=[old["id"]])
    back = call("prism_remember", pid=pid, text="Port 80.", supersedes=[new["id"]])

    assert back["duplicate"] is False
    assert get(call, old["id"])["superseded_by"] == new["id"]
    assert get(call, new["id"])["superseded_by"] == back["id"]


def test_a_record_of_another_project_cannot_be_superseded(call, pid, other_pid):
    theirs = call("prism_remember", pid=other_pid, text="Theirs.")
    error = call.refused("prism_remember", pid=pid, text="Ours.", supersedes=[theirs["id"]])

    assert error.code == "other_namespace"
    assert Record.objects.count() == 1


def test_secrets_are_masked_with_a_warning(call, pid):
    key = "AKIA" + "A1" * 8
    stored = call("prism_remember", pid=pid, text=f"Use {key} and postgres://app:hunter2@db/app")

    assert len(stored["warnings"]) == 2
    assert get(call, stored["id"])["text"] == (
        "Use [masked AWS access key] and postgres://app:[masked password]@db/app"
    )


def test_a_record_may_hold_one_megabyte_and_no_more(call, pid):
    text = "é" + " " * (1024 * 1024 - 2)
    assert call("prism_remember", pid=pid, text=text)["id"]
    assert call.refused("prism_remember", pid=pid, text=text + "x").status == 413


def test_many_answers_ids_in_order_with_twins_folded(call, pid):
    ids = call("prism_remember_many", pid=pid, records=[{"text": t} for t in "abac"])["ids"]

    assert [get(call, id_)["text"] for id_ in ids] == list("abac")
    assert ids[0] == ids[2]


def test_many_writes_all_or_none_and_names_the_faulty_record(call, pid):
    error = call.refused("prism_remember_many", pid=pid, records=[{"text": "ok"}, {"text": " "}])

    assert error.message.startswith("Record 2 of 2")
    assert not Record.objects.exists()


def test_many_refuses_more_than_a_thousand(call, pid):
    error = call.refused("prism_remember_many", pid=pid, records=[{"text": "x"}] * 1001)
    assert (error.status, "1,000" in error.message) == (413, True)


def test_a_delta_is_a_record_of_its_own_kind(call, pid):
    stored = call("store_session_delta", pid=pid, text="Moved the queue to Redis.")
    assert get(call, stored["id"])["kind"] == "delta"


@pytest.mark.django_db(transaction=True)
def test_parallel_writers_share_no_number_and_make_no_twin(pid):
    def add(index):
        try:
            arguments = {"action": "add", "pid": pid, "text": f"Task {index // 2}"}
            return call_verb(AGENT, "prism_todo", arguments)["number"]
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        numbers = list(pool.map(add, range(40)))

    assert sorted(numbers) == sorted([*range(1, 21)] * 2)


def test_every_repeat_within_one_call_adds_its_tags(call, pid):
    notes = [{"text": "The same words.", "tags": [tag]} for tag in "abc"]
    (stored,) = set(call("prism_remember_many", pid=pid, records=notes)["ids"])
    assert call("prism_record", action="get", id=stored)["tags"] == ["a", "b", "c"]
