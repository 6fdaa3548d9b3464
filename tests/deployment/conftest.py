import asyncio
import os
import shutil
import subprocess

import pytest
import rattler
from filelock import FileLock

from prism_host.local.home import cache_folder
from tests.deployment.files import ROOT


@pytest.fixture(scope="session")
def compose(tmp_path_factory):
    """Runs conda-forge's `docker-compose config`, which needs no Docker engine."""
    prefix = cache_folder() / "docker-compose"
    program = prefix / "bin" / "docker-compose"
    try:
        with FileLock(prefix.with_suffix(".lock")):
            if not program.exists():
                asyncio.run(install(prefix, tmp_path_factory.mktemp("downloads")))
    except Exception as error:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(f"docker-compose could not be installed from conda-forge: {error}")

    def config(**variables):
        """In a folder of its own, with these added to a copy of .env.example."""
        folder = tmp_path_factory.mktemp("compose")
        shutil.copy(ROOT / "docker-compose.yml", folder)
        lines = [f"{name}={value}\n" for name, value in variables.items()]
        (folder / ".env").write_text("".join([(ROOT / ".env.example").read_text(), *lines]))
        command, env = [program, "config", "--format=json"], {"HOME": os.environ["HOME"]}
        return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)

    return config


async def install(prefix, downloads):
    records = await rattler.solve(
        ["conda-forge"],
        ["docker-compose >=2"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, downloads / "packages", show_progress=False)
