"""Rows that wait for a person's decision, cleared by key or by click, singly or in bulk."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect
from django.utils.text import Truncator

from prism_core.admin_base import Need, ReadOnlyAdmin, fingerprint, page, require_as_seen
from prism_core.admin_hints import error_on_page
from prism_host.protocol.errors import PrismError

_MOST_REASONS = 3


@dataclass(frozen=True)
class Decision:
    name: str
    label: str
    key: str
    # What is reported afterwards, such as "Promoted".
    outcome: str
    tone: Literal["primary", "plain", "danger"] = "plain"


class QueueAdmin(ReadOnlyAdmin):
    """A subclass says which rows wait, how one looks, and what each decision does."""

    list_per_page = 25

    # Shows one `item` of `present`. It extends review/queue_item.html.
    item_template: str
    # Stands above the queue.
    intro_template: str | None = None
    need_title: str
    decisions: Sequence[Decision]
    # Those that need typing or suit only some items, whose template draws their buttons.
    own_decisions: Sequence[Decision] = ()
    # What can still be done with a row that was decided.
    second_thoughts: Sequence[Decision] = ()
    # The lookup by which `?project=PID` narrows the queue, if its rows belong to projects.
    pid_lookup: str | None = None

    def waiting(self, request: HttpRequest) -> QuerySet[Any]:
        """In the order in which they come up."""
        raise NotImplementedError

    def decided(self, request: HttpRequest) -> QuerySet[Any]:
        raise NotImplementedError

    def present(self, request: HttpRequest, rows: Sequence[Any]) -> Sequence[Any]:
        """An item with an `id` for each row, in a number of queries that does not grow."""
        raise NotImplementedError

    def decide(self, request: HttpRequest, row: Any, decision: str) -> str:
        """Call the service, and name what was decided. An item's fields are prefixed by its id."""
        raise NotImplementedError

    def get_decidable(self, request: HttpRequest, decision: str) -> QuerySet[Any]:
        """The rows that this decision can be posted for."""
        rows: QuerySet[Any] = self.get_queryset(request)
        return rows

    def get_projects(self, request: HttpRequest) -> Sequence[tuple[str, str]]:
        """The PID and name of each project that the queue can be narrowed to."""
        return []

    def get_need(self, request: HttpRequest) -> Need:
        return Need(self.need_title, self.waiting(request).count(), self.list_url)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if request.method == "POST":
            return self._decide_posted(request)
        shows_decided = request.GET.get("show") == "decided"
        rows = self.decided(request) if shows_decided else self.waiting(request)
        if self.pid_lookup and (pid := request.GET.get("project")):
            rows = rows.filter(**{self.pid_lookup: pid})
        shown = Paginator(rows, self.list_per_page).get_page(request.GET.get("page"))
        items = self.present(request, list(shown))
        return page(
            request,
            "review/queue.html",
            self.title,
            queue=self,
            shows_decided=shows_decided,
            decisions=self.second_thoughts if shows_decided else self.decisions,
            projects=self.get_projects(request),
            page=shown,
            items=items,
            items_as_seen=zip(items, (fingerprint(_state_of(row)) for row in shown), strict=True),
        )

    def change_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect(self.list_url)

    def _decide_posted(self, request: HttpRequest) -> HttpResponse:
        # An item's button posts "promote:ID", and a bulk button "promote" with the ticked ids.
        name, _, single = request.POST.get("decision", "").partition(":")
        offered = (*self.decisions, *self.own_decisions, *self.second_thoughts)
        known = {each.name: each for each in offered}
        if name not in known:
            return HttpResponseBadRequest("This queue has no such decision.")
        ids = _valid_ids([single] if single else request.POST.getlist("selected"))
        rows = self.get_decidable(request, name).filter(id__in=ids).order_by("id")
        done, refused = [], []
        for row in rows:
            try:
                require_as_seen(request, _state_of(row), f"{row.id}-seen")
                done.append(self.decide(request, row, name))
            except PrismError as error:
                refused.append((row, error))
        _summarise(request, known[name], done, refused, gone=len(set(ids)) - len(rows))
        return redirect(request.get_full_path())


def _state_of(row: Model) -> list[Any]:
    """It changes with every decision, so a page that shows an older one decides nothing."""
    return [field.value_from_object(row) for field in row._meta.concrete_fields]


def _summarise(
    request: HttpRequest,
    decision: Decision,
    done: Sequence[str],
    refused: Sequence[tuple[Model, PrismError]],
    gone: int,
) -> None:
    """One message for an action, however many items it had."""
    parts = []
    if done:
        parts.append(f"{decision.outcome}: {done[0] if len(done) == 1 else f'{len(done)} items'}")
    by_reason = defaultdict(list)
    for row, error in refused:
        by_reason[error.code].append((row, error))
    for (row, error), *others in list(by_reason.values())[:_MOST_REASONS]:
        more = f" and {len(others)} more" if others else ""
        parts.append(
            f"Not done for “{Truncator(str(row)).chars(60)}”{more}: {error_on_page(error)}"
        )
    if not parts:
        parts.append("Nothing was selected that is still here.")
    elif gone:
        parts.append(f"No longer here: {gone}")
    level = messages.ERROR if refused else messages.SUCCESS if done else messages.WARNING
    text = " ".join(each.removesuffix(".") + "." for each in parts) if parts[1:] else parts[0]
    messages.add_message(request, level, text)


def _valid_ids(texts: Sequence[str]) -> list[UUID]:
    ids = []
    for text in texts:
        with suppress(ValueError):
            ids.append(UUID(text))
    return ids
