"""Writes that wait on this disk for their server, and go in order, once, as whoever wrote them.

The start hook and the server read the spool too, so the way to a server is loaded only to send.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from uuid import uuid4

from filelock import FileLock, Timeout

from prism_host.launcher import running_url
from prism_host.local.calls import Server
from prism_host.local.files import write_atomically
from prism_host.local.home import Home, ServerConfig
from prism_host.protocol.errors import PrismError, RateLimitedError, UnavailableError
from prism_host.protocol.hashing import digest
from prism_host.protocol.headers import VERSION_MISMATCH, Origin

if TYPE_CHECKING:
    from prism_host.client.connection import Connection

# What a write or a briefing may take before the server counts as asleep.
PATIENCE_SECONDS = 15.0
_TURN_SECONDS = 10
# The background sender's, whose pauses grow by a second for each minute that it has waited.
_LIFETIME_SECONDS = 24 * 60 * 60
_SHORTEST_PAUSE_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 15
# The arguments that hold nobody's words.
_NOT_WORDS = ("action", "pid", "scope", "status", "priority", "number", "request_id")


@dataclass(frozen=True)
class Write:
    verb: str
    # With the `request_id` of any earlier attempt, which makes a second delivery harmless.
    arguments: dict[str, Any]
    origin: Origin
    editor: str | None
    token_key: str
    # What it claimed about the code, found when it was made.
    anchoring: dict[str, Any] | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        match json.loads(path.read_bytes()):
            case {"verb": str(), "arguments": dict(), "origin": dict(origin)} as saved:
                with suppress(TypeError):
                    return cls(**saved | {"origin": Origin(**origin)})
        raise ValueError("The file does not hold a write.")


class Spool:
    """One folder for each server, and in it one file for each write, named in order."""

    def __init__(self, config: ServerConfig) -> None:
        self._home = config.home
        self.folder = config.home.path / "spool" / config.key

    def keep(self, write: Write) -> Path:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self.folder / f"{self._next_number():020}-{uuid4().hex[:8]}.json"
        write_atomically(path, json.dumps(asdict(write), indent=1).encode(), private=True)
        return path

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"))

    def refused(self) -> list[Path]:
        return sorted(self.folder.glob("*.refused"))

    def set_aside(self, path: Path, reason: object) -> None:
        """Keep a write that the server will never take, and a notice for the next caller."""
        kept = path.replace(path.with_suffix(".refused"))
        _leave_notice(kept, f"A spooled write was refused, and is kept in {kept}: {reason}")

    def take_notices(self) -> list[str]:
        notices = []
        for path in sorted(self.folder.glob("*.notice")):
            with suppress(FileNotFoundError):
                notices.append(path.read_text("utf-8"))
                path.unlink()
        return notices

    def erase_forgotten(self, server: Server) -> None:
        """Ask about the refused writes, unless nothing was refused or forgotten since last time."""
        if not (refused := self.refused()):
            return
        # `briefings.erase_once` leaves a mark for each forgetting that a server has named.
        if not (forgettings := sorted(self._home.briefings.glob("after-*"))):
            return

        def quotes(texts: list[str]) -> bool:
            return bool(server.call("prism_is_forgotten", {"texts": texts})["forgotten"])

        asked = self.folder / "checked"
        state = digest(*(path.name for path in (*forgettings, *refused))).encode()
        # The next call asks again.
        with suppress(PrismError, OSError):
            if not asked.exists() or asked.read_bytes() != state:
                _erase_quoting(refused, quotes)
                write_atomically(asked, state, private=True)

    def _next_number(self) -> int:
        """The time, unless the clock was set back since the last write."""
        numbers = (path.name.partition("-")[0] for path in self.waiting())
        return max([time.time_ns(), *(int(each) + 1 for each in numbers if each.isdecimal())])


def _leave_notice(path: Path, notice: str) -> None:
    write_atomically(path.with_suffix(".notice"), notice.encode(errors="replace"), private=True)


def erase_refused(home: Home, is_forgotten: Callable[[str], bool]) -> None:
    """What `Spool.erase_forgotten` does, for a server that shares this home."""
    refused = sorted(home.path.glob("spool/*/*.refused"))
    _erase_quoting(refused, lambda texts: any(map(is_forgotten, texts)))


def _erase_quoting(refused: list[Path], quotes: Callable[[list[str]], bool]) -> None:
    """A refused write is usually corrected and sent again, so a record may hold the same words."""
    for path in refused:
        with suppress(FileNotFoundError):
            if quotes(_words_in(path)):
                # In place of the notice of its refusal, which may quote it too.
                _leave_notice(path, f"{path} was deleted, since it held words that were forgotten.")
                path.unlink()


def _words_in(path: Path) -> list[str]:
    try:
        arguments = Write.read(path).arguments
    except ValueError:
        texts = [path.read_text("utf-8", errors="replace").replace("\\n", "\n")]
    else:
        texts = list(_texts_in([arguments[name] for name in arguments if name not in _NOT_WORDS]))
    return [text.replace("\0", " ").encode(errors="replace").decode() for text in texts]


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)


def deliver(connection: "Connection") -> int:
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


def _send_all(connection: "Connection", spool: Spool, deadline: float) -> int:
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
        if refusal := _send(connection, write, path):
            if _another_token_may_do(connection, write, refusal):
                held_back.add(writer)
            else:
                spool.set_aside(path, refusal)
        else:
            delivered += 1
    return delivered


def _send(connection: "Connection", write: Write, path: Path) -> PrismError | None:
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
            from prism_host.local.verbs.anchors import report_written

            report_written(partial(as_writer.call, origin=write.origin), answer, write.anchoring)
        # Such as that newer work was kept in its place.
        if warnings := answer.get("warnings"):
            _leave_notice(path, f"A spooled {write.verb} was delivered. {' '.join(warnings)}")
    path.unlink()
    return None


def _another_token_may_do(connection: "Connection", write: Write, refusal: PrismError) -> bool:
    is_writers_token = write.token_key == connection.config.token_key
    return refusal.status == 401 or (refusal.status in (403, 404) and not is_writers_token)


def _still_busy() -> UnavailableError:
    return UnavailableError(
        "spool_busy",
        "Earlier writes are still on their way from the local spool.",
        "Try again in a moment.",
    )


def summon(config: ServerConfig) -> None:
    """See that a background sender is at work, if anything waits. It outlives this process."""
    if not _is_needed(config):
        return
    with suppress(Timeout):
        with _sender_lock(config).acquire(blocking=False):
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
    """The background sender: it waits for the server, empties the spool, and ends."""
    config = ServerConfig.from_environment(Home.from_environment())
    with suppress(Timeout, PrismError):
        # Asked again after each delivery: a write may have come as it ended, and summoned no one.
        while _is_needed(config):
            with _sender_lock(config).acquire(timeout=_SHORTEST_PAUSE_SECONDS):
                if not _wait_and_deliver(config):
                    return


def _wait_and_deliver(config: ServerConfig) -> int:
    from tenacity import Retrying, retry_if_exception_type, stop_after_delay

    from prism_host.client.connection import Connection

    def attempt() -> int:
        # A new login to the same server brings a new token; any other ends the wait.
        current = ServerConfig.from_environment(config.home)
        if current.url != config.url or not _is_needed(config):
            return 0
        return deliver(Connection(current, current.home.path))

    return Retrying(
        retry=retry_if_exception_type((UnavailableError, RateLimitedError)),
        wait=lambda state: min(
            _SHORTEST_PAUSE_SECONDS + (state.seconds_since_start or 0) / 60, _LONGEST_PAUSE_SECONDS
        ),
        stop=stop_after_delay(_LIFETIME_SECONDS),
        reraise=True,
    )(attempt)


def _is_needed(config: ServerConfig) -> bool:
    # Whoever starts this home's own server empties the spool: `prism up`, or an editor's call.
    is_expected = config.url or running_url(config.home)
    return bool(is_expected and Spool(config).waiting())


def _sender_lock(config: ServerConfig) -> FileLock:
    return FileLock(Spool(config).folder / "courier.lock")


if __name__ == "__main__":
    main()
