"""Whether imported files and histories have changed, judged on the machine that has them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Thread

from prism_host.local.calls import Server, WorkingFolder
from prism_host.local.checkouts.allowlist import confine
from prism_host.local.home import machine_name
from prism_host.local.snapshots.files import Reader, root_of
from prism_host.local.snapshots.folders import take_snapshot
from prism_host.local.snapshots.history import refs_of, take_history
from prism_host.local.snapshots.repository import GitError
from prism_host.local.snapshots.versions import (
    Checkout,
    checkout_name,
    compare_with,
    imported_versions,
)
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import ForbiddenError, NotFoundError, PrismError
from prism_host.protocol.projects import KnownProject
from prism_host.protocol.snapshots import (
    EarlierImport,
    Snapshot,
    Tree,
    WatchedHistory,
    WatchedSource,
    is_within,
    spell,
)

_VERBS = {"folder": "prism_ingest", "dfw": "prism_migrate_dfw"}
# Long enough for a small change to show in the briefing that asked.
_REFRESH_SECONDS = 3
# A longer history takes more than a moment to read, so no agent's start waits for it.
_MOST_COMMITS_AWAITED = 1000
_REWRITTEN = (
    "Most of the imported git history is gone from the default branch, so new commits wait. "
    "Preview prism_migrate_git, and ask the person whether to apply it."
)


@dataclass
class Watcher:
    """Looks at one project's imported folders on this machine."""

    working_folder: WorkingFolder
    pid: str
    name: str
    earlier: Sequence[EarlierImport]

    def take_news(self, source: WatchedSource, path: Path) -> Snapshot | None:
        """A followed folder's snapshot from its branch, if that has moved on."""
        path = confine(self.working_folder, path)
        reader = Reader(source.method, pid=self.pid, earlier=self.earlier, followed=source.branch)
        commit = reader.tip_around(path)
        stands_still = commit == source.commit and not source.waiting
        if commit and stands_still and len(source.digests) == 1:
            return None
        try:
            if commit and not stands_still and self._is_behind(path, source.branch):
                return None
            snapshot = take_snapshot(
                reader, path, names=[self.name], guard=partial(confine, self.working_folder)
            )
        except GitError:
            # A partial clone has the files of a commit only once that is checked out.
            return None
        if snapshot.digest == source.waiting:
            return None
        # While the branch stands still, a vault, or a folder without git, may have changed.
        others = snapshot.trees[1:] if commit else snapshot.trees
        return None if stands_still and not _differ(others, source.digests) else snapshot

    def remind(self, source: WatchedSource, path: Path, *, is_refreshed: bool) -> str | None:
        """What an agent should be told of a folder. Never that an older checkout differs."""
        name = path if source.scope is None else source.scope or "the project's folder"
        if source.waiting:
            return (
                f"Most of the imported files in {name} are gone, and their records remain. Ask the "
                "person whether to retire them: that import waits in the review UI, under Imports."
            )
        if is_refreshed and path.exists():
            return None
        trees = self._working_trees(source, path)
        known = [*source.digests, *(each.digest for each in self.earlier if each.version)]
        if (trees and not _differ(trees, known)) or self._is_behind(path):
            return None
        if not any(tree.files for tree in trees):
            return f"The imported files in {name} are gone, and their records remain."
        return f"Imported files in {name} have changed since: call {_VERBS[source.method]}."

    def _working_trees(self, source: WatchedSource, path: Path) -> list[Tree]:
        # Nothing that is read here is sent anywhere, so a person's own choice of folder is enough.
        working_folder = (
            replace(self.working_folder, confined=False)
            if source.by_operator
            else self.working_folder
        )
        guard = partial(confine, working_folder)
        reader = Reader(source.method, pid=self.pid, with_history=False)
        try:
            return take_snapshot(reader, guard(path), names=[self.name], guard=guard).trees
        except NotFoundError:
            return []

    def _is_behind(self, path: Path, followed: str | None = None) -> bool:
        """Whether it lacks changes that were imported, and is no main line with news of its own."""
        root = root_of(path)
        if not (checkout := Checkout.at(path, root, followed)):
            return False
        scope = spell(path, root)
        earlier = [each for each in self.earlier if each.covers(scope)]
        is_main_line = checkout.committed or checkout.branch == checkout.default_branch
        for each in compare_with(earlier, root, checkout):
            lacks = each.lacks_all_but_news or any(is_within(p, scope) for p in each.lacking)
            if lacks and not (is_main_line and any(is_within(p, scope) for p in each.news)):
                return True
        return False


