"""What PostgreSQL holds of a namespace's index, and what has changed there since some moment.

Each passage names the transaction that last wrote it, and each shard remembers the snapshot at
which it was last brought up to date. What that snapshot could not see is exactly what is new,
in whatever order transactions commit. So writers take no lock and tell nobody, and a write
through one process is found at once through every other.
"""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from django.db import connection

from memory.index.shard import Shard
from memory.models import Erasure, Passage
from prism_core.prepared import fetch

# The table's file changes when it is truncated or restored, which no Erasure would record.
# A crash resets the statistics, and may free transaction ids that a snapshot has already seen.
# The list is split in a subquery, where its length cannot make the planner plan each call anew.
_STATES = """
    SELECT pg_current_xact_id_if_assigned() IS NOT NULL,
           concat_ws(' ', current_database(), pg_relation_filenode('memory_passage'),
                     extract(epoch FROM pg_stat_get_bgwriter_stat_reset_time())),
           erased.count, erased.last, pg_current_snapshot()::text
    FROM unnest((SELECT string_to_array(%s, ','))) WITH ORDINALITY wanted (name, place),
         LATERAL (SELECT count(*), coalesce(max(id), 0) AS last
                  FROM memory_erasure WHERE namespace = name) erased
    ORDER BY place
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
_UNSEEN = f"""{_ALL}
    AND p.written_in >= (SELECT pg_snapshot_xmin(%(seen)s::pg_snapshot)::text::bigint)
    AND p.written_in < (SELECT greatest(pg_snapshot_xmax(pg_current_snapshot())::text::bigint,
                                        pg_current_xact_id_if_assigned()::text::bigint + 1))
    AND NOT pg_visible_in_snapshot(p.written_in::text::xid8, %(seen)s::pg_snapshot)
"""
# A stream is planned anew each time, which takes longer than reading this many rows does.
_FEW = 32
_FIRST_UNSEEN = f"{_UNSEEN} ORDER BY p.written_in LIMIT {_FEW}"


class State(NamedTuple):
    # Tells these tables from those of another database, or from before a restore or a crash.
    storage: str
    erasures: int
    last_erasure: int
    snapshot: str

    def adds_to(self, earlier: "State") -> bool:
        """Whether passages have only been added or embedded since then."""
        return self._replace(snapshot=earlier.snapshot) == earlier

    def follows(self, earlier: "State") -> bool:
        """Not so if the database's own files were put back as they once were."""
        mine, theirs = (int(each.snapshot.split(":")[1]) for each in (self, earlier))
        return self.storage == earlier.storage and mine >= theirs


def states_of(namespaces: Sequence[str]) -> tuple[list[State], bool]:
    """Each one's state now, and whether this transaction has written anything."""
    rows = fetch(_STATES, [",".join(namespaces)])
    return [State._make(row[1:]) for row in rows], any(row[0] for row in rows)


def state_of(namespace: str) -> State:
    return states_of([namespace])[0][0]


def erased_between(namespace: str, earlier: State, later: State) -> list[UUID] | None:
    """The records whose passages were deleted. None if that cannot be told."""
    if later.adds_to(earlier):
        return []
    between = Erasure.objects.filter(
        namespace=namespace, id__gt=earlier.last_erasure, id__lte=later.last_erasure
    )
    named = list(between.values_list("records", flat=True))
    if not named or len(named) != later.erasures - earlier.erasures or not all(named):
        return None
    return [record_id for records in named for record_id in records or ()]


def has_last_passage(shard: Shard) -> bool:
    """Whether the database knows the shard's newest passage, as one that it was made from does."""
    if not len(shard.owners):
        return True
    record_id = shard.record_id(len(shard.times) - 1)
    return Passage.objects.filter(id=int(shard.passage_ids[-1]), record=record_id).exists()


def load(shard: Shard, since: State | None) -> int:
    """Absorb what was written since then, or everything. Returns how many rows that was."""
    values = {"namespace": shard.namespace, "seen": since and since.snapshot}
    if since and len(rows := fetch(_FIRST_UNSEEN, values)) < _FEW:
        return shard.absorb(rows)
    with connection.cursor() as cursor, connection.wrap_database_errors:
        return shard.absorb(cursor.stream(_UNSEEN if since else _ALL, values, binary=True))
