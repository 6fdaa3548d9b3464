"""Waiting for something that can only be asked about."""

import math
from collections.abc import Callable
from typing import TypeVar

Answer = TypeVar("Answer")


def poll(
    ask: Callable[[], Answer],
    *,
    until: Callable[[Answer], object] = bool,
    every: float,
    for_seconds: float = math.inf,
) -> Answer:
    """The first answer that `until` accepts, or the last one when the time is up."""
    # Loaded here, since every command and hook imports this module and few of them wait.
    from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

    return Retrying(
        retry=retry_if_result(lambda answer: not until(answer)),
        wait=wait_fixed(every),
        stop=stop_after_delay(for_seconds),
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )(ask)
