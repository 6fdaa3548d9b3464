"""Keeps this process's shards, and the files that large ones are in, equal to the database."""

import logging
import threading
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path

from django.db import connection

from memory.index import files
from memory.index.shard import Shard, packed
from memory.index.state import State, erased_between, has_last_passage, load, state_of, states_of
from memory.models import Passage

logger = logging.getLogger(__name__)

# Past this many passages that no file holds, the namespaces searched longest ago are dropped.
MOST_PASSAGES_HELD = 400_000
# A file is written once this many rows have come from the database, and this share of the shard.
FEWEST_SAVED = 2000
_SHARE_SAVED = 0.02


@dataclass
class _Copy:
    """A shard, and the state of the database that it shows."""

    shard: Shard
    state: State
    # Rows that it has read from the database since a file was last written, or tried.
    unsaved: int = 0
    # The passages that lie in its file.
    mapped: int = 0

    @classmethod
    def from_file(cls, path: Path) -> "_Copy | None":
        found = files.read(path)
        return cls(*found, mapped=len(found[0].owners)) if found else None

    def caught_up(self, state: State) -> "_Copy | None":
        """None if only building it afresh will do. Either way, this one is used up."""
        shard, unsaved, mapped = self.shard, self.unsaved, self.mapped
        if not state.follows(self.state):
            return None
        if (erased := erased_between(shard.namespace, self.state, state)) is None:
            return None
        if erased:
            shard = shard.without(packed(erased))
            unsaved, mapped = len(shard.owners), 0
        if not has_last_passage(shard):
            return None
        return _Copy(shard, state, unsaved + load(shard, self.state), mapped)


@dataclass
class _Cached:
    namespace: str
    # A transaction sees its own writes, which may yet be rolled back, so it shares nothing.
    is_shared: bool = True
    held: _Copy | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def size(self) -> int:
        """A mapping's pages are the system's to reclaim, but it keeps a file open."""
        held = self.held
        return len(held.shard.owners) - held.mapped + min(held.mapped, FEWEST_SAVED) if held else 0

    def refreshed(self, model: str, state: State) -> Shard:
        with self.lock:
            # A load that fails half way is not built on.
            held, self.held = self.held, None
            if not (held and held.shard.model == model and state.adds_to(held.state)):
                held = self._opened(model, held, files.path_of(self.namespace, state))
            elif state != held.state:
                held.unsaved += load(held.shard, held.state)
                held.state = state
            is_due = held.unsaved >= max(FEWEST_SAVED, _SHARE_SAVED * len(held.shard.owners))
            # Without a model it has no vectors, and others may be waiting for a transaction.
            if is_due and model and not connection.in_atomic_block:
                held = _saved(held)
            self.held = held
            return copy(held.shard)

    def _opened(self, model: str, held: _Copy | None, path: Path) -> _Copy:
        """From its file, or else from what this process held, or else from nothing."""
        if self.is_shared and has_erased(path):
            clean(path)
        starts = _Copy.from_file(path), held
        state = state_of(self.namespace)
        for start in starts:
            if start and start.shard.model == model and (found := start.caught_up(state)):
                return found
        shard = Shard(self.namespace, model)
        return _Copy(shard, state, load(shard, None))


_cached: dict[str, _Cached] = {}
_cached_lock = threading.Lock()


def current_shards(namespaces: Sequence[str], model: str) -> list[Shard]:
    """Shards that hold every write committed before this call, with the vectors of this model."""
    states, has_written = states_of(namespaces)
    private = [_Cached(name, is_shared=False) for name in namespaces if has_written]
    entries = private or _shared(namespaces)
    return [entry.refreshed(model, state) for entry, state in zip(entries, states, strict=True)]


def drop_erased(namespace: str) -> None:
    """Take what has been erased out of the namespace's file, and out of this process."""
    state = state_of(namespace)
    if files.folder().exists():
        clean(files.path_of(namespace, state))
    held = entry.held if (entry := _cached.get(namespace)) else None
    # Words are erased from old backups too, in tables of their own.
    if held and held.state.storage == state.storage:
        current_shards([namespace], held.shard.model)


def save_if_large(namespace: str, model: str) -> None:
    """After bulk work, so that the next search finds a file. This process keeps no copy."""
    states, has_written = states_of([namespace])
    if not has_written and Passage.objects.filter(namespace=namespace)[FEWEST_SAVED - 1 :].exists():
        _Cached(namespace).refreshed(model, states[0])


def _shared(namespaces: Sequence[str]) -> list[_Cached]:
    with _cached_lock:
        wanted = {name: _cached.pop(name, _Cached(name)) for name in namespaces}
        held = sum(entry.size for entry in (_cached | wanted).values())
        while _cached and held > MOST_PASSAGES_HELD:
            held -= _cached.pop(next(iter(_cached))).size
        _cached.update(wanted)
        return [wanted[name] for name in namespaces]


def _saved(held: _Copy) -> _Copy:
    """The same, mapped from a new file if one can be written."""
    held.unsaved = 0
    try:
        with files.locked():
            # Whoever erases after this check waits for the lock, and then finds the file.
            if not state_of(held.shard.namespace).adds_to(held.state):
                held.unsaved = len(held.shard.owners)
                return held
            files.write(held.shard, held.state)
            return _Copy.from_file(files.path_of(held.shard.namespace, held.state)) or held
    except OSError as error:
        logger.warning("The search index stays in memory: %s", error)
        return held


def has_erased(path: Path) -> bool:
    header = files.header_of(path)
    return header is not None and not state_of(header.namespace).adds_to(header.state)


def clean(path: Path) -> None:
    """Write the file again without what has been erased. If that cannot be done, delete it."""
    try:
        with files.locked():
            if files.header_of(path) and not has_erased(path):
                return
            stored = _Copy.from_file(path)
            # It goes first, so that neither a full disk nor a crash can leave it.
            path.unlink(missing_ok=True)
            kept = stored and stored.caught_up(state_of(stored.shard.namespace))
            if kept and len(kept.shard.owners) >= FEWEST_SAVED:
                files.write(kept.shard, kept.state)
    except OSError as error:
        logger.warning("A file of the search index could not be replaced: %s", error)
