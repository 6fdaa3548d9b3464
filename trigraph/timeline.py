"""Derives an entity's states from its assertions. Pure, so any order of arrival gives the same."""

from collections.abc import Iterable
from copy import copy
from datetime import UTC
from itertools import groupby

from trigraph.models import Assertion, Entity, Event, Standing, State, derived_id
from trigraph.props import NAME, Props, applied, differing


def derive_states(
    entity: Entity, assertions: Iterable[Assertion], start: State | None = None
) -> list[State]:
    """The states that these assertions, of the entity and of all merged into it, amount to.

    With `start`, they are the assertions after that state began. It leads the answer, with its
    end worked out again.
    """
    # At one instant, the higher priority wins, and then the one recorded later.
    ordered = sorted(assertions, key=lambda a: (a.valid_from, a.priority, a.created_at, a.id))
    states = [copy(start)] if start else []
    if states:
        states[0].valid_until = None
    for moment, group in groupby(ordered, key=lambda assertion: assertion.valid_from):
        before = states[-1].props if states else {}
        said: Props = {}
        causes: dict[str, Assertion] = {}
        at_once = list(group)
        for assertion in at_once:
            said |= (props := props_of(assertion))
            causes |= dict.fromkeys(props, assertion)
        changed = differing(said, before)
        openers = {causes[prop] for prop in changed}
        openers |= {each for each in at_once if each.event_type == Event.IDENTITY_CHANGED}
        if states and not openers:
            continue
        if states:
            states[-1].valid_until = moment
        states.append(
            State(
                id=derived_id(entity.id, moment.astimezone(UTC).isoformat()),
                entity_id=entity.id,
                props=applied(changed, before),
                replaced={prop: before.get(prop) for prop in changed},
                valid_from=moment,
                opened_by_id=max(openers, key=at_once.index, default=at_once[0]).id,
            )
        )
    return states


def props_of(assertion: Assertion) -> Props:
    if assertion.entity.standing == Standing.DUPLICATE:
        # What a duplicate was called is one more name, and no renaming of the one that was kept.
        return {prop: value for prop, value in assertion.props.items() if prop != NAME}
    return dict(assertion.props)
