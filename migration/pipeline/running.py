"""Carrying a plan out, and taking it back."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from migration.models import Change, Plan, PlanItem
from migration.pipeline.importers import Report, importer_of
from migration.pipeline.plans import preview_required
from prism_core.caller import Caller
from prism_core.database import hold_lock, try_lock
from prism_core.services.audit import audit
from prism_host.protocol.errors import ConflictError

PREVIEWS_KEPT_FOR = timedelta(days=7)


def tick_items(
    caller: Caller, plan: Plan, among: Collection[UUID], ticked: Collection[UUID]
) -> None:
    """Of the items in `among`, have only those in `ticked` applied."""
    with try_lock(_lock_name(plan)) as is_idle, transaction.atomic():
        plan.refresh_from_db()
        if not is_idle or plan.status != Plan.Status.PREVIEWED:
            raise ConflictError(
                "plan_closed",
                "This import has been applied, or one is running in this project.",
                "Reload the page in a moment.",
            )
        items = plan.items.filter(id__in=among)
        items.filter(id__in=ticked).update(is_ticked=True)
        items.exclude(id__in=ticked).update(is_ticked=False)
        audit(caller, "import.tick", [plan], plan.project.pid)


def apply_plan(caller: Caller, plan: Plan, report: Report) -> None:
    """All or nothing becomes visible. After a crash, calling it again completes the work."""
    importer = importer_of(plan)
    with _turn(plan):
        if plan.status == Plan.Status.UNDONE:
            raise preview_required("This import was undone.")
        if plan.status == Plan.Status.PREVIEWED:
            if importer.is_outdated(plan):
                importer.discard(caller, plan)
                raise preview_required(
                    "Another import has changed these records since the preview."
                )
            _discard_interrupted(caller, plan)
            importer.stage(caller, plan, report)
            with transaction.atomic():
                importer.publish(caller, plan)
                plan.applied_at = timezone.now()
                _move(plan, Plan.Status.PUBLISHED)
                audit(caller, "import.apply", [plan], plan.project.pid)
        if plan.status == Plan.Status.PUBLISHED:
            importer.settle(caller, plan, report)
            _move(plan, Plan.Status.APPLIED)


def undo_plan(caller: Caller, plan: Plan) -> list[PlanItem]:
    """Returns the items that were edited since, and so were left as they are."""
    with _turn(plan):
        if plan.status == Plan.Status.PREVIEWED:
            raise ConflictError(
                "not_applied", "This import was only previewed.", "There is nothing to undo."
            )
        while plan.is_applied:
            with transaction.atomic():
                if (kept := importer_of(plan).undo(caller, plan)) is not None:
                    plan.details["kept"] = [str(item.id) for item in kept]
                    _move(plan, Plan.Status.UNDONE)
                    audit(caller, "import.undo", [plan], plan.project.pid)
    return kept_items(plan)


def kept_items(plan: Plan) -> list[PlanItem]:
    return list(plan.items.filter(id__in=plan.details.get("kept", [])))


def delete_expired(caller: Caller) -> None:
    """Previews that nobody applied, and the lines of old imports that changed nothing."""
    old = Plan.objects.filter(created_at__lt=timezone.now() - PREVIEWS_KEPT_FOR)
    for plan in old.filter(status=Plan.Status.PREVIEWED):
        with try_lock(_lock_name(plan)) as is_idle:
            if is_idle and old.filter(id=plan.id, status=Plan.Status.PREVIEWED).exists():
                importer_of(plan).discard(caller, plan)
                plan.delete()
    PlanItem.objects.filter(plan__in=old, change=Change.UNCHANGED).delete()


def _discard_interrupted(caller: Caller, plan: Plan) -> None:
    """Another plan of the same content may have been killed while it was staging."""
    twins = plan.project.plans.filter(content_digest=plan.content_digest).exclude(id=plan.id)
    for twin in twins.filter(status=Plan.Status.PREVIEWED):
        importer_of(twin).discard(caller, twin)


@contextmanager
def _turn(plan: Plan) -> Iterator[None]:
    """One import at a time in a project. Agents' writes take another lock, and do not wait."""
    with hold_lock(_lock_name(plan)):
        plan.refresh_from_db()
        yield


def _lock_name(plan: Plan) -> str:
    return f"import:{plan.project_id}"


def _move(plan: Plan, status: Plan.Status) -> None:
    plan.status = status
    plan.save()
