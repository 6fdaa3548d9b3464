"""Work that speeds up the next call, and so is done once this one's answer has been sent."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Work = Callable[[], object]

logger = logging.getLogger(__name__)

_waiting: ContextVar[list[Work]] = ContextVar("waiting")


def after_answer(work: Work) -> None:
    """Nothing may depend on it: outside `collecting`, it is dropped."""
    _waiting.get([]).append(work)


@contextmanager
def collecting() -> Iterator[list[Work]]:
    waiting: list[Work] = []
    token = _waiting.set(waiting)
    try:
        yield waiting
    finally:
        _waiting.reset(token)


def carry_out(waiting: Iterable[Work]) -> None:
    for work in waiting:
        try:
            work()
        except Exception:
            logger.exception("Work after an answer failed")
