"""What apps declare in their `tasks` module: kinds of job, and chores that recur."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from prism_core.caller import Caller, Role
from prism_core.models import Job
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.headers import Origin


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


@dataclass(frozen=True)
class Chore:
    work: Callable[[], None]
    interval: timedelta


KINDS: dict[str, JobKind] = {}
CHORES: list[Chore] = []


def job(name: str, *, present: Presenter | None = None) -> Callable[[Work], JobKind]:
    """Declare `work(run, **parameters)`. It runs again after a crash, so it must be repeatable.

    Parameters and result are stored, so they hold ids and never users' text. `present` turns the
    stored result into the answer that callers see.
    """

    def register(work: Work) -> JobKind:
        KINDS[name] = JobKind(name, work, present)
        return KINDS[name]

    return register


def every(interval: timedelta) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Declare a quick check that each worker makes at its start and then at this interval.

    Anything slow belongs in a job that the check enqueues.
    """

    def register(work: Callable[[], None]) -> Callable[[], None]:
        CHORES.append(Chore(work, interval))
        return work

    return register
