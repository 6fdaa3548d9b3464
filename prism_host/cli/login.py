"""`prism login` and `prism logout`: using a server on another machine."""

import getpass
import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

from prism_host.cli.calling import deliver_spool
from prism_host.cli.output import notify, say
from prism_host.client import is_loopback, parse_address
from prism_host.contract.errors import InvalidError
from prism_host.destination import Destination, tidy_url
from prism_host.home import Home, machine_name
from prism_host.link import Link
from prism_host.offline import briefings
from prism_host.offline.spool import Spool
from prism_host.server import running_url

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
    destination = Destination(home, url, _given_token(token))
    link = Link(destination, home.path)
    if address.scheme == "http" and not is_loopback(address.host):
        notify("This address is plain HTTP: whoever can watch the network can read the token.")
    who = link.call("prism_whoami", {})
    left = _stored_destination(home)
    destination.save_as_login()
    reach = f", in {who['pid']} alone" if who["pid"] else ""
    say(f"Logged in to {url} as {who['name']} ({who['role']}{reach}).", "bold green")
    say(f"This machine is {machine_name()}. Next: prism connect claude-code, or prism clone URL")
    if Destination.from_environment(home) != destination:
        notify("PRISM_URL or PRISM_TOKEN is set in this shell, and overrides the login.")
    if running_url(home) not in (None, url):
        notify("This machine's own server still runs, unused. `prism down` stops it.")
    if left.url != url:
        _mention_spool(left)
    deliver_spool(link)


def logout() -> None:
    """Forget the stored address and token, and go back to this machine's own server."""
    home = Home.from_environment()
    if not home.login_file.exists():
        say("This machine is not logged in.")
        return
    left = _stored_destination(home)
    home.login_file.unlink()
    briefings.erase_all(home)
    say("Logged out. The token stays valid until `prism token revoke` on the server.")
    if left.url:
        _mention_spool(left)


def _stored_destination(home: Home) -> Destination:
    with suppress(InvalidError):  # An unreadable login is about to be replaced or deleted.
        return Destination.from_login(home) or Destination(home)
    return Destination(home)


def _mention_spool(left: Destination) -> None:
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
