"""What every system offers the benchmark, and the MCP client that reaches most of them."""

import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, TextIO

import psutil
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.types import CallToolResult, TextContent

from benchmarks.peers.environments import Environment, made_once
from benchmarks.peers.plan import Project
from benchmarks.peers.processes import OverCapError, memory_cap
from benchmarks.sets import SetRecord


class Part(StrEnum):
    SEARCH = "search"
    FOOTPRINT = "footprint"
    WRITE = "write"
    FACTS = "facts"
    SCALE = "scale"
    QUALITY = "quality"


# Rows that differ from another only in their ranking have the same writes and footprint.
RANKING_PARTS = (Part.QUALITY, Part.SEARCH)


@dataclass
class Session:
    """A running system that holds one project. Times are in milliseconds."""

    # Answers the ids of the top 10, and the time.
    search: Callable[[str], tuple[list[str], float]]
    write: Callable[[SetRecord], float]
    # The process that the client talks to.
    process: psutil.Process
    # When the first of its processes was started, by `time.perf_counter`.
    began: float
    # The processes behind it, if it is only a bridge.
    server: Sequence[psutil.Process] = field(default_factory=list)


class System(ABC):
    name: str
    version: str

    @abstractmethod
    def load(self, project: Project) -> None:
        """Store and index a project, unless that is done. This is not timed."""

    @abstractmethod
    def open(self, project: Project, options: Mapping[str, Any]) -> AbstractContextManager[Session]:
        """`options` go with each search."""

    def stop(self) -> None:  # noqa: B027
        """End whatever outlives a session."""


@dataclass(frozen=True)
class Row:
    """One way of using a system."""

    name: str
    system: System
    options: Mapping[str, Any] = field(default_factory=dict)
    parts: Sequence[Part] = tuple(Part)
    reranks: bool = False
    # Too slow to be asked every query, so its quality is judged on the small size alone.
    small_only: bool = False

    @contextmanager
    def open(self, project: Project) -> Iterator[Session]:
        try:
            with self.system.open(project, self.options) as session:
                yield session
        except OverCapError as error:
            # It passes through every open row, and through its own first.
            error.row = error.row or self.name
            raise


class Peer(System):
    """Its version is pinned, so a loaded store is kept, and each session works on a copy."""

    environment: Environment

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._stores: dict[Project, Path] = {}

    @abstractmethod
    def fill(self, home: Path, records: Sequence[SetRecord]) -> None: ...

    @property
    def programs(self) -> Path:
        return self.environment.installed() / "bin"

    def load(self, project: Project) -> None:
        recipe = repr([self.environment, *((each.id, content(each)) for each in project.records)])
        self._stores[project] = made_once(
            f"stores/{self.environment.name}", recipe, lambda home: self.fill(home, project.records)
        )

    def new_home(self, project: Project) -> Path:
        home = Path(mkdtemp(dir=self._scratch)) / "home"
        return shutil.copytree(self._stores[project], home, symlinks=True)


def content(record: SetRecord) -> str:
    """A peer gets the title as the start of the text."""
    return f"{record.title}\n\n{record.text}" if record.title else record.text


@dataclass(frozen=True)
class McpClient:
    portal: BlockingPortal
    session: ClientSession
    process: psutil.Process
    began: float

    def call(self, tool: str, arguments: Mapping[str, Any]) -> tuple[CallToolResult, float]:
        async def timed() -> tuple[CallToolResult, float]:
            started = time.perf_counter()
            result = await self.session.call_tool(tool, dict(arguments))
            return result, 1000 * (time.perf_counter() - started)

        result, milliseconds = self.portal.call(timed)
        if result.isError:
            raise SystemExit(f"{tool} failed: {text_of(result)}")
        return result, milliseconds


def text_of(result: CallToolResult) -> str:
    return "".join(part.text for part in result.content if isinstance(part, TextContent))


@contextmanager
def mcp_client(
    command: Sequence[str | Path], env: dict[str, str], folder: Path | None = None
) -> Iterator[McpClient]:
    """The official client, over stdio. The server's errors go to stderr.log in its HOME."""
    program, *words = map(str, command)
    parameters = StdioServerParameters(
        command=program, args=words, env=env, cwd=folder or env["HOME"]
    )

    @asynccontextmanager
    async def connected(log: TextIO) -> AsyncIterator[ClientSession]:
        async with stdio_client(parameters, log) as streams, ClientSession(*streams) as session:
            await session.initialize()
            yield session

    earlier = set(psutil.Process().children())
    began = time.perf_counter()
    with (
        memory_cap() as watch,
        Path(env["HOME"], "stderr.log").open("a") as log,
        start_blocking_portal() as portal,
    ):
        connection = portal.wrap_async_context_manager(connected(log))
        session = connection.__enter__()
        try:
            [process] = set(psutil.Process().children()) - earlier
            watch(process.pid)
            yield McpClient(portal, session, process, began)
        finally:
            # Passed in, an error of the caller's would come back wrapped in groups.
            connection.__exit__(None, None, None)
