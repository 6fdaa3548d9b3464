"""The queue of records that the code disagrees with."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from uuid import UUID

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from memory import anchors, selectors
from memory.admin.diff import Block, compare
from memory.models import Anchors, Kind, Record
from memory.services import change, supersession
from prism_core.admin_base import Menu
from prism_core.admin_queue import Decision, QueueAdmin
from prism_core.authentication import reviewer
from prism_host.local.home import machine_name
from prism_host.protocol.anchors import Doubt
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.masking import mask_secrets
from prism_host.protocol.statuses import TodoStatus
from projects.models import Checkout
from projects.selectors import project_choices

_SECONDS_FOR_DIFFS = 3
_MOST_BLOCKS = 12
_MOST_LINES = 12


@dataclass(frozen=True)
class Evidence:
    doubt: Doubt
    changes: Sequence[Block]


@dataclass(frozen=True)
class Item:
    id: UUID
    row: Anchors
    evidence: Sequence[Evidence]


@admin.register(Anchors)
class DoubtAdmin(QueueAdmin):
    menu = Menu("Review", "code_off", "Doubts", position=5, key="c")
    need_title = "Records that the code disagrees with"
    when_empty = (
        "When a file, a name or a value that a record mentions changes, the record waits here. "
        "Agents check what they read, and `prism verify` checks a whole project."
    )
    item_template = "memory/doubt.html"
    pid_lookup = "record__project__pid"
    decisions = [
        Decision("confirm", "Still true", "c", "Confirmed", "primary"),
        Decision("retire", "Retire", "r", "Retired", "danger"),
    ]
    own_decisions = [
        Decision("complete", "Done", "d", "Completed"),
        Decision("revise", "Save", "", "Revised"),
        Decision("supersede", "Supersede", "", "Superseded"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Anchors]:
        records = selectors.visible_records(reviewer(request))
        return Anchors.objects.filter(record__in=records).select_related("record__project")

    def get_decidable(self, request: HttpRequest, decision: str) -> QuerySet[Anchors]:
        return self.waiting(request)

    def get_projects(self, request: HttpRequest) -> Sequence[tuple[str, str]]:
        return project_choices(reviewer(request))

    def waiting(self, request: HttpRequest) -> QuerySet[Anchors]:
        return anchors.doubted(selectors.visible_records(reviewer(request)))

    def decided(self, request: HttpRequest) -> QuerySet[Anchors]:
        return self.get_queryset(request).exclude(confirmed_at=None).order_by("-confirmed_at")

    def present(self, request: HttpRequest, rows: Sequence[Anchors]) -> list[Item]:
        files = _LocalFiles(rows)
        return [
            Item(
                row.id,
                row,
                [
                    Evidence(doubt, files.changes(row, doubt))
                    for doubt in anchors.last_known(reviewer(request), row)
                ],
            )
            for row in rows
        ]

    def decide(self, request: HttpRequest, row: Anchors, decision: str) -> str:
        caller, record = reviewer(request), row.record
        typed = request.POST.get(f"{row.id}-{decision}", "").replace("\r\n", "\n")
        match decision:
            case "confirm":
                anchors.confirm_record(caller, record)
            case "retire":
                change.retire_record(caller, record)
            case "complete":
                change.revise_record(caller, record, status=TodoStatus.DONE)
            case "revise":
                _require_new_words(record, change.revise_record(caller, record, text=typed)[0])
            case "supersede":
                by = selectors.get_record(caller, typed, pid=record.pid, kind=Kind(record.kind))
                supersession.supersede_record(caller, record, by=by)
        return record.label


def _require_new_words(record: Record, revision: Record) -> None:
    if revision.id == record.id:
        raise InvalidError(
            "nothing_to_change",
            f"The text of {record.label} is as it was.",
            "Correct it, or press Still true.",
        )


class _LocalFiles:
    """The server stores no source code, so a diff needs a checkout on the server's own machine."""

    def __init__(self, rows: Sequence[Anchors]) -> None:
        # Only this page needs the parsers in the server.
        from prism_host.local.code.excerpts import Excerpts

        here = Checkout.objects.filter(
            machine=machine_name(), project__in={row.record.project_id for row in rows}
        )
        self._folders = list(here.values_list("project_id", "project_dir"))
        self._excerpts = Excerpts(_SECONDS_FOR_DIFFS)

    def changes(self, row: Anchors, doubt: Doubt) -> list[Block]:
        folders = [Path(at) for project, at in self._folders if project == row.record.project_id]
        meant = [each for each in anchors.anchors_in(row) if each.name in doubt.message]
        # A value may have changed in one file, and moved to another since.
        paths = [doubt.path, *(path for each in meant for path in each.paths)] if doubt.path else []
        texts = self._excerpts.before_and_after(folders, row.record.pid or "", doubt.commit, paths)
        if not texts:
            return []
        named = [each.name for each in meant if each.kind != "path"]
        return _about(named, compare(*(mask_secrets(text)[0] for text in texts)))


def _about(names: Sequence[str], changes: Sequence[Block]) -> list[Block]:
    """The parts of a file's changes that touch one of these names, or else its first ones."""
    parts = [list(part) for gap, part in groupby(changes, lambda b: b.kind == "gap") if not gap]
    touching = [
        part
        for part in parts
        if any(name in block.text for block in part if block.kind != "same" for name in names)
    ]
    shown = [block for part in touching or parts for block in (Block("gap"), *part)]
    return [_shortened(block, names) for block in shown[1:_MOST_BLOCKS]]


def _shortened(block: Block, names: Sequence[str]) -> Block:
    lines = block.text.split("\n")
    if len(lines) <= _MOST_LINES:
        return block
    first = next((n for n, line in enumerate(lines) if any(name in line for name in names)), 0)
    kept = ["…"] * bool(first) + lines[first : first + _MOST_LINES] + ["…"]
    return Block(block.kind, [("\n".join(kept), False)])
