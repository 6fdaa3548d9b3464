"""Marks one hit against the states of the entities that it concerns."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from functools import cached_property

from prism_core.schemas import shown
from recall.graph.states import EntityAsOf, Value
from recall.hooks import Hit
from trigraph import phrases
from trigraph.props import NAME

# Of a longer record, only the passage is searched for the present value.
MOST_CHARACTERS_READ = 20_000
LONGEST_QUOTE = 120


class Marker:
    def __init__(self, hit: Hit, outlooks: Sequence[EntityAsOf], as_of: datetime | None) -> None:
        self._hit, self._as_of = hit, as_of
        # A record's own entity only repeats what the record says.
        own = hit.record.first_revision_id
        self._outlooks = [each for each in outlooks if each.profile.record_id != own]
        self._found: dict[EntityAsOf, list[Value]] = {}

    def mark(self) -> None:
        hit = self._hit
        if hit.temporal == "future" and any(self._sourced(each) for each in self._outlooks):
            hit.temporal = "current"
        if hit.temporal == "current" and self._is_tried():
            hit.temporal = "wip"
        elif hit.temporal != "future" and (notes := list(self._outdated())):
            hit.temporal = "historical"
            hit.notes += notes
        hit.notes += self._doubts()

    def gives(self, outlook: EntityAsOf, props: Collection[str]) -> bool:
        """Whether the hit gives the present value of one of these props."""
        sourced = self._sourced(outlook)
        return any(sourced.get(prop) for prop in props) or any(
            outlook.is_named_in(self._passage) or outlook.is_given(value, self._passage)
            for value in self._values(outlook)
            if value.is_present and value.prop in props
        )

    def _is_tried(self) -> bool:
        return any(
            wip and self._hit.record.id in wip.record_ids and wip.is_open_at(self._as_of)
            for wip in (outlook.profile.wip for outlook in self._outlooks)
        )

    def _outdated(self) -> Iterator[str]:
        for outlook in self._outlooks:
            sourced = self._sourced(outlook)
            props = {prop for prop, holds in sourced.items() if not holds}
            if outlook.unsettled:
                props |= self._given_as_before(outlook) - sourced.keys()
            for prop in sorted(props):
                value = _quoted(outlook.props[prop]) if prop in outlook.props else "not set"
                subject = f"the {outlook.profile.type_name}" if prop == NAME else outlook.name
                tense = "was by then" if self._as_of else "is now"
                yield f"The {prop} of {subject} {tense} {value}."

    def _given_as_before(self, outlook: EntityAsOf) -> set[str]:
        """The props of which the hit gives a former value, and not the present one."""
        former = {
            value.prop
            for value in self._values(outlook)
            if not value.is_present
            and outlook.is_given(value, self._passage)
            and not self._is_anothers(value, outlook)
        }
        if former:
            former -= {value.prop for value in outlook.values_in(self._whole) if value.is_present}
        return former

    def _is_anothers(self, value: Value, outlook: EntityAsOf) -> bool:
        """Whether it has passed to another entity that the hit may as well be speaking of."""
        return any(
            value.phrase in other.present_phrases
            and (
                other.is_named_in(self._passage)
                or (value.is_distinctive and not outlook.is_named_in(self._passage))
            )
            for other in self._outlooks
        )

    def _doubts(self) -> Iterator[str]:
        for outlook in self._outlooks:
            for doubt in outlook.profile.doubts:
                if (
                    doubt.record_id != self._hit.record.id
                    and self.gives(outlook, [doubt.predicate])
                    and phrases.phrase(shown(doubt.value)) not in self._passage
                ):
                    yield (
                        f"An unreviewed candidate ({doubt.id}) contradicts this: it says that the "
                        f"{doubt.predicate} of {outlook.name} is {_quoted(doubt.value)}."
                    )

    def _sourced(self, outlook: EntityAsOf) -> dict[str, bool]:
        return outlook.sourced.get(self._hit.record.id, {})

    def _values(self, outlook: EntityAsOf) -> list[Value]:
        if outlook not in self._found:
            self._found[outlook] = outlook.values_in(self._passage)
        return self._found[outlook]

    @cached_property
    def _passage(self) -> phrases.Text:
        return phrases.Text(f"{self._hit.record.title}\n{self._hit.passage}")

    @cached_property
    def _whole(self) -> phrases.Text:
        record = self._hit.record
        if len(self._hit.passage) < len(record.text) <= MOST_CHARACTERS_READ:
            return phrases.Text(f"{record.title}\n{record.text}")
        return self._passage


def _quoted(value: object) -> str:
    text = shown(value)
    return text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}…"
