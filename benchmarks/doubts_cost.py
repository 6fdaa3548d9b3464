"""What checking records against the code costs, as ratios within one run.

    python -m benchmarks.doubts_cost

It starts a server of its own. Every note gives a value in a generated repository, and a later
commit changes one value in five.
"""

import subprocess
import sys
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.peers.prism import Server
from benchmarks.peers.sessions import McpClient, mcp_client

_COMMAND = (sys.executable, "-P", "-m", "prism_host")
_FEW_FILES, _MANY_FILES = 1_000, 10_000
_FEW_RECORDS, _MANY_RECORDS = 50, 500
_RECALLS = 100


@dataclass(frozen=True)
class Project:
    pid: str
    folder: Path


def main() -> None:
    with TemporaryDirectory() as scratch:
        server = Server.under(Path(scratch))
        server.start()
        try:
            small = _make_project(server, _FEW_FILES, _FEW_RECORDS)
            more_records = _make_project(server, _FEW_FILES, _MANY_RECORDS)
            more_files = _make_project(server, _MANY_FILES, _FEW_RECORDS)
            print("| Measure | Time | Against | Ratio |\n|---|---|---|---|")
            _print_row("Recall with checking, p50", *_recall_times(server, more_files))
            against = _verify_time(server, small)
            _print_row("Verify, ten times the records", _verify_time(server, more_records), against)
            _print_row("Verify, ten times the files", _verify_time(server, more_files), against)
        finally:
            server.stop()


def _make_project(server: Server, files: int, records: int) -> Project:
    folder = Path(server.env["PROJECT_ROOT"], f"files-{files}-records-{records}")
    for number in range(files):
        _write_module(folder, number, limit=20)
    _run(server, folder, "git", "init", "-q", "-b", "main")
    _commit(server, folder)
    _run(server, folder, *_COMMAND, "clone", ".")
    with _bridge(server, folder) as client:
        for number in range(records):
            text = f"QUEUE_{number}_LIMIT is 20, or drain_queue_{number}() falls behind."
            answer, _ = client.call("prism_remember", {"text": text})
        pid = (answer.structuredContent or {})["pid"]
    for number in range(0, records, 5):
        _write_module(folder, number, limit=35)
    _commit(server, folder)
    return Project(pid, folder)


def _write_module(folder: Path, number: int, *, limit: int) -> None:
    file = folder / f"src/part_{number // 100}/queue_{number}.py"
    file.parent.mkdir(parents=True, exist_ok=True)
    helpers = "".join(f"\n\ndef step_{n}(jobs):\n    return jobs[{n}:]\n" for n in range(40))
    file.write_text(
        f"QUEUE_{number}_LIMIT = {limit}\n\n\n"
        f"def drain_queue_{number}(jobs):\n    return jobs[:QUEUE_{number}_LIMIT]\n{helpers}"
    )


def _recall_times(server: Server, project: Project) -> tuple[float, float]:
    """A bridge outside the checkout checks nothing. The two take turns, after a first round."""
    times: tuple[list[float], list[float]] = ([], [])
    with (
        _bridge(server, project.folder) as inside,
        _bridge(server, Path(server.env["HOME"])) as outside,
    ):
        for number in range(2 * _RECALLS):
            query = {"pid": project.pid, "query": f"queue {number % _FEW_RECORDS} falls behind"}
            for client, taken in zip((inside, outside), times, strict=True):
                taken.append(client.call("semantic_recall", query)[1])
    return median(times[0][_RECALLS:]), median(times[1][_RECALLS:])


def _verify_time(server: Server, project: Project) -> float:
    times = []
    for _ in range(3):
        started = time.perf_counter()
        _run(server, project.folder, *_COMMAND, "verify")
        times.append(1000 * (time.perf_counter() - started))
    return median(times)


def _bridge(server: Server, folder: Path) -> AbstractContextManager[McpClient]:
    return mcp_client([*_COMMAND, "mcp"], server.env, folder)


def _commit(server: Server, folder: Path) -> None:
    author = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    _run(server, folder, "git", "add", "-A")
    _run(server, folder, "git", *author, "commit", "-qm", "Work")


def _run(server: Server, folder: Path, *command: str) -> None:
    subprocess.run(command, cwd=folder, env=server.env, check=True, stdout=subprocess.DEVNULL)


def _print_row(measure: str, milliseconds: float, against: float) -> None:
    cells = (
        measure,
        f"{milliseconds:.0f} ms",
        f"{against:.0f} ms",
        f"{milliseconds / against:.2f}",
    )
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
