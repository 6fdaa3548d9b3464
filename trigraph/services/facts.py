"""Stating what is true of one entity."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from django.db import transaction
from django.utils import timezone

from memory.models import Record
from prism_core.caller import Caller
from prism_core.schemas import shown
from prism_core.services.audit import audit
from prism_host.protocol.errors import InvalidError
from trigraph.models import Assertion, Entity, Event
from trigraph.ontology import PROJECT
from trigraph.profiles import Profile, load_profile
from trigraph.props import NAME, Props, differing, typed_as_held
from trigraph.services import bulk, candidates, changes, follow


@dataclass(frozen=True)
class Stated:
    assertion: Assertion
    # The entity as it is afterwards.
    profile: Profile
    warnings: list[str]

    @classmethod
    def of(cls, assertion: Assertion, warnings: list[str]) -> Self:
        profile = load_profile(assertion.entity_id)
        today = profile.props_at()
        if assertion.valid_from <= timezone.now():
            warnings = warnings + [
                f"{prop} was set again after {assertion.valid_from:%Y-%m-%d}, so today it is still "
                f"{shown(today.get(prop))}. To change that, state it without valid_from."
                for prop in differing(assertion.props, today)
            ]
        return cls(assertion, profile, warnings)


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
        props=typed_as_held(props, load_profile(entity.id).props_at(valid_from)),
        valid_from=valid_from or timezone.now(),
        event_type=event_type or (Event.RENAMED if props.keys() == {NAME} else Event.CHANGED),
        source=source,
        cause_note=cause_note,
    )
    _check_project_name(assertion)
    warnings = bulk.add(caller, entity.project, bulk.Additions(assertions=[assertion]))
    audit(caller, "fact.state", [entity, assertion], entity.project.pid)
    candidates.settle_facts(caller, assertion)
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
