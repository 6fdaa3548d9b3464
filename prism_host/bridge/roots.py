"""The folders that the client has open, which MCP calls roots, and the one to work in."""

import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from prism_host.local import Place

_PATIENCE_SECONDS = 2


class Roots:
    """One answer to `roots/list`, which may still be on its way."""

    def __init__(self, *, awaited: bool, earlier: "Roots | None" = None) -> None:
        self._folders: list[Path] = []
        self._has_moved: bool = bool(earlier and (earlier._folders or earlier._has_moved))
        self._answered = threading.Event()
        if not awaited:
            self._answered.set()

    def learn(self, answer: object) -> None:
        match answer:
            case {"result": {"roots": list(roots)}}:
                self._folders = [folder for root in roots if (folder := _folder_of(root))]
        self._answered.set()

    def place(self) -> Place:
        """The working directory, unless it lies outside the folders that the client has open."""
        self._answered.wait(_PATIENCE_SECONDS)
        # No later call waits for a client that stays silent. A late answer still counts.
        self._answered.set()
        place = Place.of_agent()
        if any(place.folder.is_relative_to(folder) for folder in self._folders):
            return place
        if self._folders:
            return replace(place, folder=self._folders[0])
        # The client has left its folder and named no other. The home folder is in no project.
        return replace(place, folder=Path.home().resolve()) if self._has_moved else place


def _folder_of(root: object) -> Path | None:
    # Loaded here, since it brings the HTTP stack, which must not delay `initialize`.
    from urllib.request import url2pathname

    with suppress(OSError, RuntimeError, ValueError):
        match root:
            # Cursor sends a bare path, in which `%`, `#` and `?` mean nothing.
            case {"uri": str(uri)} if Path(uri).is_absolute():
                return Path(uri).resolve()
            case {"uri": str(uri)} if (address := urlsplit(uri)).scheme == "file" and address.path:
                return Path(url2pathname(address.path)).resolve()
    return None
