"""The Django side's processes. The host knows them by their commands and imports none of them."""

import os
import socket
import sys
from contextlib import closing
from typing import Any

from prism_host.launcher.address import local_name
from prism_host.launcher.demand import is_worker_wanted
from prism_host.launcher.environment import server_environment
from prism_host.launcher.processes import Service
from prism_host.local.home import Home, cache_folder, project_root
from prism_host.protocol.errors import UnavailableError

PREPARE = ["django", "prism_prepare"]
WORKER = ["celery", "--app=prism_site", "--quiet", "worker", "--pool=threads", "--concurrency=4"]
WORKER += ["--without-gossip", "--without-mingle", "--without-heartbeat"]


def web_words(listener: socket.socket, wsgi: str = "prism_site.wsgi") -> list[str]:
    # One worker, so that the model is in memory once.
    words = ["gunicorn", wsgi, f"--bind=fd://{listener.fileno()}", "--workers=1"]
    words += ["--worker-class=gthread", "--threads=32", "--no-control-socket"]
    return [*words, "--timeout=120", "--graceful-timeout=3", "--keep-alive=30"]


def module_command(words: list[str]) -> list[str]:
    """Run it in the home's folder of logs.

    Python, gunicorn and Celery would each import a stray `projects` or `memory` from the working
    directory. -P stops the first, and a folder that holds only logs the others.
    """
    return [sys.executable, "-P", "-m", *words]


def environment(home: Home) -> dict[str, str]:
    return server_environment() | {
        "DJANGO_SETTINGS_MODULE": "prism_site.settings",
        "PRISM_HOME": str(home.path),
        "PRISM_CACHE": str(cache_folder()),
        "PRISM_BACKUP_DIR": str(home.backups),
        "PROJECT_ROOT": str(project_root()),
        # glibc would otherwise hold on to a heap for each thread, and it trims only the first.
        "MALLOC_ARENA_MAX": "1",
        # Huge pages would fill in what was trimmed.
        "NUMPY_MADVISE_HUGEPAGE": "0",
        # Numpy's threads spin while they wait, which on a busy machine costs more than they save.
        "OPENBLAS_NUM_THREADS": "1",
    }


def web_environment(home: Home, listener: socket.socket) -> dict[str, str]:
    hosts = [os.environ.get("PRISM_ALLOWED_HOSTS"), local_name(listener)]
    return environment(home) | {"PRISM_ALLOWED_HOSTS": ",".join(filter(None, hosts))}


class _DjangoProcess(Service):
    def spawn_module(self, words: list[str], **options: Any) -> None:
        env = options.pop("env", None) or environment(self.home)
        env["PRISM_SUPERVISED"] = "1"
        self.spawn(module_command(words), cwd=self.home.logs, env=env, **options)


class Preparation(_DjangoProcess):
    """Migrations, the first operator and the embedding model, when any of them is missing."""

    name = "prepare"

    def __init__(self, home: Home, *, quiet: bool) -> None:
        super().__init__(home)
        self.quiet = quiet

    def start(self) -> None:
        streams = {} if self.quiet else {"stdout": sys.stderr, "stderr": sys.stderr}
        self.spawn_module(PREPARE, **streams)

    def wait_until_ready(self) -> None:
        # No time limit: a long migration or a slow download is no failure.
        if self._child is None or self._child.wait():
            raise self.failure()

    def failure(self) -> UnavailableError:
        if self.quiet:
            return super().failure()
        return UnavailableError(
            "start_failed",
            "The database could not be prepared.",
            "Mend the cause that is printed above, and run `prism up` again.",
        )


class Web(_DjangoProcess):
    """Serves on the supervisor's socket, so callers wait through a restart and are not refused."""

    name = "web"

    def __init__(self, home: Home, listener: socket.socket) -> None:
        super().__init__(home)
        self.listener = listener
        self.port: int = listener.getsockname()[1]
        self.address = f"{local_name(listener)}:{self.port}"

    def start(self, *, check: bool = False) -> None:
        """With `check`, it ends at once if a `Preparation` is needed."""
        self.spawn_module(
            web_words(self.listener, f"prism_site.supervised:application({check=})"),
            env=web_environment(self.home, self.listener),
            pass_fds=[self.listener.fileno()],
        )

    def is_ready(self) -> bool:
        import http.client  # Loaded while the web process starts, and not before.

        try:
            with closing(http.client.HTTPConnection(self.address, timeout=2)) as connection:
                connection.request("GET", "/healthz")
                return connection.getresponse().status == http.HTTPStatus.OK
        except (OSError, http.client.HTTPException):
            return False


class Worker(_DjangoProcess):
    """Runs only while there are jobs."""

    name = "worker"

    def is_wanted(self) -> bool:
        return is_worker_wanted(self.home)

    def start(self) -> None:
        self.spawn_module(WORKER)
