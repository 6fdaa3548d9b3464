"""Holding a hook's records against the checkout, but only those that it may have left behind.

A check loads the parsers and runs git, which takes many times as long as the rest of a hook.
The times of a few files tell whether it could find anything.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress

from prism_host.cli.hooks import ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from prism_host.cli.hooks.events import Json
    from prism_host.local.calls import Server


def is_due(record: Json, checkout: Json) -> bool:
    """`checkout` is what `connecting.describe` gives."""
    claims = record.get("claims")
    if not claims or record["is_unanchored"] or record.get("doubts"):
        return bool(claims)
    if not (anchoring := claims.get("anchoring")):
        # It was written with no checkout at hand. Anchoring it can wait for the next commit.
        stored = record.get("plainly_stored_at")
        return not stored or any(_changed(path, stored) for path in checkout["head_files"])
    # A commit's message can end a todo, and a merge can settle a branch.
    if claims.get("todo_label") or anchoring.get("work"):
        return True
    held_at = record["anchored_at"] if anchoring.get("checkout") == checkout["key"] else 0
    with suppress(ValueError):
        held_at = max(held_at, float(ledger.read(_note_for(record, checkout))))
    paths = [path for anchor in anchoring.get("anchors", []) for path in anchor["paths"]]
    files = [os.path.join(checkout["root"], path) for path in paths]
    return any(_changed(file, held_at) or not os.path.exists(file) for file in files)


def check(server: Server, checkout: Json, records: list[Json], seconds: float) -> None:
    """Put this checkout's doubts in place of the last known, and note which records held."""
    from pathlib import Path

    from prism_host.local.verbs.anchors import check_records

    began = time.time()
    unchecked = check_records(server, Path(checkout["root"]), records, seconds)
    for record in records:
        if record["id"] not in unchecked and not record.get("doubts"):
            ledger.write(_note_for(record, checkout), str(began))
        else:
            ledger.remove(_note_for(record, checkout))


def _note_for(record: Json, checkout: Json) -> str:
    return ledger.path_to("checked", f"{checkout['key']}.{os.path.basename(record['id'])}")


def _changed(path: str, since: float) -> bool:
    """By the time that no program can set back."""
    with suppress(OSError):
        changed_at = os.stat(path).st_ctime
        # The kernel's clock for files lags a little, and some file systems round to two seconds.
        return changed_at + (2 if changed_at.is_integer() else 0.02) >= since
    return False
