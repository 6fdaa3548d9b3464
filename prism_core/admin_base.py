"""What every app's pages in the review UI share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from unfold.admin import ModelAdmin

from prism_core.admin_hints import error_on_page
from prism_core.models import Row
from prism_core.templatetags.review import when
from prism_host.protocol.errors import ConflictError, PrismError
from prism_host.protocol.hashing import digest

Group = Literal["", "Review", "Memory", "Server"]


@dataclass(frozen=True)
class Menu:
    """A page's place in the navigation."""

    group: Group
    # The name of a Material Symbol.
    icon: str
    # By default, the model's plural.
    title: str = ""
    position: int = 100
    # What follows `g` on the keyboard.
    key: str = ""


@dataclass(frozen=True)
class Need:
    """Something that waits for the person: a tile on the home page, and a count in the menu."""

    title: str
    count: int
    url: str
    # Sets a part of them apart, such as "1 operator decision".
    alert: str = ""


def page(request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
    return TemplateResponse(
        request, template, admin.site.each_context(request) | {"title": title} | context
    )


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except PrismError as error:
        messages.error(request, error_on_page(error))


def fingerprint(content: Any) -> str:
    """Stands for what a page shows. Its button posts this back, for `require_as_seen`."""
    return digest(json.dumps(content, sort_keys=True, default=str))


def require_as_seen(request: HttpRequest, content: Any, field: str = "seen") -> None:
    """Refuse to act on what has changed since the page was loaded. Hold its lock meanwhile."""
    if request.POST.get(field) not in (None, fingerprint(content)):
        raise ConflictError(
            "changed_since_shown",
            "This has changed since the page was loaded, so nothing was done.",
            "Look at it as it is now, and decide again.",
        )


class ReadOnlyAdmin(ModelAdmin):  # type: ignore[misc]
    """Lists and shows rows. Changes go through actions that call the services, never a raw form."""

    list_per_page = 50
    show_full_result_count = False
    empty_value_display = ""

    menu = Menu("Server", "list")
    change_list_template = "review/list.html"
    # The list's button that leads to `add_view`, if it has one.
    add_label = ""
    # What an empty list says.
    when_empty = "Nothing has been stored here yet."
    # A page of its own for one row, filled by `get_detail`, in place of the list of its fields.
    detail_template: str | None = None
    # Methods `(request, row)` that the buttons of that page post to, by name.
    detail_actions: list[str] = []

    def get_need(self, request: HttpRequest) -> Need | None:
        """The hook by which an app says what waits for the person. Every page asks, so be quick."""
        return None

    def get_detail(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        return {}

    @property
    def title(self) -> str:
        plural = str(self.opts.verbose_name_plural)
        return self.menu.title or plural[:1].upper() + plural[1:]

    @property
    def list_url(self) -> str:
        return reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"title": self.title, **(extra_context or {})})

    def response_action(self, request: HttpRequest, queryset: QuerySet[Model]) -> Any:
        with errors_as_messages(request):
            return super().response_action(request, queryset)
        return redirect(request.get_full_path())

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        if self.detail_template is None:
            return super().change_view(request, object_id, *args, **kwargs)
        row = self.get_object(request, unquote(object_id))
        if row is None:
            messages.warning(request, f"That {self.opts.verbose_name} is not here any more.")
            return redirect(self.list_url)
        if request.method == "POST":
            return self._act(request, row)
        context = {"title": str(row), "row": row} | self.get_detail(request, row)
        return page(request, self.detail_template, **context)

    def _act(self, request: HttpRequest, row: Model) -> HttpResponse:
        action = request.POST.get("action", "")
        if action not in self.detail_actions:
            return HttpResponseBadRequest("This page has no such action.")
        response: HttpResponse | None = None
        with errors_as_messages(request):
            response = getattr(self, action)(request, row)
        return response or redirect(request.path)

    @admin.display(description="Added", ordering="created_at")
    def created(self, row: Row) -> str:
        return when(row.created_at)
