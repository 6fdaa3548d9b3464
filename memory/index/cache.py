"""Keeps this process's shards equal to what PostgreSQL has committed.

Each passage names the transaction that last wrote it, and each shard remembers the snapshot at
which it was last brought up to date. What that snapshot could not see is exactly what is new,
in whatever order transactions commit. So writers take no lock and tell nobody, and a write
through one process is found at once through every other.
"""

import threading
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import islice

from django.db import connection

from memory.index.shard import PassageRow, Shard

# Past this many passages, about 400 MB, the namespaces that were searched longest ago are dropped.
MOST_PASSAGES_HELD = 400_000
_BATCH = 2000

# The table's file changes when it is truncated or restored, which no Erasure would record.
# A crash resets the statistics, and may free transaction ids that a snapshot has already seen.
# The list is split in a subquery, where its length cannot make the planner plan each call anew.
_STATE = """
    SELECT pg_current_snapshot()::text,
           pg_current_xact_id_if_assigned() IS NOT NULL,
           (pg_relation_filenode('memory_passage'), pg_stat_get_bgwriter_stat_reset_time())::text,
           ARRAY(SELECT (SELECT count(*) FROM memory_erasure WHERE namespace = name)
                 FROM unnest((SELECT string_to_array(%s, ','))) name)
"""
_ALL = """
    SELECT p.id, p.record_id, p.start, p."end", p.terms, halfvec_send(p.vector), p.model,
           CASE WHEN r.revision = 1 THEN r.thread ELSE '' END,
           coalesce(r.occurred_at, CASE WHEN r.migration_source = '' THEN r.created_at END),
           r.kind = 'conversation'
    FROM memory_passage p JOIN memory_record r ON r.id = p.record_id
    WHERE p.namespace = %(namespace)s
"""
# The upper bound leaves out the ids that a dump brought from another server.
_UNSEEN = """
    AND p.written_in >= pg_snapshot_xmin(%(seen)s::pg_snapshot)::text::bigint
    AND p.written_in < pg_snapshot_xmax(pg_current_snapshot())::text::bigint
    AND NOT pg_visible_in_snapshot(p.written_in::text::xid8, %(seen)s::pg_snapshot)
"""


@dataclass
class _Cached:
    shard: Shard
    # What the shard was built under. When any of it changes, the shard is built again.
    basis: tuple[object, ...] = ()
    seen: str | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def refreshed(self, model: str, basis: tuple[object, ...], snapshot: str) -> Shard:
        with self.lock:
            if basis != self.basis:
                self.shard, self.seen = Shard(self.shard.namespace, model), None
            if snapshot != self.seen:
                self.basis = ()  # A load that fails half way is not built on.
                _load(self.shard, self.seen)
            self.basis, self.seen = basis, snapshot
            return copy(self.shard)


_cached: dict[str, _Cached] = {}
_cached_lock = threading.Lock()


def current_shards(namespaces: Sequence[str], model: str) -> list[Shard]:
    """Shards that hold every write committed before this call, with the vectors of this model."""
    with connection.cursor() as cursor:
        cursor.execute(_STATE, [",".join(namespaces)])
        snapshot, has_written, storage, erasures = cursor.fetchone()
    # A transaction sees its own writes, which may yet be rolled back, so it shares nothing.
    entries = map(_empty, namespaces) if has_written else _shared(namespaces)
    return [
        entry.refreshed(model, (model, storage, erased), snapshot)
        for entry, erased in zip(entries, erasures, strict=True)
    ]


def _empty(namespace: str) -> _Cached:
    return _Cached(Shard(namespace, model=""))


def _shared(namespaces: Sequence[str]) -> list[_Cached]:
    with _cached_lock:
        wanted = {n: _cached.pop(n) if n in _cached else _empty(n) for n in namespaces}
        held = sum(len(entry.shard.owners) for entry in (_cached | wanted).values())
        while _cached and held > MOST_PASSAGES_HELD:
            held -= len(_cached.pop(next(iter(_cached))).shard.owners)
        _cached.update(wanted)
        return [wanted[name] for name in namespaces]


def _load(shard: Shard, seen: str | None) -> None:
    query = f"{_ALL} {_UNSEEN if seen else ''} ORDER BY p.id"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        rows = cursor.stream(query, {"namespace": shard.namespace, "seen": seen}, binary=True)
        while batch := list(map(PassageRow._make, islice(rows, _BATCH))):
            shard.absorb(batch)
