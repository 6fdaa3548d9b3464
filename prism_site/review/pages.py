"""The menu, made from the registered pages, and the home page with what waits on each."""

from dataclasses import dataclass, replace
from typing import Any, get_args

from django.apps import apps
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from prism_core.admin_base import Group, Menu, Need, ReadOnlyAdmin
from prism_core.authentication import reviewer
from projects.admin import overviews
from projects.models import Project
from projects.selectors import visible_projects
from trigraph.models import Event, State
from trigraph.schemas import ChangeOut


@dataclass(frozen=True)
class Entry:
    menu: Menu
    url: str
    need: Need | None = None


def navigation_context(request: HttpRequest) -> dict[str, Any]:
    if not admin.site.has_permission(request):
        return {}
    entries = [
        Entry(Menu("", "home", "Home", position=1, key="h"), reverse("admin:index")),
        Entry(Menu("", "search", "Recall", position=2, key="r"), reverse("recall")),
        *(_entry(request, each) for each in _model_admins()),
    ]
    entries.sort(key=lambda entry: (get_args(Group).index(entry.menu.group), entry.menu.position))
    around = [entry for entry in entries if request.path.startswith(entry.url)]
    current = max(around, key=lambda entry: len(entry.url), default=None)
    return {"entries": entries, "current_entry": current}


def _model_admins() -> list[ReadOnlyAdmin]:
    models = filter(admin.site.is_registered, apps.get_models())
    return [
        each for each in map(admin.site.get_model_admin, models) if isinstance(each, ReadOnlyAdmin)
    ]


def _entry(request: HttpRequest, model_admin: ReadOnlyAdmin) -> Entry:
    menu = replace(model_admin.menu, title=model_admin.title)
    return Entry(menu, model_admin.list_url, model_admin.get_need(request))


MOST_PROJECTS = 12
MOST_CHANGES = 6


def home_context(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    caller = reviewer(request)
    projects = visible_projects(caller)
    needy = [entry for entry in context["entries"] if entry.need]
    return context | {
        "title": "Home",
        "needy": needy,
        "is_clear": not any(entry.need.count for entry in needy),
        "overviews": overviews(caller, projects.prefetch_related("checkouts")[:MOST_PROJECTS]),
        "project_count": projects.count(),
        "changes": _latest_changes(projects),
    }


def _latest_changes(projects: QuerySet[Project]) -> list[ChangeOut]:
    """Of things, and not of records, whose every change of status would crowd them out."""
    states = State.objects.filter(
        entity__project__in=projects, entity__record_id=None, valid_from__lte=timezone.now()
    )
    changed = states.exclude(opened_by__event_type=Event.CREATED).order_by("-valid_from")
    return list(map(ChangeOut.of, changed.select_related("entity", "opened_by")[:MOST_CHANGES]))
