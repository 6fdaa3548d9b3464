"""Writes any number of entities, assertions, aliases and references in a few queries."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from prism_core.caller import Caller
from prism_core.services.audit import audit
from prism_host.protocol.errors import InvalidError
from projects.models import Project
from trigraph.models import Alias, Assertion, Entity, Reference, derived_id
from trigraph.ontology import EntityType, ontology_of
from trigraph.props import Props, check_event_type, clean_name, clean_props, differing
from trigraph.services import changes, follow, terms


@dataclass
class Additions:
    """Unsaved rows of one project. Give each new entity an assertion, which is its first state."""

    entities: list[Entity] = field(default_factory=list)
    assertions: list[Assertion] = field(default_factory=list)
    aliases: list[Alias] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)


def new_entity(
    project: Project, entity_type: EntityType, immutable_props: Props, **fields: Any
) -> Entity:
    """An unsaved entity. Its id follows from its key, so every store gives it the same."""
    if missing := [prop for prop in entity_type.immutable if immutable_props.get(prop) is None]:
        raise InvalidError(
            "missing_immutable_props",
            f"A {entity_type.name} needs {', '.join(map(repr, missing))} among its initial props.",
            'That is what identifies it for good, as in {"key": "server1"}.',
        )
    values = {
        prop: clean_name(immutable_props[prop], f"The {prop}") for prop in entity_type.immutable
    }
    key = values[entity_type.immutable[0]]
    entity_id = derived_id(fields.get("record_id") or project.id, f"{entity_type.name} {key}")
    return Entity(
        id=entity_id,
        canonical_id=entity_id,
        project=project,
        type_name=entity_type.name,
        key=key,
        immutable_props=values,
        **fields,
    )


@transaction.atomic(savepoint=False)
def add(
    caller: Caller, project: Project, additions: Additions, *, batch: UUID | None = None
) -> list[str]:
    """Check and store them, and derive all that follows. Returns warnings.

    Entities, aliases and references that are already there are left as they are. With a `batch`,
    `take_back` undoes it all.
    """
    changes.lock(project)
    warnings = [each for assertion in additions.assertions for each in _clean(assertion)]
    if batch:
        follow.keep_project_name(project, additions.assertions)
    for alias in additions.aliases:
        _clean_alias(project, alias)
    for reference in additions.references:
        ontology_of(project.ptype).check_reference(
            reference.subject.type_name, reference.relation, reference.target.type_name
        )
    _insert(caller, additions.entities, batch)
    _insert(caller, additions.assertions, batch)
    _insert(caller, additions.aliases, batch)
    _insert(caller, additions.references, batch)

    changes.derive_added(project, additions.assertions, additions.aliases)
    stated = {row.entity_id for row in additions.assertions}
    stated |= {row.entity_id for row in additions.aliases}
    ends = {end for row in additions.references for end in (row.subject_id, row.target_id)}
    changes.publish(project, ends - stated)
    return list(dict.fromkeys(warnings))


@transaction.atomic(savepoint=False)
def add_history(caller: Caller, project: Project, additions: Additions, *, batch: UUID) -> None:
    """Like `add`, for entities that are all new and have a long past.

    Nobody else can see those before the commit, so their states are written before the lock.
    """
    new = {entity.id for entity in additions.entities}
    own = [each for each in additions.assertions if each.entity_id in new]
    for assertion in own:
        _clean(assertion)
    _insert(caller, additions.entities, batch)
    _insert(caller, own, batch)
    changes.store_states(additions.entities, own)

    others = [each for each in additions.assertions if each.entity_id not in new]
    add(caller, project, replace(additions, entities=[], assertions=others), batch=batch)
    terms.store_terms(project, additions.entities, own)
    changes.publish(project, new)


@transaction.atomic(savepoint=False)
def take_back(caller: Caller, project: Project, batch: UUID) -> int:
    """Retract a batch's assertions, and delete its aliases and references. Returns how many.

    Its entities go too, unless something else has been said of them since.
    """
    changes.lock(project)
    assertions = Assertion.objects.filter(batch=batch, retracted_at=None)
    aliases = Alias.objects.filter(batch=batch)
    references = Reference.objects.filter(batch=batch)
    entities = Entity.objects.filter(project=project, batch=batch)
    touched = {
        *entities.values_list("id", flat=True),
        *assertions.values_list("entity", flat=True),
        *aliases.values_list("entity", flat=True),
        *(end for ends in references.values_list("subject", "target") for end in ends),
    }
    count = assertions.update(retracted_at=timezone.now())
    count += aliases.delete()[0] + references.delete()[0]
    changes.delete_if_unused(entities)
    changes.rederive(project, touched)
    follow.follow_project(caller, project)
    audit(caller, "graph.take_back", [], project.pid)
    return count


def _insert(caller: Caller, rows: Sequence[Any], batch: UUID | None) -> None:
    for row in rows:
        vars(row).update(caller.signature, batch=batch)
    if rows:
        type(rows[0]).objects.bulk_create(rows, ignore_conflicts=True)


def _clean(assertion: Assertion) -> list[str]:
    check_event_type(assertion.event_type)
    props, warnings = clean_props(assertion.props, assertion.entity.key)
    assertion.props = mutable_part(assertion.entity, props)
    return warnings


def mutable_part(entity: Entity, props: Props) -> Props:
    """The props without the immutable ones, which they may repeat but not change."""
    fixed = entity.immutable_props
    if changed := differing({prop: str(props[prop]) for prop in props.keys() & fixed}, fixed):
        raise InvalidError(
            "immutable_prop",
            f"{', '.join(changed)} is part of the identity of {entity}.",
            "To call it something else, set `name`. prism_fact asks an operator to change this.",
        )
    return {prop: value for prop, value in props.items() if prop not in fixed}


def _clean_alias(project: Project, alias: Alias) -> None:
    alias.surface_form = clean_name(alias.surface_form, "An alias")
    if not ontology_of(project.ptype).type_named(alias.entity.type_name).aliases:
        raise InvalidError(
            "alias_not_permitted",
            f"A {alias.entity.type_name} takes no aliases.",
            "Refer to it by its label or its key.",
        )
