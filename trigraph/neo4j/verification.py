"""Compares every node, relationship and property of the copy with PostgreSQL."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from trigraph.models import Entity, OutboxRow
from trigraph.neo4j import outbox, projection, relay, store
from trigraph.neo4j.projection import Properties, Subgraph


def differences(progress: relay.Progress) -> list[str]:
    """Each names ids and no text. The outbox is relayed first, since lag is no fault."""
    with relay.sole_writer():
        relay.catch_up()
        copied = store.entity_ids()
        ids = list(Entity.objects.values_list("id", flat=True))
        found = [
            f"Unexpected: Entity {uuid}"
            for uuid in sorted(map(str, copied.difference(map(str, ids))))
        ]
        found += _compare(projection.of_types(), store.read_types())
        for number, batch in enumerate(outbox.in_batches(ids)):
            found += _compare(projection.of_entities(batch), store.read_entities(batch))
            progress(number * outbox.BATCH + len(batch), len(ids))
        changing = _changed_meanwhile()
    return [line for line in dict.fromkeys(found) if changing.isdisjoint(line.split())]


def _changed_meanwhile() -> set[str]:
    rows = OutboxRow.objects.values_list("entity_ids", flat=True)
    return set(map(str, relay.with_canonical({each for ids in rows for each in ids})))


def _compare(expected: Subgraph, stored: Subgraph) -> Iterator[str]:
    owners = {
        key: properties.get("entity_uuid")
        for key, properties in (stored.nodes | expected.nodes).items()
    }

    def named(key: projection.NodeKey) -> str:
        owner = owners.get(key)
        return f"{key.label} {key.uuid}" + (f" of {owner}" if owner else "")

    def items(subgraph: Subgraph) -> Counter[tuple[str, str]]:
        nodes = [(named(key), _spelled(values)) for key, values in subgraph.nodes.items()]
        return Counter(nodes) + Counter(
            (f"{named(start)} {relation} {named(end)}", _spelled(values))
            for start, relation, end, values in subgraph.edges
        )

    wanted, present = items(expected), items(stored)
    missing = {name for name, _ in wanted - present}
    extra = {name for name, _ in present - wanted}
    for name in sorted(missing | extra):
        fault = "Unexpected" if name not in missing else "Differs" if name in extra else "Missing"
        yield f"{fault}: {name}"


def _spelled(properties: Properties) -> str:
    return json.dumps(
        properties,
        sort_keys=True,
        default=lambda value: value.isoformat() if isinstance(value, datetime) else repr(value),
    )