def check_imports(
    server: Server, working_folder: WorkingFolder, project: KnownProject, checkout: Path | None
) -> list[str]:
    """Refresh what is followed, and return a reminder for whatever else has changed."""
    listed = _list_imports(server, project)
    reminders = _check_folders(server, working_folder, project, checkout, listed)
    if checkout and listed["history"]:
        watched = WatchedHistory.model_validate(listed["history"])
        if new_refs(checkout, watched):
            _refresh_history(server, project.pid, checkout, watched)
            listed = _list_imports(server, project)
        if listed["history"] and listed["history"]["is_rewritten"]:
            reminders.append(_REWRITTEN)
    return reminders


def new_refs(checkout: Path, watched: WatchedHistory) -> str | None:
    """Its `History.refs`, unless the server has seen those."""
    refs = refs_of(checkout, watched.branch)
    seen = (watched.refs, watched.refs_by_checkout.get(checkout_name(checkout)))
    return None if refs in seen else refs


def _refresh_history(server: Server, pid: str, checkout: Path, watched: WatchedHistory) -> None:
    def send() -> None:
        with suppress(PrismError):
            history = take_history(checkout, imported_versions(server, pid).history, watched.branch)
            news = {"pid": pid, "history": history.model_dump(mode="json")}
            server.call("prism_import_commits", news | {"wait": _REFRESH_SECONDS})

    if watched.commits <= _MOST_COMMITS_AWAITED:
        send()
    elif watched.server_machine != machine_name():
        Thread(target=send, daemon=True).start()


def _check_folders(
    server: Server,
    working_folder: WorkingFolder,
    project: KnownProject,
    checkout: Path | None,
    listed: JsonObject,
) -> list[str]:
    if not (sources := _sources_here(listed, checkout)):
        return []
    watcher = Watcher(
        working_folder, project.pid, project.name, imported_versions(server, project.pid).trees
    )
    refreshed = {source.id for source, path in sources if _refresh(server, watcher, source, path)}
    reminders = []
    if refreshed:
        # A refresh may have left an import waiting, or ended the wait.
        sources = _sources_here(_list_imports(server, project), checkout)
    for source, path in sources:
        # No import is worth failing an agent's start for.
        with suppress(PrismError, GitError):
            reminders.append(watcher.remind(source, path, is_refreshed=source.id in refreshed))
    return list(filter(None, reminders))


def _list_imports(server: Server, project: KnownProject) -> JsonObject:
    return server.call("prism_import_sources", {"pid": project.pid, "limit": 1000})


def _sources_here(listed: JsonObject, checkout: Path | None) -> list[tuple[WatchedSource, Path]]:
    sources = map(WatchedSource.model_validate, listed["items"])
    return [(source, path) for source in sources if (path := _find(source, checkout))]


def _find(source: WatchedSource, checkout: Path | None) -> Path | None:
    if checkout and source.scope is not None:
        return checkout / source.scope
    return Path(source.path) if source.machine == machine_name() else None


def _refresh(server: Server, watcher: Watcher, source: WatchedSource, path: Path) -> bool:
    """Whether it is followed, and Prism sees to it. A reader's token cannot."""
    try:
        if source.follow and (snapshot := watcher.take_news(source, path)):
            news = {"source_id": source.id, "snapshot": snapshot.model_dump(mode="json")}
            server.call("prism_import_refresh", news | {"wait": _REFRESH_SECONDS})
    except PrismError as error:
        return not isinstance(error, ForbiddenError)
    return source.follow


def _differ(trees: Sequence[Tree], digests: Sequence[str]) -> bool:
    """A vault that this machine lacks is no change."""
    return any(tree.digest not in digests for tree in trees)
