"""Prism as an editor meets it: `prism mcp`, in front of a server in a temporary home."""

import os
import shutil
import socket
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from benchmarks.peers.environments import run
from benchmarks.peers.plan import Project
from benchmarks.peers.sessions import RANKING_PARTS, Part, Row, Session, System, mcp_client
from benchmarks.sets import SetRecord
from benchmarks.systems import TOP, PrismProject
from prism_host import __version__
from prism_host.client.http import Access, Client
from prism_host.launcher import running_url
from prism_host.launcher.state import State
from prism_host.local.home import Home, cache_folder

NAME = "Prism"
DEEP = "Prism, deep"
# There the bridge also anchors what it writes, and checks what it recalls against the code.
IN_CHECKOUT = "Prism, in a checkout"
# Records that came over REST have no anchors until a checkout first reads them.
FIRST_READ = f"{IN_CHECKOUT}, first read"

_COMMAND = (sys.executable, "-P", "-m", "prism_host")
_CODE = Path(__file__).parents[2] / "prism_host"
# These could lead to the person's own server, data or editors.
_PERSONAL = ("PRISM_", "XDG_")


class Server:
    def __init__(self, env: dict[str, str]) -> None:
        self.env = env
        self.home = Home(Path(env["PRISM_HOME"]).resolve())

    @classmethod
    def under(cls, root: Path) -> "Server":
        folders = {name: root / name.lower() for name in ("PRISM_HOME", "HOME", "PROJECT_ROOT")}
        for folder in folders.values():
            folder.mkdir(parents=True, exist_ok=True)
        env = {name: value for name, value in os.environ.items() if not name.startswith(_PERSONAL)}
        folders["PRISM_CACHE"] = cache_folder()
        # Or the day's backup would run in the middle of a measurement.
        env["PRISM_BACKUP_KEEP"] = "0"
        return cls(env | {name: str(folder) for name, folder in folders.items()})

    def start(self) -> str:
        """Its address, once it is up."""
        while not (url := running_url(self.home)):
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port = probe.getsockname()[1]
            run([*_COMMAND, "up", "--detach", "--port", str(port)], self.env)
        return url

    def stop(self) -> None:
        run([*_COMMAND, "down"], self.env)

    def client(self) -> Client:
        access = Access.of_operator(self.home, self.start())
        return Client(access, folder=Path(self.env["HOME"]), timeout=600)

    def processes(self) -> list[psutil.Process]:
        known = State.read(self.home).processes.values()
        return [process for each in known if (process := each.find())]


class Prism(System):
    name = NAME
    version = __version__

    def __init__(self, server: Server, *, context: bool) -> None:
        self.server = server
        self._context = context
        self._projects: dict[Project, PrismProject] = {}

    def load(self, project: Project) -> None:
        if project in self._projects:
            return
        with self.server.client() as client:
            self._projects[project] = PrismProject(client, project.records, context=self._context)
            self._projects[project].wait_until_indexed()

    def stop(self) -> None:
        self.server.stop()

    @contextmanager
    def open(self, project: Project, options: Mapping[str, Any]) -> Iterator[Session]:
        loaded = self._projects[project]
        folder = self._checkout(loaded.folder) if options.get("in_checkout") else None
        effort = {"effort": options["effort"]} if "effort" in options else {}
        ids = {prism_id: set_id for set_id, prism_id in reversed(loaded.stored.items())}

        def call(tool: str, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], float]:
            result, milliseconds = client.call(tool, {"pid": loaded.pid, **arguments})
            return result.structuredContent or {}, milliseconds

        def search(query: str) -> tuple[list[str], float]:
            answer, milliseconds = call("semantic_recall", {"query": query, "limit": TOP, **effort})
            if warnings := answer.get("warnings"):
                raise SystemExit(" ".join(warnings))
            return [ids.get(hit["id"], "") for hit in answer["results"]], milliseconds

        def write(record: SetRecord) -> float:
            # What the peers are given, and what an agent writes: a note of the present.
            note = record.model_dump(include={"text", "title"}, exclude_none=True)
            answer, milliseconds = call("prism_remember", note)
            ids[answer["id"]] = record.id
            return milliseconds

        began = time.perf_counter()
        self.server.start()
        with mcp_client([*_COMMAND, "mcp"], self.server.env, folder) as client:
            yield Session(search, write, client.process, began, self.server.processes())

    def _checkout(self, folder: Path) -> Path:
        """The project's folder, as a repository with code in it: a package of Prism's own."""
        if not (folder / "src").exists():
            shutil.copytree(_CODE, folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
            git = ["git", "-C", str(folder), "-c", "user.name=Benchmark", "-c", "user.email=none"]
            for words in (["init"], ["add", "--all"], ["commit", "--message=Work"]):
                run([*git, *words], self.server.env)
        return folder


def rows(scratch: Path) -> list[Row]:
    server = Server.under(scratch / "prism")
    full, bare = Prism(server, context=True), Prism(server, context=False)
    deep = {"effort": "deep"}
    return [
        Row(NAME, full),
        # It is asked each query just before the next row is.
        Row(FIRST_READ, full, {"in_checkout": True}, [Part.SEARCH]),
        Row(IN_CHECKOUT, full, {"in_checkout": True}, [Part.SEARCH, Part.WRITE]),
        Row(f"{NAME}, no thread or date", bare, parts=[Part.QUALITY]),
        Row(DEEP, full, deep, RANKING_PARTS, reranks=True),
        Row(
            f"{DEEP}, no thread or date", bare, deep, [Part.QUALITY], reranks=True, small_only=True
        ),
    ]
