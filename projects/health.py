"""The services that every part of the server needs."""

import time
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.utils import timezone

from prism_core.models import Job
from prism_host.protocol.health import ANY_WORKER_KEY, Check, own_worker_key
from projects import hooks
from projects.redis_client import redis, unless_redis_is_down

WORKER_BEATS_EVERY = timedelta(seconds=2)

_LONGEST_SILENCE = timedelta(seconds=8)
_STARTS_WITHIN = timedelta(seconds=20)
# The worker may start beside this process, and take longer about it.
_WORKER_DUE_AT = time.monotonic() + _STARTS_WITHIN.total_seconds()
_LONGEST_WAIT = timedelta(seconds=60)
_RESTART = "Run `prism down`, then `prism up --detach`. The logs are in PRISM_HOME/logs."


def check_all() -> list[Check]:
    """Those of every app."""
    return [check for found in hooks.health_checks() for check in found]


def check_services() -> list[Check]:
    return [_database(), _redis(), _worker(), _jobs()]


def note_worker_alive() -> None:
    with unless_redis_is_down():
        for key in (ANY_WORKER_KEY, own_worker_key()):
            redis().set(key, 1, ex=_LONGEST_SILENCE)


def _database() -> Check:
    with connection.cursor() as cursor:
        cursor.execute("SHOW server_version")
        return Check("Database", True, f"PostgreSQL {cursor.fetchone()[0]}")


def _redis() -> Check:
    with unless_redis_is_down():
        return Check("Redis", True, f"Redis {redis().info('server')['redis_version']}")
    return Check("Redis", False, "No answer: memory works, but jobs wait.", _RESTART)


def _worker() -> Check:
    overdue = Job.objects.filter(finished_at=None, created_at__lt=timezone.now() - _STARTS_WITHIN)
    if settings.PRISM_SUPERVISED and not overdue.exists():
        return Check("Worker", True, "Runs whenever there are jobs")
    with unless_redis_is_down():
        if redis().exists(ANY_WORKER_KEY):
            return Check("Worker", True, "Running")
    if time.monotonic() < _WORKER_DUE_AT:
        return Check("Worker", True, "Starting")
    return Check("Worker", False, "None answers: clones, imports and embeddings wait.", _RESTART)


def _jobs() -> Check:
    queued = Job.objects.filter(finished_at=None, status=Job.Status.QUEUED)
    if stuck := queued.filter(created_at__lt=timezone.now() - _LONGEST_WAIT).count():
        return Check("Jobs", False, f"{stuck} have waited over a minute for a worker.", _RESTART)
    return Check("Jobs", True, f"{queued.count()} waiting")
