"""Writes that wait on this disk until their server can be reached."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from prism_host.local.files import write_atomically
from prism_host.local.home import ServerConfig
from prism_host.protocol.headers import Origin


@dataclass(frozen=True)
class Write:
    verb: str
    # With the `request_id` of any earlier attempt, which makes a second delivery harmless.
    arguments: dict[str, Any]
    origin: Origin
    editor: str | None
    token_key: str
    # What it claimed about the code, found when it was made.
    anchoring: dict[str, Any] | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        match json.loads(path.read_bytes()):
            case {"verb": str(), "arguments": dict(), "origin": dict(origin)} as saved:
                with suppress(TypeError):
                    return cls(**saved | {"origin": Origin(**origin)})
        raise ValueError("The file does not hold a write.")


class Spool:
    """One folder for each server, and in it one file for each write, named in order."""

    def __init__(self, config: ServerConfig) -> None:
        self.folder = config.home.path / "spool" / config.key

    def keep(self, write: Write) -> Path:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self.folder / f"{self._next_number():020}-{uuid4().hex[:8]}.json"
        write_atomically(path, json.dumps(asdict(write), indent=1).encode(), private=True)
        return path

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"))

    def refused(self) -> list[Path]:
        return sorted(self.folder.glob("*.refused"))

    def set_aside(self, path: Path, reason: object) -> None:
        """Keep a write that the server will never take, and a notice for the next caller."""
        kept = path.replace(path.with_suffix(".refused"))
        self.leave_notice(kept, f"A spooled write was refused, and is kept in {kept}: {reason}")

    def leave_notice(self, path: Path, notice: str) -> None:
        write_atomically(path.with_suffix(".notice"), notice.encode(errors="replace"), private=True)

    def take_notices(self) -> list[str]:
        notices = []
        for path in sorted(self.folder.glob("*.notice")):
            with suppress(FileNotFoundError):
                notices.append(path.read_text("utf-8"))
                path.unlink()
        return notices

    def _next_number(self) -> int:
        """The time, unless the clock was set back since the last write."""
        numbers = (path.name.partition("-")[0] for path in self.waiting())
        return max([time.time_ns(), *(int(each) + 1 for each in numbers if each.isdecimal())])
