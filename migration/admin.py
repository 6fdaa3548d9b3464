from operator import itemgetter
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.decorators import action

from migration import plans, selectors, services
from migration.models import Change, Plan
from migration.schemas import Preview
from prism_core.admin_base import Menu, page
from prism_core.admin_hints import error_on_page
from prism_core.authentication import reviewer
from prism_core.caller import Caller
from prism_core.dispatch import call_verb
from prism_core.models import Job
from prism_host.local.snapshots.folders import take_zip_snapshot
from prism_host.protocol.arguments import Arguments
from prism_host.protocol.errors import PrismError
from projects.admin import InProjectAdmin, ProjectFilter
from projects.selectors import get_project, project_choices


class UploadForm(forms.Form):
    method = forms.ChoiceField(
        label="It holds",
        choices={"dfw": "A DFW project, its vault, or both", "folder": "Documents or ADRs"},
    )
    archive = forms.FileField(label="Zip file", widget=forms.FileInput({"accept": ".zip"}))

    def __init__(self, caller: Caller, *args: Any) -> None:
        super().__init__(*args)
        self.fields["project"] = forms.ChoiceField(choices=project_choices(caller))
        self.order_fields(["project"])


ROWS_A_PAGE = 200


class Ticks(Arguments):
    """The items that one page showed, and those of them that are ticked."""

    shown: list[UUID]
    ticked: list[UUID]


@admin.register(Plan)
class PlanAdmin(InProjectAdmin):
    menu = Menu("Memory", "upload_file")
    when_empty = "Nothing has been imported yet. Run `prism ingest docs`, or upload a zip."
    list_display = ["source", "project", "method", "status", "author", "created"]
    list_filter = [ProjectFilter, "method", "status"]
    list_select_related = ["project"]
    search_fields = ["source", "legacy_pid"]
    actions_list = ["upload"]
    detail_template = "migration/plan.html"
    detail_actions = ["save_ticks", "tick_all", "tick_none", "apply", "undo", "unfollow"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Plan]:
        return selectors.visible_plans(reviewer(request))

    @action(description="Import a zip", url_path="upload")  # type: ignore[untyped-decorator]
    def upload(self, request: HttpRequest) -> HttpResponse:
        caller = reviewer(request)
        form = UploadForm(caller, request.POST or None, request.FILES or None)
        if form.is_valid():
            pid, method, archive = itemgetter("project", "method", "archive")(form.cleaned_data)
            project, name = get_project(caller, pid), archive.name.removesuffix(".zip")
            try:
                snapshot = take_zip_snapshot(archive, name, method, [project.name])
                plan = services.plan_snapshot(caller, project, snapshot, dry_run=True)
            except PrismError as error:
                form.add_error("archive", error_on_page(error))
            else:
                return redirect("admin:migration_plan_change", plan.id)
        return page(request, "migration/upload.html", "Import a zip", form=form)

    def get_detail(self, request: HttpRequest, row: Plan) -> dict[str, Any]:
        job = Job.objects.filter(pid=row.project.pid, parameters__plan_id=str(row.id)).first()
        is_working = bool(job and not job.finished_at)
        is_waiting = row.status == Plan.Status.PREVIEWED and not is_working
        has_work = row.items.exclude(change=Change.UNCHANGED).exists()
        is_outdated = is_waiting and plans.importer_of(row).is_outdated(row)
        items = Paginator(selectors.items_to_show(row), ROWS_A_PAGE)
        return {
            "summary": Preview.of(reviewer(request), row),
            "items": items.get_page(request.GET.get("page")),
            "job": job,
            "is_working": is_working,
            "is_open": is_waiting and has_work and not is_outdated,
            "is_empty": is_waiting and not has_work,
            "is_outdated": is_outdated,
            "can_follow": bool(row.details.get("path")),
            "is_followed": services.is_followed(row),
            "kept": plans.kept_items(row),
        }

    def save_ticks(self, request: HttpRequest, plan: Plan) -> HttpResponse:
        """Turning the page saves them too."""
        ticks = Ticks.parse({name: request.POST.getlist(name) for name in Ticks.model_fields})
        plans.tick_items(reviewer(request), plan, ticks.shown, ticks.ticked)
        return redirect(request.get_full_path())

    def tick_all(self, request: HttpRequest, plan: Plan) -> None:
        everything = list(plan.items.values_list("id", flat=True))
        plans.tick_items(reviewer(request), plan, everything, everything)

    def tick_none(self, request: HttpRequest, plan: Plan) -> None:
        changes = plan.items.exclude(change=Change.UNCHANGED).values_list("id", flat=True)
        plans.tick_items(reviewer(request), plan, list(changes), [])

    def apply(self, request: HttpRequest, plan: Plan) -> None:
        self.save_ticks(request, plan)
        self._call(request, plan, "apply", follow="follow" in request.POST)

    def undo(self, request: HttpRequest, plan: Plan) -> None:
        self._call(request, plan, "undo")

    def unfollow(self, request: HttpRequest, plan: Plan) -> None:
        self._call(request, plan, "unfollow")
        messages.success(request, "It is no longer followed.")

    def _call(self, request: HttpRequest, plan: Plan, wanted: str, **options: bool) -> None:
        arguments = {"action": wanted, "plan_id": plan.id, "wait": 0, **options}
        call_verb(reviewer(request), "prism_import", arguments)
