"""The review UI's pages for projects."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, get_args
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

from prism_core.admin_base import Menu, ReadOnlyAdmin, page
from prism_core.admin_forms import VerbForm
from prism_core.authentication import reviewer
from prism_core.caller import Caller
from prism_core.dispatch import call_verb
from prism_core.jobs import await_answer, dismiss_failures
from prism_core.models import Job
from prism_host.local.checkouts.five_facts import check
from prism_host.local.checkouts.identity import folders_of
from prism_host.local.home import machine_name, project_root
from prism_host.local.verbs import upkeep
from prism_host.protocol.errors import PrismError
from prism_host.protocol.projects import (
    PID,
    CloneArguments,
    CreateArguments,
    DestroyArguments,
    ProjectType,
    SyncArguments,
)
from projects import hooks, presence, tasks
from projects.models import Project
from projects.places import on_server
from projects.schemas import ProjectWithCheckouts, contents_of
from projects.selectors import project_choices
from projects.services import disk
from projects.services.lifecycle import repair_project


class ProjectFilter(admin.SimpleListFilter):
    """`?project=PID`, for any model that has a `project`."""

    title = "project"
    parameter_name = "project"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return project_choices(reviewer(request))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(project__pid=self.value()) if self.value() else queryset


class InProjectAdmin(ReadOnlyAdmin):
    """A list whose `project` column tells two projects of one name apart."""

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        names = dict(project_choices(reviewer(request)))

        @admin.display(description="Project", ordering="project__name")
        def project_name(row: Any) -> str:
            return names.get(row.project.pid, row.project.name) if row.project else "Personal"

        return [project_name if each == "project" else each for each in self.list_display]


_TYPES = [(name, name.capitalize()) for name in get_args(ProjectType)]


class CloneForm(VerbForm):
    prefix = "clone"

    github_repo = forms.CharField(
        label="Git address",
        widget=forms.TextInput({"placeholder": "git@github.com:you/project.git"}),
    )
    name = forms.CharField(required=False, help_text="By default, the repository's.")
    branch = forms.CharField(required=False, help_text="By default, its main one.")
    private = forms.BooleanField(required=False, label="Private: change no tracked file")


class CreateForm(VerbForm):
    prefix = "create"

    name = forms.CharField()
    project_dir = forms.CharField(
        label="Folder",
        required=False,
        help_text="By default, a new one. One that exists is adopted.",
    )
    ptype = forms.ChoiceField(label="Type", choices=_TYPES)


# For each of the five facts: its name, and what is said when it holds and when it does not.
_WORDS = {
    "dir_exists": ("Folder", "Exists", "Is missing"),
    "git_repo": ("Git", "Is in order", "Is no longer a repository"),
    "pid_exists": ("PID", "Is known to this server", "Is not known to this server"),
    "allowlisted": ("Allowlist", "Lets agents work in the folder", "Does not list the folder"),
    "bios_synced": ("Instructions", "Are in sync", "Are out of sync"),
}


@dataclass(frozen=True)
class Fact:
    name: str
    holds: bool
    explanation: str


@dataclass(frozen=True)
class Overview:
    project: Project
    # None if it was never on this machine, which is no fault: the facts then go unchecked.
    folder: str | None
    facts: list[Fact]
    online: list[presence.Presence]

    @property
    def is_whole(self) -> bool:
        return all(fact.holds for fact in self.facts)


def overviews(caller: Caller, projects: Iterable[Project]) -> list[Overview]:
    """Prefetch the projects' checkouts, and this makes no query."""
    projects = list(projects)
    online = presence.online({project.pid for project in projects})
    return [
        overview_of(caller, project, [each for each in online if each.pid == project.pid])
        for project in projects
    ]


def overview_of(caller: Caller, project: Project, online: list[presence.Presence]) -> Overview:
    known = ProjectWithCheckouts.of(project)
    folder = next(iter(folders_of(known, on_server(caller)[1])), None)
    if folder is None:
        return Overview(project, None, [], online)
    invariant = check(known, folder).model_dump()
    facts = [
        Fact(name, invariant[field], held if invariant[field] else broken)
        for field, (name, held, broken) in _WORDS.items()
    ]
    return Overview(project, str(folder), facts, online)


RECENT_JOBS = 5
PATIENCE_SECONDS = 10


class StandingFilter(admin.SimpleListFilter):
    title = "standing"
    parameter_name = "show"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("destroyed", "Destroyed")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Project]) -> QuerySet[Project]:
        return queryset.filter(archived_at__isnull=not self.value())


