"""What this machine last heard of whether a project's conversations are to be kept."""

import shutil
from contextlib import suppress
from typing import TYPE_CHECKING

from prism_host.local.files import write_atomically
from prism_host.local.home import ServerConfig
from prism_host.protocol.errors import UnavailableError

if TYPE_CHECKING:
    from prism_host.client.connection import Connection


class Consent:
    """A folder that exists while the answer is yes. It holds hashes, and no one's words."""

    def __init__(self, config: ServerConfig, pid: str) -> None:
        self.folder = config.home.path / "conversations" / config.key / pid
        self._pid = pid

    @property
    def is_given(self) -> bool:
        return self.folder.is_dir()

    def note(self, *, is_given: bool) -> None:
        if is_given:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        else:
            shutil.rmtree(self.folder, ignore_errors=True)

    def ask(self, connection: "Connection") -> bool:
        """With the server away, its last answer stands."""
        # Loaded here, so that a hook that knows the answer does not wait for the HTTP client.
        from prism_host.client.calls import catch_up

        with suppress(UnavailableError):
            # A `stop` may wait in the spool.
            catch_up(connection)
            state = connection.call("prism_conversations", {"action": "status", "pid": self._pid})
            self.note(is_given=state["following"])
        return self.is_given

    def note_trouble(self, editor: str, trouble: str) -> None:
        """What went wrong when this editor's last exchange was to be kept, if anything did."""
        file = self.folder / f"{editor}.trouble"
        if trouble and self.is_given:
            write_atomically(file, trouble.encode(errors="replace"), private=True)
        else:
            file.unlink(missing_ok=True)

    def troubles(self) -> list[str]:
        return [file.read_text("utf-8") for file in sorted(self.folder.glob("*.trouble"))]
