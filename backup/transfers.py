"""Files on their way between a person's disk and a job. Each is private, and soon deleted."""

import json
import shutil
import time
from datetime import timedelta
from pathlib import Path
from typing import IO
from uuid import UUID, uuid4

from django.conf import settings

from prism_core.caller import Caller, Role
from prism_core.schemas import Result
from prism_host.local.files import naming_disk_failures, write_atomically
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import NotFoundError

KEPT_FOR = timedelta(hours=2)


def path_of(parcel: UUID | str) -> Path:
    folder: Path = settings.PRISM_HOME.path / "parcels"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / str(parcel)


def existing(parcel: UUID | str) -> Path:
    if (path := path_of(parcel)).exists():
        return path
    raise NotFoundError(
        "parcel_not_found",
        f"The server no longer has the file {parcel}.",
        "Run the command again. The web and worker processes must share one PRISM_HOME.",
    )


def require_access(caller: Caller) -> None:
    caller.require(Role.OPERATOR, "Sending and fetching files")
    caller.require_untied("Sending and fetching files")


def upload(parcel: UUID | str, content: IO[bytes], offset: int = 0) -> None:
    with naming_disk_failures():
        path_of(parcel).touch(mode=0o600)
        with path_of(parcel).open("r+b") as file:
            file.seek(offset)
            shutil.copyfileobj(content, file)


def download(parcel: UUID | str, file: IO[bytes]) -> None:
    with existing(parcel).open("rb") as content:
        shutil.copyfileobj(content, file)


def store_report(report: Result) -> JsonObject:
    """A job's result that names files. Their names quote records, which no job row may."""
    parcel = uuid4()
    with naming_disk_failures():
        write_atomically(path_of(parcel), report.model_dump_json().encode(), private=True)
    return {"parcel": str(parcel)}


def present_report(caller: Caller, result: JsonObject) -> JsonObject:
    path = path_of(result["parcel"])
    is_shown = path.exists() and caller.has_role(Role.OPERATOR)
    return result | json.loads(path.read_bytes()) if is_shown else result


def delete_expired() -> None:
    for path in (settings.PRISM_HOME.path / "parcels").glob("*"):
        if path.stat().st_mtime < time.time() - KEPT_FOR.total_seconds():
            path.unlink(missing_ok=True)
