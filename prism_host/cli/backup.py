"""`prism backup` and `prism restore`."""

from pathlib import Path
from typing import Annotated

import typer

from prism_host.cli.export import absolute, archivist, end_with_faults
from prism_host.cli.output import JsonFlag, print_json, say

File = Annotated[Path, typer.Argument(help="On this machine, wherever the server runs.")]


def backup(file: File, as_json: JsonFlag = False) -> None:
    """Write all data and tokens to one private file, and verify it. Writes may go on meanwhile."""
    with archivist() as archive:
        made = archive.back_up(absolute(file))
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
    with archivist() as archive:
        restored = archive.restore(absolute(file), force=force)
    if as_json:
        print_json(restored)
    else:
        records, moment = restored["rows"]["memory_record"], restored["made_at"][:16]
        say(f"Restored {records:,} records, and the tokens, as of {moment.replace('T', ' ')}.")
        if restored["forgotten"]:
            say(f"{restored['forgotten']:,} of them had been forgotten since, and stay forgotten.")
        if restored["replaced_data"]:
            say(f"The server keeps what it held before in {restored['replaced_data']}.")
    end_with_faults(restored["faults"], quietly=as_json)
