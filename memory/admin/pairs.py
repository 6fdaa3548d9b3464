"""The queue of records that may replace or repeat earlier ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from memory import verdicts
from memory.index.passages import LONGEST_PASSAGE
from memory.models import Pair, Record, Verdict
from prism_core.admin_base import Menu
from prism_core.admin_queue import Decision, QueueAdmin
from prism_core.authentication import reviewer
from projects.selectors import project_choices


@dataclass(frozen=True)
class Side:
    record: Record
    # Where the passage that is shown begins.
    start: int = 0

    @property
    def text(self) -> str:
        text, end = self.record.text, self.start + LONGEST_PASSAGE
        return ("… " if self.start else "") + text[self.start : end] + (" …" if text[end:] else "")


@dataclass(frozen=True)
class PairItem:
    id: UUID
    sides: tuple[Side, Side]
    verdict: Verdict | None = None
    outcome: str = ""


@admin.register(Pair)
class PairAdmin(QueueAdmin):
    """Pairs wait here, and the verdicts on them are what was decided."""

    menu = Menu("Review", "difference", "Pairs", position=25, key="l")
    need_title = "Records that may be outdated"
    when_empty = "When a record seems to outdate or repeat an earlier one, the two wait here."
    item_template = "memory/pair.html"
    intro_template = "memory/pairs_intro.html"
    pid_lookup = "earlier__project__pid"
    decisions = [
        Decision(Verdict.Choice.REPLACES.value, "Replaces", "r", "Replaced", "primary"),
        Decision(Verdict.Choice.BOTH_HOLD.value, "Both hold", "b", "Both hold"),
        Decision(Verdict.Choice.REPEATS.value, "Same thing twice", "s", "Repeat retired"),
    ]
    second_thoughts = [Decision("undo", "Undo", "u", "Undone")]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Pair]:
        return verdicts.unsettled_pairs(reviewer(request))

    def get_decidable(self, request: HttpRequest, decision: str) -> QuerySet[Any]:
        return self.decided(request) if decision == "undo" else self.get_queryset(request)

    def get_projects(self, request: HttpRequest) -> Sequence[tuple[str, str]]:
        return project_choices(reviewer(request))

    def waiting(self, request: HttpRequest) -> QuerySet[Pair]:
        # Narrowed before it is cut short, so that each project has a queue of its own.
        pid = request.GET.get("project") if request.path == self.list_url else None
        return verdicts.waiting_pairs(reviewer(request), pid)

    def decided(self, request: HttpRequest) -> QuerySet[Verdict]:
        standing = verdicts.standing_verdicts(reviewer(request))
        return standing.select_related("earlier__project", "later")

    def present(self, request: HttpRequest, rows: Sequence[Pair | Verdict]) -> list[PairItem]:
        outcomes = {decision.name: decision.outcome for decision in self.decisions}
        return [
            PairItem(row.id, (Side(row.earlier), Side(row.later)), row, outcomes[row.choice])
            if isinstance(row, Verdict)
            else PairItem(
                row.id, (Side(row.earlier, row.earlier_start), Side(row.later, row.later_start))
            )
            for row in rows
        ]

    def decide(self, request: HttpRequest, row: Pair | Verdict, decision: str) -> str:
        caller = reviewer(request)
        if decision == "undo":
            verdicts.undo_verdict(caller, row.earlier, row.later)
        else:
            choice = Verdict.Choice(decision)
            for warning in verdicts.give_verdict(caller, row.earlier, row.later, choice):
                messages.warning(request, warning)
        return str(row)
