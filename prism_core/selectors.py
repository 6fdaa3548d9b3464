from uuid import UUID

from django.db.models import Q, QuerySet

from prism_core.caller import Caller, Role
from prism_core.models import Job
from prism_host.protocol.errors import NotFoundError


def visible_jobs(caller: Caller) -> QuerySet[Job]:
    jobs = Job.objects.all()
    if caller.tied_to:
        jobs = jobs.filter(Q(pid=caller.tied_to) | Q(tied_to=caller.tied_to))
    if not caller.has_role(Role.OPERATOR):
        # An operator's work on the whole server, such as a backup, is for operators to see.
        jobs = jobs.exclude(pid="", role=Role.OPERATOR)
    return jobs


def unseen_failures(caller: Caller) -> QuerySet[Job]:
    return visible_jobs(caller).filter(status=Job.Status.FAILED, dismissed_at=None)


def get_job(caller: Caller, job_id: UUID) -> Job:
    if job := visible_jobs(caller).filter(id=job_id).first():
        return job
    raise NotFoundError(
        "job_not_found", f"There is no job {job_id}.", "Use the job_id that the call answered with."
    )
