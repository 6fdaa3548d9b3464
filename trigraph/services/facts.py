"""Stating what is true of an entity, and the work in progress that is opened beside it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from django.db import transaction
from django.utils import timezone

from memory.models import Record
from prism_core.caller import Caller
from prism_core.schemas import shown
from prism_core.services.audit import audit
from prism_host.protocol.errors import ConflictError, InvalidError
from prism_host.protocol.masking import mask_secrets
from trigraph.models import Assertion, Entity, Event, Wip
from trigraph.ontology import PROJECT
from trigraph.profiles import Profile, StateWithCause, load_profile, load_props, load_state
from trigraph.props import NAME, Props, applied, clean_props, differing, typed_as_held
from trigraph.services import bulk, candidates, changes, follow


@dataclass(frozen=True)
class Stated:
    assertion: Assertion
    # The state that holds, afterwards, at the time of the assertion.
    state: StateWithCause | None
    warnings: list[str]

    @classmethod
    def of(cls, assertion: Assertion, warnings: list[str]) -> Self:
        state, now = load_state(assertion.entity_id, assertion.valid_from), timezone.now()
        if state and state.valid_until and state.valid_until <= now:
            today = load_props(assertion.entity_id, now)
        else:
            today = state.props if state else {}
        if assertion.valid_from <= now:
            warnings = warnings + [
                f"{prop} was set again after {assertion.valid_from:%Y-%m-%d}, so today it is still "
                f"{shown(today.get(prop))}. To change that, state it without valid_from."
                for prop in differing(assertion.props, today)
            ]
        return cls(assertion, state, warnings)


@transaction.atomic(savepoint=False)
def state_facts(
    caller: Caller,
    entity: Entity,
    props: Props,
    *,
    event_type: str | None = None,
    valid_from: datetime | None = None,
    source: Record | None = None,
    cause_note: str = "",
) -> Stated:
    """Assert mutable props, from now or from any other time. A null unsets its prop."""
    entity = changes.locked(entity)
    props = follow.with_known_status(entity, props)
    # Taken under the lock, so that parallel writers' facts fall in the order in which they land.
    assertion = Assertion(
        entity=entity,
        props=typed_as_held(props, load_props(entity.id, valid_from)),
        valid_from=valid_from or timezone.now(),
        event_type=event_type or (Event.RENAMED if props.keys() == {NAME} else Event.CHANGED),
        source=source,
        cause_note=cause_note,
    )
    _check_project_name(assertion)
    warnings = bulk.add(caller, entity.project, bulk.Additions(assertions=[assertion]))
    audit(caller, "fact.state", [entity, assertion], entity.project.pid)
    candidates.close_stated_facts(caller, assertion)
    follow.follow(caller, entity, assertion.props)
    return Stated.of(assertion, warnings)


def _check_project_name(assertion: Assertion) -> None:
    if assertion.entity.type_name != PROJECT or NAME not in assertion.props:
        return
    if assertion.props[NAME] is None or assertion.valid_from > timezone.now():
        raise InvalidError(
            "invalid_name",
            "A project always has a name, and cannot be renamed ahead of time.",
            "State the new name once it holds. Until then, prism_wip can carry it.",
        )


@transaction.atomic(savepoint=False)
def try_out(
    caller: Caller, entity: Entity, props: Props, *, record: Record | None = None, **details: str
) -> tuple[Profile, list[str]]:
    """Open the entity's WIP, or add these props and details to the open one. Returns warnings."""
    entity = changes.locked(entity)
    wip = entity.wips.filter(closed_at=None).first() or Wip(entity=entity, **caller.signature)
    wip.props, warnings = clean_props(wip.props | bulk.mutable_part(entity, props), entity.key)
    for field, value in details.items():
        setattr(wip, field, mask_secrets(value)[0])
    if record and record.id not in wip.record_ids:
        wip.record_ids.append(record.id)
    wip.save()
    changes.publish(entity.project, [entity.id])
    audit(caller, "wip.update", [entity, wip], entity.project.pid)
    return load_profile(entity.id), warnings


@transaction.atomic(savepoint=False)
def seal(caller: Caller, wip: Wip, sealing_event: str, props_at_seal: Props) -> Stated:
    """Make the WIP's props true, with any that turned out otherwise, and note if some did."""
    entity = _lock_open(wip)
    final = clean_props(bulk.mutable_part(entity, props_at_seal), entity.key)[0]
    tried = applied(wip.props, load_props(entity.id))
    wip.props_drift = bool(differing(final, tried))
    _close(caller, "wip.seal", wip, sealing_event)
    return state_facts(
        caller,
        entity,
        wip.props | props_at_seal,
        event_type=Event.WIP_SEALED,
        valid_from=wip.closed_at,
        source=Record.objects.filter(id__in=wip.record_ids).order_by("id").last(),
        cause_note=wip.sealing_event,
    )


@transaction.atomic(savepoint=False)
def abandon(caller: Caller, wip: Wip, sealing_event: str) -> Entity:
    entity = _lock_open(wip)
    wip.is_abandoned = True
    _close(caller, "wip.abandon", wip, sealing_event)
    changes.publish(entity.project, [entity.id])
    return entity


def _lock_open(wip: Wip) -> Entity:
    entity = changes.locked(wip.entity)
    if not Wip.objects.filter(id=wip.id, closed_at=None).exists():
        raise ConflictError(
            "wip_closed",
            f"This WIP of {entity} was already sealed or abandoned.",
            "prism_history shows the state now, and prism_wip opens another.",
        )
    wip.refresh_from_db()
    return entity


def _close(caller: Caller, action: str, wip: Wip, sealing_event: str) -> None:
    wip.closed_at, wip.sealing_event = timezone.now(), mask_secrets(sealing_event)[0]
    wip.save()
    audit(caller, action, [wip.entity, wip], wip.entity.project.pid)
