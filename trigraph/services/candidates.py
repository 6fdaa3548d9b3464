"""Filling the review queues, so that no proposal waits twice and a rejected one stays away."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from memory.models import Record
from prism_core.caller import Caller, Role
from prism_core.prepared import prepared
from prism_core.schemas import shown
from prism_core.services.audit import audit
from prism_host.protocol.hashing import digest
from prism_host.protocol.masking import mask_secrets
from projects.models import Project
from trigraph import phrases
from trigraph.models import Alias, AliasCandidate, Assertion, Candidate, Entity, FactCandidate
from trigraph.profiles import load_props
from trigraph.props import clean_name, clean_props, same
from trigraph.services import changes

Proposal = TypeVar("Proposal", FactCandidate, AliasCandidate)


@transaction.atomic(savepoint=False)
def propose(
    caller: Caller, project: Project, proposals: Sequence[Proposal], *, overrule: bool = False
) -> list[Proposal]:
    """Queue unsaved candidates of one kind. Each is answered by itself or by its earlier twin.

    With `overrule`, an earlier rejection does not keep one out.
    """
    if not proposals:
        return []
    changes.lock(project)
    model = type(proposals[0])
    twins: dict[tuple[UUID, str], list[Proposal]] = defaultdict(list)
    entity_ids = {proposal.entity_id for proposal in proposals}
    for earlier in model.objects.filter(entity__canonical__any=entity_ids).select_related("entity"):
        if not overrule or earlier.status == Candidate.Status.PENDING:
            twins[earlier.entity.canonical_id, earlier.fingerprint].append(earlier)

    answers, new = [], []
    for proposal in proposals:
        _prepare(caller, proposal)
        alike = twins[proposal.entity_id, proposal.fingerprint]
        twin = next((each for each in reversed(alike) if _stands_for(each, proposal)), None)
        answers.append(twin or proposal)
        if twin is None:
            alike.append(proposal)
            new.append(proposal)
    if new:
        model.objects.bulk_create(new)
        changes.publish(project, {proposal.entity_id for proposal in new})
        audit(caller, "candidate.propose", new, project.pid)
    return answers


def ask(caller: Caller, proposal: Proposal) -> Proposal:
    """Queue what a caller itself proposes. Only an operator may raise a rejected one again."""
    overrule = caller.has_role(Role.OPERATOR)
    return propose(caller, proposal.entity.project, [proposal], overrule=overrule)[0]


def guess_alias(
    caller: Caller, entity: Entity, surface_form: str, source: Record | None
) -> AliasCandidate:
    guess = AliasCandidate(entity=entity, surface_form=surface_form, source=source)
    guess.evidence = f"{caller.name} guessed that {surface_form} means {entity}."
    return ask(caller, guess)


def ask_operator(
    caller: Caller, entity: Entity, prop: str, value: str, source: Record | None
) -> FactCandidate:
    """Queue a change to an immutable prop."""
    change = FactCandidate(
        entity=entity, predicate=prop, value=value, source=source, needs_operator=True
    )
    change.evidence = f"{caller.name} stated that the {prop} of {entity} is {value}."
    return ask(caller, change)


def close_stated_facts(caller: Caller, assertion: Assertion) -> None:
    """Close the candidates that proposed what was now stated."""
    stated = [_fingerprint(prop, value) for prop, value in assertion.props.items()]
    waiting = _waiting_facts(entity=assertion.entity_id, fingerprints=stated)
    _close(caller, assertion.entity, [each for each in waiting if _lasts_until(assertion, each)])


def close_stated_alias(caller: Caller, alias: Alias) -> None:
    waiting = _waiting(AliasCandidate, alias.entity_id, [_fingerprint("", alias.surface_form)])
    _close(caller, alias.entity, list(waiting))


def reject_removed_alias(caller: Caller, alias: Alias, entity: Entity) -> None:
    """Removing an alias is a no, so it is not proposed again."""
    removed = AliasCandidate(entity=entity, surface_form=alias.surface_form)
    _prepare(caller, removed)
    alike = Q(fingerprint=removed.fingerprint) | Q(surface_form__iexact=alias.surface_form)
    earlier = list(AliasCandidate.objects.filter(alike, entity__canonical=entity))
    if all(each.fingerprint != removed.fingerprint for each in earlier):
        removed.evidence = f"{caller.name} removed this alias."
        earlier += AliasCandidate.objects.bulk_create([removed])
    for candidate in earlier:
        candidate.decide(Candidate.Status.REJECTED, caller.name)


def _waiting(model: type[Proposal], entity: UUID, fingerprints: list[str]) -> QuerySet[Proposal]:
    alike = model.objects.filter(entity__canonical=entity, fingerprint__any=fingerprints)
    return alike.filter(status=Candidate.Status.PENDING)


@prepared
def _waiting_facts(*, entity: UUID, fingerprints: list[str]) -> QuerySet[FactCandidate]:
    return _waiting(FactCandidate, entity, fingerprints)


def _lasts_until(assertion: Assertion, candidate: FactCandidate) -> bool:
    """That a value held long ago says nothing of a later change back to it."""
    moment = max(assertion.valid_from, candidate.valid_from or timezone.now())
    held = load_props(assertion.entity_id, moment)
    return same(held.get(candidate.predicate), assertion.props[candidate.predicate])


def _close(caller: Caller, entity: Entity, stated: Sequence[Candidate]) -> None:
    for candidate in stated:
        candidate.decide(Candidate.Status.SETTLED, caller.name)
    if stated:
        changes.publish(entity.project, [entity.id])


def _prepare(caller: Caller, proposal: FactCandidate | AliasCandidate) -> None:
    vars(proposal).update(caller.signature)
    proposal.evidence = mask_secrets(proposal.evidence)[0]
    if isinstance(proposal, FactCandidate):
        cleaned = clean_props({proposal.predicate: proposal.value}, proposal.entity.key)[0]
        proposal.predicate, proposal.value = cleaned.popitem()
        proposal.fingerprint = _fingerprint(proposal.predicate, proposal.value)
    else:
        proposal.surface_form = clean_name(proposal.surface_form, "An alias")
        proposal.fingerprint = _fingerprint("", proposal.surface_form)


def _stands_for(earlier: Candidate, proposal: Candidate) -> bool:
    """A change that was once made may be made again, but not on the same evidence."""
    if earlier.status in (Candidate.Status.PENDING, Candidate.Status.REJECTED):
        return True
    return proposal.source_id is not None and earlier.evidence == proposal.evidence


def _fingerprint(predicate: str, value: Any) -> str:
    return digest(predicate, phrases.phrase(shown(value)) or shown(value))
