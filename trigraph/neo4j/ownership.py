"""Which database a Neo4j is the copy of. It holds one, and is never taken from another unasked."""

from functools import cache
from uuid import UUID

from django.db import connection

from prism_host.protocol.errors import ConflictError
from prism_host.protocol.hashing import digest
from projects.models import Project
from trigraph.neo4j import nodes, outbox, projection, store
from trigraph.neo4j.connection import query
from trigraph.neo4j.nodes import PrismCopy

_THIS_DATABASE = """
    SELECT system_identifier || '/' || oid FROM pg_control_system(), pg_database
    WHERE datname = current_database()
"""


def find_copy() -> PrismCopy | None:
    rows = query("MATCH (copy:PrismCopy) RETURN copy")
    return PrismCopy.inflate(rows[0][0]) if rows else None


def require_ours(copy: PrismCopy | None) -> None:
    if copy is None and store.has_content():
        raise _refusal("This Neo4j holds Entity, EntityState, Alias or Type nodes of its own.")
    if copy and copy.database != _this_database() and not _is_inherited(copy):
        raise _refusal("This Neo4j holds the copy of another Prism database.")


def is_sound(copy: PrismCopy | None) -> bool:
    """Whether relaying the outbox is enough to bring it up to date."""
    return (
        copy is not None
        and (copy.database, copy.layout) == (_this_database(), _layout())
        and outbox.applies_to(UUID(copy.version) if copy.version else None)
    )


def claim(copy: PrismCopy | None) -> PrismCopy:
    """Mark it as ours, and as of no version."""
    database = _this_database()
    copy = copy or PrismCopy(database=database)
    copy.former_databases = sorted({*copy.former_databases, copy.database} - {database})
    copy.database, copy.layout = database, _layout()
    set_version(copy, None)
    return copy


def set_version(copy: PrismCopy, version: UUID | None) -> None:
    witness = Project.objects.order_by("id").values_list("id", flat=True).first()
    # neomodel's types know no optional property.
    copy.version = str(version) if version else None  # type: ignore[assignment]
    copy.witness = str(witness) if witness else None  # type: ignore[assignment]
    copy.save()


def _is_inherited(copy: PrismCopy) -> bool:
    """Whether this database was restored from its owner, or the owner had nothing to lose."""
    return _this_database() not in copy.former_databases and (
        copy.witness is None or Project.objects.filter(id=copy.witness).exists()
    )


def _this_database() -> str:
    with connection.cursor() as cursor:
        cursor.execute(_THIS_DATABASE)
        return str(cursor.fetchone()[0])


@cache
def _layout() -> str:
    return digest(str(nodes.LAYOUT), repr(projection.of_types()))


def _refusal(message: str) -> ConflictError:
    return ConflictError(
        "neo4j_taken",
        message,
        "Point PRISM_NEO4J_URL at a Neo4j of this Prism's own. To erase what is there instead, run "
        """`prism call prism_neo4j --json '{"action": "rebuild", "take_over": true}'`.""",
    )
