"""What the graph makes of one question, and of the hits that are found for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from memory.namespaces import PERSONAL
from prism_core.schemas import shown
from recall.graph import leg
from recall.graph.marks import Marker
from recall.graph.states import EntityAsOf
from recall.hits import Hit, Question
from trigraph import name_index, phrases
from trigraph.name_index import Graph
from trigraph.ontology import PROJECT
from trigraph.selectors import project_entity_id

MOST_NAMED = 10
MOST_OTHER_NAMES = 8
_THIS_PROJECT = frozenset(["project", "repo", "repository", "codebase", "product", "app"])
_THIS = frozenset(["this", "the", "our", "my", "current"])


@dataclass
class GraphMatches:
    question: Question
    moment: datetime
    graphs: list[Graph] = field(default_factory=list)
    # By namespace, the entities that the question names.
    named: dict[str, list[leg.Reached]] = field(default_factory=dict)
    # `{entity_uuid, type, name, state}` for each entity that the question names.
    facts: list[dict[str, Any]] = field(default_factory=list)
    # The graph leg: record ids with a strength from 0 to 1, where 1 states the very fact asked for.
    # Such a record, if current, ranks above every historical hit, even an exact match.
    records: dict[UUID, float] = field(default_factory=dict)
    # Further words for the keyword leg, such as an entity's other names.
    other_names: list[str] = field(default_factory=list)
    # Whether a named entity has an open WIP state, even one that `include_wip` keeps from `facts`.
    has_wip: bool = False

    @classmethod
    def find(cls, question: Question) -> Self:
        matches = cls(question, question.as_of or timezone.now())
        if settings.PRISM_GRAPH != "off":
            text = phrases.Text(question.text)
            matches.graphs = name_index.look_up(question.namespaces, [text])
            for graph in matches.graphs:
                matches._resolve(graph, text)
        return matches

    def _resolve(self, graph: Graph, text: phrases.Text) -> None:
        entries = graph.found_in(text)
        ids = dict.fromkeys(entry.entity_id for entry in entries)
        if len(self.graphs) == 1 and _means_this_project(text):
            ids[project_entity_id(graph.project_id, graph.namespace.partition(":")[2])] = None
        if not ids:
            return
        profiles = graph.profiles(list(ids)[: MOST_NAMED - len(self.facts)]).values()
        named = [EntityAsOf.of(profile, self.moment) for profile in profiles]
        intent = leg.QueryIntent(text, (entry.phrase for entry in entries))
        reached = leg.walk(graph, named, intent, self.moment)
        self.named[graph.namespace] = [reached[entity.profile.id] for entity in named]
        self.facts += map(self._fact, named)
        if settings.PRISM_GRAPH == "on":
            self.records |= leg.strengths(graph, reached, intent)
            spelled = {entry.entity_id for entry in entries}
            for entity in named:
                if entity.profile.id in spelled:
                    self.other_names += _other_names(entity)
                asked = entity.props.keys() & reached[entity.profile.id].asked
                self.other_names += [shown(entity.props[prop]) for prop in sorted(asked)]

    def mark(self, hits: Sequence[Hit]) -> None:
        """Correct `temporal` and add `notes`, in place, whatever `include_wip` says."""
        for graph in self.graphs:
            here = [hit for hit in hits if hit.record.namespace in (graph.namespace, PERSONAL.name)]
            concerns = graph.concerns([hit.record.id for hit in here])
            # The job that finds mentions may be behind, so those named are checked against all.
            named = self.named.get(graph.namespace, [])
            always = [each.entity for each in named]
            for hit in here:
                profiles = concerns.get(hit.record.id, ())
                entities = {*always, *(EntityAsOf.of(profile, self.moment) for profile in profiles)}
                if any(entity.bears_on(hit) for entity in entities):
                    ordered = sorted(entities, key=lambda entity: entity.name)
                    self._mark(hit, Marker(hit, ordered, self.question.as_of), named)

    def _mark(self, hit: Hit, marker: Marker, named: Sequence[leg.Reached]) -> None:
        marker.mark()
        if settings.PRISM_GRAPH == "on" and any(
            marker.gives(each.entity, each.entity.unsettled.intersection(each.asked))
            for each in named
        ):
            self.records[hit.record.id] = leg.SOURCE_OF_ASKED

    def _fact(self, entity: EntityAsOf) -> dict[str, Any]:
        profile = entity.profile
        fact = {
            "entity_uuid": str(profile.id),
            "type": profile.type_name,
            "name": entity.name,
            "state": entity.state_json,
        }
        if wip := profile.wip_at(self.question.as_of):
            self.has_wip = True
            if self.question.include_wip:
                return fact | {"state": wip.as_json(), "sealed_state": entity.state_json}
        return fact


def _means_this_project(text: phrases.Text) -> bool:
    nouns = _THIS_PROJECT.intersection(text.words)
    return "project" in nouns or any(text.has_after(noun, _THIS) for noun in nouns)


def _other_names(entity: EntityAsOf) -> list[str]:
    """The present name first. A label is left out, since its number alone would match anything."""
    profile = entity.profile
    unwanted = (profile.label, profile.key if profile.type_name == PROJECT else "")
    names = dict.fromkeys([entity.name, *profile.aliases, *(name.text for name in profile.names)])
    return [name for name in names if name not in unwanted][:MOST_OTHER_NAMES]
