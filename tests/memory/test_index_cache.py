"""With real commits, since only committed rows reach the copy that a process keeps."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from django.db import connection, transaction

from memory.index import cache, embedder, embedding, writer
from memory.index.arrays import Postings, Vectors, highest
from memory.models import Record
from prism_core.dispatch import call_verb
from tests.fixtures import OPERATOR, run_jobs
from tests.memory.recalling import Memory
from tests.support.live_server import eventually


@pytest.fixture
def memory(transactional_db, pid):
    memory = Memory(lambda verb, **arguments: call_verb(OPERATOR, verb, arguments), pid)
    memory.store("Lunch is at noon.")
    assert memory.hits("lunch")
    return memory


def test_a_write_that_commits_after_a_later_one_is_still_found(memory):
    has_written, may_commit = threading.Event(), threading.Event()

    def write_slowly():
        try:
            with transaction.atomic():
                slow = memory.store("The slow walrus.")
                has_written.set()
                may_commit.wait(30)
            return slow
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(write_slowly)
        assert has_written.wait(30)
        quick = memory.call("prism_remember", scope="personal", text="The quick walrus.")["id"]
        seen_meanwhile = memory.ids("walrus")
        may_commit.set()
    assert seen_meanwhile[0] == quick
    assert slow.result() not in seen_meanwhile
    assert set(memory.ids("walrus")[:2]) == {quick, slow.result()}


def test_rolled_back_and_forgotten_records_leave_no_trace(memory):
    before = memory.hits("lunch at noon")
    with transaction.atomic():
        doomed = memory.store("Lunch at noon, lunch at noon.")
        assert doomed in memory.ids("lunch")
        transaction.set_rollback(True)
    forgotten = memory.store("Noon is when the walrus is fed.")
    assert forgotten in memory.ids("noon")
    memory.call("prism_record", action="forget", id=forgotten)
    assert memory.hits("lunch at noon") == before


def test_vectors_that_come_later_are_picked_up(memory, monkeypatch):
    monkeypatch.setattr(writer, "MOST_EMBEDDED_AT_ONCE", 0)
    wanted = memory.store("Passwords are hashed with argon2.")
    waiting = memory.ask("argon2")
    assert waiting["results"][0]["id"] == wanted
    assert "still being embedded" in waiting["warnings"][0]
    run_jobs()
    assert memory.ids("protecting login credentials")[0] == wanted


def test_a_copy_that_grew_step_by_step_answers_like_a_fresh_one(memory, monkeypatch):
    for step in range(12):
        memory.store(f"Step {step} of the lunch plan{'?' * (step % 2)}", thread=f"t{step % 3}")
        grown = memory.hits("lunch step 3")
    monkeypatch.setattr(cache, "MOST_PASSAGES_HELD", 0)
    memory.ask("lunch", namespace="global:personal")
    assert list(cache._cached) == ["global:personal"]
    assert memory.hits("lunch step 3") == grown


def test_vectors_at_one_byte_keep_their_cosines():
    exact = np.random.default_rng(0).normal(size=(2500, 384)).astype(np.float32)
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    assert np.allclose(Vectors.of(exact).cosines(exact[0]), exact @ exact[0], atol=0.003)
    estimates = (Vectors.of(exact).agreements(exact[0]) - 192) / Vectors.of(exact).signs_a_cosine
    assert np.abs(estimates - exact @ exact[0])[1:].mean() < 0.06


def test_postings_keep_every_occurrence_in_a_few_runs():
    postings = Postings()
    for row in range(100):
        postings = postings.plus(np.array([7, 7, 2**32 - 1], np.uint32), np.full(3, row))
    _, rows, times = zip(*postings.find(np.array([7], np.uint32)), strict=True)
    assert np.concatenate(rows).tolist() == list(range(100))
    assert np.concatenate(times).tolist() == [2] * 100
    assert len(postings.runs) < 8


@pytest.mark.parametrize("kinds_of_value", [2, 50, 10**6])
@pytest.mark.parametrize("count", [1, 100, 3000, 30_000])
def test_the_highest_values_are_found_and_the_later_of_equal_ones(kinds_of_value, count):
    values = np.random.default_rng(count).integers(kinds_of_value, size=20_000).astype(np.float32)
    expected = values.argsort(kind="stable")[-count:]
    assert sorted(highest(values, count, above=0)) == sorted(expected[values[expected] > 0])


def test_a_slow_embedding_holds_up_no_other_writer_and_is_there_when_answered(memory, monkeypatch):
    embed, may_finish = embedder.Embedder.embed, threading.Event()

    def slowly(self, text):
        assert "walrus" not in text or may_finish.wait(30)
        return embed(self, text)

    def write_slowly():
        with closing(connection):
            return memory.store("A walrus that takes its time.")

    monkeypatch.setattr(embedder.Embedder, "embed", slowly)
    monkeypatch.setattr(writer, "_LONGEST_WAIT_SECONDS", 0.1)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(write_slowly)
        eventually(lambda: Record.objects.filter(text="A walrus that takes its time.").exists())
        memory.store("The quick hare.")
        assert not slow.done()
        may_finish.set()
    assert memory.ids("sluggish sea mammal")[0] == slow.result()
    assert not embedding.pending().exists()


def test_a_copy_is_loaded_again_after_the_database_has_crashed(memory, project):
    def loaded():
        return cache.current_shards([project.namespace], embedder.load().signature)[0].record_ids

    before = loaded()
    assert loaded() is before
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_stat_reset_shared('bgwriter')")  # As recovery from a crash does.
    assert loaded() is not before
    assert loaded().tolist() == before.tolist()
