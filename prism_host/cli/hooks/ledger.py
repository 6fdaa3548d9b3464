"""What the hooks note on this machine: what each conversation was given, and when each hook ran.

All of it is in `hooks/` in PRISM_HOME, and is ids, hashes and times. It holds no one's words.
"""

import os
import time
from contextlib import suppress

OUT_OF_TIME = "out_of_time"

_KEPT_SECONDS = 30 * 24 * 3600


def home_folder() -> str:
    # `prism connect` always sets the variable, which spares a hook the loading of `Home`.
    if named := os.environ.get("PRISM_HOME"):
        return os.path.realpath(os.path.expanduser(named))
    from prism_host.local.home import Home

    return str(Home.from_environment().path)


def path_to(*names: str) -> str:
    return os.path.join(home_folder(), "hooks", *names)


def write(path: str, text: str = "", *, only_if_new: bool = False) -> None:
    for folder in (home_folder(), path_to(), os.path.dirname(path)):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    with open(path, "x" if only_if_new else "w", encoding="utf-8") as file:
        file.write(text)


def read(path: str) -> str:
    with suppress(OSError, ValueError), open(path, encoding="utf-8") as file:
        return file.read()
    return ""


def written_at(path: str) -> float | None:
    with suppress(OSError):
        return os.stat(path).st_mtime
    return None


def remove(path: str) -> None:
    with suppress(OSError):
        if os.path.isdir(path):
            for name in os.listdir(path):
                remove(os.path.join(path, name))
            os.rmdir(path)
        else:
            os.unlink(path)


def remove_old() -> None:
    for kind in ("conversations", "shortcuts", "briefed", "checked"):
        with suppress(OSError), os.scandir(path_to(kind)) as entries:
            for entry in entries:
                if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    remove(entry.path)


class Conversation:
    """An empty file for each thing given. A conversation without a name remembers nothing."""

    def __init__(self, name: str) -> None:
        self._folder = path_to("conversations", name) if name else None

    def given(self) -> set[str]:
        with suppress(OSError):
            return set(os.listdir(self._folder) if self._folder else ())
        return set()

    def claim(self, key: str) -> bool:
        """Count it as given. False if it was, perhaps just now by a hook that runs beside this."""
        try:
            if self._folder:
                write(os.path.join(self._folder, os.path.basename(key)), only_if_new=True)
        except OSError as error:
            return not isinstance(error, FileExistsError)
        return True

    def reset(self) -> None:
        if self._folder:
            remove(self._folder)


def note_run(editor: str, hook: str, *, gave: bool, trouble: str) -> None:
    # On a machine that has never used Prism, a project's hooks leave nothing behind.
    if os.path.isdir(home_folder()):
        write(path_to("ran", f"{editor}.{hook}"), trouble)
        if gave:
            write(path_to("gave", f"{editor}.{hook}"))


def last_run(editor: str, hook: str) -> tuple[float | None, float | None, str]:
    """When it last ran, when it last gave something, and what went wrong in its last run."""
    ran, gave = (path_to(kind, f"{editor}.{hook}") for kind in ("ran", "gave"))
    return written_at(ran), written_at(gave), read(ran)
