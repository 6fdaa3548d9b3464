"""What every kind of import shares: a stored plan, its preview, applying it and undoing it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from migration import selectors
from migration.models import Change, Plan, PlanItem
from prism_core.caller import Caller
from prism_core.database import hold_lock, try_lock
from prism_core.services.audit import audit
from prism_host.protocol.errors import ConflictError
from projects.models import Project

# Takes how many are done, of how many, in which step.
Report = Callable[[int, int, str], None]


class Importer(Protocol):
    """No two plans of a project are worked on at once. Any step may be killed and run again."""

    def is_outdated(self, plan: Plan) -> bool:
        """Whether another import has since changed what the preview was compared with."""

    def stage(self, caller: Caller, plan: Plan, report: Report) -> None:
        """Do the slow work, in batches of its own, where nobody sees it."""

    def publish(self, caller: Caller, plan: Plan) -> None:
        """Make it all visible. Runs in one transaction, so it must be short."""

    def post_publish(self, caller: Caller, plan: Plan, report: Report) -> None:
        """Work out, in batches, what follows from the published changes."""

    def discard(self, caller: Caller, plan: Plan) -> None:
        """Erase whatever was staged for a plan that will not be published."""

    def undo(self, caller: Caller, plan: Plan) -> list[PlanItem] | None:
        """Take back as much as one short transaction may, and return None if more is left.

        At the end it returns the items that were edited since, and stay.
        """


_importers: dict[str, Importer] = {}


def register(importer: Importer, *methods: str) -> None:
    _importers.update(dict.fromkeys(methods, importer))


def importer_of(plan: Plan) -> Importer:
    return _importers[plan.method]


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
            importer.post_publish(caller, plan, report)
            _move(plan, Plan.Status.APPLIED)


def undo_plan(caller: Caller, plan: Plan) -> list[PlanItem]:
    """Returns the items that were edited since, and so were left as they are."""
    with _turn(plan):
        if plan.status == Plan.Status.PREVIEWED:
            raise ConflictError(
                "not_applied", "This import was only previewed.", "There is nothing to undo."
            )
        while plan.is_applied:
            undo_some(caller, plan)
    return kept_items(plan)


@transaction.atomic
def undo_some(caller: Caller, plan: Plan) -> None:
    """One transaction's worth, for a caller that has the project's turn."""
    if (kept := importer_of(plan).undo(caller, plan)) is not None:
        plan.details["kept"] = [str(item.id) for item in kept]
        _move(plan, Plan.Status.UNDONE)
        audit(caller, "import.undo", [plan], plan.project.pid)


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
