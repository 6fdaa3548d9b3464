"""Other names for an entity."""

from django.db import transaction

from memory.models import Record
from prism_core.caller import Caller, Role
from prism_core.services.audit import audit
from prism_host.protocol.errors import NotFoundError
from trigraph.models import Alias, Entity, Tier
from trigraph.props import clean_name
from trigraph.services import bulk, candidates, changes


@transaction.atomic(savepoint=False)
def add_alias(
    caller: Caller,
    entity: Entity,
    surface_form: str,
    *,
    tier: Tier = Tier.OPERATOR,
    source: Record | None = None,
) -> Alias:
    """At the highest tier that the caller may give, up to the one asked for. Safe to repeat."""
    entity = changes.locked(entity)
    surface_form = clean_name(surface_form, "An alias")
    tier = tier if caller.has_role(Role.OPERATOR) else Tier.AGENT
    if alias := entity.aliases.filter(surface_form=surface_form).first():
        if tier >= alias.tier:
            return alias
        alias.tier = tier
        alias.save(update_fields=["tier"])
        changes.publish(entity.project, [entity.id])
    else:
        alias = Alias(entity=entity, surface_form=surface_form, tier=tier, source=source)
        bulk.add(caller, entity.project, bulk.Additions(aliases=[alias]))
        candidates.settle_alias(caller, alias)
    audit(caller, "alias.add", [entity, alias], entity.project.pid)
    return alias


@transaction.atomic(savepoint=False)
def remove_alias(caller: Caller, entity: Entity, surface_form: str) -> Alias:
    entity = changes.locked(entity)
    alike = Alias.objects.filter(entity__canonical=entity, surface_form__iexact=surface_form)
    if (alias := alike.order_by("tier").first()) is None:
        raise NotFoundError(
            "alias_not_found",
            f"{entity} has no alias {surface_form!r}.",
            "prism_history lists its aliases.",
        )
    if alias.tier == Tier.OPERATOR:
        caller.require(Role.OPERATOR, "Removing an alias that an operator gave")
    audit(caller, "alias.remove", [entity, alias], entity.project.pid)
    alike.delete()
    changes.rederive(entity.project, [entity.id])
    return alias
