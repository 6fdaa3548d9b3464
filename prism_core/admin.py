from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.utils import timezone

from prism_core import jobs, selectors
from prism_core.admin_base import Menu, Need, ReadOnlyAdmin, page
from prism_core.authentication import reviewer
from prism_core.caller import Role
from prism_core.jobs import dismiss_failures
from prism_core.models import AuditEvent, Job, Token
from prism_core.services import tokens
from prism_core.templatetags.review import badge, when

# Accounts follow from operators' tokens, so there is nothing to manage here.
admin.site.unregister([Group, User])
admin.site.disable_action("delete_selected")


@admin.register(Token)
class TokenAdmin(ReadOnlyAdmin):
    menu = Menu("Server", "key", position=20)
    when_empty = "Make one with `prism token create NAME --role agent`."
    list_display = ["name", "role", "pid", "state", "last_used", "created"]
    list_filter = ["role", ("revoked_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "pid"]
    actions = ["revoke"]
    detail_template = "prism_core/token.html"
    detail_actions = ["revoke_one"]

    def state(self, token: Token) -> str:
        return badge("revoked" if token.revoked_at else "active")

    @admin.display(ordering="last_used_at")
    def last_used(self, token: Token) -> str:
        return when(token.last_used_at) or "never"

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, queryset: QuerySet[Token]) -> HttpResponse | None:
        active = list(queryset.filter(revoked_at=None))
        own = (reviewer(request).name, Role.OPERATOR)
        spared = [t for t in active if (t.name, t.role) == own or tokens.is_servers_own(t)]
        chosen = [token for token in active if token not in spared]
        if "confirmed" not in request.POST:
            title = f"Revoke {len(chosen)} token{pluralize(len(chosen))}?"
            return page(
                request, "prism_core/revoke_tokens.html", title, tokens=chosen, spared=spared
            )
        for token in chosen:
            tokens.revoke_tokens(reviewer(request), str(token.id))
        messages.success(request, f"Revoked {', '.join(t.name for t in chosen) or 'nothing'}.")
        return None

    def revoke_one(self, request: HttpRequest, token: Token) -> None:
        tokens.revoke_tokens(reviewer(request), str(token.id))
        messages.success(request, f"Revoked {token.name}.")


class AttentionFilter(admin.SimpleListFilter):
    title = "attention"
    parameter_name = "needs"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("me", "Failed, and not dismissed")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Job]) -> QuerySet[Job]:
        return queryset & selectors.unseen_failures(reviewer(request)) if self.value() else queryset


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    menu = Menu("Server", "manufacturing", position=10, key="j")
    when_empty = "Clones, imports and indexing show here as they run."
    list_display = ["kind", "state", "outcome", "pid", "author", "created"]
    list_filter = [AttentionFilter, "status", "kind"]
    search_fields = ["id", "kind", "pid", "author"]
    actions = ["dismiss"]
    detail_template = "prism_core/job.html"
    detail_actions = ["dismiss_one"]

    def get_need(self, request: HttpRequest) -> Need:
        failures = selectors.unseen_failures(reviewer(request))
        return Need("Failed jobs", failures.count(), f"{self.list_url}?needs=me")

    def get_detail(self, request: HttpRequest, row: Job) -> dict[str, Any]:
        result = jobs.describe(reviewer(request), row).result or {}
        return {"title": row.kind, "result": result, "pid": result.get("pid") or row.pid}

    @admin.display(description="Status", ordering="status")
    def state(self, job: Job) -> str:
        return badge("dismissed" if job.dismissed_at else job.status)

    def outcome(self, job: Job) -> str:
        if job.error:
            return str(job.error["message"])
        return f"{job.done:,} of {job.total:,}" if job.total else ""

    @admin.action(description="Dismiss the failure")
    def dismiss(self, request: HttpRequest, queryset: QuerySet[Job]) -> None:
        count = dismiss_failures(reviewer(request), queryset)
        messages.success(request, f"Dismissed {count} failed job{pluralize(count)}.")

    def dismiss_one(self, request: HttpRequest, job: Job) -> None:
        self.dismiss(request, Job.objects.filter(id=job.id))


@admin.register(AuditEvent)
class AuditEventAdmin(ReadOnlyAdmin):
    menu = Menu("Server", "receipt_long", "Audit log", position=30)
    when_empty = "Every change is listed here, with who made it."
    list_display = ["action", "pid", "author", "machine", "time"]
    readonly_fields = ["time"]
    list_filter = ["action"]
    search_fields = ["pid", "author", "request_id", "targets"]

    @admin.display(ordering="created_at")
    def time(self, event: AuditEvent) -> str:
        return f"{timezone.localtime(event.created_at):%Y-%m-%d %H:%M:%S}"
