"""The worker's side: running a job exactly once at a time, and the recurring chores."""

import logging
import time
from threading import Thread
from typing import Any, NoReturn
from uuid import UUID

from django.db import InterfaceError, OperationalError, connection
from django.db.models import F
from django.utils import timezone

from prism_core.database_errors import refusal_in
from prism_core.jobs.kinds import CHORES, KINDS, Chore, Run
from prism_core.locks import try_lock
from prism_core.models import Job
from prism_host.protocol.errors import PrismError, UnavailableError, internal_error

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 10


def run_job(job_id: UUID | str) -> None:
    """Run a job unless it has finished or is running elsewhere. Spare messages are harmless."""
    # The lock dies with its worker, which is how a running job is told from an abandoned one.
    with try_lock(f"job:{job_id}") as acquired:
        unfinished = Job.objects.filter(id=job_id, finished_at=None)
        if acquired and unfinished.update(status=Job.Status.RUNNING, attempts=F("attempts") + 1):
            outcome = _attempt(unfinished.get())
            unfinished.update(finished_at=timezone.now(), **outcome)


def start_chores() -> None:
    """A thread for each, so that a slow chore delays no other."""
    for chore in CHORES:
        Thread(target=_repeat, args=[chore], name=chore.work.__name__, daemon=True).start()


def _repeat(chore: Chore) -> NoReturn:
    while True:
        try:
            chore.work()
        except Exception:
            logger.exception("The chore %s failed", chore.work.__name__)
        finally:
            connection.close()
        time.sleep(chore.interval.total_seconds())


def _attempt(job: Job) -> dict[str, Any]:
    if job.attempts > MOST_ATTEMPTS:
        return _failure(
            UnavailableError(
                "job_abandoned",
                f"The job was interrupted {MOST_ATTEMPTS} times.",
                "See the worker's log, then ask for the work again.",
            )
        )
    try:
        result = KINDS[job.kind].work(Run(job), **job.parameters)
    except (OperationalError, InterfaceError) as error:
        if refusal := refusal_in(error):
            return _failure(refusal)
        # Not the job's fault: it stays unfinished, and the sweep brings it back.
        raise
    except PrismError as error:
        return _failure(error)
    except Exception:
        logger.exception("Job %s failed", job.id)
        return _failure(internal_error())
    return {"status": Job.Status.SUCCEEDED, "result": result, "done": F("total")}


def _failure(error: PrismError) -> dict[str, Any]:
    return {"status": Job.Status.FAILED, "error_status": error.status, **error.as_json()}
