"""Each peer's own Python, in the cache folder. None of it is a dependency of Prism."""

import asyncio
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from tempfile import TemporaryDirectory

import rattler
from filelock import FileLock

from benchmarks.peers.processes import memory_cap
from prism_host.local.home import cache_folder

WORKERS = Path(__file__).with_name("workers")
# conda-forge's Python can load SQLite extensions, which not every other can.
PYTHON = ("python 3.12.*", "pip")
# What a download needs. No other variable reaches a peer, so no API key does.
_NETWORK = ("HF_HUB_", "HF_ENDPOINT", "SSL_CERT_", "REQUESTS_CA_", "HTTPS_PROXY", "NO_PROXY")


@dataclass(frozen=True)
class Environment:
    name: str
    pip: Sequence[str]
    conda: Sequence[str] = ()
    # Packages of conda-forge that hold only data, and are taken without their dependencies.
    conda_data: Sequence[str] = ()

    def installed(self) -> Path:
        return made_once(self.name, repr(self), self._install)

    def _install(self, prefix: Path) -> None:
        print(f"Installing {', '.join(self.pip)} in {prefix}", file=sys.stderr)
        with TemporaryDirectory(dir=prefix) as downloads:
            asyncio.run(self._download(prefix, Path(downloads)))
        run([prefix / "bin/python", "-I", "-m", "pip", "install", *self.pip], os.environ)

    async def _download(self, prefix: Path, downloads: Path) -> None:
        channels = [os.environ.get("PRISM_CONDA_CHANNEL") or "conda-forge"]
        gateway = rattler.Gateway(cache_dir=downloads / "index")
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(
            channels, [*PYTHON, *self.conda], gateway=gateway, virtual_packages=machine
        )
        for spec in self.conda_data:
            [found] = await gateway.query(channels, ["noarch"], [spec], recursive=False)
            records.append(found[-1])
        await rattler.install(records, prefix, downloads / "packages", show_progress=False)


def made_once(name: str, recipe: str, make: Callable[[Path], None]) -> Path:
    """A folder in the cache that `make` fills; again if the recipe changed or it was cut short."""
    digest = hashlib.sha256(recipe.encode()).hexdigest()[:12]
    folder = cache_folder() / "peers" / f"{name}-{digest}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            (folder / "complete").touch()
    return folder


def variables(home: Path, *, online: bool = False) -> dict[str, str]:
    """A peer's environment: a HOME of its own, and the model hub only while it is installed."""
    network = {name: value for name, value in os.environ.items() if name.startswith(_NETWORK)}
    return (network if online else {"HF_HUB_OFFLINE": "1"}) | {
        "HOME": str(home),
        "PATH": os.defpath,
        "LANG": "C.UTF-8",
        "DO_NOT_TRACK": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "ORT_DISABLE_TELEMETRY": "1",
    }


def run(command: Sequence[str | Path], env: Mapping[str, str], given: str = "") -> None:
    with (
        memory_cap() as watch,
        Popen(
            command, env=env, cwd=env.get("HOME"), stdin=PIPE, stdout=PIPE, stderr=STDOUT, text=True
        ) as child,
    ):
        watch(child.pid)
        output, _ = child.communicate(given)
    if child.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{output[-3000:]}")
