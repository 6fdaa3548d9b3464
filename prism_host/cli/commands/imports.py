"""`prism ingest`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from prism_host.cli.commands.calling import call_verb
from prism_host.local.locate import find_pid
from prism_host.local.previews import offer, print_undone
from prism_host.local.terminal import (
    JsonFlag,
    PidOption,
    notices,
    print_json,
)
from prism_host.protocol.errors import InvalidError


def ingest(
    folder: Annotated[Path | None, typer.Argument(help="A folder, or one file.")] = None,
    pid: PidOption = None,
    dfw: Annotated[bool, typer.Option("--dfw", help="It is a DFW project or vault.")] = False,
    git: Annotated[bool, typer.Option("--git", help="Import its tags and commits.")] = False,
    conversations: Annotated[
        bool,
        typer.Option("--conversations", help="Import your editors' transcripts of this project."),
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

    if conversations:
        from prism_host.cli.commands.conversations import import_conversations

        if dfw or git:
            raise InvalidError(
                "invalid_arguments", "Conversations are an import of their own.", "Run it twice."
            )
        return import_conversations(folder, pid, yes=yes, dry_run=dry_run, as_json=as_json)

    preview = _preview(folder, pid, dfw=dfw, git=git)
    apply = partial(
        call_verb, "prism_import", action="apply", plan_id=preview["plan_id"], follow=follow, wait=0
    )
    return offer(preview, apply, yes=yes, dry_run=dry_run, follow=follow, as_json=as_json)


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
            answer = call_verb(verb, pid=pid, **where)
    except InvalidError as error:
        if error.code == "pid_required":
            error.message = "This folder belongs to no project."
            error.hint = (
                "Make it one with `prism clone .` at the top of a repository, or with "
                "`prism call bootstrap_project` in a plain folder. "
                "Or name a project with --pid NAME (`prism status` lists them)."
            )
        raise
    return call_verb("prism_import", action="show", plan_id=answer["plan_id"], limit=1000)
