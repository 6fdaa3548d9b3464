"""Reading the review queues."""

from typing import TypeVar
from uuid import UUID

from django.db.models import QuerySet

from prism_core.caller import Caller
from prism_host.protocol.errors import NotFoundError
from projects.models import Project
from trigraph.models import AliasCandidate, Candidate, FactCandidate
from trigraph.selectors.entities import visible_rows

Kind = TypeVar("Kind", FactCandidate, AliasCandidate)


def visible_candidates(caller: Caller, model: type[Kind]) -> QuerySet[Kind]:
    return visible_rows(caller, model)


def queues(
    caller: Caller, project: Project | None, status: str = Candidate.Status.PENDING
) -> tuple[QuerySet[FactCandidate], QuerySet[AliasCandidate]]:
    """Both queues, oldest first, of one project or of all that the caller may see."""
    wanted = {"status": status, **({"entity__project": project} if project else {})}
    return (
        visible_candidates(caller, FactCandidate).filter(**wanted),
        visible_candidates(caller, AliasCandidate).filter(**wanted),
    )


def get_candidate(caller: Caller, candidate_id: UUID) -> FactCandidate | AliasCandidate:
    found = (
        visible_candidates(caller, FactCandidate).filter(id=candidate_id).first()
        or visible_candidates(caller, AliasCandidate).filter(id=candidate_id).first()
    )
    if found:
        return found
    raise NotFoundError(
        "candidate_not_found",
        f"There is no candidate {candidate_id}.",
        "prism_review_facts lists those that wait.",
    )
