"""`prism serve`: one process with no supervisor, for a container or a service manager."""

import os
import subprocess
from dataclasses import replace
from typing import Annotated, NoReturn

import typer

from prism_host.contract.errors import InvalidError
from prism_host.home import Home
from prism_host.server import application
from prism_host.server.address import DEFAULT_HOST, DEFAULT_PORT, listen
from prism_host.server.control import require_posix
from prism_host.server.state import State, running_url

_STORES = ("PRISM_DATABASE_URL", "PRISM_REDIS_URL")

serve = typer.Typer(
    help="Run one process against PRISM_DATABASE_URL and PRISM_REDIS_URL, as Compose does.",
    no_args_is_help=True,
)


@serve.command()
def web(
    port: Annotated[int, typer.Option(min=1, max=65535)] = DEFAULT_PORT,
    host: Annotated[
        str, typer.Option(help="Any but a loopback address needs PRISM_ALLOWED_HOSTS.")
    ] = DEFAULT_HOST,
) -> None:
    """Prepare the database, then serve HTTP."""
    home = _enter_home()
    with listen(host, port, usual_port=port) as listener:
        prepare = application.module_command(application.PREPARE)
        if status := subprocess.call(prepare, env=application.environment(home)):
            raise typer.Exit(status)
        if not running_url(home):
            replace(State.read(home), external_database=True).write(home)
        listener.set_inheritable(True)
        _become(application.web_words(listener), application.web_environment(home, listener))


@serve.command()
def worker() -> None:
    """Run background jobs."""
    _become(application.WORKER, application.environment(_enter_home()))


def _enter_home() -> Home:
    require_posix()
    if missing := [name for name in _STORES if not os.environ.get(name)]:
        raise InvalidError(
            "stores_required",
            f"`prism serve` starts no database or queue, and needs {' and '.join(missing)}.",
            "Set them, or run `prism up`, which brings its own. Prism no longer reads "
            "DATABASE_URL, REDIS_URL or NEO4J_URL: rename each, with PRISM_ in front.",
        )
    home = Home.from_environment()
    for folder in (home.path, home.logs):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def _become(words: list[str], environment: dict[str, str]) -> NoReturn:
    """Replace this process, so that a container's signals reach the server itself."""
    command = application.module_command(words)
    os.chdir(Home.from_environment().logs)
    os.execve(command[0], command, environment)
