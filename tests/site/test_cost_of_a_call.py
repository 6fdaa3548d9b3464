"""What a usual write and recall ask of the database, and what waits until after the answer."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.index import cache


@pytest.fixture
def post(transactional_db, api, pid):
    client = api()

    def post(verb, **arguments):
        with CaptureQueriesContext(connection) as statements:
            answer = client.post(
                f"/api/v1/verbs/{verb}", arguments | {"pid": pid}, "application/json"
            )
        assert answer.status_code == 200
        return answer.json(), [each["sql"] for each in statements]

    post("prism_remember", text="The ferry service listens on port 8080.")
    return post


def test_a_write_and_a_recall_make_few_statements(post):
    text = "The ferry service now listens on port 9090."
    stored, writing = post("prism_remember", text=text, request_id="moved")
    # The first recall also fills the process's caches.
    for _ in range(2):
        recalled, reading = post("semantic_recall", query="Which port does the ferry listen on?")

    assert stored["may_replace"]
    assert any("later" in hit for hit in recalled["results"])
    assert len(writing) <= 22, writing
    assert len(reading) <= 9, reading


def test_a_write_is_taken_into_the_index_before_the_next_call(post, project):
    assert cache._cached[project.namespace].size == 1


def test_a_failure_after_the_answer_leaves_the_write_whole(post, monkeypatch, caplog):
    current_shards = cache.current_shards

    def fail_after_the_commit(*arguments):
        if not connection.in_atomic_block:
            raise OSError("injected")
        return current_shards(*arguments)

    with monkeypatch.context() as faulty:
        faulty.setattr(cache, "current_shards", fail_after_the_commit)
        stored, _ = post("prism_remember", text="Walruses sleep on the pier.")

    assert "injected" in caplog.text
    assert post("semantic_recall", query="walruses")[0]["results"][0]["id"] == stored["id"]
