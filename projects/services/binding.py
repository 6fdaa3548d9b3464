"""Giving a folder its project: a known one, or a new one."""

from dataclasses import dataclass

from django.db import transaction

from prism_core.caller import Caller
from prism_core.services.audit import audit
from prism_host.protocol.arguments import Arguments, Name
from prism_host.protocol.errors import ConflictError
from prism_host.protocol.projects import (
    DEFAULT_PERSONA,
    ProjectType,
    Strategy,
    Survey,
    as_project_name,
)
from projects import matching, selectors
from projects.models import Checkout, Project
from projects.services.lifecycle import add_project, change_project, lock_projects

_FITS: dict[Strategy, str] = {
    "create": "is empty",
    "bind": "has files, and no project",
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
    """Safe to repeat. A folder that belongs to a project joins it, unless `bind` was asked for."""
    lock_projects()
    survey, remotes = binding.survey, matching.remotes_of(binding.survey)
    strategy: Strategy = "join"
    project = matching.recognise(caller, survey, is_empty=binding.is_empty)
    if project and (binding.strategy != "bind" or _was_made_here(caller, project, survey)):
        if not set(remotes) <= set(project.remotes):
            fields = _remote_fields([*project.remotes, *remotes])
            change_project(caller, project, "project.set_remote", **fields)
    else:
        # Before the strategy, whose error would tell whether the folder's PID exists.
        caller.require_untied("Creating a project")
        strategy = _strategy_for_new(binding)
        kept_pid = {"pid": survey.claimed_pid} if strategy == "register" else {}
        name = as_project_name(survey.name)
        details = {"name": name, "ptype": binding.ptype, "persona": binding.persona}
        project = add_project(caller, **details, **_remote_fields(remotes), **kept_pid)
    checkout = _save_checkout(caller, project, binding)
    return Bound(project, strategy, checkout.private, _warnings(caller, project, binding))


def _was_made_here(caller: Caller, project: Project, survey: Survey) -> bool:
    """Then `bind` is being repeated, and a second project would orphan the first."""
    first = project.checkouts.values_list("machine", "project_dir").first()
    return (
        first == (caller.origin.machine or "", survey.project_dir)
        and survey.claimed_pid == project.pid
        and (not survey.remote or matching.shares_remote(project, survey))
    )


def _remote_fields(remotes: list[str]) -> dict[str, object]:
    remote, *others = dict.fromkeys(remotes or [""])
    return {"remote": remote, "other_remotes": others}


def _strategy_for_new(binding: Binding) -> Strategy:
    claimed, asked = binding.survey.claimed_pid, binding.strategy
    # A destroyed project keeps its PID, so that it can be restored.
    if claimed and asked != "bind" and not Project.objects.filter(pid=claimed).exists():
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
    }
    if not earlier.filter(**state).exists():
        vars(checkout).update(state, commit=binding.commit or "")
        checkout.save()
        audit(caller, "checkout.add", [checkout], project.pid)
    return checkout


def _warnings(caller: Caller, project: Project, binding: Binding) -> list[str]:
    warnings, claimed = [], binding.survey.claimed_pid
    if claimed not in (None, project.pid) and binding.strategy != "bind":
        warnings.append(
            f"The folder named {claimed}, and now belongs to {project.pid}. "
            "An operator can bring a destroyed project back with prism_restore_project."
        )
    if selectors.visible_projects(caller).filter(name=project.name).count() > 1:
        warnings.append(f"Another project has this name, so refer to this one as {project.pid}.")
    return warnings
