"""`prism up` and `prism down`."""

import os
from typing import Annotated

import typer

from prism_host.cli.output import notify, say
from prism_host.client import Access, Client
from prism_host.contract.errors import ConflictError, PrismError
from prism_host.home import Home
from prism_host.server import running_url, stop
from prism_host.server.address import DEFAULT_HOST, DEFAULT_PORT
from prism_host.server.control import launch_supervisor, require_no_login
from prism_host.server.state import State, require_last_database
from prism_host.server.stores import external_redis_fault
from prism_host.server.supervisor import Supervisor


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
        if port is None and State.read(home).port != usual_port:
            notify(f"Port {usual_port} is in use by another program, so Prism took a free one.")
        if fault := external_redis_fault():
            notify(f"Background jobs will wait until PRISM_REDIS_URL answers: {fault}")
        _welcome(home, url, f"Prism is running at {url}", "prism down" if detach else "Ctrl-C")

    if not detach:
        Supervisor(home, host=host, port=port).run(on_ready)
        say("Prism has stopped.")
        return
    try:
        url = launch_supervisor(home, host=host, port=port, quiet=False)
    except KeyboardInterrupt:
        stop(home)
        raise
    on_ready(url)


def down() -> None:
    """Stop the server and everything that it started. The data stays."""
    say("Prism has stopped." if stop(Home.from_environment()) else "Prism is not running.")


def _welcome(home: Home, url: str, headline: str, how_to_stop: str) -> None:
    say(headline, "bold green")
    try:
        with Client(Access.of_operator(home, url), folder=home.path) as client:
            say(f"  Sign in:  {client.call('prism_sign_in_link', {})['url']}")
    except (PrismError, OSError) as error:
        notify(f"  No sign-in link could be made: {error}")
    say(f"  Data:     {home.path}")
    say(f"  Stop:     {how_to_stop}")
    say("Next, in a project's folder: prism connect claude-code", "bold")
