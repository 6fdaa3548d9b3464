"""What Prism added to a person's own settings in an editor's file, so that it removes only that."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from prism_host.files import write_atomically
from prism_host.hashing import path_key
from prism_host.home import Home


@dataclass
class Additions:
    # By the name of the filesystem server that got them.
    folders: dict[str, list[str]] = field(default_factory=dict)
    # To Gemini's `context.fileName`, and what that was before.
    context_files: list[str] = field(default_factory=list)
    context_files_before: str | list[str] | None = None


def read_additions(config: Path) -> Additions:
    """If the note is lost, all that the file holds counts as the person's."""
    with suppress(OSError, ValueError, TypeError):
        return Additions(**json.loads(_note_for(config).read_bytes()))
    return Additions()


def save_additions(config: Path, additions: Additions) -> None:
    if additions == Additions():
        _note_for(config).unlink(missing_ok=True)
    else:
        write_atomically(_note_for(config), json.dumps(asdict(additions), indent=2).encode())


def _note_for(config: Path) -> Path:
    name = f"{path_key(config.resolve(), 12)}.json"
    return Home.from_environment().path / "editor-additions" / name
