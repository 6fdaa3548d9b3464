"""The review UI's pages for conversations."""

from collections import defaultdict
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from memory import conversations, selectors
from memory.models import Conversation, Kind, Record
from prism_core.admin_base import Menu
from prism_core.admin_forms import report
from prism_core.authentication import reviewer
from prism_core.dispatch import call_verb
from prism_core.templatetags.review import when
from prism_host.protocol.arguments import Arguments, Name, Title
from projects.admin import InProjectAdmin, ProjectFilter

TURNS_A_PAGE = 60


class Keeping(Arguments):
    target: Name
    kind: Name
    title: Title = ""
    text: str


@admin.register(Conversation)
class ConversationAdmin(InProjectAdmin):
    menu = Menu("Memory", "chat", position=25)
    when_empty = "Run `prism ingest --conversations` in a checkout to bring in its past ones."
    list_display = ["opening", "project", "editor", "branch", "turns", "began"]
    list_filter = [ProjectFilter]
    ordering = [F("occurred_at").desc(nulls_last=True), "-number"]
    detail_template = "memory/conversation.html"
    detail_actions = ["keep", "forget"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Record]:
        return conversations.visible_conversations(reviewer(request)).select_related("project")

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        """Any turn leads to its conversation."""
        turns = selectors.visible_records(reviewer(request)).filter(kind=Kind.CONVERSATION)
        try:
            return turns.filter(id=object_id, is_withheld=False).first()
        except ValidationError:
            return None

    @admin.display(description="Begins with")
    def opening(self, first: Record) -> str:
        return first.headline

    @admin.display(description="Editor")
    def editor(self, first: Record) -> str:
        return first.migration_source

    @admin.display(description="Turns")
    def turns(self, first: Any) -> int:
        return int(first.length)

    @admin.display(description="Began", ordering="occurred_at")
    def began(self, first: Record) -> str:
        return when(first.occurred_at)

    def get_detail(self, request: HttpRequest, row: Record) -> dict[str, Any]:
        turns = conversations.turns_beside(row)
        own_page = turns.filter(number__lt=row.number).count() // TURNS_A_PAGE + 1
        page = Paginator(turns, TURNS_A_PAGE).get_page(request.GET.get("page", own_page))
        made = Record.objects.listed().filter(namespace=row.namespace)
        kept = defaultdict(list)
        for record in made.filter(kept_from__in=[turn.first_revision_id for turn in page]):
            kept[record.kept_from].append(record)
        return {
            "title": "Conversation",
            "page": page,
            "turns": [(turn, kept[turn.first_revision_id]) for turn in page],
            "kinds": conversations.KEPT_AS,
        }

    def keep(self, request: HttpRequest, row: Record) -> HttpResponse:
        given = {name: request.POST.get(name, "") for name in Keeping.model_fields}
        caller, args = reviewer(request), Keeping.parse(given)
        turn = selectors.get_record(caller, args.target)
        text = args.text.replace("\r\n", "\n")
        written = conversations.keep_as(caller, turn, args.kind, args.title, text)
        report(request, f"Kept as {written.record.label}.", written.warnings)
        return redirect("admin:memory_record_change", written.record.id)

    def forget(self, request: HttpRequest, row: Record) -> HttpResponse:
        arguments = {"action": "forget", "pid": row.pid, "conversation": str(row.id), "wait": 1}
        answer = call_verb(reviewer(request), "prism_conversations", arguments)
        is_done = "forgotten" in answer
        messages.success(request, "Forgot it, for good." if is_done else "It is being forgotten.")
        return redirect(self.list_url)
