"""Deciding on a candidate. The decision and what it makes commit together, and only once."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction

from prism_core.caller import Caller, Role
from prism_core.services.audit import audit
from prism_host.protocol.arguments import suggest
from prism_host.protocol.errors import ConflictError, InvalidError
from trigraph.models import Alias, AliasCandidate, Candidate, Entity, FactCandidate
from trigraph.props import clean_name, clean_props
from trigraph.services import changes, entities, facts, merges

AnyCandidate = FactCandidate | AliasCandidate

EDITABLE = {
    FactCandidate: ("entity", "predicate", "value", "valid_from"),
    AliasCandidate: ("entity", "surface_form"),
}


@dataclass(frozen=True)
class Promotion:
    stated: facts.Stated | None = None
    alias: Alias | None = None


@transaction.atomic
def promote(caller: Caller, candidate: AnyCandidate, **edits: Any) -> Promotion:
    """Make the fact or the alias, as proposed or with some of its fields edited."""
    _lock_pending(caller, candidate)
    _edit(candidate, edits)
    entity = changes.locked(candidate.entity)
    if isinstance(candidate, AliasCandidate):
        candidate.surface_form = clean_name(candidate.surface_form, "An alias")
        _decide(caller, candidate, Candidate.Status.PROMOTED)
        alias = entities.add_alias(caller, entity, candidate.surface_form, source=candidate.source)
        return Promotion(alias=alias)

    props = clean_props({candidate.predicate: candidate.value}, candidate.entity.key)[0]
    ((candidate.predicate, candidate.value),) = props.items()
    _decide(caller, candidate, Candidate.Status.PROMOTED)
    if candidate.predicate in entity.immutable_props:
        return Promotion(merges.succeed(caller, entity, props, source=candidate.source))
    return Promotion(
        facts.state_facts(
            caller, entity, props, valid_from=candidate.valid_from, source=candidate.source
        )
    )


@transaction.atomic
def reject(caller: Caller, candidate: AnyCandidate) -> None:
    _lock_pending(caller, candidate)
    _decide(caller, candidate, Candidate.Status.REJECTED)


def _lock_pending(caller: Caller, candidate: AnyCandidate) -> None:
    if candidate.needs_operator:
        caller.require(Role.OPERATOR, "Deciding on a change of identity")
    changes.lock(candidate.entity.project)
    stored = type(candidate).objects.filter(id=candidate.id).first()
    if stored is None or stored.status != Candidate.Status.PENDING:
        outcome = f"{stored.status} by {stored.decided_by}" if stored else "erased"
        raise ConflictError(
            "already_decided",
            f"This candidate was already {outcome}.",
            "To change the outcome, use prism_fact, prism_retract or prism_alias.",
        )


def _edit(candidate: AnyCandidate, edits: dict[str, Any]) -> None:
    editable = EDITABLE[type(candidate)]
    for field, value in edits.items():
        if field not in editable:
            raise InvalidError(
                "invalid_edit",
                f"This kind of candidate has no {field!r} to edit.",
                suggest(field, editable[1:]),
            )
        if isinstance(value, Entity) and value.project_id != candidate.entity.project_id:
            raise InvalidError(
                "other_project", f"{value} is in another project.", "Name an entity of this one."
            )
        setattr(candidate, field, value)


def _decide(caller: Caller, candidate: AnyCandidate, status: Candidate.Status) -> None:
    stored = type(candidate).objects.filter(id=candidate.id)
    touched = {candidate.entity_id, *stored.values_list("entity", flat=True)}
    candidate.decide(status, caller.name)
    changes.publish(candidate.entity.project, touched)
    audit(caller, f"candidate.{status}", [candidate], candidate.entity.project.pid)
