"""The programs of PostgreSQL and Redis, installed from conda-forge once for all homes."""

import asyncio
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from prism_host.contract.errors import UnavailableError
from prism_host.home import cache_folder
from prism_host.server.account import require_reachable

_PACKAGES = ["postgresql 18.*", "pgvector >=0.8", "redis-server"]
_ESSENTIALS = ["installed", "bin/postgres", "bin/initdb", "bin/redis-server"]


def programs_folder() -> Path:
    """The folder of `postgres`, `psql` and `redis-server`.

    Downloads them on first use, and again if an earlier download was cut short.
    """
    prefix = cache_folder() / "servers-18"
    require_reachable(prefix)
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


def _is_complete(prefix: Path) -> bool:
    return all((prefix / name).exists() for name in _ESSENTIALS)


def _install(prefix: Path) -> None:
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
