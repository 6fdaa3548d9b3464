"""Marks one hit against the states of the entities that it concerns."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from functools import cached_property, lru_cache

from prism_core.schemas import shown
from recall.graph.states import EntityAsOf, Value
from recall.hits import Hit
from trigraph import phrases
from trigraph.props import NAME
from trigraph.statements import find_contradictions

# Of a longer record, only the passage is searched for the present value.
MOST_CHARACTERS_READ = 20_000
LONGEST_QUOTE = 120


class Marker:
    def __init__(self, hit: Hit, entities: Sequence[EntityAsOf], as_of: datetime | None) -> None:
        self._hit, self._as_of = hit, as_of
        # A record's own entity only repeats what the record says.
        own = hit.record.first_revision_id
        self._entities = [each for each in entities if each.profile.record_id != own]
        self._found: dict[EntityAsOf, list[Value]] = {}

    def mark(self) -> None:
        hit = self._hit
        if hit.temporal == "future" and any(self._sourced(each) for each in self._entities):
            hit.temporal = "current"
        if hit.temporal == "current" and self._is_tried():
            hit.temporal = "wip"
        elif hit.temporal != "future" and (notes := list(self._outdated())):
            hit.temporal = "historical"
            hit.notes += notes
        elif hit.temporal == "current":
            hit.notes += self._contradicted()
        hit.notes += self._doubts()

    def gives(self, entity: EntityAsOf, props: Collection[str]) -> bool:
        """Whether the hit gives the present value of one of these props."""
        sourced = self._sourced(entity)
        return any(sourced.get(prop) for prop in props) or any(
            entity.is_named_in(self._passage) or entity.is_given(value, self._passage)
            for value in self._values(entity)
            if value.is_present and value.prop in props
        )

    def _is_tried(self) -> bool:
        return any(
            wip and self._hit.record.id in wip.record_ids and wip.is_open_at(self._as_of)
            for wip in (entity.profile.wip for entity in self._entities)
        )

    def _outdated(self) -> Iterator[str]:
        for entity in self._entities:
            sourced = self._sourced(entity)
            props = {prop for prop, holds in sourced.items() if not holds}
            if entity.unsettled:
                props |= self._given_as_before(entity) - sourced.keys()
            for prop in sorted(props):
                value = _quoted(entity.props[prop]) if prop in entity.props else "not set"
                subject = f"the {entity.profile.type_name}" if prop == NAME else entity.name
                tense = "was by then" if self._as_of else "is now"
                yield f"The {prop} of {subject} {tense} {value}."

    def _contradicted(self) -> Iterator[str]:
        """A value that the graph never held is read by rule, so it earns a remark and no mark."""
        named = tuple(each for each in self._entities if each.is_named_in(self._passage))
        if not any(entity.has_facts for entity in named):
            return
        for entity, prop, value in _stated_otherwise(self._hit.passage, named):
            in_record = entity.values_in(self._whole)
            if not any(each.prop == prop and each.is_present for each in in_record):
                tense = "was by then" if self._as_of else "is"
                yield (
                    f"This seems to give the {prop} of {entity.name} as {_quoted(value)}. "
                    f"A confirmed fact says that it {tense} {_quoted(entity.props[prop])}."
                )

    def _given_as_before(self, entity: EntityAsOf) -> set[str]:
        """The props of which the hit gives a former value, and not the present one."""
        former = {
            value.prop
            for value in self._values(entity)
            if not value.is_present
            and entity.is_given(value, self._passage)
            and not self._is_anothers(value, entity)
        }
        if former:
            former -= {value.prop for value in entity.values_in(self._whole) if value.is_present}
        return former

    def _is_anothers(self, value: Value, entity: EntityAsOf) -> bool:
        """Whether it has passed to another entity that the hit may as well be speaking of."""
        return any(
            value.phrase in other.present_phrases
            and (
                other.is_named_in(self._passage)
                or (value.is_distinctive and not entity.is_named_in(self._passage))
            )
            for other in self._entities
        )

    def _doubts(self) -> Iterator[str]:
        for entity in self._entities:
            for fact in entity.profile.pending_facts:
                if (
                    fact.record_id != self._hit.record.id
                    and self.gives(entity, [fact.predicate])
                    and phrases.phrase(shown(fact.value)) not in self._passage
                ):
                    yield (
                        f"An unreviewed candidate ({fact.id}) contradicts this: it says that the "
                        f"{fact.predicate} of {entity.name} is {_quoted(fact.value)}."
                    )

    def _sourced(self, entity: EntityAsOf) -> dict[str, bool]:
        return entity.sourced.get(self._hit.record.id, {})

    def _values(self, entity: EntityAsOf) -> list[Value]:
        if entity not in self._found:
            self._found[entity] = entity.values_in(self._passage)
        return self._found[entity]

    @cached_property
    def _passage(self) -> phrases.Text:
        return phrases.Text(f"{self._hit.record.title}\n{self._hit.passage}")

    @cached_property
    def _whole(self) -> phrases.Text:
        record = self._hit.record
        if len(self._hit.passage) < len(record.text) <= MOST_CHARACTERS_READ:
            return phrases.Text(f"{record.title}\n{record.text}")
        return self._passage


@lru_cache(maxsize=1024)
def _stated_otherwise(
    passage: str, entities: tuple[EntityAsOf, ...]
) -> list[tuple[EntityAsOf, str, str]]:
    found = find_contradictions(passage, [entity.known for entity in entities])
    return [
        (each.subject, each.prop, each.value)
        for each in found
        if each.prop and each.prop != NAME and each.subject.has_facts
        # As in "it is behind the proxy, which listens on 80".
        if not any(phrases.phrase(each.value) in other.present_phrases for other in entities)
    ]


def _quoted(value: object) -> str:
    text = shown(value)
    return text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}…"
