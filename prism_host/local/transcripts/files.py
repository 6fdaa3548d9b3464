"""One transcript file, read as a stream, and the messages that every format is reduced to."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from prism_host.protocol.conversations import Editor, Speaker
from prism_host.protocol.limits import MEGABYTE

Json = dict[str, Any]

# A longer line is a tool's output or a film, and is passed over without being held.
_LONGEST_LINE = 16 * MEGABYTE
_LONGEST_DOCUMENT = 400 * MEGABYTE
# Unix time in milliseconds has been past this since 1973, and in seconds will not be for ages.
_MILLISECONDS = 1e11
_PLAUSIBLE_YEARS = range(2000, 3000)


@dataclass(frozen=True)
class Message:
    """As the editor stored it: its text may hold injected parts, or be empty beside a tool call."""

    speaker: Speaker
    text: str
    at: datetime | None = None
    # The working directory and the branch, where the format has them.
    folder: str = ""
    branch: str = ""
    edited: tuple[str, ...] = ()
    read: tuple[str, ...] = ()


@dataclass
class Transcript:
    editor: Editor
    path: Path
    # Where the conversation took place, for the messages that do not say.
    folder: Path
    # For a quick look at a long file.
    most_lines: int | None = None

    # What reading it has found so far.
    stated_session: str = ""
    messages: int = 0
    # Lines that hold no talk, of a type that is known and of one that is not.
    known_lines: int = 0
    strange_lines: int = 0
    # Lines that are of a message's type, but not of its shape.
    misshapen_lines: int = 0
    error: str = ""

    @property
    def session(self) -> str:
        return re.sub(r"[^A-Za-z0-9_.-]", "-", self.stated_session or self.path.stem)[-150:]

    @property
    def problem(self) -> str:
        """Once it is read: why talk may have been missed. A new type of line alone is no reason."""
        if self.error:
            return self.error
        if not self.messages and self.strange_lines > bool(self.known_lines):
            return "its format is not understood"
        if self.misshapen_lines:
            return f"the format of {self.misshapen_lines} of its messages is not understood"
        return ""

    def lines(self, *, holds_snapshots: bool = False) -> Iterator[Json]:
        """Each line's object. A `.json` file is one line, however it is laid out."""
        is_document = self.path.suffix == ".json"
        longest = _LONGEST_DOCUMENT if is_document or holds_snapshots else _LONGEST_LINE
        try:
            with self.path.open("rb") as file:
                take, count = file.read if is_document else file.readline, 0
                while count != self.most_lines and (line := take(longest)):
                    count += 1
                    if len(line) == longest:
                        self.strange_lines += 1
                        while line and not line.endswith(b"\n"):
                            line = file.readline(MEGABYTE)
                    elif (parsed := _parse(line)) is not None:
                        yield parsed
                    # A last line without its end is still being written.
                    elif line.strip() and (is_document or line.endswith(b"\n")):
                        self.strange_lines += 1
        except OSError as error:
            self.error = f"it cannot be read: {error.strerror}"

    def pass_over(self, *, is_known: bool) -> None:
        self.known_lines += is_known
        self.strange_lines += not is_known


def moment(value: object) -> datetime | None:
    """None for anything but a time with its zone."""
    found = None
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str):
            found = datetime.fromisoformat(value)
        elif isinstance(value, int | float):
            found = datetime.fromtimestamp(value / 1000 if value > _MILLISECONDS else value, UTC)
    is_time = found and found.tzinfo and found.year in _PLAUSIBLE_YEARS
    return found.astimezone(UTC) if found and is_time else None


def text_at(holder: object, *keys: str) -> str:
    """The text under these nested keys, or "" if anything else is there."""
    for key in keys:
        holder = holder.get(key) if isinstance(holder, dict) else None
    return holder if isinstance(holder, str) else ""


def objects_in(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _parse(line: bytes) -> Json | None:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(line.decode(errors="replace").lstrip("\ufeff")), dict):
            return parsed
    return None
