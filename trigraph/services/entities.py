"""Making an entity, and giving it other names and references."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from memory.models import Record
from prism_core.caller import Caller, Role
from prism_core.services.audit import audit
from prism_host.protocol.errors import InvalidError, NotFoundError
from projects.models import Project
from trigraph import phrases
from trigraph.models import Alias, Assertion, Entity, Event, Reference, Term, Tier
from trigraph.ontology import PROJECT, ontology_of
from trigraph.props import Props, clean_name
from trigraph.services import bulk, candidates, changes, facts


@transaction.atomic(savepoint=False)
def create_entity(
    caller: Caller,
    project: Project,
    type_name: str,
    props: Props,
    *,
    source: Record | None = None,
    valid_from: datetime | None = None,
) -> tuple[facts.Stated, bool]:
    """`props` holds the immutable and the mutable ones. Also tells whether it was there already.

    If it was, the mutable props are stated of it, so that the call is safe to repeat.
    """
    entity_type = ontology_of(project.ptype).type_named(type_name)
    entity = bulk.new_entity(project, entity_type, props)
    mutable = {prop: value for prop, value in props.items() if prop not in entity_type.immutable}
    changes.lock(project)
    twin = project.entities.filter(type_name=entity.type_name, key=entity.key).first()
    if twin:
        return facts.state_facts(caller, twin, mutable, source=source, valid_from=valid_from), True
    _refuse_second_project(entity)
    assertion = Assertion(
        entity=entity,
        props=mutable,
        valid_from=valid_from or timezone.now(),
        event_type=Event.CREATED,
        source=source,
    )
    warnings = bulk.add(caller, project, bulk.Additions([entity], [assertion]))
    audit(caller, "entity.create", [entity, assertion], project.pid)
    return facts.Stated.of(assertion, warnings), False


def _refuse_second_project(entity: Entity) -> None:
    if entity.type_name == PROJECT:
        raise InvalidError(
            "project_entity_exists",
            f"A project has one Project entity, whose pid is {entity.project.pid}.",
            "State its facts with prism_fact. prism_create makes another project.",
        )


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
        candidates.close_stated_alias(caller, alias)
    audit(caller, "alias.add", [entity, alias], entity.project.pid)
    return alias


def alias_warnings(alias: Alias) -> list[str]:
    """Two things may share a name, but more often they are one thing."""
    phrase, entity = phrases.phrase(alias.surface_form), alias.entity
    terms = Term.objects.filter(
        project=entity.project_id, head=phrases.head(phrase), phrase=phrase, is_name=True
    )
    other = terms.exclude(entity__canonical=entity.canonical_id).select_related("entity").first()
    if other is None:
        return []
    return [
        f"{other.entity} also goes by {other.text!r}, so that name now finds both. "
        "If they are one thing, merge them."
    ]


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
    candidates.reject_removed_alias(caller, alias, entity)
    alike.delete()
    changes.rederive(entity.project, [entity.id])
    return alias


@transaction.atomic(savepoint=False)
def link(
    caller: Caller,
    subject: Entity,
    relation: str,
    target: Entity,
    *,
    source: Record | None = None,
    valid_from: datetime | None = None,
) -> Reference:
    """Make the reference, or answer with the one that already stands."""
    subject, target = lock_pair(subject, target)
    if reference := _standing(subject, relation, target).first():
        return reference
    reference = Reference(
        subject=subject,
        relation=relation,
        target=target,
        source=source,
        valid_from=valid_from or timezone.now(),
    )
    bulk.add(caller, subject.project, bulk.Additions(references=[reference]))
    audit(caller, "reference.add", [reference, subject, target], subject.project.pid)
    return reference


@transaction.atomic(savepoint=False)
def unlink(caller: Caller, subject: Entity, relation: str, target: Entity) -> Reference:
    """End the reference now. Questions about earlier times still find it."""
    subject, target = lock_pair(subject, target)
    standing = _standing(subject, relation, target)
    if (reference := standing.first()) is None:
        raise NotFoundError(
            "reference_not_found",
            f"There is no reference {subject} {relation} {target}.",
            "prism_history lists an entity's references.",
        )
    reference.valid_until = timezone.now()
    standing.update(valid_until=reference.valid_until)
    changes.publish(subject.project, [subject.id, target.id])
    audit(caller, "reference.end", [reference, subject, target], subject.project.pid)
    return reference


def lock_pair(one: Entity, other: Entity) -> tuple[Entity, Entity]:
    if one.project_id != other.project_id:
        raise InvalidError(
            "other_project",
            f"{one} is in {one.project.pid}, and {other} in {other.project.pid}.",
            "Only entities of one project can be joined.",
        )
    one, other = changes.locked(one), changes.locked(other)
    if one == other:
        raise InvalidError("same_entity", f"Both are {one}.", "Name two different entities.")
    return one, other


def _standing(subject: Entity, relation: str, target: Entity) -> QuerySet[Reference]:
    return Reference.objects.filter(
        subject__canonical=subject, relation=relation, target__canonical=target, valid_until=None
    )
