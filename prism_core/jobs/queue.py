"""Asking for background work, and waiting for it."""

import logging
import time
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from celery import current_app
from django.db import transaction
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError

from prism_core.caller import Caller
from prism_core.jobs.kinds import KINDS, JobKind
from prism_core.models import Job
from prism_core.schemas import JobOut, StillWorking
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import PrismError

logger = logging.getLogger(__name__)

TASK_NAME = "prism.run_job"
ANNOUNCED_AGAIN_AFTER = timedelta(seconds=10)
_POLL_SECONDS = 0.05


def enqueue(caller: Caller, kind: JobKind, *, pid: str | None = None, **parameters: Any) -> Job:
    """Store a job with the current transaction, and tell a worker once that commits."""
    job = Job.objects.create(
        kind=kind.name,
        pid=pid or "",
        parameters=parameters,
        role=caller.role,
        tied_to=caller.tied_to,
        **caller.signature,
    )
    transaction.on_commit(partial(_announce, job.id))
    return job


@transaction.atomic(savepoint=False)
def enqueue_once(
    caller: Caller, kind: JobKind, *, pid: str | None = None, **parameters: Any
) -> Job:
    """Like `enqueue`, unless the same job is still waiting to start."""
    waiting = Job.objects.filter(
        kind=kind.name,
        pid=pid or "",
        parameters=parameters,
        status=Job.Status.QUEUED,
        finished_at=None,
    )
    # The row lock holds that job back until our own writes are there for it to see.
    job = waiting.select_for_update(skip_locked=True).first()
    return job or enqueue(caller, kind, pid=pid, **parameters)


def announce_stalled() -> None:
    """Send the message again for jobs that may have lost theirs, or their worker."""
    now = timezone.now()
    stalled = Job.objects.filter(finished_at=None, announced_at__lt=now - ANNOUNCED_AGAIN_AFTER)
    for job_id in stalled.order_by("id").values_list("id", flat=True):
        if not _announce(job_id):
            return
        Job.objects.filter(id=job_id).update(announced_at=now)


def await_answer(caller: Caller, job_id: UUID | str, seconds: float) -> JsonObject:
    """The job's result, or its error raised, or else where to ask later."""
    deadline = time.monotonic() + seconds
    job = Job.objects.get(id=job_id)
    while job.finished_at is None and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        job.refresh_from_db()
    if job.finished_at is None:
        return StillWorking.model_validate({"job_id": job.id, "status": job.status}).as_json()
    if job.error:
        raise PrismError.from_json({"error": job.error}, job.error_status or PrismError.status)
    return describe(caller, job).result or {}


def describe(caller: Caller, job: Job) -> JobOut:
    kind = KINDS.get(job.kind)
    if kind and kind.present and job.result:
        return JobOut.of(job, kind.present(caller, job.result))
    return JobOut.of(job)


def _announce(job_id: UUID) -> bool:
    try:
        current_app.send_task(TASK_NAME, [str(job_id)], retry=False, ignore_result=True)
    except BrokerError:
        logger.warning("Redis is out of reach; job %s waits for the next sweep", job_id)
        return False
    return True
