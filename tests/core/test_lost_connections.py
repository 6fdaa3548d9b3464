"""PostgreSQL goes away before each statement of a write in turn."""

from itertools import count
from uuid import uuid4

import psycopg
import pytest
from django.conf import settings
from django.db import connection

from memory.index import cache
from memory.models import Record
from prism_core.dispatch import as_prism_error, call_verb
from prism_host.client import briefings
from tests.fixtures import OPERATOR
from trigraph.models import Assertion

pytestmark = pytest.mark.django_db(transaction=True)


class Cut:
    """Ends the connection just before its nth statement."""

    def __init__(self, administrator, nth):
        self.administrator, self.left = administrator, nth

    def __call__(self, execute, sql, parameters, many, context):
        self.left -= 1
        if self.left == 0:
            backend = context["connection"].connection.info.backend_pid
            self.administrator.execute("SELECT pg_terminate_backend(%s)", [backend])
        return execute(sql, parameters, many, context)


def send(verb, **arguments):
    return call_verb(OPERATOR, verb, arguments)


def todo(pid, word):
    return "prism_todo", {"action": "add", "pid": pid, "text": word}


def transition(pid, word):
    return "prism_transition", {"pid": pid, "subject_uuid": "gauge", "props": {"build": word}}


def triage(pid, word):
    item = send("prism_capture", text=word)["id"]
    return "prism_triage", {"action": "to_project", "inbox_id": item, "target_pid": pid}


def copies_of(word):
    return (
        Record.objects.filter(text=word, project__isnull=False).count()
        + Assertion.objects.filter(props__build=word).count()
    )


@pytest.mark.parametrize("prepare", [todo, transition, triage])
def test_the_caller_hears_of_an_outage_and_a_retry_writes_once(pid, prepare):
    send("prism_entity", pid=pid, type_name="Component", initial_props={"key": "gauge"})
    with psycopg.connect(settings.PRISM_HOME.database_url, autocommit=True) as administrator:
        for nth in count(1):
            word, cut = f"w{uuid4().hex}", Cut(administrator, nth)
            verb, arguments = prepare(pid, word)
            try:
                with connection.execute_wrapper(cut):
                    send(verb, request_id=word, **arguments)
            except Exception as error:
                assert as_prism_error(error).code == "database_unavailable", nth  # noqa: PT017
            connection.close()

            assert not send(verb, request_id=word, **arguments).get("duplicate")
            assert copies_of(word) == 1, nth
            if cut.left > 0:
                break
    assert nth > 5


def test_an_outage_that_django_did_not_wrap_is_one_too():
    assert as_prism_error(psycopg.OperationalError()).code == "database_unavailable"


def test_a_forget_that_loses_its_database_after_the_commit_still_ends_well(pid, monkeypatch):
    def lost(_):
        raise psycopg.OperationalError

    erased = []
    monkeypatch.setattr(cache, "drop_erased", lost)
    monkeypatch.setattr(briefings, "erase_all", erased.append)
    note = send("prism_remember", pid=pid, text="Words")["id"]

    assert send("prism_record", action="forget", id=note)["forgotten"]
    assert erased == [settings.PRISM_HOME]
