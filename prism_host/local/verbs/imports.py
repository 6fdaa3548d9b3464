"""The import verbs, on the machine that has the files."""

from functools import partial

from pydantic import Field

from prism_host.local.calls import Server, WorkingFolder, split_options
from prism_host.local.checkouts.allowlist import confine
from prism_host.local.checkouts.identity import folder_of, folders_of, look_up
from prism_host.local.home import project_root
from prism_host.local.snapshots.files import Reader
from prism_host.local.snapshots.folders import take_snapshot
from prism_host.local.snapshots.history import History, take_history
from prism_host.local.snapshots.repository import GitError
from prism_host.local.snapshots.versions import imported_versions
from prism_host.protocol.arguments import Arguments, JsonObject, Name
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.snapshots import Method, Snapshot, spell


class ImportArguments(Arguments):
    pid: str | None = Field(None, max_length=200)
    dry_run: bool = True
    follow: bool = Field(False, description="Keep refreshing it from this branch")


class IngestArguments(ImportArguments):
    path: str = Field(min_length=1, max_length=4096)


class MigrateDfwArguments(ImportArguments):
    vault_path: str | None = Field(
        None, max_length=4096, description="Default: the project's folder"
    )


def prism_ingest(
    server: Server, working_folder: WorkingFolder, arguments: JsonObject
) -> JsonObject:
    options, arguments = split_options(arguments)
    args = IngestArguments.parse(arguments)
    return _send(
        server, *snapshot_of(server, working_folder, args.pid, "folder", args.path), args, options
    )


def prism_migrate_dfw(
    server: Server, working_folder: WorkingFolder, arguments: JsonObject
) -> JsonObject:
    options, arguments = split_options(arguments)
    args = MigrateDfwArguments.parse(arguments)
    taken = snapshot_of(server, working_folder, args.pid, "dfw", args.vault_path)
    return _send(server, *taken, args, options)


def snapshot_of(
    server: Server, working_folder: WorkingFolder, pid: str | None, method: Method, path: str | None
) -> tuple[str, Snapshot]:
    """The project's PID, and a snapshot of `path`, or of the project's folder."""
    project = look_up(server, pid)
    folder = confine(working_folder, path) if path else folder_of(project, working_folder)
    if path and (working_folder.path == project_root() or not folder.exists()):
        # A caller with no working directory of its own means the project's.
        inside = (each / path for each in folders_of(project, working_folder))
        folder = confine(working_folder, next((each for each in inside if each.exists()), folder))
    guard = partial(confine, working_folder)
    reader = Reader(method, pid=project.pid, earlier=imported_versions(server, project.pid).trees)
    try:
        return project.pid, take_snapshot(reader, folder, names=[project.name], guard=guard)
    except GitError as error:
        raise InvalidError(
            "git_failed",
            f"git could not read the repository of {spell(folder)}: {error}",
            "Make `git status` work there, or import a copy of the folder.",
        ) from None


def _send(
    server: Server, pid: str, snapshot: Snapshot, args: ImportArguments, options: JsonObject
) -> JsonObject:
    sent = {"pid": pid, "snapshot": snapshot.model_dump(mode="json")}
    return server.call(
        "prism_import_snapshot", args.model_dump(include={"dry_run", "follow"}) | sent | options
    )


class MigrateGitArguments(Arguments):
    pid: Name | None = None
    dry_run: bool = True
    overrides: dict[str, Name] = Field({}, description="Tag: event type")
    aliases: dict[str, Name] = Field({}, description="Alias: entity")


def prism_migrate_git(
    server: Server, working_folder: WorkingFolder, arguments: JsonObject
) -> JsonObject:
    options, arguments = split_options(arguments)
    args = MigrateGitArguments.parse(arguments)
    pid, history = history_of(server, working_folder, args.pid)
    sent = {"pid": pid, "history": history.model_dump(mode="json")}
    return server.call("prism_import_history", args.model_dump() | sent | options)


def history_of(
    server: Server, working_folder: WorkingFolder, pid: str | None
) -> tuple[str, History]:
    """The project's PID, and the history of its checkout."""
    project = look_up(server, pid)
    imported = imported_versions(server, project.pid).history
    return project.pid, take_history(folder_of(project, working_folder), imported)
