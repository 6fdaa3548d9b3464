from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from threading import Event

import psycopg
import pytest
from django.conf import settings
from django.db import OperationalError, connection
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError
from redis import Redis

from prism_core import broker, jobs
from prism_core.models import Job
from prism_host.protocol.errors import ConflictError, PrismError
from tests.fixtures import AGENT, OPERATOR

FAULTS = {
    "refusal": ConflictError("busy", "It is busy.", "Wait."),
    "bug": ValueError("a private text"),
    "outage": OperationalError("the server closed the connection"),
    "unwrapped outage": psycopg.OperationalError("the server closed the connection"),
}
started, may_finish = Event(), Event()


@pytest.fixture(autouse=True)
def _nothing_started():
    started.clear()
    may_finish.clear()


@jobs.job("test.add", present=lambda caller, result: result | {"for": caller.name})
def add(run, a=1, b=1, fault=None):
    run.report(1, 2, "adding")
    if fault:
        raise FAULTS[fault]
    return {"sum": a + b}


@jobs.job("test.slow")
def slow(run):
    started.set()
    may_finish.wait(10)


@jobs.job("test.single", one_at_a_time=True)
def single(run):
    started.set()
    may_finish.wait(10)


@pytest.mark.django_db(transaction=True)
def test_a_second_job_of_a_single_kind_stays_queued_and_takes_no_thread(monkeypatch):
    def run_first():
        jobs.run_job(first.id)
        connection.close()

    monkeypatch.setattr(jobs, "_announce", lambda job_id: False)
    first, second = (jobs.enqueue(AGENT, single) for _ in range(2))
    with ThreadPoolExecutor() as pool:
        pool.submit(run_first)
        assert started.wait(10)
        jobs.run_job(second.id)
        assert jobs.enqueue_once(AGENT, single) == second
        may_finish.set()
    jobs.run_job(second.id)
    assert [(job.status, job.attempts) for job in Job.objects.all()] == [("succeeded", 1)] * 2


def test_a_job_is_followed_from_queued_to_its_result(call):
    job = jobs.enqueue(AGENT, add, a=2, b=3)
    assert jobs.await_answer(AGENT, job.id, 0) == {"job_id": str(job.id), "status": "queued"}

    jobs.run_job(job.id)

    described = call("prism_job", job_id=str(job.id))
    assert (described["status"], described["result"]) == ("succeeded", {"sum": 5, "for": "agent"})
    assert described["progress"] == {"done": 2, "total": 2, "step": "adding"}


@pytest.mark.parametrize(
    ("fault", "status", "code"), [("refusal", 409, "busy"), ("bug", 500, "internal_error")]
)
def test_a_failed_job_answers_with_its_error_and_no_raw_text(db, fault, status, code):
    job = jobs.enqueue(AGENT, add, fault=fault)
    jobs.run_job(job.id)

    with pytest.raises(PrismError) as caught:
        jobs.await_answer(AGENT, job.id, 0)
    assert (caught.value.status, caught.value.code) == (status, code)
    assert "private" not in str(Job.objects.get().error)


@pytest.mark.parametrize("fault", ["outage", "unwrapped outage"])
def test_an_interrupted_job_runs_again_but_not_for_ever(db, fault):
    job = jobs.enqueue(AGENT, add, fault=fault)
    for _ in range(jobs.MOST_ATTEMPTS):
        with pytest.raises(type(FAULTS[fault])):
            jobs.run_job(job.id)
    jobs.run_job(job.id)

    assert Job.objects.get().error["code"] == "job_abandoned"


@pytest.mark.django_db(transaction=True)
def test_spare_messages_do_not_run_a_job_twice():
    job = jobs.enqueue(AGENT, slow)
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: (jobs.run_job(job.id), connection.close()))
        assert started.wait(10)
        jobs.run_job(job.id)
        may_finish.set()
    jobs.run_job(job.id)

    job.refresh_from_db()
    assert (job.status, job.attempts) == ("succeeded", 1)


def test_the_sweep_sends_what_redis_missed(db, django_capture_on_commit_callbacks, monkeypatch):
    def refuse(*arguments, **options):
        raise BrokerError

    redis = Redis.from_url(settings.REDIS_URL)
    redis.flushall()
    with monkeypatch.context() as fault:
        fault.setattr(broker.app, "send_task", refuse)
        with django_capture_on_commit_callbacks(execute=True):
            job = jobs.enqueue(AGENT, add)
    Job.objects.update(announced_at=timezone.now() - timedelta(minutes=1))

    jobs.announce_stalled()
    jobs.announce_stalled()

    (message,) = redis.lrange("prism:prism", 0, -1)
    assert str(job.id).encode() in message


def test_the_same_work_waits_only_once(db):
    waiting = jobs.enqueue_once(AGENT, add, a=1)

    assert jobs.enqueue_once(AGENT, add, a=1) == waiting
    assert jobs.enqueue_once(AGENT, add, a=2) != waiting
    jobs.run_job(waiting.id)
    assert jobs.enqueue_once(AGENT, add, a=1) != waiting


def test_jobs_are_hidden_from_those_whom_they_do_not_concern(call, pid, other_pid):
    theirs = str(jobs.enqueue(AGENT, add, pid=other_pid).id)
    servers = str(jobs.enqueue(OPERATOR, add).id)

    assert call.by(replace(AGENT, tied_to=pid)).refused("prism_job", job_id=theirs).status == 404
    assert call.refused("prism_job", job_id=servers).status == 404
