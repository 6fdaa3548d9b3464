"""The processes that the supervisor runs: starting, finding and ending them."""

import os
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Self

import psutil

from prism_host.local.home import Home
from prism_host.local.polling import poll
from prism_host.protocol.errors import UnavailableError

POLL_SECONDS = 0.02

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


@dataclass(frozen=True)
class ProcessRef:
    """One process, for all time: its id, the moment of its birth, and how to ask it to stop."""

    pid: int
    birth: str
    stop_signal: int

    @classmethod
    def of(cls, pid: int, stop_signal: int = signal.SIGTERM) -> Self:
        return cls(pid, _birth(psutil.Process(pid)), stop_signal)

    def find(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if _birth(process) == self.birth and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    def end(self, patience: float = 10) -> bool:
        """Ask it to stop, then kill what is left of it and its descendants. Was it running?"""
        process = self.find()
        if process is None:
            return False
        family = [process]
        with suppress(psutil.NoSuchProcess):
            family += process.children(recursive=True)
            process.send_signal(self.stop_signal)
        _wait_for_exit([process], patience)
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        _wait_for_exit(family, patience)
        return True


def _wait_for_exit(processes: list[psutil.Process], patience: float) -> None:
    poll(lambda: not any(map(_is_alive, processes)), every=POLL_SECONDS, for_seconds=patience)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@cache
def _boot_id() -> str:
    return _BOOT_ID.read_text().strip() if _BOOT_ID.exists() else ""


def _birth(process: psutil.Process) -> str:
    if not _boot_id():
        return str(process.create_time())
    # On Linux the creation time moves whenever the clock is set; the time since boot does not.
    return f"{_boot_id()}+{process.create_time() - psutil.boot_time():.2f}"


_START_SECONDS = 120
_LARGEST_LOG = 10_000_000


class Service(ABC):
    """A long-running child process, with a log of its own."""

    name: ClassVar[str]
    stop_signal: ClassVar[int] = signal.SIGTERM

    def __init__(self, home: Home) -> None:
        self.home = home
        self.log = home.logs / f"{self.name}.log"
        self.process: ProcessRef | None = None
        self._child: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def start(self) -> None:
        """Start the process with `spawn`, without waiting for it."""

    def is_ready(self) -> bool:
        return self.is_running()

    def is_wanted(self) -> bool:
        return True

    def is_running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def spawn(self, command: Sequence[str | Path], **options: Any) -> None:
        # In a session of its own, Ctrl-C does not reach it: the supervisor stops things in order.
        with open_log(self.log) as log:
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self._child = subprocess.Popen(command, start_new_session=True, **streams | options)
        self.process = ProcessRef.of(self._child.pid, self.stop_signal)

    def becomes_ready(self) -> bool:
        return poll(
            self.is_ready,
            until=lambda is_ready: is_ready or not self.is_running(),
            every=POLL_SECONDS,
            for_seconds=_START_SECONDS,
        )

    def wait_until_ready(self) -> None:
        if not self.becomes_ready():
            raise self.failure()

    def stop(self) -> None:
        if self._child is None:
            return
        if self.process:
            self.process.end()
        # A process that was killed leaves its own children behind, in its group.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self._child = self.process = None

    def failure(self) -> UnavailableError:
        ending = "\n".join(self.log.read_text(errors="replace").splitlines()[-8:])
        return UnavailableError(
            "start_failed",
            f"The {self.name} process did not start. Its log ends:\n{ending}\n",
            f"The whole log is {self.log}.",
        )


def open_log(path: Path) -> BinaryIO:
    """Open a log for appending. One that has grown large is set aside first."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    if path.exists() and path.stat().st_size > _LARGEST_LOG:
        path.replace(path.with_suffix(".old.log"))
    return path.open("ab")