@admin.register(Project)
class ProjectAdmin(ReadOnlyAdmin):
    menu = Menu("Memory", "folder", position=10, key="p")
    when_empty = "Add a project here, or run `prism clone ADDRESS` on any machine."
    list_display = ["name", "pid", "five_facts", "machines", "created"]
    list_filter = [StandingFilter, "ptype"]
    search_fields = ["name", "pid", "former_names"]
    change_list_template = "projects/list.html"
    detail_template = "projects/project.html"
    detail_actions = ["repair", "overwrite", "destroy", "restore"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Project]:
        return Project.objects.prefetch_related("checkouts")

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        """By its PID too, which is all that jobs and verbs know of it."""
        return super().get_object(request, object_id, "pid" if PID.fullmatch(object_id) else None)

    @admin.display(description="On this machine")
    def five_facts(self, project: Project) -> str:
        overview = overview_of(Caller.on_server(), project, online=[])
        return render_to_string("projects/five_facts.html", {"overview": overview})

    def machines(self, project: Project) -> str:
        return ", ".join(sorted({checkout.machine for checkout in project.checkouts.all()}))

    def get_detail(self, request: HttpRequest, row: Project) -> dict[str, Any]:
        jobs = Job.objects.filter(pid=row.pid, kind__startswith="project.")
        standing = {} if row.archived_at else _standing(reviewer(request), row)
        if standing and (path := request.GET.get("why", "").strip()):
            standing |= _story(reviewer(request), row, path)
        return standing | {
            "overview": overviews(reviewer(request), [row])[0],
            "machine": machine_name(),
            "counts": contents_of(row),
            "pending": sum(hooks.count_pending(row)),
            "jobs": jobs[:RECENT_JOBS],
        }

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        caller, way = reviewer(request), request.POST.get("way")
        failed = _failed_job(request)
        given = {failed.kind: failed.parameters} if failed else {}
        clone = CloneForm(
            request.POST if way == "clone" else None, initial=given.get(tasks.clone.name)
        )
        create = CreateForm(
            request.POST if way == "create" else None, initial=given.get(tasks.create.name)
        )
        if failed and (clone.is_valid() or create.is_valid()):
            dismiss_failures(caller, [failed])
        error = None
        try:
            if clone.is_valid():
                return _follow(
                    request, lambda: disk.clone(caller, CloneArguments.parse(clone.arguments))
                )
            if create.is_valid():
                return _follow(
                    request, lambda: disk.create(caller, CreateArguments.parse(create.arguments))
                )
        except PrismError as refusal:
            error = refusal
        place = {"machine": machine_name(), "root": project_root()}
        return page(
            request,
            "projects/add.html",
            "Add a project",
            clone=clone,
            create=create,
            error=error,
            **place,
        )

    def repair(self, request: HttpRequest, project: Project) -> HttpResponse:
        return _follow(request, lambda: repair_project(reviewer(request), project))

    def overwrite(self, request: HttpRequest, project: Project) -> HttpResponse:
        arguments = SyncArguments(pid=project.pid, force=True)
        return _follow(request, lambda: disk.sync_bios(reviewer(request), arguments))

    def destroy(self, request: HttpRequest, project: Project) -> HttpResponse:
        arguments = DestroyArguments(pid=project.pid)
        return _follow(request, lambda: disk.destroy(reviewer(request), arguments))

    def restore(self, request: HttpRequest, project: Project) -> None:
        answer = upkeep.restore(*on_server(reviewer(request)), {"pid": project.pid})
        for warning in answer["warnings"]:
            messages.warning(request, warning)
        messages.success(request, f"Restored {project.name}, with its records.")


def _standing(caller: Caller, project: Project) -> dict[str, Any]:
    """Where things stand. The briefing is asked for under no name, so nobody comes online."""
    briefing = call_verb(caller, "prism_briefing", {"pid": project.pid})
    context = {"briefing": json.dumps(briefing, indent=2, ensure_ascii=False)}
    for part in hooks.page_context(caller, project):
        context |= part
    return context


def _story(caller: Caller, project: Project, path: str) -> dict[str, Any]:
    try:
        story = call_verb(caller, "prism_why", {"pid": project.pid, "path": path})
    except PrismError as refusal:
        return {"story_error": refusal}
    return {"story": story}


def _failed_job(request: HttpRequest) -> Job | None:
    """The one whose form is being filled in again."""
    try:
        return Job.objects.filter(id=UUID(request.GET.get("job", ""))).first()
    except ValueError:
        return None


def _follow(request: HttpRequest, start: Callable[[], Job]) -> HttpResponse:
    """Show a clone's progress. Other work is brief: wait for it, and go to its project."""
    caller = reviewer(request)
    with transaction.atomic():
        job = start()
    progress = redirect("admin:prism_core_job_change", job.id)
    if job.kind == tasks.clone.name:
        return progress
    try:
        answer = await_answer(caller, job.id, PATIENCE_SECONDS)
    except PrismError:
        # The person is about to read why, so it need not wait on the home page too.
        dismiss_failures(caller, [job])
        raise
    if "job_id" in answer:
        return progress
    synced = answer.get("sync_result", answer)
    problems = [*answer.get("warnings", []), *synced.get("reasons", {}).values()]
    for problem in problems:
        messages.warning(request, problem)
    for name, copy in synced.get("copies", {}).items():
        messages.warning(request, f"Your {name} is kept as {copy}.")
    if not problems:
        messages.success(request, "Done.")
    return redirect("admin:projects_project_change", answer["pid"])
