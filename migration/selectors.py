from uuid import UUID

from django.db.models import Case, Count, QuerySet, When

from migration.models import Change, Plan, PlanItem, Source
from prism_core.caller import Caller
from prism_host.protocol.errors import NotFoundError
from projects.models import Project
from projects.selectors import visible_projects


def visible_plans(caller: Caller) -> QuerySet[Plan]:
    return Plan.objects.filter(project__in=visible_projects(caller)).select_related("project")


def get_plan(caller: Caller, plan_id: UUID | str) -> Plan:
    if plan := visible_plans(caller).filter(id=plan_id).first():
        return plan
    raise NotFoundError(
        "plan_not_found", f"There is no import {plan_id}.", "Preview the import again."
    )


def followed_source(caller: Caller, source_id: UUID | str) -> Source:
    followed = Source.objects.filter(project__in=visible_projects(caller), follow=True)
    if source := followed.filter(id=source_id).first():
        return source
    raise NotFoundError(
        "source_not_found", "That folder is not followed.", "Import it with follow=true."
    )


def work_of(plan: Plan) -> QuerySet[PlanItem]:
    """The items that applying acts on."""
    return plan.items.filter(is_ticked=True).exclude(change=Change.UNCHANGED)


def items_to_show(plan: Plan) -> QuerySet[PlanItem]:
    """What is easiest to overlook comes first."""
    order = (Change.RETIRED, Change.CHANGED, Change.NEW, Change.UNCHANGED)
    rank = Case(*(When(change=change, then=place) for place, change in enumerate(order)))
    return plan.items.defer("payload", "outcome").order_by(rank, "id")


def count_by(items: QuerySet[PlanItem], field: str) -> dict[str, int]:
    return dict(items.order_by(field).values_list(field).annotate(Count("id")))


def projects_with_legacy_pid(projects: QuerySet[Project], reference: str) -> list[Project]:
    imports = Plan.objects.filter(legacy_pid__iexact=reference, status=Plan.Status.APPLIED)
    return list(projects.filter(plans__in=imports).distinct())
