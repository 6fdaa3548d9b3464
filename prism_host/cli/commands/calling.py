"""How a command calls a verb: from this folder, as this person, to the end of any job."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prism_host.client.calls import call_or_spool, catch_up
from prism_host.client.connection import Connection
from prism_host.client.http import Access, Client
from prism_host.client.spool import Spool
from prism_host.local.calls import WorkingFolder
from prism_host.local.home import Home, ServerConfig
from prism_host.local.progress import follow_job
from prism_host.local.terminal import notify
from prism_host.local.verbs.dispatch import dispatch


@contextmanager
def open_client(*, deliver: bool = True) -> Iterator[Client]:
    """A way to the server, which first gets whatever waited for it in the spool."""
    connection = persons_connection()
    if deliver:
        deliver_spool(connection)
    with Client(Access.to(connection.config), folder=connection.folder) as client:
        if client.is_remote:
            client.ping()
        yield client
        if deliver:
            Spool(connection.config).erase_forgotten(client)


def deliver_spool(connection: Connection) -> None:
    if delivered := catch_up(connection):
        notify(f"Delivered {delivered} from the local spool.", "dim")
    for notice in Spool(connection.config).take_notices():
        notify(notice)


def write_or_spool(verb: str, **arguments: Any) -> dict[str, Any]:
    """The write's result, or `{"spooled": true, "message": ...}` with the server away."""
    return call_or_spool(persons_connection(), WorkingFolder.of_person(), verb, _given(arguments))


def call_verb(verb: str, **arguments: Any) -> dict[str, Any]:
    """The verb's result. Pass `wait=0` for long work, so that its progress shows at once."""
    with open_client() as client:
        return follow_job(
            client, dispatch(client, WorkingFolder.of_person(), verb, _given(arguments))
        )


def persons_connection() -> Connection:
    return Connection(
        ServerConfig.from_environment(Home.from_environment()), WorkingFolder.of_person().path
    )


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}
