from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator

from inbox import selectors, services
from inbox.models import InboxItem
from prism_core.admin_base import Menu, errors_as_messages
from prism_core.admin_queue import Decision, QueueAdmin
from prism_core.authentication import reviewer
from prism_core.dispatch import call_verb
from prism_host.protocol.errors import InvalidError
from projects.models import Project
from projects.selectors import project_choices


@dataclass(frozen=True)
class Item:
    id: UUID
    row: InboxItem
    suggested: Project | None
    projects: Sequence[tuple[str, str]]
    kinds = selectors.KINDS

    @property
    def suggested_kind(self) -> str:
        return selectors.suggest_kind(self.row)


@admin.register(InboxItem)
class InboxAdmin(QueueAdmin):
    menu = Menu("Review", "inbox", "Inbox", position=30, key="i")
    need_title = "Inbox items"
    when_empty = 'Thoughts with no project yet land here: from an agent, or `prism capture "..."`.'
    item_template = "inbox/item.html"
    intro_template = "inbox/capture.html"
    decisions = [
        Decision("to_project", "To project", "p", "Sent to its project", "primary"),
        Decision("to_personal", "Personal", "n", "Kept as a personal note"),
        Decision("discard", "Discard", "d", "Discarded", "danger"),
    ]
    second_thoughts = [Decision("reopen", "Reopen", "o", "Back in the inbox")]

    def get_queryset(self, request: HttpRequest) -> QuerySet[InboxItem]:
        return selectors.visible_items(reviewer(request))

    def waiting(self, request: HttpRequest) -> QuerySet[InboxItem]:
        return selectors.open_items(reviewer(request))

    def decided(self, request: HttpRequest) -> QuerySet[InboxItem]:
        settled = self.get_queryset(request).exclude(status=InboxItem.Status.OPEN)
        return settled.select_related("promoted_to__project").order_by("-triaged_at")

    def present(self, request: HttpRequest, rows: Sequence[InboxItem]) -> list[Item]:
        caller = reviewer(request)
        suggestions, projects = selectors.suggest_projects(caller, rows), project_choices(caller)
        return [Item(row.id, row, suggestions.get(row.id), projects) for row in rows]

    def decide(self, request: HttpRequest, row: InboxItem, decision: str) -> str:
        name, pid = Truncator(row.record.headline).chars(50), request.POST.get(f"{row.id}-project")
        if decision == "to_project" and not pid:
            raise InvalidError("pid_required", "No project is chosen.", "Choose one.")
        triage = {"action": decision, "inbox_id": row.id, "target_pid": pid}
        if decision == "to_project":
            triage["kind"] = request.POST.get(f"{row.id}-kind")
        call_verb(reviewer(request), "prism_triage", triage)
        return name

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method == "POST":
            with errors_as_messages(request):
                text = request.POST.get("text", "").replace("\r\n", "\n")
                written = services.capture(reviewer(request), text=text)
                for warning in written.warnings:
                    messages.warning(request, warning)
                messages.success(request, "Already there." if written.is_duplicate else "Captured.")
        return redirect(self.list_url)
