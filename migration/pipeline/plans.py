"""Storing a plan, and the rule that only what was previewed is applied."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.db import transaction

from migration import selectors
from migration.models import Change, Plan, PlanItem
from migration.pipeline.importers import importer_of
from prism_core.caller import Caller
from prism_core.services.audit import audit
from prism_host.protocol.errors import ConflictError
from projects.models import Project


@dataclass(frozen=True)
class Proposal:
    """What a planner makes. Nothing in it is saved yet."""

    plan: Plan
    items: Sequence[PlanItem]


@transaction.atomic(savepoint=False)
def store_plan(caller: Caller, proposal: Proposal) -> Plan:
    plan = proposal.plan
    for field, value in caller.signature.items():
        setattr(plan, field, value)
    plan.save()
    declined = {_decision(item) for item in declined_items(plan.project)}
    for item in proposal.items:
        item.plan = plan
        item.is_ticked = item.is_ticked and _decision(item) not in declined
    PlanItem.objects.bulk_create(proposal.items, batch_size=500)
    audit(caller, "import.preview", [plan], plan.project.pid)
    return plan


def previewed_plan(
    caller: Caller, project: Project, content_digest: str, propose: Callable[[], Proposal]
) -> Plan:
    """The plan that `dry_run=false` may apply. Repeating an applied one gives one with no work."""
    plan = project.plans.filter(content_digest=content_digest).first()
    if plan and plan.status == Plan.Status.PUBLISHED:
        return plan
    if plan and plan.status == Plan.Status.PREVIEWED and not importer_of(plan).is_outdated(plan):
        return plan
    if plan:
        with transaction.atomic():
            repeat = store_plan(caller, propose())
            if selectors.work_of(repeat).exists():
                raise preview_required("The memory has changed since this content was previewed.")
            return repeat
    raise preview_required("This content has not been previewed, or has changed since.")


def preview_required(message: str) -> ConflictError:
    hint = "Preview it with dry_run=true, read the result, and then apply it with dry_run=false."
    return ConflictError("preview_required", message, hint)


def declined_items(project: Project) -> list[PlanItem]:
    """What a person unticked before stays unticked, or following a folder would apply it."""
    applied = PlanItem.objects.filter(plan__project=project, plan__status=Plan.Status.APPLIED)
    keys = applied.filter(is_ticked=False).values("key")
    decided = applied.filter(key__in=keys).exclude(change=Change.UNCHANGED)
    latest = {item.key: item for item in decided.order_by("plan__applied_at")}
    return [item for item in latest.values() if not item.is_ticked]


def _decision(item: PlanItem) -> tuple[str, str, str]:
    """A declined record stays out whatever it comes to say. A declined change is that one only."""
    change = "" if item.change == Change.NEW else item.payload.get("text_digest", "") + item.diff
    return item.key, item.change, change
