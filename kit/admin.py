from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from kit import selectors, services
from kit.models import Document
from memory.admin import Block, compare
from memory.selectors import namespace_of
from prism_core.admin_base import Menu, fingerprint, require_as_seen
from prism_core.admin_queue import Decision, QueueAdmin
from prism_core.authentication import reviewer
from projects.selectors import project_choices


@dataclass(frozen=True)
class Item:
    id: UUID
    row: Document
    replaces: Sequence[Document]
    changes: Sequence[Block]

    @property
    def seen(self) -> str:
        return fingerprint(_later_versions(self.row, self.replaces))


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

    def get_queryset(self, request: HttpRequest) -> QuerySet[Document]:
        return selectors.visible_documents(reviewer(request))

    def get_projects(self, request: HttpRequest) -> Sequence[tuple[str, str]]:
        return project_choices(reviewer(request))

    def waiting(self, request: HttpRequest) -> QuerySet[Document]:
        return selectors.drafts(reviewer(request))

    def decided(self, request: HttpRequest) -> QuerySet[Document]:
        return self.get_queryset(request).exclude(decided_at=None).order_by("-decided_at")

    def present(self, request: HttpRequest, rows: Sequence[Document]) -> list[Item]:
        replaced = selectors.replaced_by([row for row in rows if not row.decided_at])
        return [_item(row, replaced.get(row.id, [])) for row in rows]

    def decide(self, request: HttpRequest, row: Document, decision: str) -> str:
        if decision == "approve":
            _approve(request, row)
        else:
            services.reject_draft(reviewer(request), row, request.POST.get(f"{row.id}-reason", ""))
        return str(row)


@transaction.atomic
def _approve(request: HttpRequest, draft: Document) -> None:
    """It never displaces a later version unless the page said that it would."""
    namespace_of(draft.record).lock()
    replaces = selectors.replaced_by([draft])[draft.id]
    require_as_seen(request, _later_versions(draft, replaces), f"{draft.id}-seen")
    services.approve_draft(reviewer(request), draft)


def _later_versions(draft: Document, others: Sequence[Document]) -> list[int]:
    return sorted(each.version for each in others if each.version > draft.version)


def _item(row: Document, replaces: Sequence[Document]) -> Item:
    changes = compare(replaces[0].record.text, row.record.text) if replaces else []
    return Item(row.id, row, replaces, changes)
