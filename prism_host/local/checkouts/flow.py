"""What every flow shares. A flow is a verb's work on one machine's disk."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from filelock import FileLock
from pydantic import BaseModel

from prism_host.local.calls import Server, WorkingFolder, split_options
from prism_host.local.home import Home
from prism_host.protocol.arguments import Arguments, JsonObject
from prism_host.protocol.errors import ConflictError
from prism_host.protocol.hashing import path_key

# How much is done, of how much, and of what.
Report = Callable[[int, int, str], None]

Given = TypeVar("Given", bound=Arguments)


@dataclass(frozen=True)
class Call:
    server: Server
    working_folder: WorkingFolder
    report: Report

    def require_role(self, role: str, *, untied: bool = False) -> None:
        """Ask before touching the disk, where the server could not refuse in time."""
        self.server.call("prism_require_role", {"role": role, "untied": untied})


@dataclass(frozen=True)
class Flow(Generic[Given]):
    """A `LocalVerb`, which a job on the server can run as well."""

    arguments: type[Given]
    work: Callable[[Call, Given], BaseModel | JsonObject]

    def __call__(
        self,
        server: Server,
        working_folder: WorkingFolder,
        raw: JsonObject,
        report: Report = lambda *_: None,
    ) -> JsonObject:
        # Flows are safe to repeat and answer when they are done, so neither option applies.
        _, given = split_options(raw)
        try:
            answer = self.work(Call(server, working_folder, report), self.arguments.parse(given))
        except OSError as error:
            raise ConflictError(
                "disk_error",
                f"Cannot use {error.filename or 'the disk'}: {error.strerror or error}.",
                "Check the path, its permissions and the free space, and try again.",
            ) from None
        return answer.model_dump(mode="json") if isinstance(answer, BaseModel) else answer


def flow(
    arguments: type[Given],
) -> Callable[[Callable[[Call, Given], BaseModel | JsonObject]], Flow[Given]]:
    return lambda work: Flow(arguments, work)


def folder_lock(folder: Path) -> FileLock:
    """Gives one process at a time a project's folder, and dies with its holder."""
    return FileLock(Home.from_environment().path / "locks" / f"{path_key(folder, 16)}.lock")
