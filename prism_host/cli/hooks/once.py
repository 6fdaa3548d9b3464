"""A person's settings and a project's may both name a hook, with and without a path.

Claude Code merges only identical commands, so it then starts both at the same moment.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5

from filelock import FileLock

from prism_host.local.home import Home, ServerConfig


@contextmanager
def only_once(event: str, session: object) -> Iterator[None]:
    """Raises `TimeoutError` while another process handles this event for the same server."""
    config = ServerConfig.from_environment(Home.from_environment())
    key = uuid5(NAMESPACE_URL, ascii((event, session, config.home.path, config.key)))
    path = Path(tempfile.gettempdir(), f"prism-hook-{key}.lock")
    with FileLock(path, blocking=False):
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()
