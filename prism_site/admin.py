"""The audit log's pages. Its rows hold only ids, so the names come from every app when shown."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from memory.selectors import labelled, visible_records
from migration.selectors import visible_plans
from prism_core.admin_base import Menu, ReadOnlyAdmin
from prism_core.authentication import reviewer
from prism_core.caller import Caller
from prism_core.models import AuditEvent, Job, Token
from projects.models import Checkout, Persona, Project
from projects.selectors import project_choices, visible_projects
from trigraph.models import Alias, AliasCandidate, FactCandidate
from trigraph.selectors import visible_entities

MOST_LISTED = 4
MOST_ON_ITS_PAGE = 200
_MOST_WORDS = 8
_MOST_FOUND = 2000


@dataclass(frozen=True)
class Nameable:
    """Rows that an event may be about. Each goes by its `str`."""

    rows: QuerySet[Any]
    # The field that a search looks in.
    field: str
    # The id of the row on whose page it is shown, and that page's model, if not its own.
    shown_on: Callable[[Any], UUID] = lambda row: row.id
    page: str = ""

    def links(self, ids: Iterable[UUID]) -> dict[UUID, tuple[str, str]]:
        meta = self.rows.model._meta
        view = f"admin:{self.page or f'{meta.app_label}_{meta.model_name}'}_change"
        rows = self.rows.filter(id__in=ids)
        return {row.id: (str(row), reverse(view, args=[self.shown_on(row)])) for row in rows}

    def named(self, word: str) -> QuerySet[Any]:
        return self.rows.filter(**{f"{self.field}__icontains": word})


def _nameables(caller: Caller) -> list[Nameable]:
    """What a destroyed project held stays out of sight."""
    entities, projects = visible_entities(caller), visible_projects(caller)
    return [
        Nameable(Token.objects.all(), "name"),
        Nameable(Job.objects.all(), "kind"),
        Nameable(Project.objects.all(), "name"),
        Nameable(visible_records(caller), "title"),
        Nameable(entities, "terms__text"),
        Nameable(visible_plans(caller).select_related("project"), "source"),
        *(
            Nameable(
                model._default_manager.filter(project__in=projects),
                field,
                lambda row: row.project_id,
                "projects_project",
            )
            for model, field in ((Checkout, "project_dir"), (Persona, "name"))
        ),
        *(
            Nameable(
                model._default_manager.filter(entity__in=entities).select_related("entity"),
                field,
                lambda row: row.entity_id,
                "trigraph_entity",
            )
            for model, field in (
                (Alias, "surface_form"),
                (AliasCandidate, "surface_form"),
                (FactCandidate, "entity__key"),
            )
        ),
    ]


def _name_targets(caller: Caller, events: Sequence[Any], most: int) -> None:
    """Give each event its `links` and `project`, in a number of queries that does not grow."""
    ids = {target for event in events for target in event.targets[:most]}
    links = {key: link for each in _nameables(caller) for key, link in each.links(ids).items()}
    # Those that are in use are told apart from their namesakes.
    projects = dict(Project.objects.values_list("pid", "name")) | dict(project_choices(caller))
    for event in events:
        found = [links[target] for target in event.targets[:most] if target in links]
        # Two revisions of one record mostly have one name. The newer comes first.
        event.links = [(name, dict(reversed(found))[name]) for name in dict(found)]
        event.more = len(event.targets[most:])
        event.project = projects.get(event.pid)


def _about(caller: Caller, word: str) -> Q:
    found = Q(pid__in=Project.objects.filter(name__icontains=word).values("pid"))
    for field in ("action", "pid", "author", "request_id", "targets"):
        found |= Q(**{f"{field}__icontains": word})
    records = labelled(visible_records(caller), word)
    for rows in (records, *(each.named(word) for each in _nameables(caller))):
        found |= Q(targets__overlap=ArraySubquery(rows.order_by("-id").values("id")[:_MOST_FOUND]))
    return found


@admin.register(AuditEvent)
class AuditEventAdmin(ReadOnlyAdmin):
    menu = Menu("Server", "receipt_long", "Audit log", position=30)
    when_empty = "Every change is listed here, with who made it."
    list_display = ["action", "about", "in_project", "author", "machine", "time"]
    list_filter = ["action"]
    search_fields = ["action"]
    search_help_text = "An action, a name or a label"
    detail_template = "prism_core/audit_event.html"

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        _name_targets(reviewer(request), list(listing.result_list), MOST_LISTED)
        return listing

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[AuditEvent], search_term: str
    ) -> tuple[QuerySet[AuditEvent], bool]:
        words = search_term.split()[:_MOST_WORDS]
        return queryset.filter(*(_about(reviewer(request), word) for word in words)), False

    def get_detail(self, request: HttpRequest, row: AuditEvent) -> dict[str, Any]:
        _name_targets(reviewer(request), [row], MOST_ON_ITS_PAGE)
        return {"title": row.action, "about": self.about(row), "project": self.in_project(row)}

    def about(self, event: Any) -> str:
        context = {"links": event.links, "more": event.more}
        return render_to_string("prism_core/audit_links.html", context)

    @admin.display(description="Project", ordering="pid")
    def in_project(self, event: Any) -> str:
        if event.project is None:
            return str(event.pid)
        link = (event.project, reverse("admin:projects_project_change", args=[event.pid]))
        return render_to_string("prism_core/audit_links.html", {"links": [link]})

    @admin.display(ordering="created_at")
    def time(self, event: AuditEvent) -> str:
        return f"{timezone.localtime(event.created_at):%Y-%m-%d %H:%M:%S}"
