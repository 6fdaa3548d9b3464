"""A real Prism server in a home of its own, driven through the real command."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from prism_host.launcher import running_url
from prism_host.local.home import Home
from tests.support.cluster import copy_cluster
from tests.support.command import run_in_process
from tests.support.isolation import private_folders

PRISM = [sys.executable, "-P", "-m", "prism_host"]
# These take over their process: they handle its signals, replace it, or end it.
_NEED_A_PROCESS = {"up", "serve", "hook", "mcp"}
_PATIENT_PRISM = (
    "from prism_host.cli import hooks; hooks._WORK_SECONDS *= 100; "
    "from prism_host.__main__ import main; main()"
)
# What only a hang takes. A busy machine is many times slower than an idle one.
WAIT_SECONDS = 180


class LiveServer:
    """`with LiveServer(folder) as server:` starts it; until then, commands find it down."""

    def __init__(self, root: Path, **env: str):
        folders = private_folders(root)
        inherited = {k: v for k, v in os.environ.items() if k != "DJANGO_SETTINGS_MODULE"}
        self.env = inherited | folders | env
        self.home = Home(Path(self.env["PRISM_HOME"]).resolve())
        self.project_root = Path(self.env["PROJECT_ROOT"])
        # Kept across restarts, so that a client's address stays good.
        self.port = free_port()

    @property
    def url(self) -> str | None:
        return running_url(self.home)

    @property
    def operator_token(self) -> str:
        return self.home.operator_token_file.read_text().strip()

    def prism(self, *args, cwd=None, input=None, env=None):  # noqa: A002
        """Run the `prism` command to its end. `env` adds to the server's environment."""
        words = [*map(str, args)]
        if _NEED_A_PROCESS.intersection(words[:1]):
            return self.prism_process(*words, cwd=cwd, input=input, env=env)
        return run_in_process(
            words, cwd=cwd or self.env["HOME"], input=input or "", env=self.env | (env or {})
        )

    def prism_process(self, *args, cwd=None, input=None, env=None):  # noqa: A002
        """The same in a new process, for tests of what it imports, inherits or starts."""
        return self._run([*PRISM, *map(str, args)], cwd=cwd, input=input, env=env)

    def patient_hook(self, hook, told, env=None):
        """`prism hook` with time enough for a busy machine, where the real one gives up."""
        command = [sys.executable, "-P", "-c", _PATIENT_PRISM, "hook", hook]
        return self._run(command, input=json.dumps(told), env=env)

    def _run(self, command, *, cwd=None, input=None, env=None):  # noqa: A002
        return subprocess.run(
            command,
            cwd=cwd or self.env["HOME"],
            input=input or "",
            env=self.env | (env or {}),
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )

    def start(self):
        if not self.home.embedded_database.exists() and "PRISM_DATABASE_URL" not in self.env:
            copy_cluster(self.home)
        started = self.prism("up", "--detach", "--port", self.port)
        assert started.returncode == 0, started.stderr
        return started

    def stop(self):
        stopped = self.prism("down")
        assert stopped.returncode == 0, stopped.stderr
        return stopped

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=WAIT_SECONDS):
    """Wait until `condition()` is true, and return what it gave."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return result
