"""Gives freed memory back to the system, which glibc does only when it is asked."""

import ctypes
import time
from collections.abc import Callable
from threading import Event, Thread
from typing import Any, NoReturn

from django.core.signals import request_finished

# During a run of calls it would only be taken again.
_QUIET_SECONDS = 0.5

_was_used = Event()


def release_when_quiet() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        request_finished.connect(_note_use)
        Thread(target=_release, args=[trim], name="free_memory", daemon=True).start()


def _note_use(**_: Any) -> None:
    _was_used.set()


def _release(trim: Callable[[int], int]) -> NoReturn:
    while True:
        _was_used.wait()
        while _was_used.is_set():
            _was_used.clear()
            time.sleep(_QUIET_SECONDS)
        trim(0)
