"""The files that large shards are mapped from, with the bar for "large" set at three passages."""

import random
import shutil
import stat
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from django.db import connection, transaction

from memory.index import cache, embedder, files, state, upkeep, writer
from memory.index.shard import Shard, packed
from memory.models import Erasure, Passage, Record
from prism_core.dispatch import call_verb
from prism_core.models import Job
from projects.models import Project
from tests.fixtures import OPERATOR, run_jobs
from tests.memory.recalling import Memory

WORDS = ("walrus", "lunch", "cache", "deploy", "ticket", "garden", "socket", "winter")
SECRET = "The zanzibar quokka hums."


@pytest.fixture
def memory(transactional_db, pid, monkeypatch):
    monkeypatch.setattr(cache, "FEWEST_SAVED", 3)
    shutil.rmtree(files.folder(), ignore_errors=True)
    memory = Memory(lambda verb, **arguments: call_verb(OPERATOR, verb, arguments), pid)
    for word in WORDS[:4]:
        memory.store(f"A note on the {word}.", thread="first")
    assert memory.hits("walrus")
    yield memory
    shutil.rmtree(files.folder(), ignore_errors=True)


@pytest.fixture
def loads(monkeypatch):
    """How many rows each load from the database has read."""
    counts = []
    monkeypatch.setattr(
        cache, "load", lambda *given: counts.append(state.load(*given)) or counts[-1]
    )
    return counts


def restart():
    cache._cached.clear()
    files._sound.clear()


def current(memory):
    return cache.current_shards([f"project:{memory.pid}"], embedder.load().signature)[0]


def assert_like_a_fresh_build(shard):
    fresh = Shard(shard.namespace, shard.model)
    state.load(fresh, None)
    assert shard.totals == fresh.totals
    actual, expected = shard.as_arrays(), fresh.as_arrays()
    assert actual.keys() == expected.keys()
    for name, array in expected.items():
        # A shard that has never had a vector does not know their width.
        if array.size or actual[name].any():
            np.testing.assert_array_equal(actual[name], array, name, strict=True)


def traces_of(memory, record_id):
    """The bytes by which the index would know the record."""
    shard = current(memory)
    number = shard.record_numbers(packed([Record.objects.get(id=record_id).id]))
    passage = shard.passages_of(number)[0]
    term = writer.terms.hashed(writer.terms.analyse("zanzibar"))
    return [each.tobytes() for each in (shard.codes[passage], shard.signs[passage], term)]


def held_in_files(traces):
    return [any(trace in path.read_bytes() for path in files.all_paths()) for trace in traces]


def stored_secret(memory):
    secret = memory.store(SECRET)
    for word in WORDS[4:]:
        memory.store(f"A note on the {word}.")
    traces = traces_of(memory, secret)
    assert all(held_in_files(traces))
    return secret, traces


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_writes_forgets_and_restarts_equals_a_fresh_build(memory, monkeypatch, seed):
    chance, ids, other_process = random.Random(seed), [], {}

    def write():
        text = f"{' '.join(chance.choices(WORDS, k=3))} {len(ids)}. " * chance.choice([1, 1, 60])
        with monkeypatch.context() as patch:
            patch.setattr(writer, "MOST_EMBEDDED_AT_ONCE", chance.choice([0, 50]))
            ids.append(memory.store(text, thread=chance.choice(["", "first", "second"])))

    def forget():
        if left := list(Record.objects.order_by("id")):
            memory.call("prism_record", action="forget", id=str(chance.choice(left).id))

    def index_again():
        with transaction.atomic():
            records = list(Record.objects.order_by("id")[:2])
            writer.remove_records(records)
            writer.add_keywords(records)

    def redate():
        if record := Record.objects.order_by("id").last():
            record.occurred_at = record.created_at - timedelta(days=chance.randrange(9))
            with transaction.atomic():
                record.save()
                writer.redate(record)

    def change_process():
        nonlocal other_process
        mine, other_process = other_process, cache._cached
        monkeypatch.setattr(cache, "_cached", mine)

    steps = [write] * 4 + [forget, forget, index_again, redate, run_jobs, restart, change_process]
    for step in chance.choices(steps, k=30):
        step()
        if chance.random() < 0.6:
            assert_like_a_fresh_build(current(memory))
    assert_like_a_fresh_build(current(memory))


def test_a_restart_and_a_forget_read_only_what_is_new(memory, loads):
    forgotten = memory.store("One more.")
    before = memory.hits("walrus")
    restart()
    loads.clear()
    assert memory.hits("walrus") == before
    memory.call("prism_record", action="forget", id=forgotten)
    assert forgotten not in memory.ids("one more")
    assert sum(loads) == 1


