"""`prism hook`: what Claude Code runs by itself. A hook never fails, waits long or starts Prism.

It loads little until it knows that it is in a project, and loading counts against its time.
"""

import io
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from prism_host.local.calls import WorkingFolder
from prism_host.local.locate import find_root, pid_of
from prism_host.protocol.errors import PrismError

# Two seconds, less what ending the process takes on a busy machine.
_PATIENCE_SECONDS = 1.7


def run_hook(words: Sequence[str]) -> NoReturn:
    if not words or words[0] not in ("start", "stop"):
        # Not the usual 2 of a usage error, which Claude Code takes as an order not to stop.
        sys.exit("Use `prism hook start` or `prism hook stop`.")
    outputs = [""]
    worker = threading.Thread(target=_attempt, args=[words[0], outputs.append], daemon=True)
    worker.start()
    worker.join(_PATIENCE_SECONDS - _age())
    with suppress(OSError):
        sys.stdout.buffer.write(outputs[-1].encode(errors="replace"))
        sys.stdout.buffer.flush()
    # An orderly exit takes its time, and may wait for what the worker holds.
    os._exit(0)


def _age() -> float:
    """Seconds since this process began. Elsewhere than on Linux, the CPU time has to do."""
    if sys.platform == "linux":
        with suppress(OSError):
            ticks = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[19])
            age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
            # A sandbox may keep the two on different clocks.
            if 0 <= age < 60:
                return age
    return time.process_time()


def _attempt(event: str, show: Callable[[str], None]) -> None:
    with suppress(PrismError, OSError):
        folder, session = _folder_and_session()
        if (root := find_root(folder)) and (pid := pid_of(root)):
            from prism_host.cli.hooks.once import only_once

            with only_once(event, session):
                _carry_out(event, root, pid, show)


def _carry_out(event: str, root: Path, pid: str, show: Callable[[str], None]) -> None:
    if event == "start":
        from prism_host.cli.hooks.briefing import describe_last

        # The kept one stands in, unless a new one arrives in time.
        show(describe_last(pid))
    from prism_host.cli.hooks.work import carry_out

    carry_out(event, root, pid, show)


def _folder_and_session() -> tuple[Path, object]:
    """A run by hand is a session of its own."""
    with suppress(ValueError, KeyError, TypeError), io.FileIO(0, closefd=False) as stream:
        if not stream.isatty():
            told = json.load(stream)
            return Path(told["cwd"]).resolve(), told.get("session_id", os.getpid())
    return WorkingFolder.of_agent().path, os.getpid()
