"""Withdrawing what was never true: one assertion, or a whole change on a timeline."""

from collections.abc import Sequence
from copy import copy

from django.db import transaction
from django.utils import timezone

from prism_core.caller import Caller, Role
from prism_core.models import new_id
from prism_core.schemas import shown
from prism_core.services.audit import audit
from prism_host.protocol.errors import ConflictError
from trigraph.models import Assertion, Entity, Event, State
from trigraph.props import same
from trigraph.services import changes, follow, merges
from trigraph.timeline import props_of

# Assertions, each with those of its props that were never true.
Mistakes = dict[Assertion, set[str]]


@transaction.atomic(savepoint=False)
def retract(caller: Caller, assertion: Assertion) -> tuple[Entity, list[str]]:
    """The timeline becomes what it would have been without this assertion. Returns warnings."""
    entity = changes.locked(assertion.entity)
    standing = Assertion.objects.filter(id=assertion.id, retracted_at=None)
    entity = _withdraw(caller, entity, {each: set(each.props) for each in standing})
    return entity, [
        f"{prop} is still {shown(value)}, because that was also stated in assertion "
        f"{state.opened_by_id}. If it was never true, retract that with whole_change."
        for prop, value in assertion.props.items()
        if (state := _last_change(entity, prop)) and same(state.props.get(prop), value)
    ]


@transaction.atomic(savepoint=False)
def retract_change(caller: Caller, assertion: Assertion) -> Entity:
    """Withdraw each value that changed at this assertion's time, however often it was stated."""
    entity = changes.locked(assertion.entity)
    states = list(entity.states.filter(valid_from__gte=assertion.valid_from))
    standing = Assertion.objects.filter(entity__canonical=entity, retracted_at=None)
    since = list(standing.filter(valid_from__gte=assertion.valid_from).select_related("entity"))
    if assertion not in since or not states or states[0].valid_from != assertion.valid_from:
        raise ConflictError(
            "no_such_change",
            f"This assertion makes no change to {entity}, or was already retracted.",
            "prism_history gives the assertion_id of each change that stands.",
        )
    return _withdraw(caller, entity, _behind_first(states, since))


def _behind_first(states: Sequence[State], assertions: Sequence[Assertion]) -> Mistakes:
    """The assertions that make the first state's change, or repeat a value while it lasts."""
    first, *later = states
    mistakes: Mistakes = {
        each: set()
        for each in assertions
        if each.event_type == Event.IDENTITY_CHANGED and each.valid_from == first.valid_from
    }
    for prop in first.replaced:
        ended = next((state.valid_from for state in later if prop in state.replaced), None)
        for each in assertions:
            is_meanwhile = ended is None or each.valid_from < ended
            said = props_of(each)
            if is_meanwhile and prop in said and same(said[prop], first.props.get(prop)):
                mistakes.setdefault(each, set()).add(prop)
    return mistakes


def _withdraw(caller: Caller, entity: Entity, mistakes: Mistakes) -> Entity:
    """Returns the canonical entity, which is another if a change of identity was withdrawn."""
    if not mistakes:
        return entity
    Assertion.objects.filter(id__any=[each.id for each in mistakes]).update(
        retracted_at=timezone.now()
    )
    Assertion.objects.bulk_create(
        _without(each, props) for each, props in mistakes.items() if each.props.keys() - props
    )
    audit(caller, "fact.retract", [entity, *mistakes], entity.project.pid)
    changes.derive_withdrawn(entity, mistakes)
    for each in mistakes:
        if each.event_type == Event.IDENTITY_CHANGED:
            caller.require(Role.OPERATOR, "Retracting a change of identity")
            entity = merges.withdraw_succession(caller, each.entity)
    follow.follow(caller, entity, set().union(*mistakes.values()))
    return entity


def _without(assertion: Assertion, props: set[str]) -> Assertion:
    """What else it said still stands, with its time, its author and its source."""
    rest = copy(assertion)
    rest.id = new_id()
    rest.props = {prop: value for prop, value in assertion.props.items() if prop not in props}
    return rest


def _last_change(entity: Entity, prop: str) -> State | None:
    begun = State.objects.filter(entity=entity, valid_from__lte=timezone.now())
    return begun.filter(replaced__has_key=prop).last()
