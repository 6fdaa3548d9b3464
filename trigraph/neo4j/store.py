"""Writes the projection to Neo4j and reads it back, in a few statements each."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

from neo4j import time as neo4j_time

from trigraph.neo4j import nodes
from trigraph.neo4j.connection import query
from trigraph.neo4j.projection import Edge, NodeKey, Properties, Subgraph

# The property by which a node of each label names the entity that it is part of.
_PARTS = {"Entity": "uuid", "EntityState": "entity_uuid", "Alias": "entity_uuid"}
_CONTENT = "|".join(kind.__name__ for kind in nodes.CONTENT)
# Times travel as text, since the driver's own encoding of them took 40% of a batch's time.
_MOMENTS = ("valid_from", "valid_until", "recorded_at", "at")
_SET = "SET created = row" + "".join(f", created.{at} = datetime(row.{at})" for at in _MOMENTS)


def write(subgraph: Subgraph) -> None:
    """An edge whose other end is yet to be copied is left out, and comes with that end."""
    by_label, by_kind = defaultdict(list), defaultdict(list)
    for key, properties in subgraph.nodes.items():
        by_label[key.label].append(_encoded(properties))
    for start, relation, end, properties in subgraph.edges:
        by_kind[start.label, relation, end.label].append(
            [start.uuid, end.uuid, _encoded(properties)]
        )
    for label, rows in by_label.items():
        query(f"UNWIND $rows AS row CREATE (created:{label}) {_SET}", rows=rows)
    for (start_label, relation, end_label), edges in by_kind.items():
        query(
            f"""UNWIND $edges AS edge WITH edge, edge[2] AS row
            MATCH (start:{start_label} {{uuid: edge[0]}}) USING INDEX start:{start_label}(uuid)
            MATCH (end:{end_label} {{uuid: edge[1]}}) USING INDEX end:{end_label}(uuid)
            CREATE (start)-[created:$($relation)]->(end) {_SET}""",
            edges=edges,
            relation=relation,
        )


def erase_entities(ids: Collection[UUID]) -> None:
    for parts in _parts():
        query(f"{parts} DETACH DELETE node", ids=list(map(str, ids)))


def erase_content() -> None:
    """All but the `PrismCopy` node. Nodes of other labels are not Prism's, and stay."""
    # Relationships first, since a type has more of them than fit in a transaction.
    for match, delete in (
        (f"MATCH (:{_CONTENT})-[doomed]->()", "DELETE"),
        (f"MATCH (doomed:{_CONTENT})", "DETACH DELETE"),
    ):
        query(f"{match} CALL (doomed) {{ {delete} doomed }} IN TRANSACTIONS OF 5000 ROWS")


def has_content() -> bool:
    return bool(query(f"MATCH (node:{_CONTENT}) RETURN 1 LIMIT 1"))


def entity_ids() -> set[str]:
    """Every entity of which there is any trace."""
    return {
        uuid
        for label, key in _PARTS.items()
        for uuid in query(f"MATCH (node:{label}) RETURN collect(DISTINCT node.{key})")[0][0]
    }


def read_entities(ids: Collection[UUID | str]) -> Subgraph:
    return _read(_parts(), "", ids=list(map(str, ids)))


def read_types() -> Subgraph:
    return _read(["MATCH (node:Type)"], ":Type")


def _parts() -> list[str]:
    return [
        f"MATCH (node:{label}) USING INDEX node:{label}({key}) WHERE node.{key} IN $ids"
        for label, key in _PARTS.items()
    ]


def _read(matches: Iterable[str], other_end: str, **parameters: Any) -> Subgraph:
    subgraph = Subgraph()
    edges = {}
    for match in matches:
        found = f"{match} RETURN labels(node)[0], properties(node)"
        for label, properties in query(found, **parameters):
            subgraph.nodes[NodeKey(label, properties.get("uuid"))] = _native(properties)
        touching = f"""{match} MATCH (node)-[edge]-({other_end})
            WITH DISTINCT edge, startNode(edge) AS start, endNode(edge) AS end
            RETURN elementId(edge), [labels(start)[0], start.uuid], type(edge),
                   [labels(end)[0], end.uuid], properties(edge)"""
        for key, start, relation, end, properties in query(touching, **parameters):
            edges[key] = Edge(NodeKey(*start), relation, NodeKey(*end), _native(properties))
    subgraph.edges += edges.values()
    return subgraph


def _encoded(properties: Properties) -> Properties:
    return properties | {at: properties[at].isoformat() for at in properties.keys() & _MOMENTS}


def _native(properties: Properties) -> Properties:
    return {
        name: value.to_native() if isinstance(value, neo4j_time.DateTime) else value
        for name, value in properties.items()
    }
