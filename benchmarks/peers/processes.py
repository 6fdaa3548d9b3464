"""What a system's processes cost, and the cap on a peer's memory."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import psutil

# Several peers run at once, and together they must leave the machine room to go on.
MOST_BYTES = psutil.virtual_memory().total // 5

_LONGEST_WAIT_SECONDS = 30
_QUIET_SHARE_OF_A_CORE = 0.15
_WATCH_SECONDS = 0.2


class OverCapError(Exception):
    # The row whose process it was, if it was being measured.
    row: str | None = None


@contextmanager
def memory_cap(most_bytes: int = MOST_BYTES) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes a child's process id. The child is killed if it passes the cap.

    A limit on address space would not do: the model's runtime reserves far more than it uses.
    """
    ended, passed = threading.Event(), threading.Event()

    def watch(process: psutil.Process) -> None:
        with suppress(psutil.NoSuchProcess):
            while not ended.wait(_WATCH_SECONDS):
                if process.memory_info().rss > most_bytes:
                    passed.set()
                    process.kill()

    try:
        yield lambda pid: threading.Thread(target=watch, args=[psutil.Process(pid)]).start()
    finally:
        ended.set()
        if passed.is_set():
            # In place of the broken pipe that the caller met.
            raise OverCapError(f"A process passed {most_bytes / 1e6:,.0f} MB, and was ended.")


def megabytes(roots: Sequence[psutil.Process]) -> float:
    """The PSS of whole process trees: a page that several processes share counts once."""
    total = 0
    for process in _family(roots):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


def wait_until_quiet(roots: Sequence[psutil.Process], seconds: float = 0.1) -> None:
    """Let background work and spinning threads end, so that they slow no other system."""
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while time.monotonic() < deadline:
        family = _family(roots)
        before = _cpu_seconds(family)
        time.sleep(seconds)
        if _cpu_seconds(family) - before < _QUIET_SHARE_OF_A_CORE * seconds:
            return


def _family(roots: Sequence[psutil.Process]) -> set[psutil.Process]:
    family = set(roots)
    for root in roots:
        with suppress(psutil.NoSuchProcess):
            family.update(root.children(recursive=True))
    return family


def _cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system
    return total
