"""The `prism` command. Each subcommand is a plain function that parses, calls and prints."""

import sys
from pkgutil import resolve_name
from typing import Annotated

import typer

from prism_host import __version__
from prism_host.local.files import naming_disk_failures
from prism_host.local.terminal import print_error, print_json
from prism_host.protocol.errors import PrismError

# Named rather than imported, so that a command loads only what it needs.
# An entry is a function, or a `typer.Typer` of further commands.
COMMANDS = {
    "up": "server:up",
    "down": "server:down",
    "login": "access:login",
    "logout": "access:logout",
    "status": "projects:status",
    "open": "access:open_review",
    "demo": "memory:demo",
    "connect": "editors:connect",
    "disconnect": "editors:disconnect",
    "clone": "projects:clone",
    "doctor": "server:doctor",
    "remember": "memory:remember",
    "recall": "memory:recall",
    "why": "why:why",
    "verify": "memory:verify",
    "ingest": "imports:ingest",
    "conversations": "conversations:conversations",
    "capture": "memory:capture",
    "init": "kit:init",
    "start": "kit:start",
    "add": "kit:add",
    "approve": "kit:approve",
    "export": "backup:export",
    "index": "backup:index",
    "backup": "backup:backup",
    "restore": "backup:restore",
    "mask": "backup:mask",
    "migrate": "backup:migrate",
    "call": "memory:call",
    "token": "access:token",
    "mcp": "editors:mcp",
    "hook": "editors:hook",
    "serve": "server:serve",
    "autostart": "server:autostart",
}


def run(words: list[str]) -> None:
    wanted = words[:1] if words and words[0] in COMMANDS else list(COMMANDS)
    try:
        with naming_disk_failures():
            _application(wanted)(words, prog_name="prism")
    except PrismError as error:
        if "--json" in words or words[0] == "call":
            print_json(error.as_json())
        else:
            print_error(error)
        sys.exit(1)


def _application(names: list[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_prism,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        command = resolve_name(f"{__name__}.{COMMANDS[name]}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        print(f"prism {__version__}")
        raise typer.Exit


def _prism(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """One memory for your projects, shared by every coding agent. Begin with `prism up`."""