def test_only_the_owner_can_read_them(memory):
    modes = {stat.S_IMODE(path.stat().st_mode) for path in files.all_paths()}
    assert (stat.S_IMODE(files.folder().stat().st_mode), modes) == (0o700, {0o600})


def test_forgetting_has_erased_from_the_file_when_it_answers(memory):
    secret, traces = stored_secret(memory)
    restart()
    memory.call("prism_record", action="forget", id=secret)
    assert files.all_paths()
    assert not any(held_in_files(traces))


def test_the_worker_erases_what_a_killed_forget_left(memory, monkeypatch):
    secret, traces = stored_secret(memory)
    monkeypatch.setattr(cache, "drop_erased", lambda namespace: None)
    memory.call("prism_record", action="forget", id=secret)
    (path,) = files.all_paths()
    shutil.copy(path, path.with_name(".half-written.tmp"))
    upkeep.clean_files()
    assert files.all_paths() == [path]
    assert not any(held_in_files(traces))


def test_a_full_disk_fails_neither_recall_nor_erasing(memory, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    secret, _ = stored_secret(memory)
    monkeypatch.setattr(files, "write", refuse)
    memory.call("prism_record", action="forget", id=secret)
    assert secret not in memory.ids(SECRET)
    assert files.all_paths() == []
    assert_like_a_fresh_build(current(memory))


def test_recall_works_where_the_folder_cannot_be_made(memory):
    before = memory.hits("walrus")
    shutil.rmtree(files.folder())
    files.folder().touch()
    restart()
    try:
        assert memory.hits("walrus") == before
        memory.call("prism_record", action="forget", id=before[0]["id"])
        upkeep.clean_files()
        assert_like_a_fresh_build(current(memory))
    finally:
        files.folder().unlink()


def test_a_damaged_file_is_made_again(memory):
    (path,) = files.all_paths()
    whole, codes = path.read_bytes(), files.header_of(path).arrays["codes"].offset
    flipped = whole[:codes] + bytes([whole[codes] ^ 1]) + whole[codes + 1 :]
    for damaged in (b"", whole[:-1], whole[: len(whole) // 2], flipped, whole[64:]):
        restart()
        path.unlink()
        path.write_bytes(damaged)
        assert files.read(path) is None
        assert_like_a_fresh_build(current(memory))
        assert files.read(path)


def test_a_file_that_does_not_show_this_database_is_not_used(memory):
    shard = current(memory)
    now = state.state_of(shard.namespace)
    wrong = shard.without(shard.record_ids[:1])
    other_model, other_rows = (shard.without(shard.record_ids[:1]) for _ in range(2))
    other_model.model = "another model"
    other_rows.passage_ids[-1] += 1000
    for stored, when in [
        (other_model, now),
        (other_rows, now),
        (wrong, now._replace(snapshot=f"{2**40}:{2**40}:")),
        (wrong, now._replace(erasures=1, last_erasure=1)),
    ]:
        files.write(stored, when)
        restart()
        assert_like_a_fresh_build(current(memory))


def test_a_change_to_every_passage_is_read_afresh(memory):
    Passage.objects.update(terms=b"")
    Erasure.objects.create(namespace=f"project:{memory.pid}")
    assert current(memory).totals == replace(current(memory).totals, terms=0, worded=0)


def test_a_transaction_sees_its_own_writes_and_leaves_them_in_no_file(memory, loads):
    with transaction.atomic():
        doomed = [memory.store(f"{SECRET} {number}") for number in range(4)]
        assert set(memory.ids("quokka")[:4]) == set(doomed)
        transaction.set_rollback(True)
    assert max(loads) <= 4 + 1
    restart()
    assert_like_a_fresh_build(current(memory))


def test_files_go_after_a_crash_and_with_their_project(memory):
    upkeep.clean_files()
    assert files.all_paths()
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_stat_reset_shared('bgwriter')")  # As recovery from a crash does.
    upkeep.clean_files()
    assert files.all_paths() == []
    current(memory)
    assert files.all_paths()
    Project.objects.update(archived_at=Record.objects.first().created_at)
    upkeep.clean_files()
    assert files.all_paths() == []


def test_a_bulk_write_leaves_a_file_and_analysed_tables(memory, monkeypatch, loads):
    monkeypatch.setattr(upkeep, "MANY_CHANGES", 50)
    notes = [{"text": f"Lunch {number}."} for number in range(60)]
    memory.call("prism_remember_many", pid=memory.pid, records=notes)
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_stat_force_next_flush()")
        upkeep.request_analysis()
        assert Job.objects.filter(kind=upkeep.analyse.name).count() == 1
        run_jobs()
        cursor.execute("SELECT reltuples FROM pg_class WHERE relname = 'memory_record'")
        assert cursor.fetchone() == (64,)
    (path,) = files.all_paths()
    assert files.header_of(path).totals.worded == 64
    assert files.header_of(path).totals.unembedded == 0
