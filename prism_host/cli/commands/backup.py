"""Looking after the store: `prism export`, `index`, `backup`, `restore`, `mask` and `migrate`."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

from prism_host.cli.commands.calling import call_verb, open_client
from prism_host.local.backups import AUTHORITY, BackupClient, describe_export, describe_parity
from prism_host.local.calls import Server
from prism_host.local.files import write_atomically
from prism_host.local.home import Home
from prism_host.local.polling import poll
from prism_host.local.progress import follow_job
from prism_host.local.terminal import JsonFlag, notices, notify, print_json, say
from prism_host.local.upgrades import (
    Connect,
    Options,
    carry_out,
    show_survey,
    take_survey,
)
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.masking import mask_json

_EMBEDDING_SECONDS = 10

File = Annotated[Path, typer.Argument(help="On this machine, wherever the server runs.")]

index = typer.Typer(
    help="Rebuild the index or the data, and check a rebuild.", no_args_is_help=True
)
migrate = typer.Typer(
    help="Bring editors, instruction files and the Markdown export up to date.",
    no_args_is_help=True,
)


@contextmanager
def open_backup_client(*, deliver: bool = True) -> Iterator[BackupClient]:
    with open_client(deliver=deliver) as client:
        yield BackupClient(client, client, follow_job)


def absolute(path: Path) -> Path:
    return path.expanduser().resolve()


def export(
    folder: Annotated[Path, typer.Option("--to-markdown", metavar="DIR", help="Where to write.")],
    pid: Annotated[
        str | None,
        typer.Option(
            "--pid", "--project", help="One project. Default: the one that DIR is in, or all."
        ),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Overwrite hand edits, and keep copies of them.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a Markdown file for each record and entity, for Obsidian, git or another Prism."""
    with open_backup_client() as backups:
        exported = backups.export(absolute(folder), pid, force=force)
    if as_json:
        print_json(exported)
        return
    say("\n".join(describe_export(exported)))
    say(AUTHORITY)


