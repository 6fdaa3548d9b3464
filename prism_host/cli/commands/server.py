"""Running the server: `prism up`, `down`, `serve`, `autostart` and `doctor`.

A start waits for whatever this module imports, so each command imports what only it needs.
"""

import os
import subprocess
from dataclasses import asdict, replace
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from prism_host.launcher import application, running_url, stop
from prism_host.launcher.address import DEFAULT_HOST, DEFAULT_PORT, listen
from prism_host.launcher.control import launch_supervisor, require_no_login, require_posix
from prism_host.launcher.state import State, require_last_database
from prism_host.local.calls import WorkingFolder
from prism_host.local.home import Home, ServerConfig
from prism_host.local.terminal import JsonFlag, notify, print_checks, print_json, say
from prism_host.protocol.errors import ConflictError, InvalidError, PrismError, UnavailableError
from prism_host.protocol.health import own_worker_key

_STORES = ("PRISM_DATABASE_URL", "PRISM_REDIS_URL")

serve = typer.Typer(
    help="Run one process against PRISM_DATABASE_URL and PRISM_REDIS_URL, as Compose does.",
    no_args_is_help=True,
)


def up(
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help=f"Default: the last one used, or {DEFAULT_PORT}."),
    ] = None,
    host: Annotated[
        str, typer.Option(help="Any but a loopback address needs PRISM_ALLOWED_HOSTS.")
    ] = DEFAULT_HOST,
    detach: Annotated[
        bool, typer.Option("--detach", "-d", help="Return once ready, and leave it running.")
    ] = False,
    embedded: Annotated[
        bool,
        typer.Option("--embedded", help="Use the home's own database, after an outside one."),
    ] = False,
) -> None:
    """Start the server, with its database, queue and worker."""
    home = Home.from_environment()
    usual_port = State.read(home).port or DEFAULT_PORT
    if url := running_url(home):
        if port not in (None, usual_port) or host != DEFAULT_HOST:
            raise ConflictError(
                "already_running",
                f"Prism is already running at {url}.",
                "To change its address, run `prism down` first.",
            )
        _welcome(home, url, f"Prism is already running at {url}", "prism down")
        return
    require_no_login(home)
    if embedded:
        os.environ.pop("PRISM_DATABASE_URL", None)
    else:
        require_last_database(home)

    def on_ready(url: str) -> None:
        from prism_host.launcher.stores import external_redis_fault

        if port is None and State.read(home).port != usual_port:
            notify(f"Port {usual_port} is in use by another program, so Prism took a free one.")
        if fault := external_redis_fault():
            notify(f"Background jobs will wait until PRISM_REDIS_URL answers: {fault}")
        _deliver_spool(home)
        _welcome(home, url, f"Prism is running at {url}", "prism down" if detach else "Ctrl-C")

    if not detach:
        from prism_host.launcher.supervisor import Supervisor

        Supervisor(home, host=host, port=port).run(on_ready)
        say("Prism has stopped.")
        return
    try:
        url = launch_supervisor(home, host=host, port=port, quiet=False, meanwhile=_load_client)
    except KeyboardInterrupt:
        stop(home)
        raise
    on_ready(url)


def down() -> None:
    """Stop the server and everything that it started. The data stays."""
    say("Prism has stopped." if stop(Home.from_environment()) else "Prism is not running.")


def _load_client() -> None:
    for module in ("prism_host.client.connection", "prism_host.launcher.stores"):
        import_module(module)


def _deliver_spool(home: Home) -> None:
    from prism_host.client.connection import Connection
    from prism_host.client.spool import deliver

    try:
        deliver(Connection(ServerConfig(home), home.path))
    except PrismError as error:
        notify(f"The rest of the spool waits for the next call: {error}")


def _welcome(home: Home, url: str, headline: str, how_to_stop: str) -> None:
    from prism_host.client.http import Access, Client

    say(headline, "bold green")
    try:
        with Client(Access.of_operator(home, url), folder=home.path) as client:
            say(f"  Sign in:  {client.call('prism_sign_in_link', {})['url']}")
    except (PrismError, OSError) as error:
        notify(f"  No sign-in link could be made: {error}")
    say(f"  Data:     {home.path}")
    say(f"  Stop:     {how_to_stop}")
    say("Next, in a project's folder: prism connect claude-code", "bold")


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


@serve.command("check-worker")
def check_worker() -> None:
    """Exit with 1 unless a worker on this host is taking jobs."""
    from prism_host.launcher.stores import external_redis

    _enter_home()
    with external_redis() as queue:
        if not queue.exists(own_worker_key()):
            raise UnavailableError(
                "worker_silent",
                "No worker on this host is taking jobs.",
                "Read its log, and start it again with `prism serve worker`.",
            )
    say("The worker is taking jobs.")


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


def autostart(
    off: Annotated[bool, typer.Option("--off", help="Stop starting it at login.")] = False,
) -> None:
    """Start the server whenever you log in."""
    from prism_host.launcher.autostart import disable, enable

    home = Home.from_environment()
    if not off:
        say(f"Prism will start at each login, from {enable(home)}")
        say("Start it now with `prism up --detach`. Undo this with `prism autostart --off`.")
    elif disable(home):
        say("Prism will no longer start at login. If it is running, `prism down` stops it.")
    else:
        say("Prism was not set to start at login.")


def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="First repair what is safe to.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check the services, the model, the editors and every project. Exits 1 on a problem."""
    from prism_host.cli.doctor import examine, repair

    working_folder = WorkingFolder.of_person()
    for failure in repair(working_folder) if fix else ():
        notify(failure)
    checks = [finding.check for finding in examine(working_folder)]
    is_well = all(check.ok for check in checks)
    if as_json:
        print_json({"ok": is_well, "checks": [asdict(check) for check in checks]})
    else:
        print_checks(checks)
    raise typer.Exit(0 if is_well else 1)
