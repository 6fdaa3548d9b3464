"""Embedded PostgreSQL and Redis: installed from conda-forge, and on private Unix sockets alone."""

import os
import re
import shutil
import signal
import socket
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import psutil
from filelock import FileLock

from prism_host.launcher.processes import ProcessRef, Service, open_log
from prism_host.local.home import Home, cache_folder, is_root
from prism_host.protocol.errors import UnavailableError

if TYPE_CHECKING:
    import redis


def store_ids() -> tuple[int, int]:
    """The user and group of the stores' processes and files."""
    if not is_root():
        return os.geteuid(), os.getegid()
    import pwd  # Windows has none.

    nobody = pwd.getpwnam("nobody")
    return nobody.pw_uid, nobody.pw_gid


def store_process_options() -> dict[str, Any]:
    """`subprocess` options for a store, which inherits no setting or secret from the shell."""
    options = {"cwd": "/", "env": {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}, "umask": 0o077}
    if not is_root():
        return options
    user, group = store_ids()
    return options | {"user": user, "group": group, "extra_groups": []}


@contextmanager
def lent_folders(*folders: Path) -> Iterator[tuple[list[str], list[int]]]:
    """Make private folders for a store. Yields its paths to them, and the descriptors to pass it.

    `nobody` enters by an open descriptor, so the folders above can stay closed to it.
    """
    descriptors: list[int] = []
    try:
        descriptors.extend(_open_private_folder(folder) for folder in folders)
        if is_root():
            yield [f"/proc/self/fd/{descriptor}" for descriptor in descriptors], descriptors
        else:
            yield [str(folder) for folder in folders], []
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


def require_reachable(cache: Path) -> None:
    """PostgreSQL finds its own files by their real path, so that much must be open to `nobody`."""
    if not is_root():
        return
    for folder in [*reversed(cache.parents), cache]:
        may_enter = subprocess.run(["test", "-x", folder], check=False, **store_process_options())
        if folder.exists() and may_enter.returncode:
            raise UnavailableError(
                "cache_unreachable",
                f"Started by root, PostgreSQL runs as `nobody`, who may not enter {folder}.",
                "Set PRISM_CACHE to a folder that every user can read, such as /var/cache/prism.",
            )


def _open_private_folder(folder: Path) -> int:
    folder.mkdir(mode=0o700, exist_ok=True)
    user, group = store_ids()
    # The sockets of some homes are in /tmp, where anyone may have taken the name.
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid not in {user, os.geteuid()}:
        raise UnavailableError(
            "folder_not_private",
            f"{folder} is a link, or belongs to another user.",
            "Run Prism as that user, or set PRISM_HOME to another folder.",
        )
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    os.fchown(descriptor, user, group)
    os.fchmod(descriptor, 0o700)
    return descriptor


# The first without CVE-2025-49844, by which a client's script can run code of its own.
_OLDEST_REDIS = "8.2.2"
_PACKAGES = ["postgresql 18.*", "pgvector >=0.8", f"redis-server >={_OLDEST_REDIS}"]
_ESSENTIALS = ["installed", "bin/postgres", "bin/initdb", "bin/redis-server"]


def programs_folder() -> Path:
    """The folder of `postgres`, `psql` and `redis-server`.

    Downloads them on first use, and again if an earlier download was cut short or is unsafe.
    """
    prefix = cache_folder() / "servers-18"
    require_reachable(prefix)
    if _is_complete(prefix) and not _has_safe_redis(prefix):
        # Another home may be running from it, so it stays as it is.
        prefix = prefix.with_name(f"{prefix.name}-redis-{_OLDEST_REDIS.replace('.', '-')}")
    if not _is_complete(prefix):
        umask = os.umask(0o022)  # `nobody` must be able to run what root installs.
        try:
            prefix.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(prefix.with_suffix(".lock")):
                if not _is_complete(prefix):
                    _install(prefix)
        finally:
            os.umask(umask)
    return prefix / "bin"


def _has_safe_redis(prefix: Path) -> bool:
    # Each package is noted as NAME-VERSION-BUILD.json.
    noted = (prefix / "conda-meta").glob("redis-server-*.json")
    return any(_numbers(path.name.split("-")[2]) >= _numbers(_OLDEST_REDIS) for path in noted)


def _numbers(version: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", version)]


def _is_complete(prefix: Path) -> bool:
    return all((prefix / name).exists() for name in _ESSENTIALS)


def _install(prefix: Path) -> None:
    import asyncio  # Needed once; the supervisor should not carry it on every start.

    print("Downloading PostgreSQL, pgvector and Redis (about 55 MB, once).", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    prefix.mkdir()
    channel = os.environ.get("PRISM_CONDA_CHANNEL") or "conda-forge"
    try:
        # Nothing downloaded is kept, so a damaged file cannot spoil the next attempt.
        with TemporaryDirectory(dir=prefix) as downloads:
            asyncio.run(_download(channel, prefix, Path(downloads)))
    except Exception as error:  # rattler's errors share no narrower base.
        raise UnavailableError(
            "download_failed",
            f"PostgreSQL and Redis could not be downloaded from {channel}: {error}",
            "Check the connection and start again, or set PRISM_DATABASE_URL and PRISM_REDIS_URL "
            "to use servers of your own.",
        ) from error
    (prefix / "installed").touch()


async def _download(channel: str, prefix: Path, downloads: Path) -> None:
    import rattler  # Large, and needed once; the supervisor should not carry it on every start.

    records = await rattler.solve(
        [channel],
        _PACKAGES,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    on_terminal = sys.stderr.isatty()
    await rattler.install(records, prefix, downloads / "packages", show_progress=on_terminal)
    if on_terminal:
        print(file=sys.stderr)  # The last progress bar does not end its line.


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
    # Small, since they are never given back. The system's cache holds the rest, and is.
    "--shared_buffers=32MB",
    # Otherwise three more processes would each wait to read from that cache.
    "--io_method=sync",
    "--max_logical_replication_workers=0",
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

    def stop(self) -> None:
        postmaster = self.process
        super().stop()
        # A killed one leaves its lock, and no other can start while any of its backends is busy.
        if postmaster and self._lock_file_lines()[:1] == [str(postmaster.pid)]:
            self._end_backends()

    def _end_backends(self) -> None:
        """Each has a session of its own, so they are known only by where they work."""
        data = str(self.data.resolve())
        for process in psutil.process_iter(["name", "cwd"]):
            if process.info["cwd"] == data and process.info["name"] == "postgres":
                with suppress(psutil.NoSuchProcess):
                    ProcessRef.of(process.pid, signal.SIGQUIT).end()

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
    if not os.environ.get("PRISM_REDIS_URL"):
        return None
    try:
        with external_redis() as client:
            client.ping()
    except UnavailableError as error:
        return str(error.__cause__)
    return None


@contextmanager
def external_redis() -> Iterator["redis.Redis"]:
    import redis  # Slow to load, and most starts have no use for it.

    url = os.environ["PRISM_REDIS_URL"]
    try:
        with redis.Redis.from_url(url, socket_connect_timeout=2, socket_timeout=2) as client:
            yield client
    except (redis.RedisError, ValueError) as error:
        raise UnavailableError(
            "redis_unreachable",
            f"PRISM_REDIS_URL does not answer: {error}",
            "Check that address, and that Redis is running.",
        ) from error
