"""Sending what waits in the spool: in order, once, and as whoever wrote it."""

import time
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from prism_host.contract.errors import PrismError, UnavailableError
from prism_host.contract.version import VERSION_MISMATCH
from prism_host.link import Link
from prism_host.offline.spool import Spool, Write

# What a write or a briefing may take before the server counts as asleep.
PATIENCE_SECONDS = 15.0
_TURN_SECONDS = 10


def deliver(link: Link) -> int:
    """How many it sent. It raises unless the way is now clear for a later write."""
    spool = Spool(link.destination)
    if not spool.waiting():
        return 0
    # Outside the lock, so that a sleeping server makes no one else wait.
    link.ping()
    deadline = time.monotonic() + _TURN_SECONDS
    try:
        with FileLock(spool.folder / "delivery.lock", timeout=_TURN_SECONDS):
            return _send_all(link, spool, deadline)
    except Timeout:
        raise _still_busy() from None


def _send_all(link: Link, spool: Spool, deadline: float) -> int:
    delivered = 0
    held_back: set[tuple[str | None, str]] = set()
    for path in spool.waiting():
        if time.monotonic() > deadline:
            raise _still_busy()
        try:
            write = Write.read(path)
        except ValueError as error:
            spool.set_aside(path, error)
            continue
        if (writer := (write.editor, write.token_key)) in held_back:
            continue
        if refusal := _send(link, write, spool, path):
            if _another_token_may_do(link, write, refusal):
                held_back.add(writer)
            else:
                spool.set_aside(path, refusal)
        else:
            delivered += 1
    return delivered


def _send(link: Link, write: Write, spool: Spool, path: Path) -> PrismError | None:
    """The server's refusal, if it is about this write. One that is about every write is raised."""
    as_writer = replace(link, editor=write.editor, timeout=PATIENCE_SECONDS)
    try:
        answer = as_writer.call(write.verb, write.arguments, write.origin)
    except PrismError as error:
        if error.status in (429, 503) or error.code == VERSION_MISMATCH:
            raise
        if error.code != "already_done":
            return error
    else:
        # Such as that newer work was kept in its place.
        if warnings := answer.get("warnings"):
            spool.leave_notice(path, f"A spooled {write.verb} was delivered. {' '.join(warnings)}")
    path.unlink()
    return None


def _another_token_may_do(link: Link, write: Write, refusal: PrismError) -> bool:
    is_writers_token = write.token_key == link.destination.token_key
    return refusal.status == 401 or (refusal.status in (403, 404) and not is_writers_token)


def _still_busy() -> UnavailableError:
    return UnavailableError(
        "spool_busy",
        "Earlier writes are still on their way from the local spool.",
        "Try again in a moment.",
    )
