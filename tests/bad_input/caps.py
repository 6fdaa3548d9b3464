"""Caps on processor time and memory. They count this process's use, so load cannot trip them."""

import resource
import signal
from contextlib import contextmanager

import psutil

from prism_host.protocol.limits import MEGABYTE


class OverTime(BaseException):
    """Not an `Exception`, which the code under test would turn into an answer."""


@contextmanager
def time_cap(seconds):
    def interrupt(*_):
        raise OverTime(f"over {seconds} s of processor time")

    handler = signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)


@contextmanager
def capped(seconds, megabytes=1024):
    """Within this, the process may work for so long, and grow by so much."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    allowed = psutil.Process().memory_info().vms + megabytes * MEGABYTE
    resource.setrlimit(resource.RLIMIT_AS, (allowed, before[1]))
    try:
        with time_cap(seconds):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
