"""Work in progress: opened beside the sealed state, and then sealed or abandoned."""

from django.db import transaction
from django.utils import timezone

from memory.models import Record
from prism_core.caller import Caller
from prism_core.services.audit import audit
from prism_host.protocol.errors import ConflictError
from prism_host.protocol.masking import mask_secrets
from trigraph.models import Entity, Event, Wip
from trigraph.profiles import Profile, load_profile
from trigraph.props import Props, applied, clean_props, differing
from trigraph.services import bulk, changes, facts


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
def seal(caller: Caller, wip: Wip, sealing_event: str, props_at_seal: Props) -> facts.Stated:
    """Make the WIP's props true, with any that turned out otherwise, and note if some did."""
    entity = _lock_open(wip)
    final = clean_props(bulk.mutable_part(entity, props_at_seal), entity.key)[0]
    tried = applied(wip.props, load_profile(entity.id).props_at())
    wip.props_drift = bool(differing(final, tried))
    _close(caller, "wip.seal", wip, sealing_event)
    return facts.state_facts(
        caller,
        entity,
        wip.props | props_at_seal,
        event_type=Event.WIP_SEALED,
        valid_from=wip.closed_at,
        source=Record.objects.filter(id__in=wip.record_ids).order_by("id").last(),
        cause_note=wip.sealing_event,
    )


@transaction.atomic(savepoint=False)
def abandon(caller: Caller, wip: Wip, sealing_event: str) -> Profile:
    entity = _lock_open(wip)
    wip.is_abandoned = True
    _close(caller, "wip.abandon", wip, sealing_event)
    changes.publish(entity.project, [entity.id])
    return load_profile(entity.id)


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
