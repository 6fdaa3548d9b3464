"""The last briefing of each project, for when the server cannot give a new one."""

import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote

from prism_host.client.spool import Spool
from prism_host.local.files import write_atomically
from prism_host.local.home import Home, ServerConfig
from prism_host.protocol.hashing import digest

_UNITS = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}


class Briefings:
    def __init__(self, config: ServerConfig) -> None:
        self._spool = Spool(config)
        self._folder = config.home.briefings / config.key

    def keep(self, briefing: dict[str, Any]) -> None:
        if not briefing["pid"]:
            return
        dated = briefing | {"cached_at": datetime.now(UTC).isoformat(timespec="seconds")}
        path = self._folder / f"{quote(briefing['pid'], safe='')}.json"
        # A full disk is no reason to withhold the fresh one.
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(path, json.dumps(dated).encode(), private=True)

    def last(self, project: str, identity: str | None = None) -> dict[str, Any] | None:
        """By PID or name, marked with its age, and for whoever asks now."""
        for path in self._folder.glob("*.json"):
            with suppress(OSError, ValueError, KeyError, TypeError):
                kept = json.loads(path.read_bytes())
                if project.casefold() in (kept["pid"].casefold(), kept["name"].casefold()):
                    asker = {"identity": identity, "needs_identity": not identity}
                    return dict(kept) | asker | self._marks(kept["cached_at"])
        return None

    def _marks(self, cached_at: str) -> dict[str, Any]:
        age = max(datetime.now(UTC) - datetime.fromisoformat(cached_at), timedelta())
        warning = (
            f"The Prism server is out of reach. This briefing is {in_words(age)} old, and may be "
            "out of date. Notes, decisions, todos and wraps wait in the local spool until it is "
            f"back ({len(self._spool.waiting())} so far, not shown here)."
        )
        return {"stale": True, "age_seconds": int(age.total_seconds()), "warnings": [warning]}


def erase_all(home: Home) -> None:
    for path in home.briefings.glob("*/*"):
        path.unlink(missing_ok=True)


def erase_once(home: Home, forgetting: str) -> None:
    """A server names its last forgetting in every answer. Any briefing from before may quote it."""
    seen = home.briefings / f"after-{digest(forgetting)[:16]}"
    with suppress(OSError):
        if not seen.exists():
            erase_all(home)
            home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(seen, b"")


def in_words(age: timedelta) -> str:
    for name, unit in _UNITS.items():
        if count := age // unit:
            return f"{count} {name}{'s' if count > 1 else ''}"
    return "less than a minute"
