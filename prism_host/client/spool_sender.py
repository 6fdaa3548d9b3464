"""Sending what waits in the spool: in order, once, and as whoever wrote it."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from prism_host.client.connection import Connection
from prism_host.client.spool import Spool, Write
from prism_host.launcher import running_url
from prism_host.local.home import Home, ServerConfig
from prism_host.local.verbs.anchors import report_written
from prism_host.protocol.errors import PrismError, RateLimitedError, UnavailableError
from prism_host.protocol.headers import VERSION_MISMATCH

# What a write or a briefing may take before the server counts as asleep.
PATIENCE_SECONDS = 15.0
_TURN_SECONDS = 10


def deliver(connection: Connection) -> int:
    """How many it sent. It raises unless the way is now clear for a later write."""
    spool = Spool(connection.config)
    if not spool.waiting():
        return 0
    # Outside the lock, so that a sleeping server makes no one else wait.
    connection.ping()
    deadline = time.monotonic() + _TURN_SECONDS
    try:
        with FileLock(spool.folder / "delivery.lock", timeout=_TURN_SECONDS):
            return _send_all(connection, spool, deadline)
    except Timeout:
        raise _still_busy() from None


def _send_all(connection: Connection, spool: Spool, deadline: float) -> int:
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
        if refusal := _send(connection, write, spool, path):
            if _another_token_may_do(connection, write, refusal):
                held_back.add(writer)
            else:
                spool.set_aside(path, refusal)
        else:
            delivered += 1
    return delivered


def _send(connection: Connection, write: Write, spool: Spool, path: Path) -> PrismError | None:
    """The server's refusal, if it is about this write. One that is about every write is raised."""
    as_writer = replace(connection, editor=write.editor, timeout=PATIENCE_SECONDS)
    try:
        answer = as_writer.call(write.verb, write.arguments, write.origin)
    except PrismError as error:
        if error.status in (429, 503) or error.code == VERSION_MISMATCH:
            raise
        if error.code != "already_done":
            return error
    else:
        if write.anchoring:
            report_written(partial(as_writer.call, origin=write.origin), answer, write.anchoring)
        # Such as that newer work was kept in its place.
        if warnings := answer.get("warnings"):
            spool.leave_notice(path, f"A spooled {write.verb} was delivered. {' '.join(warnings)}")
    path.unlink()
    return None


def _another_token_may_do(connection: Connection, write: Write, refusal: PrismError) -> bool:
    is_writers_token = write.token_key == connection.config.token_key
    return refusal.status == 401 or (refusal.status in (403, 404) and not is_writers_token)


def _still_busy() -> UnavailableError:
    return UnavailableError(
        "spool_busy",
        "Earlier writes are still on their way from the local spool.",
        "Try again in a moment.",
    )


# A small process that waits for the server, empties the spool, and ends.
#
# It outlives the command or the editor that spooled the write.

_LIFETIME_SECONDS = 24 * 60 * 60
_SHORTEST_PAUSE_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 15


def summon(config: ServerConfig) -> None:
    """See that a background sender is at work, if anything waits."""
    if not _is_needed(config):
        return
    with suppress(Timeout):
        with _post(config).acquire(blocking=False):
            pass
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            cwd=config.home.path,
            env=os.environ | {"PRISM_HOME": str(config.home.path)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )


def main() -> None:
    config = ServerConfig.from_environment(Home.from_environment())
    with suppress(Timeout, PrismError):
        # Asked again after each errand: a write may have come as it ended, and summoned no one.
        while _is_needed(config):
            with _post(config).acquire(timeout=_SHORTEST_PAUSE_SECONDS):
                if not _wait_and_deliver(config):
                    return


def _wait_and_deliver(config: ServerConfig) -> int:
    started = time.monotonic()
    while _is_needed(config) and (age := time.monotonic() - started) < _LIFETIME_SECONDS:
        # A new login to the same server brings a new token; any other ends the errand.
        current = ServerConfig.from_environment(config.home)
        if current.url != config.url:
            break
        try:
            return deliver(Connection(current, current.home.path))
        except (UnavailableError, RateLimitedError):
            time.sleep(min(_SHORTEST_PAUSE_SECONDS + age / 60, _LONGEST_PAUSE_SECONDS))
    return 0


def _is_needed(config: ServerConfig) -> bool:
    # Whoever starts this home's own server empties the spool: `prism up`, or an editor's call.
    is_expected = config.url or running_url(config.home)
    return bool(is_expected and Spool(config).waiting())


def _post(config: ServerConfig) -> FileLock:
    return FileLock(Spool(config).folder / "courier.lock")


if __name__ == "__main__":
    main()
