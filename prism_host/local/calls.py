"""What a local verb is given. A local verb does its file and git work on this machine."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

from prism_host.protocol.errors import InvalidError


class Server(Protocol):
    """Whatever answers verbs: a client over HTTP, or the registry inside the server itself."""

    def call(self, verb: str, arguments: dict[str, Any]) -> dict[str, Any]: ...


@dataclass(frozen=True)
class WorkingFolder:
    """Where a call is made, and whether the paths that it names must stay in allowed folders."""

    path: Path
    confined: bool
    # On the server's disk, a token tied to this PID reaches that project's folders alone.
    tied_to: str = ""
    # What a call may spend on holding records against the code.
    seconds_for_code: float = 4.0

    @classmethod
    def of_person(cls) -> Self:
        return cls(_current_folder(), confined=False)

    @classmethod
    def of_agent(cls) -> Self:
        project = os.environ.get("CLAUDE_PROJECT_DIR")
        return cls(Path(project).resolve() if project else _current_folder(), confined=True)


LocalVerb = Callable[[Server, WorkingFolder, dict[str, Any]], dict[str, Any]]


def split_options(arguments: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that every verb takes, and the verb's own arguments."""
    options = {name: arguments[name] for name in ("request_id", "wait") if name in arguments}
    return options, {name: value for name, value in arguments.items() if name not in options}


def _current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise InvalidError(
            "folder_missing", "The working directory no longer exists.", "Change to another folder."
        ) from None
