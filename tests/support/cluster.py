"""An empty, migrated PostgreSQL cluster, which is made once and copied into each test's home."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import django
from filelock import FileLock

from prism_host.launcher.stores import Postgres, programs_folder
from prism_host.local.home import Home

_ROOT = Path(__file__).parents[2]
_CACHE = _ROOT / ".cluster_cache"
# A change to any of these makes a new cluster.
_SOURCES = ["*/migrations/*.py", "prism_site/settings.py", "prism_host/launcher/stores.py"]


def copy_cluster(home: Home, *, durable: bool = True) -> None:
    """Spare this home's first start `initdb` and the migrations.

    Unless it is `durable`, a commit does not wait for the disk, and a kill may lose it.
    """
    _CACHE.mkdir(exist_ok=True)
    with FileLock(_CACHE / "lock"):
        template = _CACHE / f"cluster-{_fingerprint()}"
        if not template.exists():
            for outdated in _CACHE.glob("cluster-*"):
                shutil.rmtree(outdated)
            _build(template)
        _copy(template, home.embedded_database)
    if not durable:
        (home.embedded_database / "postgresql.auto.conf").write_text("synchronous_commit = off")


def _fingerprint() -> str:
    digest = hashlib.sha256(f"{django.__version__} {programs_folder()} {os.geteuid()}".encode())
    for path in sorted(path for pattern in _SOURCES for path in _ROOT.glob(pattern)):
        digest.update(os.fsencode(path) + path.read_bytes())
    return digest.hexdigest()[:16]


def _build(template: Path) -> None:
    with TemporaryDirectory(prefix="prism-test-") as folder:
        home = Home(Path(folder).resolve())
        postgres = Postgres(home, durable=False)
        try:
            postgres.start()
            postgres.wait_until_ready()
            migrate = [sys.executable, _ROOT / "manage.py", "migrate", "--skip-checks", "-v0"]
            env = os.environ | {"PRISM_HOME": folder}
            subprocess.run([*migrate, "--settings=prism_site.settings"], env=env, check=True)
        finally:
            postgres.stop()
        # Under another name first, so that an interrupted run leaves no half of one.
        draft = _CACHE / "cluster-draft"
        _copy(home.embedded_database, draft)
        draft.rename(template)


def _copy(source: Path, target: Path) -> None:
    # Unlike `shutil.copytree`, this keeps the owner: under root, PostgreSQL runs as `nobody`.
    subprocess.run(["cp", "-Rp", source, target], check=True)
