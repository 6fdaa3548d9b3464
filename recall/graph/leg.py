"""The graph leg: from the named entities along their references to the records behind them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from math import log10
from typing import NamedTuple
from uuid import UUID

from memory.index.terms import analyse
from recall.graph.states import EntityAsOf
from trigraph import phrases
from trigraph.name_index import Graph
from trigraph.neo4j import walks
from trigraph.ontology import PROJECT
from trigraph.profiles import Link
from trigraph.props import NAME

# The share of an entity's weight that passes along a reference, if the question asks for it or not.
ALONG_ASKED = 0.95
ALONG_OTHER = 0.3
HOPS = 2
LEAST_WEIGHT = 0.2
MOST_NEIGHBOURS = 20

# A record's strength, as a share of its entity's weight.
SOURCE_OF_ASKED = 1.0
GIVES_ASKED = 0.6
STANDS_FOR_IT = 0.5
NAMES_A_NEIGHBOUR = 0.5
NAMES_IT = 0.35
CONCERNS_IT = 0.1

_WHERE = "where address reach"
# Other words by which people ask for a prop, by a word in the prop's own name.
_FOR_PROP = {
    NAME: "called rename",
    "url": f"{_WHERE} endpoint uri link",
    "endpoint": f"{_WHERE} url",
    "address": f"{_WHERE} ip",
    "addr": "address ip listen interface",
    "host": f"{_WHERE} hostname",
    "fqdn": f"{_WHERE} hostname domain dns",
    "path": "where folder directory",
    "port": "listen",
    "version": "release",
    "status": "state",
    "phase": "stage",
    "value": "set",
    "tls": "https ssl",
    "owner": "who own maintain",
}
# And for a relation, beside the words of its own name.
_FOR_RELATION = {
    "DEPENDS_ON": "dependency need rely require use behind underneath upstream downstream break",
    "RUNS_ON": "host machine server box node deploy",
    "CONFIGURES": "configuration setting variable flag",
    "FORMALIZES": "decision decide why spec",
    "IMPLEMENTS": "decision spec plan",
    "PART_OF": "belong contain inside",
    "SUPERSEDES": "replace",
    "WORKS_ON": "who",
}


class QueryIntent:
    """What a question asks about an entity: which of its props, and along which relations."""

    def __init__(self, text: phrases.Text, names: Iterable[str]) -> None:
        """The words that spell an entity's name ask for nothing."""
        self.names = frozenset(names)
        naming = {word for name in self.names for word in name.split()}
        self._stems = {_stem(word) for word in text.words if word not in naming}

    def props(self, entity: EntityAsOf) -> list[str]:
        """Those that it names or, if there are none, those that it asks for in other words."""
        spelled = entity.prop_words.items()
        named = [prop for prop, words in spelled if self._has_any(" ".join(sorted(words)))]
        return named or [
            prop
            for prop, words in spelled
            if any(self._has_any(_FOR_PROP[word]) for word in words & _FOR_PROP.keys())
        ]

    def follows(self, link: Link) -> bool:
        verb = link.relation.partition("_")[0].lower()
        return self._has_any(f"{verb} {_FOR_RELATION.get(link.relation, '')}")

    def _has_any(self, words: str) -> bool:
        return not self._stems.isdisjoint(_stems(words))


class Reached(NamedTuple):
    entity: EntityAsOf
    weight: float
    asked: list[str]
    # The record that the reference to it came from.
    through: UUID | None = None


def walk(
    graph: Graph, named: Sequence[EntityAsOf], intent: QueryIntent, moment: datetime
) -> dict[UUID, Reached]:
    """The named entities, and the nearest of those that references join them to."""
    reached = {each.profile.id: Reached(each, 1.0, intent.props(each)) for each in named}
    frontier = [each for each in reached.values() if each.entity.profile.type_name != PROJECT]
    for _ in range(HOPS):
        steps = sorted(_steps(graph, frontier, intent, moment), key=lambda step: -step[0])
        best: dict[UUID, tuple[float, UUID | None]] = {}
        for weight, other_id, record_id in steps:
            if other_id not in reached and len(best) < MOST_NEIGHBOURS:
                best.setdefault(other_id, (weight, record_id))
        frontier = []
        for other_id, profile in graph.profiles(best).items():
            if profile.type_name != PROJECT:
                entity, (weight, record_id) = EntityAsOf.of(profile, moment), best[other_id]
                reached[other_id] = Reached(entity, weight, intent.props(entity), record_id)
                frontier.append(reached[other_id])
    return reached


def strengths(
    graph: Graph, reached: Mapping[UUID, Reached], intent: QueryIntent
) -> dict[UUID, float]:
    mentions = graph.mentions(reached)
    found: dict[UUID, float] = {}
    for entity_id, each in reached.items():
        for record_ids, share in _behind(each, mentions.get(entity_id, {}), intent):
            strength = share * each.weight
            for record_id in record_ids:
                if strength > found.get(record_id, 0):
                    found[record_id] = strength
    return found


def _steps(
    graph: Graph, frontier: Sequence[Reached], intent: QueryIntent, moment: datetime
) -> Iterator[tuple[float, UUID, UUID | None]]:
    links = walks.links(graph.project_id, [each.entity.profile for each in frontier])
    for each in frontier:
        for link in links[each.entity.profile.id]:
            weight = each.weight * (ALONG_ASKED if intent.follows(link) else ALONG_OTHER)
            if weight >= LEAST_WEIGHT and link.holds_at(moment):
                yield weight, link.other_id, link.record_id


def _behind(
    reached: Reached, mentions: Mapping[str, list[UUID]], intent: QueryIntent
) -> Iterator[tuple[Collection[UUID], float]]:
    entity, asked = reached.entity, reached.asked
    profile = entity.profile
    holding = [
        record_id
        for record_id, props in entity.sourced.items()
        if any(props.get(prop) for prop in asked)
    ]
    yield holding, SOURCE_OF_ASKED
    for value in entity.values:
        if value.is_present and value.prop in asked and (giving := mentions.get(value.phrase)):
            # Nearly every record about a thing gives its name.
            yield giving, _thinned(NAMES_IT if value.prop == NAME else GIVES_ASKED, len(giving))
    if profile.wip:
        yield profile.wip.record_ids, NAMES_IT
    # The other legs have already found the records that use the question's own name for it.
    every = {record_id for record_ids in mentions.values() for record_id in record_ids}
    naming = {record_id for name in profile.names for record_id in mentions.get(name.phrase, [])}
    naming -= {record_id for name in intent.names for record_id in mentions.get(name, [])}
    yield naming, _thinned(NAMES_IT if reached.weight == 1 else NAMES_A_NEIGHBOUR, len(every))
    # All of a project's records concern it, whether they say so or not.
    if profile.type_name != PROJECT:
        yield every, _thinned(CONCERNS_IT, len(every))
        yield entity.sourced, STANDS_FOR_IT if profile.record_id else CONCERNS_IT
        yield [reached.through] if reached.through else [], NAMES_IT


def _thinned(share: float, records: int) -> float:
    """What many records have in common says less of each."""
    return share / max(log10(records or 1), 1)


@lru_cache(maxsize=2_000)
def _stems(words: str) -> frozenset[str]:
    return frozenset(map(_stem, words.split()))


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    # A stop word has no stem, but "where" and "who" matter here.
    return next(iter(analyse(word)), word)
