"""Showing long work in a terminal, for the `prism` command and the management commands alike."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from prism_host.local.calls import Server
from prism_host.local.polling import poll
from prism_host.local.terminal import notices, plain
from prism_host.protocol.errors import PrismError

_UNFINISHED = ("queued", "running")


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Gives a function that takes what a job's `report` does."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    with Progress(
        *columns, console=notices, transient=True, disable=not notices.is_terminal
    ) as bar:
        task = bar.add_task(title, total=None)

        def report(done: int, total: int, step: str = title) -> None:
            bar.update(task, completed=done, total=total or None, description=plain(step).plain)

        yield report


def follow_job(server: Server, answer: dict[str, Any]) -> dict[str, Any]:
    """The result of the job that `answer` stands for, or `answer` itself if it is a result."""
    if "job_id" not in answer or answer.get("status") not in _UNFINISHED:
        return answer
    with progress_bar("Waiting for a worker") as report:

        def look() -> dict[str, Any]:
            job = server.call("prism_job", {"job_id": answer["job_id"], "wait": 0})
            if job["status"] == "running":
                progress = job["progress"]
                report(progress["done"], progress["total"], progress["step"] or "Working")
            return job

        job = poll(look, until=lambda job: job["status"] not in _UNFINISHED, every=0.25)
    if job["status"] == "failed":
        raise PrismError(**job["error"])
    return dict(job["result"])
