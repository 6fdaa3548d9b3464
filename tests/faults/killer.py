"""Kills processes of one server, and only those that descend from its supervisor."""

import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from prism_host.launcher.state import SUPERVISOR, State
from tests.support.live_server import eventually

# Each is a service of the supervisor's and, for one of its children, a word of that one's title.
VICTIMS = {
    "web master": ("web", None),
    "web worker": ("web", "gunicorn"),
    "Celery worker": ("worker", None),
    "Redis": ("redis", None),
    "PostgreSQL postmaster": ("postgres", None),
    "PostgreSQL backend": ("postgres", "[local]"),
}
_PATIENCE_SECONDS = 300


class Killer:
    def __init__(self, server):
        self.home = server.home
        # Each victim's name, and when it died.
        self.kills = []
        self._ever_seen = set()

    def run(self, random, seconds, rounds, is_serving_since):
        """Kill each victim once a round. A slow machine takes longer, and is spared nothing."""
        names = [name for _ in range(rounds) for name in random.sample(list(VICTIMS), len(VICTIMS))]
        start = last = time.monotonic()
        for number, name in enumerate(names):
            # Most kills meet a server at work. Every third meets one that is still recovering.
            is_aftershock, share = number % 3 == 2, random.random()
            if is_aftershock:
                time.sleep(share)
            else:
                _sleep_until(start + seconds * (number + share) / len(names))
                eventually(partial(is_serving_since, last), _PATIENCE_SECONDS)
            eventually(partial(self._kill, *VICTIMS[name], share), _PATIENCE_SECONDS)
            self.kills.append((name, last := time.monotonic()))
        _sleep_until(start + seconds)
        eventually(partial(is_serving_since, last), _PATIENCE_SECONDS)

    def orphans(self):
        """What once ran under the supervisor, or works in its home, and is not under it now."""
        at_home = {
            process
            for process in psutil.process_iter(["cwd"])
            if Path(process.info["cwd"] or "/").is_relative_to(self.home.path)
        }
        strays = (self._ever_seen | at_home) - self._family()
        return [title for process in strays if (title := _title(process))]

    def _kill(self, service, child_title, share):
        """False while the victim is still away after an earlier kill."""
        family = self._family()
        self._ever_seen |= family
        # No worker runs until there is a job.
        known = State.read(self.home).processes.get(service)
        victim = known and known.find()
        with suppress(psutil.NoSuchProcess):
            if victim and child_title:
                children = [each for each in victim.children() if child_title in _title(each)]
                victim = children[int(share * len(children))] if children else None
            if victim in family:
                victim.kill()
                return True
        return False

    def _family(self):
        known = State.read(self.home).processes.get(SUPERVISOR)
        supervisor = known and known.find()
        return {supervisor, *supervisor.children(recursive=True)} if supervisor else set()


def _sleep_until(moment):
    time.sleep(max(0, moment - time.monotonic()))


def _title(process):
    """Empty for one that has ended."""
    with suppress(psutil.NoSuchProcess):
        return " ".join(process.cmdline()) if process.is_running() else ""
    return ""