@index.command()
def rebuild(
    folder: Annotated[
        Path | None, typer.Option("--from", metavar="DIR", help="An export to load or merge.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if the merge reports a conflict.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Make passages, keywords and vectors again; with --from, load an export."""
    with open_backup_client() as backups:
        rebuilt = backups.rebuild_from(absolute(folder)) if folder else backups.rebuild_index()
        rebuilt["awaiting_vectors"] = _await_vectors(backups.server)
    if as_json:
        print_json(rebuilt)
    else:
        _print_rebuilt(rebuilt, folder)
    has_failed = strict and bool(rebuilt["conflicts"])
    end_with_faults(rebuilt["faults"], quietly=as_json, has_failed=has_failed)


@index.command()
def parity(as_json: JsonFlag = False) -> None:
    """Ask the live data and a scratch rebuild the same things. Exits with 1 on a difference."""
    with open_backup_client() as backups:
        checked = backups.check_parity()
    if as_json:
        print_json(checked)
    else:
        say("\n".join(describe_parity(checked)))
    raise typer.Exit(bool(checked["differences"]))


def end_with_faults(faults: list[JsonObject], *, quietly: bool, has_failed: bool = False) -> None:
    if not quietly:
        for fault in faults:
            rows = f"{fault['broken_by']} row(s), such as {fault['examples'][0]}"
            notify(f"Check failed: {fault['rule']} Broken by {rows}.", "bold red")
        if not faults:
            say("prism_check: every invariant holds.")
    raise typer.Exit(has_failed or bool(faults))


def _print_rebuilt(rebuilt: JsonObject, folder: Path | None) -> None:
    if folder:
        added = ", ".join(f"{name}: {count:,}" for name, count in rebuilt["added"].items())
        say(f"Added from {folder}: {added or 'nothing, as all of it is here'}.")
    else:
        say(f"Indexed {rebuilt['indexed']:,} records.")
    for conflict in rebuilt["conflicts"]:
        say(f"Conflict: {conflict}", "yellow")
    for warning in rebuilt["warnings"]:
        say(warning, "yellow")
    _warn_of_secrets(rebuilt)
    if waiting := rebuilt["awaiting_vectors"]:
        say(f"Keywords find them all. The worker is still embedding {waiting:,} records.")


def _warn_of_secrets(loaded: JsonObject) -> None:
    if count := loaded["clear_secrets"]:
        say(f"Secrets are stored in clear in {count:,} places. Run `prism mask`.", "yellow")


def _await_vectors(server: Server) -> int:
    """A small store is whole when the command returns. A large one is finished by the worker."""
    with notices.status("Embedding"):
        return poll(
            lambda: int(server.call("prism_embedding_backlog", {})["records"]),
            until=lambda waiting: waiting == 0,
            every=0.3,
            for_seconds=_EMBEDDING_SECONDS,
        )


def backup(file: File, as_json: JsonFlag = False) -> None:
    """Write all data and tokens to one private file, and verify it. Writes may go on meanwhile."""
    with open_backup_client() as backups:
        made = backups.back_up(absolute(file))
    if as_json:
        print_json(made)
        return
    rows = made["rows"]
    say(f"Backed up {rows['memory_record']:,} records to {made['file']} ({made['bytes']:,} bytes).")
    say(f"Verified: a scratch restore has the same {sum(rows.values()):,} rows, table by table.")
    if made["hidden_from_git"]:
        say("It holds every project, so it is now listed in the repository's .git/info/exclude.")


def restore(
    file: File,
    force: Annotated[bool, typer.Option("--force", help="Replace the data that is here.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Put a backup in the place of all data, while the server runs."""
    with open_backup_client() as backups:
        restored = backups.restore(absolute(file), force=force)
    if as_json:
        print_json(restored)
    else:
        records, moment = restored["rows"]["memory_record"], restored["made_at"][:16]
        say(f"Restored {records:,} records, and the tokens, as of {moment.replace('T', ' ')}.")
        if restored["forgotten"]:
            say(f"{restored['forgotten']:,} of them had been forgotten since, and stay forgotten.")
        _warn_of_secrets(restored)
        if restored["replaced_data"]:
            say(f"The server keeps what it held before in {restored['replaced_data']}.")
    end_with_faults(restored["faults"], quietly=as_json)


def mask(
    apply: Annotated[
        bool, typer.Option("--apply", help="Mask them. This cannot be undone.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Find the secrets that an earlier Prism stored in clear, and mask them with --apply."""
    answer = call_verb("prism_mask", dry_run=not apply, wait=0)
    files = mask_files(Home.from_environment(), dry_run=not apply)
    if as_json:
        print_json(answer | {"files": files})
        return
    for each in answer["findings"]:
        place = " ".join(filter(None, (each["pid"], each["place"])))
        say(f"{place}: {', '.join(each['kinds'])} in {', '.join(each['fields'])} ({each['id']})")
    for file in files:
        say(file)
    if not (total := answer["total"] + len(files)):
        say("No secret was found in clear.")
    elif apply:
        say(f"Places masked: {total:,}.", "bold")
        say("Earlier backups and exports still hold these secrets, so rotate them.")
    else:
        say(f"Places that hold a secret: {total:,}. Nothing was changed.", "bold")
        say("Mask them with `prism mask --apply`.")


def mask_files(home: Home, *, dry_run: bool) -> list[str]:
    """The same for this machine's cached briefings and undelivered writes. Returns their paths."""
    found = []
    for pattern in ("briefings/*/*.json", "spool/*/*.json", "spool/*/*.refused"):
        for path in sorted(home.path.glob(pattern)):
            with suppress(FileNotFoundError, ValueError):
                kept = json.loads(path.read_bytes())
                # Only a write's arguments have keys of people's own.
                masked = mask_json(kept, by_name=False)[0]
                if "arguments" in masked:
                    masked["arguments"] = mask_json(masked["arguments"])[0]
                if masked != kept:
                    found.append(str(path))
                    if not dry_run:
                        write_atomically(path, json.dumps(masked).encode(), private=True)
    return found


@migrate.command()
def status(as_json: JsonFlag = False) -> None:
    """List the pending steps. Writes nothing."""
    with _over_http() as connect:
        show_survey(take_survey(connect), in_detail=False, as_json=as_json)


@migrate.command()
def plan(as_json: JsonFlag = False) -> None:
    """Show what each pending step would do. Writes nothing."""
    with _over_http() as connect:
        show_survey(take_survey(connect), in_detail=True, as_json=as_json)


@migrate.command()
def apply(
    only: Annotated[
        list[str] | None, typer.Option("--only", "--step", help="A step's id or kind. Repeatable.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Work in scratch space, and discard it.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Remove the export that it made.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Go on past hand edits in the export, keeping copies.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Carry out the pending steps. Exits with 1 if one fails."""
    with _over_http() as connect:
        options = Options(dry_run, force)
        ok = carry_out(connect, only, options, yes=yes, undo=undo, as_json=as_json)
    raise typer.Exit(not ok)


@contextmanager
def _over_http() -> Iterator[Connect]:
    """Editors can be mended while the server is down. The spool waits: delivering it is a write."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(open_backup_client(deliver=False))
