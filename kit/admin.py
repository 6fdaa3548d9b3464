from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from kit import selectors, services
from kit.models import Document
from memory.admin.diff import Block, compare
from prism_core.admin_base import Menu
from prism_core.admin_queue import Decision, QueueAdmin
from prism_core.authentication import reviewer
from projects.selectors import project_choices


@dataclass(frozen=True)
class Item:
    id: UUID
    row: Document
    replaces: Sequence[Document]
    outdated_by: Document | None
    changes: Sequence[Block]


@admin.register(Document)
class DraftAdmin(QueueAdmin):
    menu = Menu("Review", "approval", "Drafts", position=40, key="d")
    need_title = "Drafts to approve"
    when_empty = (
        "In a project set up with `prism init`, agents' specs, plans and lessons wait here."
    )
    item_template = "kit/draft.html"
    pid_lookup = "record__project__pid"
    decisions = [
        Decision("approve", "Approve", "p", "Approved", "primary"),
        Decision("reject", "Reject", "r", "Rejected", "danger"),
    ]
    second_thoughts = [Decision("reopen", "Undo", "u", "A draft again")]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Document]:
        return selectors.visible_documents(reviewer(request))

    def get_projects(self, request: HttpRequest) -> Sequence[tuple[str, str]]:
        return project_choices(reviewer(request))

    def waiting(self, request: HttpRequest) -> QuerySet[Document]:
        return selectors.drafts(reviewer(request))

    def decided(self, request: HttpRequest) -> QuerySet[Document]:
        return self.get_queryset(request).exclude(decided_at=None).order_by("-decided_at")

    def present(self, request: HttpRequest, rows: Sequence[Document]) -> list[Item]:
        in_force = selectors.in_force_beside(rows)
        return [_item(row, in_force[row.id]) for row in rows]

    def decide(self, request: HttpRequest, row: Document, decision: str) -> str:
        if decision == "approve":
            services.approve_draft(reviewer(request), row)
        elif decision == "reopen":
            services.reopen_draft(reviewer(request), row)
        else:
            services.reject_draft(reviewer(request), row, request.POST.get(f"{row.id}-reason", ""))
        return str(row)


def _item(row: Document, in_force: selectors.InForce) -> Item:
    replaces = [] if row.decided_at else in_force.replaces
    changes = compare(replaces[0].record.text, row.record.text) if replaces else []
    return Item(row.id, row, replaces, in_force.outdated_by, changes)
