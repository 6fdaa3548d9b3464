"""`prism_migrate_git`, on the machine that has the repository."""

from pydantic import Field

from prism_host.contract.arguments import Arguments, JsonObject, Name
from prism_host.local import Place, Server, split_options
from prism_host.snapshots.history import History, take_history
from prism_host.snapshots.versions import imported_versions
from prism_host.workspace.checkouts import folder_of, look_up


class MigrateGitArguments(Arguments):
    pid: Name | None = None
    dry_run: bool = True
    overrides: dict[str, Name] = Field({}, description="Tag: event type")
    aliases: dict[str, Name] = Field({}, description="Alias: entity")


def prism_migrate_git(server: Server, place: Place, arguments: JsonObject) -> JsonObject:
    options, arguments = split_options(arguments)
    args = MigrateGitArguments.parse(arguments)
    pid, history = history_of(server, place, args.pid)
    sent = {"pid": pid, "history": history.model_dump(mode="json")}
    return server.call("prism_import_history", args.model_dump() | sent | options)


def history_of(server: Server, place: Place, pid: str | None) -> tuple[str, History]:
    """The project's PID, and the history of its checkout."""
    project = look_up(server, pid)
    imported = imported_versions(server, project.pid).history
    return project.pid, take_history(folder_of(project, place), imported)
