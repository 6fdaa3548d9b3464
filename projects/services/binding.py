"""Giving a folder its project: a known one, or a new one."""

from dataclasses import dataclass

from django.db import transaction

from prism_core.caller import Caller
from prism_core.services.audit import audit
from prism_host.contract.arguments import Arguments, Name
from prism_host.contract.errors import ConflictError
from prism_host.contract.projects import (
    DEFAULT_PERSONA,
    ProjectType,
    Strategy,
    Survey,
    as_project_name,
)
from prism_host.workspace.addresses import Address
from projects import matching, selectors
from projects.models import Checkout, Project
from projects.services.lifecycle import add_project, change_project, lock_projects

_FITS: dict[Strategy, str] = {
    "create": "is empty",
    "bind": "has files, and no PID",
    "register": "has a PID that this server does not know",
    "join": "belongs to a known project",
}


class Binding(Arguments):
    survey: Survey
    strategy: Strategy | None = None
    is_empty: bool = False
    ptype: ProjectType = "application"
    persona: Name = DEFAULT_PERSONA
    private: bool = False
    commit: Name | None = None


@dataclass(frozen=True)
class Bound:
    project: Project
    strategy: Strategy
    private: bool
    warnings: list[str]


@transaction.atomic
def bind_folder(caller: Caller, binding: Binding) -> Bound:
    """Safe to repeat: a folder that belongs to a project joins it, whatever was asked for."""
    lock_projects()
    survey = binding.survey
    remote = {
        "remote": str(Address(survey.remote)) if survey.remote else "",
        "remote_key": matching.remote_key(survey),
    }
    strategy: Strategy = "join"
    if project := matching.recognise(caller, survey, is_empty=binding.is_empty):
        if survey.remote and not project.remote:
            change_project(caller, project, "project.set_remote", **remote)
    else:
        # Before the strategy, whose error would tell whether the folder's PID exists.
        caller.require_untied("Creating a project")
        strategy = _strategy_for_new(binding)
        kept_pid = {"pid": survey.claimed_pid} if strategy == "register" else {}
        name = as_project_name(survey.name)
        details = {"name": name, "ptype": binding.ptype, "persona": binding.persona}
        project = add_project(caller, **details, **remote, **kept_pid)
    checkout = _save_checkout(caller, project, binding)
    return Bound(project, strategy, checkout.private, _warnings(caller, project, survey))


def _strategy_for_new(binding: Binding) -> Strategy:
    claimed, asked = binding.survey.claimed_pid, binding.strategy
    # A destroyed project keeps its PID, so that it can be restored.
    if claimed and not Project.objects.filter(pid=claimed).exists():
        detected: Strategy = "register"
    else:
        detected = "create" if binding.is_empty and asked != "bind" else "bind"
    if asked and asked != detected:
        raise ConflictError(
            "wrong_strategy",
            f"{asked} is for a folder that {_FITS[asked]}, and this one {_FITS[detected]}.",
            f"Use {detected}, or leave strategy out.",
        )
    return detected


def _save_checkout(caller: Caller, project: Project, binding: Binding) -> Checkout:
    survey = binding.survey
    place = {"machine": caller.origin.machine or "", "project_dir": survey.project_dir}
    earlier = Checkout.objects.filter(**place, project__in=selectors.visible_projects(caller))
    earlier.exclude(project=project).delete()
    checkout = earlier.first() or Checkout(
        project=project, **caller.signature | place | {"branch": ""}
    )
    # A new clone of a private project is private, unless the project's files were committed to it.
    kin = earlier if earlier.exists() else project.checkouts.all()
    inherits = not survey.claimed_pid and kin.filter(private=True).exists()
    state = {
        "is_repository": survey.is_repository,
        "private": survey.is_repository and (binding.private or inherits),
        "commit": binding.commit or "",
    }
    if not earlier.filter(**state).exists():
        vars(checkout).update(state)
        checkout.save()
        audit(caller, "checkout.add", [checkout], project.pid)
    return checkout


def _warnings(caller: Caller, project: Project, survey: Survey) -> list[str]:
    warnings = []
    if survey.claimed_pid not in (None, project.pid):
        warnings.append(
            f"The folder named {survey.claimed_pid}, and now belongs to {project.pid}. "
            "An operator can bring a destroyed project back with prism_restore_project."
        )
    if selectors.visible_projects(caller).filter(name=project.name).count() > 1:
        warnings.append(f"Another project has this name, so refer to this one as {project.pid}.")
    return warnings
