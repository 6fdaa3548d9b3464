from prism_core.caller import Caller
from prism_core.models import Job
from prism_host.local.checkouts.identity import folders_of
from prism_host.local.home import machine_name, project_root
from prism_host.protocol.errors import ConflictError
from prism_host.protocol.projects import BootstrapArguments, CloneArguments
from projects.models import Project
from projects.places import on_server
from projects.schemas import ProjectWithCheckouts
from projects.services import disk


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
