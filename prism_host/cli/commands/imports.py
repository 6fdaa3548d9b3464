"""`prism ingest`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from prism_host.cli.commands.calling import call_verb, open_client
from prism_host.local.calls import WorkingFolder
from prism_host.local.locate import find_pid
from prism_host.local.peers.stores import READERS
from prism_host.local.previews import offer, print_undone
from prism_host.local.terminal import (
    JsonFlag,
    PidOption,
    notices,
    print_json,
)
from prism_host.local.verbs.peers import preview_move
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.peers import Peer


def ingest(
    folder: Annotated[Path | None, typer.Argument(help="A folder, or one file.")] = None,
    pid: PidOption = None,
    dfw: Annotated[bool, typer.Option("--dfw", help="It is a DFW project or vault.")] = False,
    git: Annotated[bool, typer.Option("--git", help="Import its tags and commits.")] = False,
    conversations: Annotated[
        bool,
        typer.Option("--conversations", help="Import your editors' transcripts of this project."),
    ] = False,
    peer: Annotated[
        Peer | None, typer.Option("--from", help="Move in from another memory tool.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="What that tool calls this project. Repeatable."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Take all of that tool's store, whatever its project.")
    ] = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep refreshing it from the branch that you are on.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Apply without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only preview.")] = False,
    undo: Annotated[str | None, typer.Option(metavar="PLAN", help="Take an import back.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Import Markdown and text files, such as docs and ADRs. Safe to repeat."""
    if undo:
        answer = call_verb("prism_import", action="undo", plan_id=undo, wait=0)
        return print_json(answer) if as_json else print_undone(answer)

    if not peer:
        _refuse("an import without --from", only=bool(only), all=everything)
    if conversations:
        from prism_host.cli.commands.conversations import import_conversations

        if dfw or git or peer:
            raise InvalidError(
                "invalid_arguments", "Conversations are an import of their own.", "Run it twice."
            )
        return import_conversations(folder, pid, yes=yes, dry_run=dry_run, as_json=as_json)

    if peer:
        _refuse(f"--from {peer}", dfw=dfw, git=git, follow=follow and peer in READERS)
        _refuse("--only", all=everything and bool(only))
        preview = _preview_move(peer, folder, pid, only or (), everything=everything)
    else:
        preview = _preview(folder, pid, dfw=dfw, git=git)
    preview = call_verb("prism_import", action="show", plan_id=preview["plan_id"], limit=1000)
    apply = partial(
        call_verb, "prism_import", action="apply", plan_id=preview["plan_id"], follow=follow, wait=0
    )
    return offer(preview, apply, yes=yes, dry_run=dry_run, follow=follow, as_json=as_json)


def _refuse(subject: str, **options: bool) -> None:
    for name in filter(options.get, options):
        raise InvalidError(
            "invalid_arguments", f"--{name} does not go with {subject}.", "Leave it out."
        )


def _preview_move(
    peer: Peer, path: Path | None, pid: str | None, only: Sequence[str], *, everything: bool
) -> dict[str, Any]:
    if not (pid := pid or find_pid(Path.cwd())):
        raise _no_project()
    with open_client() as client, notices.status(f"Reading the store of {peer}"):
        return preview_move(
            client, WorkingFolder.of_person(), pid, peer, path, only=only, everything=everything
        )


def _no_project() -> InvalidError:
    return InvalidError(
        "pid_required",
        "This folder belongs to no project.",
        "Make it one with `prism clone .` at the top of a repository, or with "
        "`prism call bootstrap_project` in a plain folder. "
        "Or name a project with --pid NAME (`prism status` lists them).",
    )


def _preview(folder: Path | None, pid: str | None, *, dfw: bool, git: bool) -> dict[str, Any]:
    if folder is None and not dfw and not git:
        raise InvalidError(
            "invalid_arguments", "No folder was named.", "Run `prism ingest docs`, for example."
        )
    path = folder and folder.expanduser().absolute()
    # Files go into their own project, and only those that have none into the one that you are in.
    pid = pid or find_pid(path.resolve() if path else Path.cwd())
    if git and path and not pid:
        raise InvalidError(
            "pid_required",
            f"{path} belongs to no project.",
            "Make it one with `prism clone .` at the top of that repository.",
        )
    pid = pid or find_pid(Path.cwd())
    if git:
        verb, where = "prism_migrate_git", {}
    elif dfw:
        verb, where = "prism_migrate_dfw", {"vault_path": path and str(path)}
    else:
        verb, where = "prism_ingest", {"path": str(path)}
    try:
        with notices.status("Reading the files"):
            return call_verb(verb, pid=pid, **where)
    except InvalidError as error:
        if error.code == "pid_required":
            raise _no_project() from None
        raise
