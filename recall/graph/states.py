"""An entity seen from one moment: what holds, what held before, and which records say so."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple
from uuid import UUID

from prism_core.schemas import shown
from recall.hits import Hit
from trigraph import phrases
from trigraph.ontology import PROJECT
from trigraph.profiles import Profile
from trigraph.props import NAME, Props, same
from trigraph.statements import KnownEntity

# After one of these, a plain word or number is given as a value: "is active", "on 8080".
_LINKING = frozenset(
    phrases.words(
        "is are was were remains stays still currently now uses use using runs version "
        "on in by to as at with"
    )
)


class Value(NamedTuple):
    """One way to write a value that a prop has or had."""

    prop: str
    phrase: str
    is_present: bool
    # A name or an address, which points to its entity wherever it stands.
    is_distinctive: bool
    # Such as "MySQL" or "eu west", and unlike "active" or "80".
    is_proper: bool


class EntityAsOf:
    """Kept with its profile, so that a recall mostly finds all of this worked out."""

    def __init__(self, profile: Profile, states: int, claims: int) -> None:
        self.profile = profile
        self._states = profile.timeline[:states]
        self._claims = profile.claims[:claims]
        self.state = self._states[-1] if self._states else None
        self.props = self.state.props if self.state else {}
        self.name = str(self.props.get(NAME) or profile.label or profile.key)

    @classmethod
    def of(cls, profile: Profile, moment: datetime) -> "EntityAsOf":
        claims = bisect_right(profile.claims, moment, key=attrgetter("valid_from"))
        begun = profile.states_until(moment), claims
        if begun not in profile.views_as_of:
            profile.views_as_of[begun] = cls(profile, *begun)
        entity: EntityAsOf = profile.views_as_of[begun]
        return entity

    @property
    def state_json(self) -> dict[str, Any] | None:
        """Not cached, since its times are in the caller's zone."""
        return self.state.plain().as_json() if self.state else None

    @cached_property
    def sourced(self) -> dict[UUID, dict[str, bool]]:
        """For each record, the props that it is the source of, and whether each still holds."""
        sourced: dict[UUID, dict[str, bool]] = defaultdict(dict)
        for claim in self._claims:
            for prop, value in claim.props.items():
                sourced[claim.record_id][prop] = same(value, self.props.get(prop))
        return dict(sourced)

    @cached_property
    def values(self) -> list[Value]:
        present = [each for item in self.props.items() for each in _spellings(*item, True)]
        taken = {value.phrase for value in present}
        held = {(prop, shown(v)): v for state in self._states for prop, v in state.props.items()}
        former = [each for (prop, _), v in held.items() for each in _spellings(prop, v, False)]
        return present + [value for value in former if value.phrase not in taken]

    @cached_property
    def present_phrases(self) -> set[str]:
        return {value.phrase for value in self.values if value.is_present}

    @cached_property
    def unsettled(self) -> set[str]:
        """The props that have had more than one value, or that a candidate doubts."""
        changes = (item for state in self.profile.timeline for item in state.props.items())
        first: Props = {}
        changed = {prop for prop, v in changes if not same(first.setdefault(prop, v), v)}
        unset = first.keys() - self.props.keys()
        return changed | unset | {pending.predicate for pending in self.profile.pending_facts}

    @cached_property
    def clues(self) -> set[str]:
        """A text with none of these gives no value of an unsettled prop, and disputes no fact."""
        telling = [value.phrase for value in self.values if value.prop in self.unsettled]
        if self.has_facts:
            telling += [name.phrase for name in self.profile.names]
        return {max(phrase.split(), key=len) for phrase in telling if phrase}

    @property
    def has_facts(self) -> bool:
        """Whether more is known of it than its name, and than what its own record says."""
        return self.profile.record_id is None and bool(self.props.keys() - {NAME})

    @cached_property
    def known(self) -> KnownEntity:
        names = [self.name, *(name.text for name in self.profile.names)]
        return KnownEntity(self, self.profile.type_name, names, self.props)

    def bears_on(self, hit: Hit) -> bool:
        """A quick test that most hits fail, which spares reading them word by word."""
        record, wip = hit.record, self.profile.wip
        if (self.sourced and record.id in self.sourced) or (wip and record.id in wip.record_ids):
            return True
        text = phrases.folded(f"{record.title}\n{hit.passage}") if self.clues else ""
        return any(map(text.__contains__, self.clues))

    @cached_property
    def prop_words(self) -> dict[str, frozenset[str]]:
        every = {prop for state in self._states for prop in state.props}
        return {prop: frozenset(phrases.words(prop)) for prop in every}

    def values_in(self, text: phrases.Text) -> list[Value]:
        """The values whose words the text holds, whatever it means by them."""
        firsts = self._by_first_word.keys() & text.words
        possible = [value for word in sorted(firsts) for value in self._by_first_word[word]]
        found = text.longest(value.phrase for value in possible)
        return [value for value in possible if value.phrase in found]

    def is_named_in(self, text: phrases.Text) -> bool:
        return any(name.phrase in text for name in self.profile.names)

    def is_given(self, value: Value, text: phrases.Text) -> bool:
        """Whether a text that holds this value's words gives them as this entity's."""
        if value.is_distinctive:
            return True
        prop_words = self.prop_words[value.prop]
        names_prop = not prop_words.isdisjoint(text.words)
        # All that is written in a project is about it, but most versions there are not its own.
        is_implied = self.profile.type_name == PROJECT and names_prop and value.prop != "version"
        if not is_implied and not self.is_named_in(text):
            return False
        if value.is_proper or (names_prop and value.phrase.isalpha()):
            return True
        leading = _LINKING | prop_words | self._last_words
        return (names_prop or len(value.phrase) > 2) and text.has_after(value.phrase, leading)

    @cached_property
    def _by_first_word(self) -> dict[str, list[Value]]:
        index = defaultdict(list)
        for value in self.values:
            index[value.phrase.partition(" ")[0]].append(value)
        return index

    @cached_property
    def _last_words(self) -> set[str]:
        return {name.phrase.rpartition(" ")[2] for name in self.profile.names}


def _spellings(prop: str, value: Any, is_present: bool) -> Iterator[Value]:
    text = shown(value)
    is_distinctive = prop == NAME or phrases.is_distinctive(prop, value)
    for phrase in dict.fromkeys([phrases.phrase(text), phrases.bare_phrase(text)]):
        if phrase:
            is_proper = text[:1].isupper() or (" " in phrase and isinstance(value, str))
            yield Value(prop, phrase, is_present, is_distinctive, is_proper)
