from typing import Any
from uuid import uuid4

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize

from prism_core import hooks, jobs, selectors
from prism_core.admin_base import Menu, Need, ReadOnlyAdmin, page
from prism_core.admin_forms import VerbForm, form_page, posted
from prism_core.authentication import reviewer
from prism_core.caller import Role
from prism_core.dispatch import call_verb
from prism_core.jobs import dismiss_failures
from prism_core.models import Job, Token
from prism_core.services import tokens
from prism_core.templatetags.review import badge, when
from prism_host.protocol.errors import ConflictError

# Accounts follow from operators' tokens, so there is nothing to manage here.
admin.site.unregister([Group, User])
admin.site.disable_action("delete_selected")


class TokenForm(VerbForm):
    heading = button = "Make a token"

    name = forms.CharField(
        help_text="Who or what will use it. All that it writes carries this name.",
        widget=forms.TextInput({"autofocus": True}),
    )
    role = forms.ChoiceField(
        choices=[
            (Role.AGENT, "Agent: reads and writes"),
            (Role.READER, "Reader: only reads"),
            (Role.OPERATOR, "Operator: also approves, forgets and manages the server"),
        ]
    )
    # So that reloading the page with the secret makes no second token.
    request_id = forms.CharField(initial=uuid4, widget=forms.HiddenInput, required=False)

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(posted(request))
        projects = [("", "Every project"), *hooks.project_choices(reviewer(request))[0]]
        self.fields["pid"] = forms.ChoiceField(label="Reaches", required=False, choices=projects)


@admin.register(Token)
class TokenAdmin(ReadOnlyAdmin):
    menu = Menu("Server", "key", position=20)
    add_label = TokenForm.heading
    when_empty = "A token lets another machine or program call this server."
    list_display = ["name", "role", "pid", "state", "last_used", "created"]
    list_filter = ["role", ("revoked_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "pid"]
    actions = ["revoke"]
    detail_template = "prism_core/token.html"
    detail_actions = ["revoke_one"]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = TokenForm(request)

        def make() -> HttpResponse:
            arguments = form.arguments | {"action": "create"}
            try:
                made = call_verb(reviewer(request), "prism_token", arguments)
            except ConflictError:
                messages.warning(request, "That token was made already. Its secret is shown once.")
                return redirect(self.list_url)
            # No redirect, which would need the secret to be kept somewhere.
            return page(request, "prism_core/new_token.html", made["name"], made=made)

        return form_page(request, form, make, back=self.list_url)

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
    detail_actions = ["retry", "dismiss_one"]

    def get_need(self, request: HttpRequest) -> Need:
        failures = selectors.unseen_failures(reviewer(request))
        return Need("Failed jobs", failures.count(), f"{self.list_url}?needs=me")

    def get_detail(self, request: HttpRequest, row: Job) -> dict[str, Any]:
        result = jobs.describe(reviewer(request), row).result or {}
        kind = jobs.KINDS.get(row.kind)
        return {
            "title": row.kind,
            "result": result,
            "pid": result.get("pid") or row.pid,
            "can_retry": jobs.can_retry(row),
            "form_name": kind and kind.form,
        }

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

    def retry(self, request: HttpRequest, job: Job) -> HttpResponse:
        return redirect("admin:prism_core_job_change", jobs.retry_job(reviewer(request), job).id)

    def dismiss_one(self, request: HttpRequest, job: Job) -> None:
        self.dismiss(request, Job.objects.filter(id=job.id))
