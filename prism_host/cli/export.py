"""`prism export` and `prism index`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from prism_host.archive.operations import Archivist
from prism_host.archive.wording import AUTHORITY, describe_export, describe_parity
from prism_host.cli.calling import follow_job, open_client
from prism_host.cli.output import JsonFlag, notices, notify, print_json, say
from prism_host.contract.arguments import JsonObject
from prism_host.local import Server

_EMBEDDING_SECONDS = 10

index = typer.Typer(
    help="Rebuild the index or the data, and check a rebuild.", no_args_is_help=True
)


@contextmanager
def archivist() -> Iterator[Archivist]:
    with open_client() as client:
        yield Archivist(client, follow_job)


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
    with archivist() as archive:
        exported = archive.export(absolute(folder), pid, force=force)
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
    with archivist() as archive:
        rebuilt = archive.rebuild_from(absolute(folder)) if folder else archive.rebuild_index()
        rebuilt["awaiting_vectors"] = _await_vectors(archive.server)
    if as_json:
        print_json(rebuilt)
    else:
        _print_rebuilt(rebuilt, folder)
    has_failed = strict and bool(rebuilt["conflicts"])
    end_with_faults(rebuilt["faults"], quietly=as_json, has_failed=has_failed)


@index.command()
def parity(as_json: JsonFlag = False) -> None:
    """Ask the live data and a scratch rebuild the same things. Exits with 1 on a difference."""
    with archivist() as archive:
        checked = archive.check_parity()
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
    if waiting := rebuilt["awaiting_vectors"]:
        say(f"Keywords find them all. The worker is still embedding {waiting:,} records.")


def _await_vectors(server: Server) -> int:
    """A small store is whole when the command returns. A large one is finished by the worker."""
    deadline = time.monotonic() + _EMBEDDING_SECONDS
    with notices.status("Embedding"):
        while waiting := int(server.call("prism_embedding_backlog", {})["records"]):
            if time.monotonic() > deadline:
                break
            time.sleep(0.3)
    return waiting
