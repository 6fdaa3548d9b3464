from typing import Any, Literal
from uuid import UUID

from pydantic import Field

from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Moment, Name, Page, PageArguments
from prism_host.protocol.arguments import Arguments, JsonObject
from projects.selectors import get_project
from trigraph import selectors
from trigraph.models import AliasCandidate, Candidate, FactCandidate
from trigraph.profiles import StateOut
from trigraph.schemas import AliasCandidateOut, FactCandidateOut, Queued, present_candidates
from trigraph.selectors import get_entity
from trigraph.services import entities, review

ROLES = {"list": Role.READER, "promote": Role.AGENT, "reject": Role.AGENT}


class ReviewArguments(PageArguments):
    action: Literal["list", "promote", "reject"] = "list"
    candidate_id: UUID | None = None
    edits: JsonObject = Field({}, description="value, predicate, valid_from or surface_form")
    status: Candidate.Status = Candidate.Status.PENDING
    pid: Name | None = None


class Edits(Arguments):
    value: Any = None
    predicate: Name | None = None
    valid_from: Moment | None = None
    surface_form: Name | None = None
    # An entity goes by each of these names in one verb or another.
    entity_uuid: Name | None = None
    subject_uuid: Name | None = None
    canonical_uuid: Name | None = None


class Outcome(Queued):
    """For a change of identity, `entity_uuid` is the successor."""

    state: StateOut | None = None
    assertion_id: UUID | None = None
    alias_id: UUID | None = None
    warnings: list[str] = []


@verb(ROLES)
def prism_review_facts(
    caller: Caller, args: ReviewArguments
) -> Page[FactCandidateOut | AliasCandidateOut] | Outcome:
    """List the changes that Prism read in notes. Promote the true ones, and reject the rest."""
    if args.action == "list":
        return _list(caller, args)
    candidate = selectors.get_candidate(caller, args.required("candidate_id"))
    if args.action == "reject":
        review.reject(caller, candidate)
        return Outcome.of(candidate)

    promotion = review.promote(caller, candidate, **_edits(caller, candidate, args.edits))
    outcome = Outcome.of(candidate)
    if promotion.alias:
        outcome.alias_id = promotion.alias.id
        outcome.warnings = entities.alias_warnings(promotion.alias)
    if stated := promotion.stated:
        outcome.entity_uuid, outcome.assertion_id = stated.assertion.entity_id, stated.assertion.id
        outcome.state = stated.state
        outcome.warnings = stated.warnings
    return outcome


def _list(caller: Caller, args: ReviewArguments) -> Page[FactCandidateOut | AliasCandidateOut]:
    project = get_project(caller, args.pid) if args.pid else None
    facts, aliases = selectors.queues(caller, project, args.status)
    end = args.offset + args.limit
    both: list[FactCandidate | AliasCandidate] = [*facts[:end], *aliases[:end]]
    shown = sorted(both, key=lambda candidate: candidate.id)[args.offset : end]
    return Page(items=present_candidates(shown), total=facts.count() + aliases.count())


def _edits(caller: Caller, candidate: Candidate, raw: JsonObject) -> dict[str, Any]:
    edits = Edits.parse(raw).model_dump(exclude_unset=True)
    # Null leaves any other field as proposed. As a value it unsets the prop, as in prism_fact.
    if raw.get("value", ...) is None:
        edits["value"] = None
    for name in [name for name in edits if name.endswith("_uuid")]:
        edits["entity"] = get_entity(caller, edits.pop(name), candidate.entity.project.pid)
    return edits
