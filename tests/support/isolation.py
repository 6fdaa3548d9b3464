"""Keeps a test run away from the developer's own Prism, projects and editors."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from prism_host.local.home import cache_folder

_PERSONAL = ("PRISM_", "XDG_", "CLAUDE_", "CODEX_", "GEMINI_")


def private_folders(root: Path) -> dict[str, str]:
    """The environment variables that put everything of one Prism and its user under `root`."""
    folders = {"PRISM_HOME": root / "prism", "HOME": root / "home", "PROJECT_ROOT": root / "code"}
    for folder in folders.values():
        folder.mkdir(parents=True, exist_ok=True)
    return {variable: str(folder) for variable, folder in folders.items()}


def isolate_environment() -> None:
    """Give this process temporary folders. Only the download cache stays the real one."""
    cache = cache_folder()
    for variable in [name for name in os.environ if name.startswith(_PERSONAL)]:
        del os.environ[variable]
    root = Path(tempfile.mkdtemp(prefix="prism-test-")).resolve()
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    os.environ.update(private_folders(root), PRISM_CACHE=str(cache))


def another_application(root: Path) -> dict[str, str]:
    """What a web project exports. Each would stop Prism if heeded, as none leads anywhere."""
    (root / "theirs").mkdir()
    (root / "theirs" / "gunicorn.py").write_text("raise SystemExit('imported their module')")
    return {
        "DATABASE_URL": f"postgresql:///shop?host={root}/none",
        "REDIS_URL": f"unix://{root}/none",
        "NEO4J_URL": "not an address",
        "CELERY_BROKER_URL": f"redis+socket://{root}/none",
        "CELERY_WORKER_QUEUES": "celery",
        "CELERY_CONFIG_MODULE": "shop.celeryconfig",
        "DJANGO_SETTINGS_MODULE": "shop.settings",
        "GUNICORN_CMD_ARGS": "--config=shop/gunicorn.py",
        "WEB_CONCURRENCY": "many",
        "SCRIPT_NAME": "/shop",
        "PGPORT": "5433",
        "PGOPTIONS": "-c search_path=shop",
        "PROMETHEUS_MULTIPROC_DIR": f"{root}/none",
        "PYTHONPATH": f"{root}/theirs",
        "GIT_DIR": f"{root}/none",
    }
