from typing import Any, Self

from prism_core.caller import Caller
from prism_core.schemas import Moment, Result
from prism_host.local.checkouts.five_facts import describe_here
from prism_host.protocol.projects import (
    Adopted,
    Allowed,
    Destroyed,
    Invariant,
    KnownProject,
    Synced,
)
from projects import hooks, presence
from projects.models import Project
from projects.places import on_server


def contents_of(project: Project) -> dict[str, int]:
    return {kind: count for part in hooks.count_contents(project) for kind, count in part.items()}


class ProjectOut(Result):
    pid: str
    name: str
    ptype: str
    persona: str
    former_names: list[str]
    created_at: Moment

    @classmethod
    def of(cls, project: Project) -> Self:
        return cls.model_validate(project, from_attributes=True)


class ProjectWithCheckouts(KnownProject, Result):
    @classmethod
    def of(cls, project: Project, **extra: Any) -> Self:
        checkouts = [vars(checkout) for checkout in project.checkouts.all()]
        known = {
            "remote": project.remote or None,
            "remotes": project.remotes,
            "checkouts": checkouts,
        }
        return cls.model_validate(vars(project) | known | extra)


class ProjectStatus(ProjectWithCheckouts):
    # The machine on which `project_dir` and `invariant` hold.
    machine: str
    project_dir: str | None
    invariant: Invariant
    counts: dict[str, int]
    pending_index: int
    online: list[presence.Presence]

    @classmethod
    def seen_by(cls, caller: Caller, project: Project) -> Self:
        _, working_folder = on_server(caller)
        return cls.of(
            project,
            counts=contents_of(project),
            pending_index=sum(hooks.count_pending(project)),
            online=presence.online({project.pid}),
            **describe_here(ProjectWithCheckouts.of(project), working_folder),
        )


class AdoptedOut(Adopted, Result):
    pass


class AllowedOut(Allowed, Result):
    pass


class SyncedOut(Synced, Result):
    pass


class DestroyedOut(Destroyed, Result):
    pass
