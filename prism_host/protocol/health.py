"""One line of `prism doctor`, and the keys in Redis by which workers show that they are alive."""

import socket
from dataclasses import dataclass

ANY_WORKER_KEY = "prism:worker"


def own_worker_key() -> str:
    """For the workers of this host. Each container is a host of its own."""
    return f"{ANY_WORKER_KEY}:{socket.gethostname()}"


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    # What to do about it, if it is not ok.
    hint: str = ""
