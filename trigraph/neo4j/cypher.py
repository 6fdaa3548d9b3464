"""The walks, in Cypher. Each answers None unless Neo4j holds the version that is asked for."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from uuid import UUID

from trigraph.neo4j.connection import connected, query
from trigraph.ontology import SUPERSEDES
from trigraph.profiles import MOST_LINKS, Link
from trigraph.selectors import Step, shortest_paths

# Of the relationships that lead to an entity, only references have a `valid_from`.
_HOLDS = f"""type({{0}}) <> '{SUPERSEDES}' AND {{0}}.valid_from <= $moment
    AND ({{0}}.valid_until IS NULL OR {{0}}.valid_until > $moment)"""

# With DISTINCT, Neo4j searches breadth first and visits each entity once. Each reference comes as
# one string, which the driver decodes several times faster than a row.
_LEADING_TO = f"""
    MATCH (:PrismCopy {{version: $version}})
    RETURN COLLECT {{
        MATCH path = (entity:Entity {{uuid: $uuid}})<-[*0..%d]-(target)
        USING INDEX entity:Entity(uuid)
        WHERE all(step IN relationships(path) WHERE {_HOLDS.format("step")})
        WITH DISTINCT target
        MATCH (target)<-[reference]-(subject) WHERE {_HOLDS.format("reference")}
        RETURN subject.uuid + ' ' + type(reference) + ' ' + target.uuid ORDER BY reference.uuid
    }}
"""
_LINKS = f"""
    MATCH (:PrismCopy {{version: $version}})
    RETURN COLLECT {{
        MATCH (entity:Entity) USING INDEX entity:Entity(uuid) WHERE entity.uuid IN $ids
        CALL (entity) {{
            MATCH (entity)-[reference]-(other)
            WHERE reference.uuid IS NOT NULL AND other <> entity
            RETURN reference, other, startNode(reference) = entity AS is_outward
            ORDER BY is_outward DESC, reference.uuid DESC LIMIT {MOST_LINKS}
        }}
        RETURN [entity.uuid, reference.uuid, type(reference), other.uuid, is_outward,
                reference.source_memory_id, toString(reference.valid_from),
                toString(reference.valid_until)]
        ORDER BY is_outward DESC, reference.uuid DESC
    }}
"""


def dependants(
    version: UUID, entity_id: UUID, depth: int, moment: datetime
) -> dict[UUID, list[Step]] | None:
    with connected():
        # Cypher takes no parameter for a path's length.
        rows = query(
            _LEADING_TO % (depth - 1),
            version=str(version),
            uuid=str(entity_id),
            moment=moment.astimezone(UTC),
        )
    if not rows:
        return None
    by_target = defaultdict(list)
    for age, line in enumerate(rows[0][0]):
        subject, relation, target = line.split(" ")
        step = Step(UUID(subject), relation, UUID(target))
        by_target[step.target_id].append((age, step))

    def leading_to(frontier: Collection[UUID]) -> list[Step]:
        return [step for _, step in sorted(each for uuid in frontier for each in by_target[uuid])]

    return shortest_paths(entity_id, depth, moment, leading_to)


def links(version: UUID, ids: Collection[UUID]) -> dict[UUID, list[Link]] | None:
    with connected():
        rows = query(_LINKS, version=str(version), ids=list(map(str, ids)))
    if not rows:
        return None
    found: dict[UUID, list[Link]] = {each: [] for each in ids}
    fields = ("id", "relation", "other_id", "is_outward", "record_id", "valid_from", "valid_until")
    for entity_id, *values in rows[0][0]:
        found[UUID(entity_id)].append(Link.model_validate(dict(zip(fields, values, strict=True))))
    return found
