"""Triage and forgetting each lock several namespaces, and must do so in the same order."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from django.db import connection

from memory.namespaces import Namespace
from prism_core.dispatch import call_verb
from prism_host.protocol.errors import NotFoundError
from tests.fixtures import OPERATOR
from tests.support.database import dump_database
from tests.support.live_server import eventually

pytestmark = pytest.mark.django_db(transaction=True)


def send(verb, **arguments):
    try:
        return call_verb(OPERATOR, verb, arguments)
    except NotFoundError:
        return None
    finally:
        connection.close()


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()[0]


@pytest.mark.parametrize("copy", ["id", "record_id"])
@pytest.mark.parametrize("action", ["to_project", "reopen"])
def test_an_item_is_forgotten_in_the_middle_of_its_own_triage(pid, monkeypatch, action, copy):
    item = send("prism_capture", text="Cache the tide tables overnight")["id"]
    copies = send("prism_triage", action="to_project", inbox_id=item, target_pid=pid)
    if action == "to_project":
        send("prism_triage", action="reopen", inbox_id=item)
    has_a_lock, may_go_on, lock = Event(), Event(), Namespace.lock

    def pause_after_the_first(namespace):
        lock(namespace)
        if not has_a_lock.is_set():
            has_a_lock.set()
            may_go_on.wait(60)

    monkeypatch.setattr(Namespace, "lock", pause_after_the_first)
    with ThreadPoolExecutor() as pool:
        forgetting = pool.submit(send, "prism_record", action="forget", id=copies[copy])
        assert has_a_lock.wait(60)
        triage = pool.submit(send, "prism_triage", action=action, inbox_id=item, target_pid=pid)
        eventually(someone_waits_for_a_lock)
        may_go_on.set()

    assert forgetting.result()["forgotten"]
    assert triage.result() is None
    assert "overnight" not in dump_database()
