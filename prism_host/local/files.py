"""Reading small files, and writing so that a crash leaves the old content or the new."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import BinaryIO

from prism_host.protocol.errors import UnavailableError

_DRAFT = ".prism-{}.tmp"


def read_if_any(folder: Path, name: str) -> str:
    """The text of a plain file, or "". Every call reads several, so this makes no `Path`."""
    path = os.path.join(folder, name)  # noqa: PTH118
    try:
        if os.path.isfile(path):  # noqa: PTH113
            with open(path, encoding="utf-8", errors="surrogateescape") as file:  # noqa: PTH123
                return file.read()
    except (OSError, ValueError):
        pass
    return ""


def write_atomically(path: Path, content: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as file:
        file.write(content)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Replace `path`, or the file that it links to, keeping its mode unless `private`."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(_DRAFT.format(secrets.token_hex(6)))
    try:
        draft.touch(mode=0o600 if private else 0o666, exist_ok=False)
        if not private and target.exists():
            draft.chmod(target.stat().st_mode)
        with draft.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def delete_abandoned_drafts(folder: Path) -> None:
    """A process that is killed within `replacing` leaves its draft. None takes a day to write."""
    yesterday = datetime.now(UTC) - timedelta(days=1)
    for draft in folder.glob(_DRAFT.format("*")):
        with suppress(OSError):
            if draft.stat().st_mtime < yesterday.timestamp():
                draft.unlink()


def timestamp() -> str:
    """For the name of a copy: it sorts by time, and every file system takes it."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"


@contextmanager
def naming_disk_failures() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(
            "disk_failed",
            f"A file could not be read or written: {error}.",
            "Check the path, your rights to it, and that the disk has room. Then try again.",
        ) from error
