"""How a worker shows that it is alive, and what `prism doctor` makes of that."""

import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
from celery.worker import state
from django.utils import timezone

from prism_core import jobs
from prism_core.caller import Caller
from prism_core.models import Job
from prism_host.protocol.health import ANY_WORKER_KEY, own_worker_key
from prism_site import worker
from projects import health
from projects.redis_client import redis
from tests.support.command import run_in_process


@pytest.fixture
def is_reported_well(db, monkeypatch):
    monkeypatch.setattr(health, "_WORKER_DUE_AT", 0)
    redis().delete(ANY_WORKER_KEY, own_worker_key())
    return lambda: {each.name: each.ok for each in health.check_services()}["Worker"]


def test_a_worker_that_stops_beating_is_reported(is_reported_well):
    assert not is_reported_well()
    worker.beat(threads=4)
    assert is_reported_well()
    assert 0 < redis().ttl(ANY_WORKER_KEY) <= 8


@pytest.mark.parametrize(("hours", "is_well"), [([2, 2], False), ([2, 0.5], True), ([2], True)])
def test_a_worker_is_hung_once_all_its_threads_are_stuck(
    is_reported_well, monkeypatch, hours, is_well
):
    running = [SimpleNamespace(time_start=time.time() - 3600 * each) for each in hours]
    monkeypatch.setattr(state, "active_requests", running)
    worker.beat(threads=2)
    assert is_reported_well() == is_well


def test_under_a_supervisor_no_worker_is_missed_until_a_job_has_waited(is_reported_well, settings):
    settings.PRISM_SUPERVISED = True
    jobs.enqueue(Caller.on_server(), jobs.KINDS["daily_backup"])
    assert is_reported_well()
    Job.objects.update(created_at=timezone.now() - timedelta(seconds=30))
    assert not is_reported_well()


def test_the_health_check_asks_for_this_hosts_own_worker(is_reported_well, settings, tmp_path):
    home = settings.PRISM_HOME
    stores = {"PRISM_DATABASE_URL": home.database_url, "PRISM_REDIS_URL": home.redis_url}
    env = stores | {"PRISM_HOME": str(tmp_path)}

    def check(**changes):
        return run_in_process(["serve", "check-worker"], cwd=tmp_path, input="", env=env | changes)

    redis().set(ANY_WORKER_KEY, 1, ex=8)
    assert "No worker on this host" in check().stderr
    worker.beat(threads=4)
    assert check().returncode == 0
    assert "does not answer" in check(PRISM_REDIS_URL=f"unix://{tmp_path}/gone").stderr
