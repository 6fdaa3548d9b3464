"""Making an entity, together with its first state."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from memory.models import Record
from prism_core.caller import Caller
from prism_core.services.audit import audit
from prism_host.protocol.errors import InvalidError
from projects.models import Project
from trigraph.models import Assertion, Entity, Event
from trigraph.ontology import PROJECT, ontology_of
from trigraph.props import Props
from trigraph.services import bulk, changes, facts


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
