"""What the graph makes of one question, and of the hits that are found for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.conf import settings
from django.utils import timezone

from memory.namespaces import PERSONAL
from prism_core.schemas import shown
from recall.graph import leg
from recall.graph.intent import QueryIntent
from recall.graph.marks import Marker
from recall.graph.states import EntityAsOf
from recall.hooks import GraphMatches, Hit, Question
from trigraph import name_index, phrases
from trigraph.name_index import Graph
from trigraph.ontology import PROJECT
from trigraph.selectors import project_entity_id

MOST_NAMED = 10
MOST_OTHER_NAMES = 8
_THIS_PROJECT = frozenset(["project", "repo", "repository", "codebase", "product", "app"])
_THIS = frozenset(["this", "the", "our", "my", "current"])


@dataclass(kw_only=True)
class GraphReading(GraphMatches):
    question: Question
    moment: datetime
    graphs: list[Graph]
    # By namespace, the entities that the question names.
    named: dict[str, list[leg.Reached]] = field(default_factory=dict)

    def resolve(self, graph: Graph, text: phrases.Text) -> None:
        entries = graph.found_in(text)
        ids = dict.fromkeys(entry.entity_id for entry in entries)
        if len(self.graphs) == 1 and _means_this_project(text):
            ids[project_entity_id(graph.project_id, graph.namespace.partition(":")[2])] = None
        if not ids:
            return
        profiles = graph.profiles(list(ids)[: MOST_NAMED - len(self.facts)]).values()
        named = [EntityAsOf.of(profile, self.moment) for profile in profiles]
        asking = QueryIntent(text, (entry.phrase for entry in entries))
        reached = leg.walk(graph, named, asking, self.moment)
        self.named[graph.namespace] = [reached[outlook.profile.id] for outlook in named]
        self.facts += map(self._fact, named)
        if settings.PRISM_GRAPH == "on":
            self.records |= leg.strengths(graph, reached, asking)
            spelled = {entry.entity_id for entry in entries}
            for outlook in named:
                if outlook.profile.id in spelled:
                    self.other_names += _other_names(outlook)
                asked = outlook.props.keys() & reached[outlook.profile.id].asked
                self.other_names += [shown(outlook.props[prop]) for prop in sorted(asked)]

    def mark(self, hits: Sequence[Hit]) -> None:
        for graph in self.graphs:
            here = [hit for hit in hits if hit.record.namespace in (graph.namespace, PERSONAL.name)]
            concerns = graph.concerns([hit.record.id for hit in here])
            # The job that finds mentions may be behind, so those named are checked against all.
            named = self.named.get(graph.namespace, [])
            always = [each.outlook for each in named]
            for hit in here:
                profiles = concerns.get(hit.record.id, ())
                outlooks = {*always, *(EntityAsOf.of(profile, self.moment) for profile in profiles)}
                if any(outlook.bears_on(hit) for outlook in outlooks):
                    ordered = sorted(outlooks, key=lambda outlook: outlook.name)
                    self._mark(hit, Marker(hit, ordered, self.question.as_of), named)

    def _mark(self, hit: Hit, marker: Marker, named: Sequence[leg.Reached]) -> None:
        marker.mark()
        if settings.PRISM_GRAPH == "on" and any(
            marker.gives(each.outlook, each.outlook.unsettled.intersection(each.asked))
            for each in named
        ):
            self.records[hit.record.id] = leg.SOURCE_OF_ASKED

    def _fact(self, outlook: EntityAsOf) -> dict[str, Any]:
        profile = outlook.profile
        fact = {
            "entity_uuid": str(profile.id),
            "type": profile.type_name,
            "name": outlook.name,
            "state": outlook.state_json,
        }
        if wip := profile.wip_at(self.question.as_of):
            self.has_wip = True
            if self.question.include_wip:
                return fact | {"state": wip.as_json(), "sealed_state": outlook.state_json}
        return fact


def read(question: Question) -> GraphMatches:
    if settings.PRISM_GRAPH == "off":
        return GraphMatches()
    text = phrases.Text(question.text)
    graphs = name_index.look_up(question.namespaces, [text])
    reading = GraphReading(
        question=question, moment=question.as_of or timezone.now(), graphs=graphs
    )
    for graph in graphs:
        reading.resolve(graph, text)
    return reading


def _means_this_project(text: phrases.Text) -> bool:
    nouns = _THIS_PROJECT.intersection(text.words)
    return "project" in nouns or any(text.has_after(noun, _THIS) for noun in nouns)


def _other_names(outlook: EntityAsOf) -> list[str]:
    """The present name first. A label is left out, since its number alone would match anything."""
    profile = outlook.profile
    unwanted = (profile.label, profile.key if profile.type_name == PROJECT else "")
    names = dict.fromkeys([outlook.name, *profile.aliases, *(name.text for name in profile.names)])
    return [name for name in names if name not in unwanted][:MOST_OTHER_NAMES]
