from collections.abc import Iterable

from prism_core.invariants import invariant
from prism_host.protocol import PID_PATTERN
from projects.models import Project


@invariant
def pids_are_well_formed() -> Iterable[object]:
    """A PID is PID- and five capitals or digits."""
    return Project.objects.exclude(pid__regex=f"^{PID_PATTERN}$").values_list("id", flat=True)


@invariant
def projects_have_names() -> Iterable[object]:
    """A project has a name."""
    return Project.objects.filter(name="").values_list("id", flat=True)
