"""Prism with no Neo4j, or with one that does not answer."""

import socket
import subprocess
import sys
from uuid import uuid4

import pytest
from django.db import transaction

from tests.fixtures import OPERATOR
from trigraph import tasks
from trigraph.models import CopyVersion, OutboxRow
from trigraph.neo4j import operations, walks

LOADED = """
import sys, django
django.setup()
import prism_site.urls
from trigraph.neo4j import operations
operations.check_copy()
print([name for name in ("neo4j", "neomodel") if name in sys.modules])
"""


@pytest.fixture
def listener(settings):
    """Neo4j's address, where connections are refused until it listens, and then unanswered."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        settings.NEO4J_URL = f"bolt://neo4j:hunter2@127.0.0.1:{bound.getsockname()[1]}"
        yield bound


def test_neither_the_driver_nor_neomodel_is_loaded():
    loaded = subprocess.run([sys.executable, "-c", LOADED], capture_output=True, text=True)
    assert loaded.stdout == "[]\n", loaded.stderr


def test_nothing_is_queued_or_reported(graph, call):
    graph.entity("web")
    assert not OutboxRow.objects.exists()
    assert operations.check_copy() == []
    assert call.by(OPERATOR).refused("prism_neo4j", action="verify").code == "neo4j_off"


def test_the_outbox_commits_with_the_write(graph, listener):
    OutboxRow.objects.all().delete()
    with transaction.atomic():
        graph.entity("undone")
        transaction.set_rollback(True)
    web = graph.entity("web")
    assert {str(each) for row in OutboxRow.objects.all() for each in row.entity_ids} == {web}


def test_the_doctor_shows_the_lag_and_the_failure_is_logged_once(graph, listener, caplog):
    graph.entity("web")
    tasks.relay_outbox()
    tasks.relay_outbox()
    (check,) = operations.check_copy()
    assert not check.ok
    assert check.detail.startswith("Neo4j does not answer. Entities to copy: ")
    assert caplog.text.count("Neo4j does not answer") == 1
    assert "hunter2" not in caplog.text + str(check)


@pytest.mark.parametrize("is_stalled", [False, True], ids=["down", "stalled"])
def test_walks_fall_back_and_do_not_ask_again(graph, listener, settings, caplog, is_stalled):
    if is_stalled:
        listener.listen()
    settings.PRISM_IMPACT_STORE = settings.PRISM_RECALL_STORE = walks.NEO4J
    web, store = graph.entity("web"), graph.entity("store")
    graph.link(web, "DEPENDS_ON", store)
    note = graph.note("The store is backed up nightly.")
    # As if it had been current until now.
    OutboxRow.objects.all().delete()
    CopyVersion.objects.create(version=uuid4())

    assert note in graph.marks("What does web depend on?")
    assert [each["uuid"] for each in graph("prism_impact", entity_uuid=store)["items"]] == [web]
    assert caplog.text.count("Walks use PostgreSQL") == 1


@pytest.mark.parametrize(
    "url", ["localhost", "http://neo4j:hunter2@localhost", "bolt://u:hunter2/"]
)
def test_a_malformed_address_is_named_without_its_password(db, settings, url):
    settings.NEO4J_URL = url
    (check,) = operations.check_copy()
    assert "not an address" in check.detail
    assert "hunter2" not in str(check)


def test_a_misspelt_store_is_named(db, listener, settings):
    settings.PRISM_RECALL_STORE = "neo"
    assert operations.check_copy()[0].detail == "PRISM_RECALL_STORE names no store."
