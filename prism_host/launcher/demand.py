"""Tells the supervisor when there is work, since an idle worker would double the server's memory.

Whoever queues a message touches a file, and so does a worker while it is busy. The supervisor keeps
a worker running while that file is fresh, and the worker leaves once it is not. A message that is
queued while the worker leaves makes the file fresh again, so another worker comes.
"""

import time
from contextlib import suppress
from pathlib import Path

from prism_host.local.home import Home

# Long enough for one job to lead to the next, as an import does to embedding and then to pairing.
IDLE_SECONDS = 10


def ask_for_worker(home: Home) -> None:
    with suppress(OSError):  # The sweep asks again, and `prism doctor` tells of jobs that wait.
        _file(home).touch(mode=0o600)


def is_worker_wanted(home: Home) -> bool:
    try:
        # A clock that was set back must not keep it fresh.
        return abs(time.time() - _file(home).stat().st_mtime) < IDLE_SECONDS
    except OSError:
        return False


def clear_demand(home: Home) -> None:
    _file(home).unlink(missing_ok=True)


def _file(home: Home) -> Path:
    return home.path / "worker-wanted"
