"""`python -m benchmarks.hook_time FOLDER`: how long a whole hook takes, process start included.

Each run takes its turn with a bare Python and a recall, so that a busy machine slows them alike.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from benchmarks.sets import read_sets
from benchmarks.systems import PrismProject
from prism_host.client.http import Client
from prism_host.local.program import launch_command, launch_environment
from prism_host.protocol.errors import PrismError

PYTHON, RECALL = "python -c pass", "A recall over REST"
# A hook may take this many bare Pythons, and one recall.
STARTS_ALLOWED = 4
SOURCE = "MAX_RETRIES = 5\n"


@dataclass
class Runs:
    milliseconds: list[float] = field(default_factory=list)
    # A hook that fails is quick and silent, so the times mean little without this.
    answers: int = 0

    def add(self, run: Callable[[], object]) -> None:
        started = time.perf_counter()
        self.answers += bool(run())
        self.milliseconds.append(1000 * (time.perf_counter() - started))


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    only: Annotated[str, typer.Option(help="The set whose first project is used.")] = "updates",
    rounds: Annotated[int, typer.Option(min=1)] = 30,
) -> None:
    """Load one project on the running server, and time the hooks in a checkout of it."""
    try:
        data = next((each for each in read_sets(folder) if each.name == only), None)
        if data is None:
            raise SystemExit(f"{folder} has no set {only!r}. Name one with --only.")
        group, records = next(iter(data.groups().items()))
        questions = [each.query for each in data.queries if each.group == group][:rounds]
        with (
            tempfile.TemporaryDirectory() as temporary,
            Client.from_environment(folder=(top := Path(temporary).resolve())) as client,
        ):
            _commit_sources(top)
            project = PrismProject(client, records, context=True)
            times = _measure(project, _join(project, top), questions)
    except PrismError as error:
        raise SystemExit(str(error)) from None
    Console(width=100).print(_table(times))


def _commit_sources(top: Path) -> None:
    for name in ("plain.py", "steady.py", "edited.py"):
        (top / name).write_text(SOURCE)
    for words in (("init",), ("add", "."), ("commit", "-m", "Begin")):
        identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
        subprocess.run(["git", *identity, *words], cwd=top, check=True, capture_output=True)


def _join(project: PrismProject, top: Path) -> Path:
    (top / "PRISM.md").write_text(f"---\npid: {project.pid}\n---\n")
    for name in ("steady.py", "edited.py"):
        decision = {"title": f"Retries in {name}", "decision": f"MAX_RETRIES is 5 in {name}."}
        project.client.call("prism_decide", {"pid": project.pid} | decision)
    project.wait_until_indexed()
    return top


def _measure(project: PrismProject, top: Path, questions: list[str]) -> dict[str, Runs]:
    environment = os.environ | launch_environment()

    def hook(word: str, **told: Any) -> bytes:
        event = json.dumps({"cwd": str(top), "session_id": uuid.uuid4().hex} | told).encode()
        command = [*launch_command(), "hook", word]
        return subprocess.run(command, input=event, env=environment, capture_output=True).stdout

    def read(name: str) -> bytes:
        return hook("tool", tool_input={"file_path": name})

    def edit_and_read() -> bytes:
        (top / "edited.py").write_text(f"{SOURCE}# {uuid.uuid4()}\n")
        return read("edited.py")

    def cases(question: str) -> dict[str, Callable[[], object]]:
        return {
            PYTHON: partial(subprocess.check_output, [sys.executable, "-c", "pass"]),
            RECALL: partial(project.search, question),
            "prompt: a question of the set": partial(hook, "prompt", prompt=question),
            "prompt: 'go on'": partial(hook, "prompt", prompt="go on"),
            "tool: a file without notes": partial(read, "plain.py"),
            "tool: a file with a decision": partial(read, "steady.py"),
            "tool: the same, edited since its last check": edit_and_read,
        }

    # This loads the index, anchors the decisions, and finds the way to the server.
    for run in cases(questions[0]).values():
        run()
    times: dict[str, Runs] = defaultdict(Runs)
    for question in questions:
        for name, run in cases(question).items():
            times[name].add(run)
    return times


def _table(times: dict[str, Runs]) -> Table:
    p50 = {name: median(runs.milliseconds) for name, runs in times.items()}
    allowed = STARTS_ALLOWED * p50[PYTHON] + p50[RECALL]
    table = Table("", "Answered", "p50 ms", f"p50 / ({STARTS_ALLOWED} Pythons + a recall)")
    for name, runs in times.items():
        answered = f"{runs.answers} of {len(runs.milliseconds)}"
        table.add_row(name, answered, f"{p50[name]:.1f}", f"{p50[name] / allowed:.2f}")
    return table


if __name__ == "__main__":
    typer.run(main)
