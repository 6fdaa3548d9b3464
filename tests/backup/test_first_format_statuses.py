"""Format 1 took any words as a status, and let every successor count. It wrote these files."""

from dataclasses import replace

import pytest

from prism_host.protocol.headers import Origin
from tests.backup.support import FIRST_FORMAT
from tests.fixtures import AGENT

KEPT = FIRST_FORMAT / "statuses"


def assert_only_what_holds_is_in_force(call):
    listed = call("prism_record", action="list", pid="harbor", kind="decision")["items"]
    assert {item["title"]: (item["status"], item.get("stated_status")) for item in listed} == {
        "SQLite": ("accepted", None),
        "MongoDB": ("proposed", None),
        "Flask": ("accepted", None),
        "Bottle": ("rejected", "declined"),
        # It was pending when a record that is now retired replaced it.
        "Cron": ("proposed", None),
        "Jenkins": ("superseded", None),
        "Woodpecker": ("accepted", "approved by ann"),
        "Kafka": ("proposed", "ask legal"),
        "Python 3.11": ("accepted", None),
        "Python 4": ("accepted", None),
    }
    assert in_force(call) == {"SQLite", "Flask", "Woodpecker", "Python 3.11"}
    state = call("prism_history", pid="harbor", entity_uuid="ADR-4")["state"]
    assert state["props"]["status"] == "rejected"

    call("prism_record", action="revise", pid="harbor", id="ADR-2", status="accepted")
    assert in_force(call) == {"MongoDB", "Flask", "Woodpecker", "Python 3.11"}


def in_force(call):
    return {item["title"] for item in call("prism_briefing", pid="harbor")["decisions"]}


def test_an_export_is_brought_up_to_date(call, archive):
    assert archive.rebuild_from(KEPT / "export")["faults"] == []
    assert_only_what_holds_is_in_force(call)


@pytest.mark.django_db(transaction=True)
def test_a_backup_is_brought_up_to_date(call, archive):
    assert archive.restore(KEPT / "harbor.prism-backup")["faults"] == []
    assert_only_what_holds_is_in_force(call)

    todo = call("prism_record", action="get", pid="harbor", id="TODO-1")
    laptop = call.by(replace(AGENT, origin=Origin(written_at=todo["provenance"]["created_at"])))
    late = laptop("prism_todo", action="update", pid="harbor", number=1, status="in_progress")
    assert late["status"] == "done"
