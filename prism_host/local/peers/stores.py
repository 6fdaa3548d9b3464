"""Where each tool keeps its store, and which part of it is one project's."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prism_host.local.peers.databases import read_claude_mem, read_memory_service
from prism_host.local.peers.json_lines import read_beads, read_mcp_memory
from prism_host.local.peers.reading import Reading, json_in
from prism_host.protocol import limits
from prism_host.protocol.errors import InvalidError, NotFoundError
from prism_host.protocol.peers import Peer, Store
from prism_host.protocol.snapshots import Skipped, spell
from prism_host.protocol.text import decode

# The other tools keep folders of Markdown, which are imported as any folder is.
READERS: dict[Peer, Callable[[Reading], None]] = {
    Peer.MEMORY_SERVICE: read_memory_service,
    Peer.CLAUDE_MEM: read_claude_mem,
    Peer.BEADS: read_beads,
    Peer.MCP_MEMORY: read_mcp_memory,
}
# Where a store lies in a folder that a person names.
_INSIDE = {
    Peer.MEMORY_SERVICE: ("sqlite_vec.db",),
    Peer.CLAUDE_MEM: ("claude-mem.db",),
    Peer.BEADS: (".beads/issues.jsonl", ".beads/beads.jsonl", "issues.jsonl", "beads.jsonl"),
    Peer.MCP_MEMORY: ("memory.jsonl", "memory.json"),
    Peer.SERENA: (".serena/memories", "memories"),
    Peer.BASIC_MEMORY: (),
}
_MOST_NAMES_SHOWN = 15


@dataclass(frozen=True)
class Wanted:
    """The project that is moving in."""

    # What the other tool may call it.
    names: Collection[str]
    # Its checkouts on this machine, the nearest first.
    folders: Collection[Path]
    # A person gave the names, so they narrow even a store that lies in the checkout.
    is_named: bool = False
    # Take every entry, whichever project's it is.
    everything: bool = False

    def is_called(self, names: Collection[str]) -> bool:
        return any(name.casefold() in names for name in self.names)

    def holds(self, path: Path) -> bool:
        return not self.is_named and any(map(path.resolve().is_relative_to, self.folders))


def find_store(peer: Peer, wanted: Wanted, named: Path | None = None) -> Path:
    """The store at or in the path that was named, or else where the tool usually has it."""
    places = [named] if named else list(_usual_places(peer, wanted))
    for place in (each.expanduser() for each in places):
        inside = [place / name for name in _INSIDE[peer]]
        # A checkout that has no memories of Serena's is not itself a folder of them.
        itself = [] if peer == Peer.SERENA and "memories" not in place.parts else [place]
        for path in (*inside, *itself):
            if path.is_file() if peer in READERS else path.is_dir():
                return path.resolve()
    hint = f"Name it: `prism ingest --from {peer} PATH`."
    if peer == Peer.BEADS:
        hint = f"Write it with `bd export --include-memories -o .beads/issues.jsonl`. {hint}"
    tried = f" Prism looked in {', '.join(map(spell, places))}." if places else ""
    raise NotFoundError("store_not_found", f"No store of {peer} was found.{tried}", hint)


def read_store(peer: Peer, path: Path, wanted: Wanted) -> Store:
    reading = Reading(path, next(iter(wanted.folders), None))
    try:
        READERS[peer](reading)
    except OSError as error:
        raise reading.error(error.strerror or "it is closed to you") from None
    if reading.unreadable and not reading.memories:
        first = reading.unreadable[0]
        raise reading.error(f"{first.path.rpartition(', ')[2]}: {first.reason}")
    if not (peer == Peer.BEADS or wanted.everything or wanted.holds(path)):
        _keep_own(reading, wanted)
    limits.IMPORT_RECORDS.check(len(reading.memories))
    left_out = [
        Skipped(path=f"{count:,} {'entry' if count == 1 else 'entries'}", reason=reason)
        for reason, count in reading.left_out.items()
    ]
    # Oldest first, so that the records' numbers follow their dates.
    memories = sorted(reading.memories.values(), key=lambda m: m.date.timestamp() if m.date else 0)
    return Store(
        peer=peer,
        name=reading.name,
        memories=memories,
        skipped=left_out + reading.unreadable,
        warnings=list(dict.fromkeys(reading.warnings)),
    )


def _keep_own(reading: Reading, wanted: Wanted) -> None:
    others = [id_ for id_, names in reading.projects.items() if not wanted.is_called(names)]
    if others and len(others) == len(reading.memories):
        names = Counter(name for each in reading.projects.values() for name in sorted(each))
        raise _nothing_for(wanted, [name for name, _ in names.most_common()], ", or add --all")
    for id_ in others:
        del reading.memories[id_]
        reading.left_out["of other projects, or of none; --only NAME or --all takes them"] += 1


def _nothing_for(wanted: Wanted, names: list[str], other_way: str) -> InvalidError:
    found = f" It names {', '.join(names[:_MOST_NAMES_SHOWN])}." if names else ""
    return InvalidError(
        "project_not_in_store",
        f"The store has nothing under {' or '.join(sorted(wanted.names))}.{found}",
        f"Say what it calls this project with --only NAME{other_way}.",
    )


def _usual_places(peer: Peer, wanted: Wanted) -> Iterator[Path]:
    home = Path.home()
    match peer:
        case Peer.MEMORY_SERVICE:
            yield from _set_in("MCP_MEMORY_SQLITE_PATH", "MCP_MEMORY_SQLITEVEC_PATH")
            yield from _set_in("MCP_MEMORY_BASE_DIR")
            data = [home / ".local/share", home / "Library/Application Support"]
            yield from (each / "mcp-memory" for each in (*data, *_set_in("LOCALAPPDATA")))
        case Peer.CLAUDE_MEM:
            yield from _set_in("CLAUDE_MEM_DATA_DIR")
            settings = _settings(home / ".claude-mem/settings.json")
            if isinstance(settings.get("env"), dict):
                settings = settings["env"]
            yield Path(str(settings.get("CLAUDE_MEM_DATA_DIR") or home / ".claude-mem"))
        case Peer.MCP_MEMORY:
            yield from _set_in("MEMORY_FILE_PATH")
            # By default the file lies beside the server's code, in npx's cache.
            code = "*/node_modules/@modelcontextprotocol/server-memory/dist/memory.json*"
            yield from sorted((home / ".npm/_npx").glob(code), key=os.path.getmtime, reverse=True)
        case Peer.BASIC_MEMORY:
            yield from _basic_memory_projects(wanted)
        case Peer.BEADS | Peer.SERENA:
            yield from (each / f".{peer}" for each in wanted.folders)


def _basic_memory_projects(wanted: Wanted) -> list[Path]:
    """The folders of those with this project's name, and then of those inside its checkout."""
    folders = [
        *_set_in("BASIC_MEMORY_CONFIG_DIR"),
        *(each / "basic-memory" for each in _set_in("XDG_CONFIG_HOME")),
        Path.home() / ".basic-memory",
    ]
    configured = (_settings(each / "config.json").get("projects") for each in folders)
    listed = next((each for each in configured if isinstance(each, dict)), {})
    # Older versions give just the path.
    paths = {
        name: Path(path).expanduser()
        for name, entry in listed.items()
        if isinstance(path := entry.get("path") if isinstance(entry, dict) else entry, str) and path
    }
    own = [path for name, path in paths.items() if wanted.is_called([name.casefold()])]
    own += filter(wanted.holds, paths.values())
    if paths and not own:
        raise _nothing_for(wanted, list(paths), ", or name a folder of its notes")
    return own


def _set_in(*variables: str) -> list[Path]:
    return [Path(value) for name in variables if (value := os.environ.get(name))]


def _settings(path: Path) -> dict[str, Any]:
    return dict(json_in(decode(path.read_bytes()), dict)) if path.is_file() else {}
