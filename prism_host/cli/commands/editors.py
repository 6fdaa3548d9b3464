"""`prism connect` and `disconnect`, and the help of `prism mcp` and `prism hook`."""

from collections.abc import Callable
from typing import Annotated

import typer

from prism_host.cli.bridge.command import Toolset, serve
from prism_host.cli.hooks import run_hook
from prism_host.local.calls import WorkingFolder
from prism_host.local.checkouts.allowlist import allowed_folders
from prism_host.local.editors.config import Change
from prism_host.local.editors.connection import (
    caveats,
    choose_target,
    plan_connection,
    plan_disconnection,
)
from prism_host.local.editors.known import Scope, targets_of
from prism_host.local.locate import find_root, pid_of
from prism_host.local.previews import print_offers
from prism_host.local.snapshots.offers import list_offers
from prism_host.local.terminal import is_interactive, notify, say

ClientArgument = Annotated[
    str, typer.Argument(help="claude-code, claude-desktop, cursor, codex, vscode or gemini.")
]
ScopeOption = Annotated[
    Scope | None, typer.Option(help="Your own configuration, or this folder's.")
]
DryRunFlag = Annotated[bool, typer.Option("--dry-run", help="Show the changes and make none.")]
YesFlag = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def connect(
    client: ClientArgument,
    scope: ScopeOption = None,
    persona: Annotated[
        str | None, typer.Option("--as", metavar="PERSONA", help="The agent's name.")
    ] = None,
    tools: Annotated[
        Toolset | None, typer.Option(help="Which tools to list. At first, core.")
    ] = None,
    dry_run: DryRunFlag = False,
    yes: YesFlag = False,
) -> None:
    """Add Prism to an editor's configuration."""
    folder = WorkingFolder.of_person().path
    target, reason = choose_target(client, folder, scope)
    if reason:
        notify(reason)
    _carry_out(
        lambda: plan_connection(
            target,
            persona=persona,
            toolset=tools and tools.value,
            allowed_folders=allowed_folders(),
        ),
        dry_run=dry_run,
        yes=yes,
        needless=f"{client} is already connected, in {target.file}.",
        done=f"Connected {client}. Restart it to load Prism's tools.",
    )
    for caveat in caveats(target, folder):
        notify(caveat)
    if (root := find_root(folder)) and (pid := pid_of(root)):
        print_offers([offer.model_dump() for offer in list_offers(root, pid)])
    if root and not dry_run:
        from prism_host.cli.commands.conversations import offer_conversations

        # To change an editor's settings without asking is no yes to this.
        offer_conversations(root, may_ask=not yes and is_interactive())


def disconnect(
    client: ClientArgument,
    scope: ScopeOption = None,
    dry_run: DryRunFlag = False,
    yes: YesFlag = False,
) -> None:
    """Take Prism out of an editor's configuration. Your memory stays."""
    targets = targets_of(client, WorkingFolder.of_person().path, scope)

    def plan() -> list[Change]:
        # In the home folder, the two scopes can share a file.
        changes = (change for target in targets for change in plan_disconnection(target))
        return list({change.path: change for change in changes}.values())

    _carry_out(
        plan,
        dry_run=dry_run,
        yes=yes,
        needless=f"{client} is not connected.",
        done=f"Disconnected {client}.",
    )


def mcp() -> None:
    """Serve MCP on standard input and output. Editors run this."""
    # Here to be listed in the help: `main` takes a shorter way to the same function.
    serve([])


def _carry_out(
    plan: Callable[[], list[Change]], *, dry_run: bool, yes: bool, needless: str, done: str
) -> None:
    changes = plan()
    if not changes:
        say(needless)
        return
    for change in changes:
        say(change.path, "bold")
        for line in change.preview:
            say(line, "green" if line.startswith("+") else "red")
    if dry_run:
        say("Dry run: nothing was changed.")
        return
    if not yes and is_interactive():
        typer.confirm("Make these changes?", default=True, abort=True)
        # A running editor may have rewritten its file while the person read.
        changes = plan()
    for change in changes:
        if backup := change.apply():
            say(f"Backup of {change.path.name}: {backup}", "dim")
    say(done)


hook = typer.Typer(help="What editors run by themselves. `prism connect` installs these.")


@hook.command()
def start() -> None:
    """Give this project's briefing."""
    run_hook(["start"])


@hook.command()
def prompt() -> None:
    """Give the few records that bear on what the user typed."""
    run_hook(["prompt"])


@hook.command()
def tool() -> None:
    """Give the decisions and warnings about the file that the agent reads or edits."""
    run_hook(["tool"])


@hook.command()
def compact() -> None:
    """Let a conversation that was compacted be given everything again."""
    run_hook(["compact"])


@hook.command()
def stop() -> None:
    """Keep a checkpoint of the work that no wrap covers."""
    run_hook(["stop"])
