"""Where a record lives: in a project, among personal notes, or in the inbox."""

from dataclasses import dataclass
from typing import Self

from prism_core.caller import Caller
from prism_core.database import lock_until_commit
from projects.models import Project


@dataclass(frozen=True)
class Namespace:
    name: str
    project: Project | None = None

    @classmethod
    def of(cls, project: Project) -> Self:
        return cls(project.namespace, project)

    @property
    def pid(self) -> str | None:
        return self.project.pid if self.project else None

    def require_access(self, caller: Caller) -> None:
        if self.pid != caller.tied_to:
            caller.require_untied(self.name)

    def lock(self) -> None:
        """Take this namespace's turn to write, until the transaction ends.

        One lock covers twins, numbers and revisions, so no two writers can wait on each other.
        Whoever needs several namespaces locks the inbox first, for the same reason.
        """
        lock_until_commit(self.name)


PERSONAL = Namespace("global:personal")
INBOX = Namespace("inbox:personal")
