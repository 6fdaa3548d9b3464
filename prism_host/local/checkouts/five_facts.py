"""The five facts that make a project whole on a machine: one way to reach them, one to check."""

from pathlib import Path

from prism_host.local.calls import WorkingFolder
from prism_host.local.checkouts import allowlist, instructions
from prism_host.local.checkouts.identity import folders_of
from prism_host.local.checkouts.repository import is_repository
from prism_host.local.home import machine_name
from prism_host.local.locate import is_folder
from prism_host.protocol.projects import Invariant, KnownProject, Synced


def converge(project: KnownProject, folder: Path) -> Synced:
    """Where every way to a project ends."""
    allowlist.allow(folder)
    return instructions.sync(project, folder)


def check(project: KnownProject, folder: Path | None) -> Invariant:
    if folder is None or not is_folder(folder):
        return Invariant(
            dir_exists=False,
            git_repo=False,
            pid_exists=True,
            allowlisted=str(folder) in allowlist.allowed_folders(),
            bios_synced=False,
        )
    checkout = project.checkout_at(machine_name(), str(folder))
    pending = instructions.sync(project, folder, dry_run=True)
    return Invariant(
        dir_exists=True,
        git_repo=is_repository(folder) or not (checkout and checkout.is_repository),
        pid_exists=True,
        allowlisted=str(folder) in allowlist.allowed_folders(),
        bios_synced=not pending.synced and not pending.blocked,
    )


def describe_here(project: KnownProject, working_folder: WorkingFolder) -> dict[str, object]:
    """The part of a project's status that differs between machines."""
    folder = next(iter(folders_of(project, working_folder)), None)
    return {
        "machine": machine_name(),
        "project_dir": str(folder) if folder else None,
        "invariant": check(project, folder).model_dump(),
    }
