"""Background work: a row first, and a Celery message second."""

import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from threading import Thread
from typing import Any, NoReturn
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from prism_core.caller import Caller, Role
from prism_core.database import OUTAGES, refusal_in, try_lock
from prism_core.models import Job
from prism_core.schemas import JobOut, StillWorking
from prism_core.selectors import unseen_failures
from prism_core.services.audit import audit
from prism_host.local.polling import poll
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import ConflictError, PrismError, UnavailableError, internal_error
from prism_host.protocol.headers import Origin

logger = logging.getLogger(__name__)

TASK_NAME = "prism.run_job"
ANNOUNCED_AGAIN_AFTER = timedelta(seconds=10)
MOST_ATTEMPTS = 10
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Run:
    """One attempt at a job."""

    job: Job

    @property
    def caller(self) -> Caller:
        """Whoever asked for the job, with the rights that they had then."""
        job = self.job
        origin = Origin(job.machine, job.branch, job.commit, identity=job.persona)
        return Caller(job.author, Role(job.role), job.tied_to, origin)

    def report(self, done: int, total: int, step: str = "") -> None:
        """Show progress. Others see it at once only outside a transaction."""
        Job.objects.filter(id=self.job.id).update(done=done, total=total, step=step)


Work = Callable[..., JsonObject | None]
Presenter = Callable[[Caller, JsonObject], JsonObject]


@dataclass(frozen=True)
class JobKind:
    name: str
    work: Work
    present: Presenter | None
    can_retry: bool
    form: str
    one_at_a_time: bool


@dataclass(frozen=True)
class Chore:
    work: Callable[[], None]
    interval: timedelta


KINDS: dict[str, JobKind] = {}
CHORES: list[Chore] = []
# What a worker does for each kind of Celery message.
TASKS: dict[str, Callable[..., None]] = {}


def job(
    name: str,
    *,
    present: Presenter | None = None,
    can_retry: bool = True,
    form: str = "",
    one_at_a_time: bool = False,
) -> Callable[[Work], JobKind]:
    """Declare `work(run, **parameters)`. It runs again after a crash, so it must be repeatable.

    Parameters and result are stored, so they hold ids and never users' text. `present` turns the
    stored result into the answer that callers see. `can_retry=False` is for work that destroys
    something, or whose result only the command that asked can take. `form` names the page on
    which a person can ask for it again with other parameters. With `one_at_a_time`, a second job
    stays queued until the first has ended, and takes no thread from other work.
    """

    def register(work: Work) -> JobKind:
        KINDS[name] = JobKind(name, work, present, can_retry, form, one_at_a_time)
        return KINDS[name]

    return register


def every(interval: timedelta) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Declare a quick check that is made soon after a start, and then at this interval.

    Under `prism up` the web process makes it, and otherwise each worker does.
    Anything slow belongs in a job that the check enqueues.
    """

    def register(work: Callable[[], None]) -> Callable[[], None]:
        CHORES.append(Chore(work, interval))
        return work

    return register


def task(name: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Declare work that is only a message, for `send`. Unlike a job, it can be lost."""
    return lambda work: TASKS.setdefault(name, work)


def send(name: str, *arguments: str) -> bool:
    """False if Redis is out of reach."""
    from prism_core import broker  # Slow to load, and most calls start no job.

    return broker.send(name, list(arguments))


def enqueue(caller: Caller, kind: JobKind, *, pid: str | None = None, **parameters: Any) -> Job:
    """Store a job with the current transaction, and tell a worker once that commits."""
    job = _store(caller, kind, pid, parameters)
    transaction.on_commit(partial(_announce, job.id))
    return job


def run_here(caller: Caller, kind: JobKind, *, pid: str | None = None, **parameters: Any) -> Job:
    """Like `enqueue`, but this thread runs it: for work that takes less than a worker's start.

    If this process dies first, the sweep gives the job to a worker.
    """
    job = _store(caller, kind, pid, parameters)
    transaction.on_commit(partial(run_job, job.id))
    return job


def _store(caller: Caller, kind: JobKind, pid: str | None, parameters: JsonObject) -> Job:
    return Job.objects.create(
        kind=kind.name,
        pid=pid or "",
        parameters=parameters,
        role=caller.role,
        tied_to=caller.tied_to,
        **caller.signature,
    )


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


def is_under_way(kind: JobKind) -> bool:
    """Whether a job of this kind is waiting or running."""
    return Job.objects.filter(kind=kind.name, finished_at=None).exists()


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
    job = poll(
        lambda: Job.objects.get(id=job_id),
        until=lambda job: job.finished_at,
        every=_POLL_SECONDS,
        for_seconds=seconds,
    )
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
    if not (was_sent := send(TASK_NAME, str(job_id))):
        logger.warning("Redis is out of reach; job %s waits for the next sweep", job_id)
    return was_sent


@transaction.atomic
def dismiss_failures(caller: Caller, jobs: Iterable[Job]) -> int:
    """Stop these failed jobs from asking for attention. Returns how many still did."""
    caller.require(Role.OPERATOR, "Dismissing a failed job")
    if failures := list(unseen_failures(caller).filter(id__in=[job.id for job in jobs])):
        Job.objects.filter(id__in=[job.id for job in failures]).update(dismissed_at=timezone.now())
        audit(caller, "job.dismiss", failures)
    return len(failures)


def can_retry(job: Job) -> bool:
    kind = KINDS.get(job.kind)
    return bool(kind and kind.can_retry and job.status == Job.Status.FAILED)


@transaction.atomic
def retry_job(caller: Caller, job: Job) -> Job:
    """Ask for the same work again, with no more rights than it first had."""
    caller.require(Role.OPERATOR, "Retrying a failed job")
    if not can_retry(job):
        raise ConflictError(
            "cannot_retry",
            f"This {job.kind} cannot be retried from here.",
            "Ask for it again in the way that it was started.",
        )
    dismiss_failures(caller, [job])
    asker = replace(Run(job).caller, name=caller.name)
    again = enqueue(asker, KINDS[job.kind], pid=job.pid, **job.parameters)
    audit(caller, "job.retry", [again, job], job.pid)
    return again


@task(TASK_NAME)
def run_job(job_id: UUID | str) -> None:
    """Run a job unless it has finished or is running elsewhere. Spare messages are harmless."""
    unfinished = Job.objects.filter(id=job_id, finished_at=None)
    kind = KINDS.get(unfinished.values_list("kind", flat=True).first() or "")
    # The lock dies with its worker, which is how a running job is told from an abandoned one.
    with try_lock(f"job:{kind.name if kind and kind.one_at_a_time else job_id}") as acquired:
        if acquired and unfinished.update(status=Job.Status.RUNNING, attempts=F("attempts") + 1):
            outcome = _attempt(unfinished.get())
            unfinished.update(finished_at=timezone.now(), **outcome)


def start_chores(*, after: float = 0) -> None:
    """A thread for each, so that a slow chore delays no other."""
    for number, chore in enumerate(CHORES):
        # Out of step with each other, they need only one connection between them.
        arguments = (chore, after + number / len(CHORES))
        Thread(target=_repeat, args=arguments, name=chore.work.__name__, daemon=True).start()


def _repeat(chore: Chore, after: float) -> NoReturn:
    time.sleep(after)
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
    except OUTAGES as error:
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
