"""A project's own row, from its creation to its archiving and back."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from prism_core.caller import Caller, Role
from prism_core.database import lock_until_commit
from prism_core.models import Job
from prism_core.services.audit import audit
from prism_host.local.checkouts.identity import folders_of
from prism_host.local.home import machine_name, project_root
from prism_host.protocol.errors import ConflictError, InvalidError
from prism_host.protocol.projects import BootstrapArguments, CloneArguments, check_project_name
from projects import hooks, selectors
from projects.models import Checkout, Project
from projects.places import on_server
from projects.schemas import ProjectWithCheckouts
from projects.services import disk


def lock_projects() -> None:
    """Take the turn to decide whether a project is new, until the transaction ends."""
    lock_until_commit("projects")


@transaction.atomic
def create_project(caller: Caller, *, name: str, ptype: str = "application") -> Project:
    """Make a project without a folder, or return the one that already has this name."""
    caller.require_untied("Creating a project")
    lock_projects()
    existing = selectors.visible_projects(caller).filter(name=name).first()
    return existing or add_project(caller, name=name, ptype=ptype)


@transaction.atomic
def add_project(caller: Caller, **fields: Any) -> Project:
    caller.require_untied("Creating a project")
    signature = {key: value for key, value in caller.signature.items() if key != "persona"}
    project = Project.objects.create(**signature, **fields)
    _announce(caller, "project.create", project)
    return project


@transaction.atomic
def rename_project(
    caller: Caller, project: Project, name: str, former_names: list[str] | None = None
) -> Project:
    """Its former names go on resolving, and its folder stays where it is."""
    project.refresh_from_db(from_queryset=Project.objects.select_for_update(no_key=True))
    held = [*project.former_names, project.name]
    former = [each for each in held if each != name] if former_names is None else former_names
    if (name, former) == (project.name, project.former_names):
        return project
    caller.require(Role.OPERATOR, "Renaming a project")
    for new in {name, *former}.difference(held):
        caller.require_untied("Giving a project a new name")
        _require_free_name(caller, project, new)
    return change_project(caller, project, "project.rename", name=name, former_names=former)


@transaction.atomic
def archive_project(caller: Caller, project: Project) -> Project:
    """Hide the project and its records. Its checkouts stay known, for a restore."""
    caller.require_untied("Destroying a project")
    project.checkpoints.all().delete()
    return change_project(caller, project, "project.archive", archived_at=timezone.now())


@transaction.atomic
def restore_project(caller: Caller, project: Project) -> Project:
    caller.require(Role.OPERATOR, "Restoring a project")
    lock_projects()
    taken = Checkout.objects.filter(
        machine=OuterRef("machine"),
        project_dir=OuterRef("project_dir"),
        project__archived_at=None,
    )
    project.checkouts.filter(Exists(taken)).delete()
    return change_project(caller, project, "project.restore", archived_at=None)


def change_project(caller: Caller, project: Project, action: str, **fields: Any) -> Project:
    for field, value in fields.items():
        setattr(project, field, value)
    project.save(update_fields=list(fields))
    _announce(caller, action, project)
    return project


def _require_free_name(caller: Caller, project: Project, name: str) -> None:
    try:
        check_project_name(name)
    except ValueError as error:
        raise InvalidError(
            "invalid_name", f"{name!r} cannot name a project: {error}.", "Choose another name."
        ) from None
    others = selectors.visible_projects(caller).exclude(id=project.id)
    if namesake := others.filter(name__iexact=name).first():
        raise ConflictError(
            "name_taken", f"{namesake.pid} is called {namesake.name}.", "Choose another name."
        )


def _announce(caller: Caller, action: str, project: Project) -> None:
    audit(caller, action, [project], project.pid)
    hooks.project_changed(caller, project)


def repair_project(caller: Caller, project: Project) -> Job:
    """Make the project whole on the server's machine, cloning or making its folder if need be."""
    known = folders_of(ProjectWithCheckouts.of(project), on_server(caller)[1])
    folder = known[0] if known else project_root() / project.name
    place = {"name": project.name, "project_dir": str(folder)}
    if project.remote and not (known and folder.exists()):
        return disk.clone(caller, CloneArguments.parse(place | {"github_repo": project.remote}))
    # Its files are on another machine, and there is nowhere to fetch them from.
    if not known and project.checkouts.exists():
        raise ConflictError(
            "checkout_not_found",
            f"{project.name} has no git address, and no folder of its own on {machine_name()}.",
            f"Copy its folder, with its PRISM.md, to {folder}.",
        )
    return disk.bootstrap(caller, BootstrapArguments.parse(place))
