import os
import sys
from typing import Any

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "prism_site.settings")
# The web process runs the checks; here they would only load every view.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("prism")
app.config_from_object("django.conf:settings", namespace="CELERY")
# Otherwise only the thread that made the app would find it.
app.set_default()


@signals.worker_ready.connect
def start_chores(**_: Any) -> None:
    """Threads in each worker, which spare the memory of a Celery beat process."""
    from prism_core.jobs import runner  # Needs the apps loaded.

    runner.start_chores()


@signals.worker_ready.connect
def share_the_interpreter(**_: Any) -> None:
    """A thread that embeds needs Python's lock only for moments, and by default waits 5 ms for it
    while a job in pure Python runs. That is as long as embedding a short note takes.
    """
    sys.setswitchinterval(0.0005)
