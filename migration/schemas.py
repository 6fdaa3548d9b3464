"""How a plan looks from outside."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Self, TypeVar
from uuid import UUID

from django.urls import reverse
from pydantic import Field
from pydantic_core import to_json

from migration import selectors
from migration.history.entries import Summary
from migration.models import Change, Plan, PlanItem
from prism_core.caller import Caller
from prism_core.schemas import Moment, PageArguments, Result

# Characters of JSON. Together they stay well under what an MCP client accepts.
ITEMS_BUDGET = 13_000
SKIPPED_BUDGET = 3_000
WARNINGS_BUDGET = 2_500

Row = TypeVar("Row")


class ItemOut(Result):
    change: Change
    kind: str
    title: str
    source_file: str | None
    source_created_at: Moment | None
    source_date_basis: str | None
    diff: str
    ticked: bool
    record_id: UUID | None

    @classmethod
    def of(cls, item: PlanItem) -> Self:
        return cls(
            change=Change(item.change),
            kind=item.kind,
            title=item.title,
            source_file=item.source_file or None,
            source_created_at=item.date,
            source_date_basis=item.date_basis or None,
            diff=item.diff,
            ticked=item.is_ticked,
            record_id=item.record_id,
        )


class SkippedOut(Result):
    path: str
    reason: str


class PlanSummary(Result):
    plan_id: UUID
    pid: str
    source: str
    status: Plan.Status
    applied: bool
    legacy_pid: str | None
    preview_url: str

    @classmethod
    def of(cls, caller: Caller, plan: Plan) -> "PlanSummary":
        return PlanSummary(
            plan_id=plan.id,
            pid=plan.project.pid,
            source=plan.source,
            status=Plan.Status(plan.status),
            applied=plan.is_applied,
            legacy_pid=plan.legacy_pid or None,
            preview_url=caller.base_url + reverse("admin:migration_plan_change", args=[plan.id]),
        )


class Preview(PlanSummary):
    counts: dict[str, int]
    changes: dict[str, int]
    items: list[ItemOut]
    total: int
    skipped: list[SkippedOut]
    total_skipped: int
    warnings: list[str]
    # Whether a list was cut. `preview_url` and prism_import's `show` have the rest.
    truncated: bool
    # For conversations, each of which is one item: how many turns are new.
    turns: Annotated[int | None, Field(exclude_if=lambda value: value is None)] = None

    @classmethod
    def of(cls, caller: Caller, plan: Plan, page: PageArguments | None = None) -> "Preview":
        """One page of each list or, without `page`, as much as suits a model."""
        shown = selectors.items_to_show(plan)
        if page:
            window = slice(page.offset, page.offset + page.limit)
            items = [ItemOut.of(item) for item in shown[window]]
            skipped, warnings = plan.skipped[window], plan.warnings[window]
        else:
            items = within(ITEMS_BUDGET, map(ItemOut.of, shown[:100]))
            skipped = within(SKIPPED_BUDGET, plan.skipped)
            warnings = within(WARNINGS_BUDGET, plan.warnings)
        total = shown.count()
        lengths = (total, len(plan.skipped), len(plan.warnings))
        counted = shown.exclude(change=Change.RETIRED)
        if plan.status != Plan.Status.PREVIEWED:
            counted = counted.filter(is_ticked=True)
        summary = plan.details.get("summary", {})
        return (HistoryPreview if summary else Preview)(
            **dict(PlanSummary.of(caller, plan)),
            **summary,
            counts=selectors.count_by(counted, "kind"),
            changes=selectors.count_by(shown.filter(is_ticked=True), "change"),
            items=items,
            total=total,
            skipped=skipped,
            total_skipped=len(plan.skipped),
            warnings=warnings,
            turns=plan.details.get("turns"),
            truncated=(len(items), len(skipped), len(warnings)) != lengths,
        )


class HistoryPreview(Preview, Summary):
    pass


class Undone(Result):
    plan_id: UUID
    pid: str
    undone: int
    # What was edited after the import, and so stays as it is.
    kept: list[ItemOut]

    @classmethod
    def of(cls, plan: Plan, kept: Sequence[PlanItem]) -> Self:
        return cls(
            plan_id=plan.id,
            pid=plan.project.pid,
            undone=selectors.work_of(plan).count() - len(kept),
            kept=[ItemOut.of(item) for item in kept],
        )


def within(budget: int, rows: Iterable[Row]) -> list[Row]:
    """The first rows, as many as fit."""
    kept = []
    for row in rows:
        budget -= len(to_json(row)) + 1
        if budget < 0:
            break
        kept.append(row)
    return kept
