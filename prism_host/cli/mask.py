"""`prism mask`."""

import json
from contextlib import suppress
from typing import Annotated

import typer

from prism_host.cli.calling import call_verb
from prism_host.cli.output import JsonFlag, print_json, say
from prism_host.files import write_atomically
from prism_host.home import Home
from prism_host.masking import mask_json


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
