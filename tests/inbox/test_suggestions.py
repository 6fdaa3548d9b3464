import pytest

HARBOR = [
    "Tide gauges report the water level every six minutes.",
    "Raise an alarm when a storm surge floods the quay.",
    "The ingestion worker stores readings in PostgreSQL.",
]
ORCHARD = [
    "Prune the apple trees in late winter.",
    "Drip irrigation runs at dawn when the soil is dry.",
    "Graft the pears onto quince rootstock.",
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The gauge at the north pier shows a wrong sea level", "harbor"),
        ("Water the fruit trees more in August", "orchard"),
        ("Orchard needs a logo", "orchard"),
        ("Book a dentist appointment", None),
        ("Read that novel about the French revolution", None),
    ],
)
def test_an_item_is_suggested_for_the_project_that_it_resembles(
    call, pid, other_pid, text, expected
):
    call("prism_remember_many", pid=pid, records=[{"text": each} for each in HARBOR])
    call("prism_remember_many", pid=other_pid, records=[{"text": each} for each in ORCHARD])
    call("prism_capture", text=text)

    (item,) = call("prism_inbox")["items"]

    assert item["suggested_pid"] == {"harbor": pid, "orchard": other_pid}.get(expected)
    assert item["status"] == "open"


def test_an_item_is_suggested_as_the_kind_that_it_begins_like(call, pid):
    kinds = {
        "TODO: renew the certificate": "todo",
        "- [ ] call the harbour master": "todo",
        "Don't forget the tide tables": "todo",
        "We decided to stay on SQLite": "decision",
        "Decision: no ORM": "decision",
        "Todoist has a good API": "note",
        "Task queues are slow when we need to retry": "note",
    }
    for text in kinds:
        call("prism_capture", text=text)

    items = call("prism_inbox")["items"]

    assert {item["text"]: item["suggested_kind"] for item in items} == kinds
    triage = {"inbox_id": items[0]["id"], "kind": "todo"}
    assert call.refused("prism_triage", action="to_personal", **triage).code == "pid_required"
    made = call("prism_triage", action="to_project", target_pid=pid, **triage)["record_id"]
    assert [todo["id"] for todo in call("prism_todo", action="list", pid=pid)["items"]] == [made]
