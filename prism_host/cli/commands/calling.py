"""How a command calls a verb: from this folder, as this person, to the end of any job."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from prism_host.client.calls import call_or_spool, catch_up
from prism_host.client.connection import Connection
from prism_host.client.http import Access, Client
from prism_host.client.spool import Spool
from prism_host.local.calls import Server, WorkingFolder
from prism_host.local.home import Home, ServerConfig
from prism_host.local.terminal import notices, notify, plain
from prism_host.local.verbs.dispatch import dispatch
from prism_host.protocol.errors import PrismError

_POLL_SECONDS = 0.25


@contextmanager
def open_client(*, deliver: bool = True) -> Iterator[Client]:
    """A way to the server, which first gets whatever waited for it in the spool."""
    connection = _persons_connection()
    if deliver:
        deliver_spool(connection)
    with Client(Access.to(connection.config), folder=connection.folder) as client:
        if client.is_remote:
            client.ping()
        yield client


def deliver_spool(connection: Connection) -> None:
    if delivered := catch_up(connection):
        notify(f"Delivered {delivered} from the local spool.", "dim")
    for notice in Spool(connection.config).take_notices():
        notify(notice)


def write_or_spool(verb: str, **arguments: Any) -> dict[str, Any]:
    """The write's result, or `{"spooled": true, "message": ...}` with the server away."""
    return call_or_spool(_persons_connection(), WorkingFolder.of_person(), verb, _given(arguments))


def call_verb(verb: str, **arguments: Any) -> dict[str, Any]:
    """The verb's result. Pass `wait=0` for long work, so that its progress shows at once."""
    with open_client() as client:
        return follow_job(
            client, dispatch(client, WorkingFolder.of_person(), verb, _given(arguments))
        )


def follow_job(server: Server, answer: dict[str, Any]) -> dict[str, Any]:
    """The result of the job that `answer` stands for, or `answer` itself if it is a result."""
    if "job_id" not in answer or answer.get("status") not in ("queued", "running"):
        return answer
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=notices, transient=True) as bar:
        task = bar.add_task("Waiting for a worker", total=None)
        while True:
            job = server.call("prism_job", {"job_id": answer["job_id"], "wait": 0})
            if job["status"] == "succeeded":
                return dict(job["result"])
            if job["status"] == "failed":
                raise PrismError(**job["error"])
            if job["status"] == "running":
                progress = job["progress"] or {}
                bar.update(
                    task,
                    description=plain(progress.get("step") or "Working").plain,
                    completed=progress.get("done"),
                    total=progress.get("total") or None,
                )
            time.sleep(_POLL_SECONDS)


def _persons_connection() -> Connection:
    return Connection(
        ServerConfig.from_environment(Home.from_environment()), WorkingFolder.of_person().path
    )


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}
