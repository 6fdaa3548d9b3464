"""What a Celery worker does beside its jobs: it shows that it is alive, and may leave when idle."""

import signal
import sys
import time
from typing import Any

from celery import bootsteps, signals
from celery.worker import state
from django.conf import settings
from django.db import connection

from prism_core import jobs
from prism_core.broker import app
from prism_host.launcher import demand
from prism_site.preparation import is_schema_current
from projects import health

# A worker counts as hung once every one of its threads has been on one task for this long.
STUCK_SECONDS = 60 * 60


@signals.worker_init.connect
def require_current_schema(**_: Any) -> None:
    """An upgrade may have replaced the code since the supervisor started and migrated."""
    if settings.PRISM_SUPERVISED:
        is_current = is_schema_current()
        connection.close()
        if not is_current:
            sys.exit("Prism was upgraded while it ran. Run `prism down`, then `prism up --detach`.")


@signals.worker_ready.connect
def start(**_: Any) -> None:
    # A thread that embeds needs Python's lock only for moments, and by default waits 5 ms for it
    # while a job in pure Python runs. That is as long as embedding a short note takes.
    sys.setswitchinterval(0.0005)
    if not settings.PRISM_SUPERVISED:
        jobs.start_chores()


class Pulse(bootsteps.StartStopStep):
    """Beats in the loop that takes messages, so it stops if that loop hangs or loses Redis."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    _timer: Any = None

    def start(self, parent: Any) -> None:
        if settings.PRISM_SUPERVISED:
            # However long it took to connect, it stays for the messages that it was started for.
            demand.ask_for_worker(settings.PRISM_HOME)
        beat(parent.pool.limit)
        seconds = health.WORKER_BEATS_EVERY.total_seconds()
        self._timer = parent.timer.call_repeatedly(seconds, beat, [parent.pool.limit])

    def stop(self, parent: Any) -> None:
        if self._timer:
            self._timer.cancel()


def beat(threads: int) -> None:
    long_ago = time.time() - STUCK_SECONDS
    started = [request.time_start for request in list(state.active_requests)]
    if sum(moment < long_ago for moment in started if moment) < threads:
        health.note_worker_alive()
    if not settings.PRISM_SUPERVISED:
        return
    if state.reserved_requests:
        demand.ask_for_worker(settings.PRISM_HOME)
    elif not demand.is_worker_wanted(settings.PRISM_HOME):
        signal.raise_signal(signal.SIGTERM)


for name, work in jobs.TASKS.items():
    app.task(name=name)(work)
app.steps["consumer"].add(Pulse)
