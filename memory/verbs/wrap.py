import re
from typing import Annotated, Self

from pydantic import Field, StringConstraints

from memory import wraps
from memory.schemas import Stored
from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Moment, Name, Result
from prism_host.protocol.arguments import Arguments
from projects.selectors import get_project

_JSON = re.compile(r'null|\s*\[\s*+(".*"\s*)?\]\s*', re.DOTALL)

Lines = Annotated[list[Annotated[str, StringConstraints(max_length=5000)]], Field(max_length=100)]


class WrapArguments(Arguments):
    pid: Name | None = None
    summary: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    next_steps: list[str] = []

    @classmethod
    def parse(cls, raw: object) -> Self:
        """Steps sent as prose are its lines: a list's usual commas would cut sentences apart."""
        if isinstance(raw, dict):
            steps = raw.get("next_steps")
            if isinstance(steps, str) and not _JSON.fullmatch(steps):
                raw = raw | {"next_steps": steps.splitlines()}
        return super().parse(raw)


@verb(Role.AGENT, toolset="core")
def prism_wrap(caller: Caller, args: WrapArguments) -> Stored:
    """Call this last: the next prism_start, in any editor, shows the summary."""
    project = get_project(caller, args.pid)
    steps = [
        line for step in args.next_steps if (line := " ".join(step.split()).removeprefix("- "))
    ]
    return Stored.of(caller, wraps.write_wrap(caller, project, args.summary, steps))


class CheckpointArguments(Arguments):
    pid: Name | None = None
    commits: Lines = Field([], description="The newest first, each as its hash and its subject.")
    changed_files: Lines = []
    changed_at: Moment


class Kept(Result):
    pid: str
    kept: bool


@verb(Role.AGENT, toolset=None)
def prism_checkpoint(caller: Caller, args: CheckpointArguments) -> Kept:
    """Note the work on the caller's branch that no wrap covers. `prism hook stop` sends this."""
    project = get_project(caller, args.pid)
    kept = wraps.keep_checkpoint(caller, project, args.commits, args.changed_files, args.changed_at)
    return Kept(pid=project.pid, kept=kept)
