from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from prism_core import jobs
from prism_core.jobs import every
from prism_core.models import Job
from prism_core.services import receipts, sign_in

FINISHED_JOBS_KEPT_FOR = timedelta(days=90)


@every(timedelta(seconds=5))
def sweep_jobs() -> None:
    jobs.announce_stalled()


@every(timedelta(hours=6))
def delete_expired_rows() -> None:
    receipts.delete_expired()
    sign_in.delete_expired()
    SessionStore.clear_expired()
    Job.objects.filter(finished_at__lt=timezone.now() - FINISHED_JOBS_KEPT_FOR).delete()
