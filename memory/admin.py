"""The review UI's pages for records."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal
from uuid import UUID

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from memory import selectors, verdicts
from memory.index.passages import LONGEST_PASSAGE, MOST_LINES
from memory.labels import labels_for
from memory.models import Kind, Pair, Record, RecordQuerySet, Supersession, Verdict
from memory.namespaces import INBOX, PERSONAL
from memory.services.change import retire_record
from memory.services.forget import forget_record
from memory.services.supersession import supersede_record, unsupersede_record
from memory.statuses import Status
from prism_core.admin_base import Menu, ReadOnlyAdmin, fingerprint, require_as_seen
from prism_core.admin_queue import Decision, QueueAdmin
from prism_core.authentication import reviewer
from prism_core.templatetags.review import badge
from projects.admin import ProjectFilter
from projects.selectors import project_choices

CONTEXT_LINES = 2
# Matching takes quadratic time, so more than this is shown as replaced whole.
MOST_COMPARED = 3_000

_WORD = re.compile(r"\w+|\s+|.")


@dataclass(frozen=True)
class Block:
    kind: Literal["same", "removed", "added", "gap"]
    # Each piece of its text, and whether that piece is what differs.
    pieces: Sequence[tuple[str, bool]] = ()


def compare(old: str, new: str) -> list[Block]:
    before, after = old.splitlines(), new.splitlines()
    start = _shared_length(before, after)
    end = _shared_length(before[start:][::-1], after[start:][::-1])
    start, end = max(start - CONTEXT_LINES, 0), max(end - CONTEXT_LINES, 0)
    before, after = before[start : len(before) - end], after[start : len(after) - end]
    if max(len(before), len(after)) > MOST_COMPARED:
        return list(_changed("\n".join(before), "\n".join(after)))

    blocks = []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT_LINES):
        blocks.append(Block("gap"))
        for tag, i, j, k, m in group:
            removed, added = "\n".join(before[i:j]), "\n".join(after[k:m])
            blocks += (
                [Block("same", [(added, False)])] if tag == "equal" else _changed(removed, added)
            )
    return blocks[1:]


def _shared_length(one: Sequence[str], other: Sequence[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _changed(removed: str, added: str) -> Iterator[Block]:
    old, new = [(removed, False)], [(added, False)]
    before, after = _WORD.findall(removed), _WORD.findall(added)
    if before and after and max(len(before), len(after)) <= MOST_COMPARED:
        steps = SequenceMatcher(None, before, after).get_opcodes()
        old = [("".join(before[i:j]), tag != "equal") for tag, i, j, _, _ in steps if i < j]
        new = [("".join(after[k:m]), tag != "equal") for tag, _, _, k, m in steps if k < m]
    if removed:
        yield Block("removed", old)
    if added:
        yield Block("added", new)


class ShownFilter(admin.SimpleListFilter):
    title = "state"
    parameter_name = "show"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            ("personal", "Personal notes"),
            ("superseded", "Superseded"),
            ("retired", "Retired"),
        ]

    def queryset(self, request: HttpRequest, queryset: Any) -> RecordQuerySet:
        records: RecordQuerySet = queryset.exclude(namespace=INBOX.name)
        match self.value():
            case "personal":
                return records.listed().filter(namespace=PERSONAL.name)
            case "superseded":
                return records.listed().with_status(Status.SUPERSEDED)
            case "retired":
                return records.newest().exclude(retired_at=None)
        return records.listed()


@admin.register(Record)
class RecordAdmin(ReadOnlyAdmin):
    menu = Menu("Memory", "description", position=20, key="n")
    when_empty = 'Your agents write here as they work. So can you: `prism remember "..."`.'
    list_display = ["number_label", "headline", "place", "state", "author", "created"]
    list_display_links = ["headline"]
    list_filter = [ProjectFilter, "kind", ShownFilter]
    search_fields = ["title", "text", "tags", "source_file"]
    search_help_text = "Filter by exact words"
    detail_template = "memory/record.html"
    detail_actions = ["supersede", "unsupersede", "retire", "forget"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Record]:
        return selectors.visible_records(reviewer(request)).select_related("project")

    @admin.display(description="Label")
    def number_label(self, record: Record) -> str:
        return record.full_label.replace("-", "\N{NON-BREAKING HYPHEN}")

    @admin.display(description="Project")
    def place(self, record: Record) -> str:
        return record.project.name if record.project else "Personal"

    @admin.display(description="Status", ordering="status")
    def state(self, record: Record) -> str:
        return badge(_status(record))

    def get_detail(self, request: HttpRequest, row: Record) -> dict[str, Any]:
        revisions = list(selectors.revisions_of(row).defer("text"))
        earlier = selectors.revisions_of(row).filter(revision=row.revision - 1).first()
        newest = revisions[-1]
        return {
            "title": row.label,
            "label": labels_for(reviewer(request), [row], None)[0],
            "is_superseded": bool(row.superseded_at and row.superseded_at <= timezone.now()),
            "waiting": _waiting_to_supersede(newest),
            "status": _status(row),
            "is_prose": row.text.count("\n") <= MOST_LINES,
            "revisions": revisions[::-1],
            "newest": newest,
            "newest_seen": fingerprint(newest.revision),
            "changes": compare(_words(earlier), _words(row)) if earlier else None,
            "replaced": Record.objects.filter(superseded_by__in=revisions).exclude(
                first_revision_id=row.first_revision_id
            ),
        }

    def supersede(self, request: HttpRequest, record: Record) -> None:
        caller, named = reviewer(request), request.POST.get("by", "")
        by = selectors.get_record(caller, named, pid=record.pid, kind=Kind(record.kind))
        if warnings := supersede_record(caller, record, by=by):
            messages.warning(request, " ".join(warnings))
        else:
            messages.success(request, f"{by.label} supersedes {record.label}.")

    def unsupersede(self, request: HttpRequest, record: Record) -> None:
        caller, named = reviewer(request), request.POST.get("target")
        by = selectors.get_record(caller, named) if named else None
        now = unsupersede_record(caller, record, by=by).shown_status
        messages.success(request, f"Undone. {record.label} is {now}.")

    @transaction.atomic
    def retire(self, request: HttpRequest, record: Record) -> None:
        _require_no_new_revision(request, record)
        warnings = selectors.removal_warnings(record)
        retire_record(reviewer(request), record)
        _report(request, f"Retired {record.label}.", warnings)

    @transaction.atomic
    def forget(self, request: HttpRequest, record: Record) -> HttpResponse:
        _require_no_new_revision(request, record)
        warnings = selectors.removal_warnings(record)
        forget_record(reviewer(request), record)
        _report(request, f"Forgot {record.label}, for good.", warnings)
        return redirect(self.list_url)


def _report(request: HttpRequest, outcome: str, warnings: list[str]) -> None:
    messages.success(request, outcome)
    for warning in warnings:
        messages.warning(request, warning)


def _require_no_new_revision(request: HttpRequest, record: Record) -> None:
    selectors.namespace_of(record).lock()
    require_as_seen(
        request, selectors.revisions_of(record).values_list("revision", flat=True).last()
    )


def _status(record: Record) -> str:
    is_replaced = record.superseded_at is not None and record.superseded_at <= timezone.now()
    return Status.SUPERSEDED if is_replaced and not record.retired_at else record.shown_status


def _waiting_to_supersede(record: Record) -> RecordQuerySet:
    """The records that name it as replaced, other than the one that counts."""
    named = Supersession.objects.filter(record=record.first_revision_id, undone_at=None)
    successors = Record.objects.listed().filter(first_revision_id__in=named.values("successor"))
    counting = record.superseded_by
    return (
        successors.exclude(first_revision_id=counting.first_revision_id) if counting else successors
    )


def _words(record: Record) -> str:
    return f"# {record.title}\n\n{record.text}" if record.title else record.text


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

    @property
    def place(self) -> str:
        project = self.sides[0].record.project
        return project.name if project else "Personal notes"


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
