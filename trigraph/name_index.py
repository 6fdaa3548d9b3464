"""Finds the entities that a text names, and caches what is then read about them.

A look-up is one indexed query, which also brings each graph's version. What a process has cached
of another version is dropped, so a write through one process is seen at once through every other.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from prism_core.prepared import fetch
from trigraph import phrases
from trigraph.profiles import Profile, load_profiles

# Past this many entries, a project's cache starts afresh.
MOST_CACHED = 20_000
# Of each name or address, recall follows the newest mentions.
MOST_MENTIONS = 100

# Lists are split inside subqueries, where the planner cannot see their lengths. It then keeps one
# plan, and planning took longer than running. OFFSET 0 holds it to one index probe for each head.
_LOOK_UP = """
    SELECT s.namespace, s.project_id, s.entities, s.mentions, t.id, t.phrase, t.is_name,
           (SELECT canonical_id FROM trigraph_entity WHERE id = t.entity_id)
    FROM trigraph_stamp s
    LEFT JOIN (
        SELECT t.* FROM unnest((SELECT string_to_array(%s, ','))) AS wanted,
        LATERAL (SELECT * FROM trigraph_term WHERE head = wanted OFFSET 0) t
    ) t ON t.project_id = s.project_id
    WHERE s.namespace = ANY((SELECT string_to_array(%s, ','))::text[])
"""
_MENTIONS = f"""
    SELECT e.canonical_id, t.phrase, ARRAY(
        SELECT record_id FROM trigraph_mention
        WHERE term_id = t.id ORDER BY record_id DESC LIMIT {MOST_MENTIONS})
    FROM trigraph_entity e JOIN trigraph_term t ON t.entity_id = e.id
    WHERE e.canonical_id = ANY(%s)
"""
_CONCERNS = """
    SELECT m.record_id, e.canonical_id
    FROM trigraph_mention m
    JOIN trigraph_term t ON t.id = m.term_id JOIN trigraph_entity e ON e.id = t.entity_id
    WHERE m.record_id = ANY(%(records)s)
    UNION
    SELECT a.source_id, e.canonical_id
    FROM trigraph_assertion a
    JOIN trigraph_entity e ON e.id = a.entity_id JOIN memory_record r ON r.id = a.source_id
    WHERE a.source_id = ANY(%(records)s) AND e.record_id IS DISTINCT FROM r.first_revision_id
    UNION
    SELECT unnest(record_ids), entity_id FROM trigraph_wip
    WHERE closed_at IS NULL AND record_ids && %(records)s
"""
# Whether anything was said beyond what projects, personas and records say of themselves.
_IS_EVENTFUL = """
    SELECT EXISTS (
        SELECT FROM trigraph_entity e JOIN trigraph_assertion a ON a.entity_id = e.id
        LEFT JOIN memory_record r ON r.id = a.source_id
        WHERE e.project_id = %(project)s AND (
            r.first_revision_id IS DISTINCT FROM e.record_id
            OR e.record_id IS NULL
            AND (a.event_type <> 'created' OR e.type_name NOT IN ('Project', 'Persona')))
    ) OR EXISTS (
        SELECT FROM trigraph_entity WHERE project_id = %(project)s AND id IN (
            SELECT entity_id FROM trigraph_wip WHERE closed_at IS NULL
            UNION ALL SELECT entity_id FROM trigraph_factcandidate WHERE status = 'pending'
            UNION ALL SELECT kept_id FROM trigraph_merge)
    )
"""

Value = TypeVar("Value")

_caches: dict[tuple[UUID, str], tuple[object, dict[UUID, Any]]] = {}


class Entry(NamedTuple):
    term_id: UUID
    phrase: str
    is_name: bool
    entity_id: UUID


@dataclass
class Graph:
    """One project's graph, as of one look-up."""

    namespace: str
    project_id: UUID
    entities_version: UUID
    mentions_version: UUID
    # The terms that the texts of the look-up may hold, by their heads.
    entries: dict[str, list[Entry]] = field(default_factory=lambda: defaultdict(list))

    def found_in(self, text: phrases.Text) -> list[Entry]:
        """The terms in one of those texts. A name that is part of a longer one does not count."""
        if not self.entries:
            return []
        heads = sorted(phrases.heads(text.words) & self.entries.keys())
        possible = [entry for head in heads for entry in self.entries[head]]
        present = text.longest(entry.phrase for entry in possible)
        return [e for e in possible if e.phrase in present and phrases.is_findable(e.phrase)]

    def profiles(self, ids: Iterable[UUID]) -> dict[UUID, Profile]:
        return self._cached("profiles", self.entities_version, ids, load_profiles)

    def mentions(self, entity_ids: Iterable[UUID]) -> dict[UUID, dict[str, list[UUID]]]:
        """For each entity, the records that hold each of its phrases."""
        return self._cached("mentions", self._both_versions, entity_ids, _load_mentions)

    def concerns(self, record_ids: Iterable[UUID]) -> dict[UUID, list[Profile]]:
        """For each record, the entities that it mentions or is a source for.

        Where nothing has changed yet there is nothing to mark, so this is not even asked.
        """
        if self._cached("eventful", self.entities_version, [self.project_id], _load_eventful):
            return self._cached("concerns", self._both_versions, record_ids, self._load_concerns)
        return {}

    def _load_concerns(self, record_ids: Collection[UUID]) -> dict[UUID, list[Profile]]:
        pairs = fetch(_CONCERNS, {"records": list(record_ids)})
        profiles = self.profiles({entity_id for _, entity_id in pairs})
        concerns = defaultdict(list)
        for record_id, entity_id in pairs:
            if record_id in record_ids and entity_id in profiles:
                concerns[record_id].append(profiles[entity_id])
        return concerns

    @property
    def _both_versions(self) -> tuple[UUID, UUID]:
        return self.entities_version, self.mentions_version

    def _cached(
        self,
        name: str,
        version: object,
        ids: Iterable[UUID],
        load: Callable[[Collection[UUID]], Mapping[UUID, Value]],
    ) -> dict[UUID, Value]:
        held_under, held = _caches.get((self.project_id, name), (None, {}))
        if held_under != version or len(held) > MOST_CACHED:
            held = {}
            _caches[self.project_id, name] = version, held
        wanted = list(ids)
        if missing := {each for each in wanted if each not in held}:
            held.update({**dict.fromkeys(missing), **load(missing)})
        return {each: value for each in wanted if (value := held[each])}


def look_up(namespaces: Sequence[str], texts: Iterable[phrases.Text]) -> list[Graph]:
    """The graphs of those namespaces that have one, ready to find terms in these texts."""
    heads = {head for text in texts for head in phrases.heads(text.words)}
    graphs: dict[str, Graph] = {}
    for row in fetch(_LOOK_UP, [",".join(heads), ",".join(namespaces)]):
        graph = graphs.get(row[0]) or graphs.setdefault(row[0], Graph(*row[:4]))
        if (entry := Entry(*row[4:])).term_id:
            graph.entries[phrases.head(entry.phrase)].append(entry)
    return list(graphs.values())


def _load_mentions(entity_ids: Collection[UUID]) -> dict[UUID, dict[str, list[UUID]]]:
    mentions: dict[UUID, dict[str, list[UUID]]] = defaultdict(dict)
    for entity_id, phrase, record_ids in fetch(_MENTIONS, [list(entity_ids)]):
        mentions[entity_id].setdefault(phrase, []).extend(record_ids)
    return mentions


def _load_eventful(project_ids: Collection[UUID]) -> dict[UUID, bool]:
    return {each: fetch(_IS_EVENTFUL, {"project": each})[0][0] for each in project_ids}
