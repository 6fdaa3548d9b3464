"""Ways in for people and programs: `prism open`, `token`, `login` and `logout`."""

import getpass
import os
import sys
import webbrowser
from contextlib import suppress
from typing import Annotated

import typer

from prism_host.cli.commands.calling import call_verb, deliver_spool
from prism_host.client import briefings
from prism_host.client.connection import Connection
from prism_host.client.spool import Spool
from prism_host.client.transports import is_loopback, parse_address
from prism_host.launcher import running_url
from prism_host.local.home import Home, ServerConfig, machine_name, tidy_url
from prism_host.local.terminal import JsonFlag, notify, print_json, print_table, say
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.roles import Role

token = typer.Typer(help="Create, list and revoke tokens.", no_args_is_help=True)


@token.command("create")
def create_token(
    name: Annotated[str, typer.Argument(help="The author of what is written with it.")],
    role: Annotated[Role, typer.Option(help="What it may do.")],
    pid: Annotated[str | None, typer.Option(help="The one project that it may reach.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a token and print it, alone and only this once."""
    answer = call_verb("prism_token", action="create", name=name, role=role, pid=pid)
    if as_json:
        print_json(answer)
    else:
        print(answer["token"])


@token.command("list")
def list_tokens(as_json: JsonFlag = False) -> None:
    """List the tokens, without their secrets."""
    answer = call_verb("prism_token", action="list", limit=1000)
    if as_json:
        print_json(answer)
        return
    print_table(
        ("Name", "Role", "Project", "Last used", "Id"),
        (
            (
                item["name"],
                "revoked" if item["revoked_at"] else item["role"],
                item["pid"] or "all",
                (item["last_used_at"] or "never")[:10],
                item["id"],
            )
            for item in answer["items"]
        ),
    )


@token.command("revoke")
def revoke_token(
    name: Annotated[str, typer.Argument(help="A token's id, or a name: all tokens of that name.")],
    as_json: JsonFlag = False,
) -> None:
    """Stop a token from working. What it wrote stays."""
    answer = call_verb("prism_token", action="revoke", name=name)
    if as_json:
        print_json(answer)
        return
    for item in answer["items"]:
        say(f"Revoked {item['name']} ({item['id']}).")


def open_review() -> None:
    """Open the review UI in a browser, signed in."""
    link = call_verb("prism_sign_in_link")["url"]
    say(link)
    if not _has_desktop() or not webbrowser.open(link):
        notify("Open that link in a browser. It works once.", "dim")


def _has_desktop() -> bool:
    """Without one, a text browser would take over the terminal and use up the link."""
    return sys.platform != "linux" or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


_LONGEST_INPUT = 1000


def login(
    url: Annotated[str, typer.Argument(help="The server, as in https://prism.example.com.")],
    token: Annotated[
        str | None, typer.Option(help="Default: PRISM_TOKEN, standard input, or a hidden prompt.")
    ] = None,
) -> None:
    """Use a server elsewhere from now on. File and git work stays on this machine."""
    home, url = Home.from_environment(), tidy_url(url)
    address = parse_address(url)
    config = ServerConfig(home, url, _given_token(token))
    connection = Connection(config, home.path)
    if address.scheme == "http" and not is_loopback(address.host):
        notify("This address is plain HTTP: whoever can watch the network can read the token.")
    who = connection.call("prism_whoami", {})
    left = _stored_config(home)
    config.save_as_login()
    reach = f", in {who['pid']} alone" if who["pid"] else ""
    say(f"Logged in to {url} as {who['name']} ({who['role']}{reach}).", "bold green")
    say(f"This machine is {machine_name()}. Next: prism connect claude-code, or prism clone URL")
    if ServerConfig.from_environment(home) != config:
        notify("PRISM_URL or PRISM_TOKEN is set in this shell, and overrides the login.")
    if running_url(home) not in (None, url):
        notify("This machine's own server still runs, unused. `prism down` stops it.")
    if left.url != url:
        _mention_spool(left)
    deliver_spool(connection)


def logout() -> None:
    """Forget the stored address and token, and go back to this machine's own server."""
    home = Home.from_environment()
    if not home.login_file.exists():
        say("This machine is not logged in.")
        return
    left = _stored_config(home)
    home.login_file.unlink()
    briefings.erase_all(home)
    say("Logged out. The token stays valid until `prism token revoke` on the server.")
    if left.url:
        _mention_spool(left)


def _stored_config(home: Home) -> ServerConfig:
    with suppress(InvalidError):  # An unreadable login is about to be replaced or deleted.
        return ServerConfig.from_login(home) or ServerConfig(home)
    return ServerConfig(home)


def _mention_spool(left: ServerConfig) -> None:
    if waiting := Spool(left).waiting():
        until = "your next login there" if left.url else "its next start"
        server = left.url or "this machine's own server"
        notify(f"{len(waiting)} spooled for {server} will wait for {until}.")


def _given_token(option: str | None) -> str:
    token = option or os.environ.get("PRISM_TOKEN", "").strip() or _ask_for_token()
    if token := token.strip():
        return token
    raise InvalidError(
        "token_required",
        "No token was given.",
        "Make one on the server with `prism token create NAME --role agent`, and give it in "
        "--token, in PRISM_TOKEN or on standard input.",
    )


def _ask_for_token() -> str:
    if sys.stdin.isatty():
        return getpass.getpass("Token: ")
    return sys.stdin.buffer.readline(_LONGEST_INPUT).decode("utf-8-sig", errors="replace")
