"""Embedded PostgreSQL and Redis, which listen only on private Unix sockets."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

from prism_host.home import Home
from prism_host.server.account import lent_folders, store_process_options
from prism_host.server.programs import programs_folder
from prism_host.server.service import Service, open_log

_INITDB_OPTIONS = [
    "--username=prism",
    "--auth=trust",
    # Or case folding would depend on the locale of the shell that first started Prism.
    "--encoding=UTF8",
    "--locale=C",
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
]
_POSTGRES_OPTIONS = [
    "--listen_addresses=",
    "--shared_buffers=256MB",
    "--random_page_cost=1.1",
    "--jit=off",
    # Statements and error details quote users' text, which `forget` could not erase from a log.
    "--log_min_error_statement=panic",
    "--log_error_verbosity=terse",
]


class _Store(Service):
    def stop(self) -> None:
        super().stop()
        # The last one out removes the socket folder, which may be outside the home.
        with suppress(OSError):
            self.home.sockets.rmdir()


class Postgres(_Store):
    name = "postgres"
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave.

    def __init__(self, home: Home, *, durable: bool = True) -> None:
        super().__init__(home)
        self.data = home.embedded_database
        self.durable = durable

    def start(self) -> None:
        programs = programs_folder()
        if not self.data.exists():
            self._create_cluster(programs)
        options = store_process_options()
        if stale_lock := self._lock_file_lines():
            # The id in a lock left by a crash may be another process's by now. This is how pg_ctl
            # tells PostgreSQL to disregard one; it still refuses data that a server is using.
            options["env"]["PG_GRANDPARENT_PID"] = stale_lock[0]
        with lent_folders(self.data, self.home.sockets) as ((data, sockets), descriptors):
            command = [str(programs / "postgres"), "-D", data, "-k", sockets]
            command += [*_POSTGRES_OPTIONS, f"--fsync={self.durable}"]
            self.spawn(command, pass_fds=descriptors, **options)

    def is_ready(self) -> bool:
        lines = self._lock_file_lines()
        return self.process is not None and {str(self.process.pid), "ready"} <= set(lines)

    def _lock_file_lines(self) -> list[str]:
        try:
            content = (self.data / "postmaster.pid").read_text(errors="replace")
        except FileNotFoundError:
            return []
        return [line.strip() for line in content.splitlines()]

    def _create_cluster(self, programs: Path) -> None:
        """Build it under another name, so that an interrupted first start leaves no half of one."""
        draft = self.data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        with lent_folders(draft) as ((data,), descriptors):
            initdb = [str(programs / "initdb"), "-D", data, *_INITDB_OPTIONS]
            self._run(initdb if self.durable else [*initdb, "--no-sync"], descriptors)
            single_user = [str(programs / "postgres"), "--single", "-D", data, "postgres"]
            self._run(single_user, descriptors, b"CREATE DATABASE prism")
        draft.rename(self.data)

    def _run(self, command: list[str], descriptors: list[int], statement: bytes = b"") -> None:
        with open_log(self.log) as log:
            finished = subprocess.run(
                command,
                input=statement,
                stdout=log,
                stderr=log,
                pass_fds=descriptors,
                check=False,
                **store_process_options(),
            )
        if finished.returncode:
            raise self.failure()


class Redis(_Store):
    """Keeps nothing on disk: every message can be rebuilt from PostgreSQL."""

    name = "redis"

    def start(self) -> None:
        with lent_folders(self.home.sockets) as ((sockets,), descriptors):
            command = [str(programs_folder() / "redis-server"), "--port", "0", "--save", ""]
            command += ["--unixsocket", f"{sockets}/redis.sock", "--unixsocketperm", "700"]
            self.spawn(command, pass_fds=descriptors, **store_process_options())

    def is_ready(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.home.sockets / "redis.sock")) == 0


def embedded_stores(home: Home, *, durable: bool = True) -> list[Service]:
    """The stores that the environment does not replace with external ones."""
    stores = {"PRISM_DATABASE_URL": Postgres(home, durable=durable), "PRISM_REDIS_URL": Redis(home)}
    return [store for variable, store in stores.items() if not os.environ.get(variable)]


def external_redis_fault() -> str | None:
    """Why PRISM_REDIS_URL does not answer, if it is set. The worker would retry in silence."""
    if not (url := os.environ.get("PRISM_REDIS_URL")):
        return None
    import redis  # Slow to load, and most starts have no use for it.

    try:
        with redis.Redis.from_url(url, socket_connect_timeout=2, socket_timeout=2) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        return str(error)
    return None
