"""Comparing a checkout with the commits that were imported before, by git's own ancestry."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from prism_host.local.calls import Server
from prism_host.local.checkouts.addresses import Address
from prism_host.local.git import ask_git, read_head
from prism_host.local.home import machine_name
from prism_host.local.locate import is_folder
from prism_host.local.snapshots.repository import (
    COMMIT_MARK,
    DOCUMENTS,
    USUAL_DEFAULT_BRANCHES,
    Repository,
)
from prism_host.local.snapshots.rules import DESCRIBED, METADATA
from prism_host.protocol.snapshots import (
    Comparison,
    EarlierImport,
    ImportedVersions,
    Tree,
    Version,
    is_within,
    spell,
)


class _Change(NamedTuple):
    """What one commit did to one document."""

    commit: str
    at: int
    path: str
    # The id of its new content, or zeros if it was deleted.
    blob: str

    @property
    def is_deletion(self) -> bool:
        return not self.blob.strip("0")


class Checkout(Repository):
    """The working files of a repository or, with `committed`, the tip of one of its branches.

    Git's answers are relative to `top`, and what is sent to the server is relative to `root`.
    """

    def __init__(self, top: Path, root: Path, branch: str, commit: str, *, committed: bool) -> None:
        super().__init__(top, commit)
        self.root, self.branch, self.committed = root, branch, committed

    @classmethod
    def at(cls, path: Path, root: Path, followed: str | None = None) -> Self | None:
        """With `followed`, the tip that a folder followed on that branch is read from."""
        if not (repository := Repository.around(path)):
            return None
        branch, commit = (
            read_head(repository.top) if followed is None else repository.followed_tip(followed)
        )
        if not commit:
            return None
        return cls(repository.top, root, branch or "", commit, committed=followed is not None)

    @cached_property
    def version(self) -> Version:
        first = self._line("rev-list", "--first-parent", "--max-parents=0", self.revision, "--")
        return Version(
            commit=self.revision,
            at=int(self._line("log", "-1", "--format=%ct", self.revision, "--") or 0),
            branch=spell(Path(self.branch)),
            checkout=checkout_name(self.top),
            prefix=spell(Path(os.path.relpath(self.root, self.top))),
            first_commit=None if first in self.shallow_boundary else first,
            remotes=sorted(set(self._remotes())),
        )

    def describe(self, tree: Tree) -> None:
        """Note in the tree which version of the files it holds."""
        tree.version = self.version.model_copy()
        if not self.committed:
            changed = self._from_root(self.uncommitted)
            untracked = {file.path for file in tree.files} - self._from_root(self.tracked)
            in_scope = {path for path in changed if is_within(path, tree.scope)}
            tree.version.uncommitted = sorted(in_scope | untracked)
            tree.deleted = sorted(path for path in changed if not (self.root / path).exists())

    def compare(self, earlier: EarlierImport, comparison: Comparison) -> None:
        """Fill in which of the earlier import's changes this checkout lacks."""
        then, now = earlier.version, self.version
        if then is None or then.prefix != now.prefix:
            return
        comparison.has_commit = self.has_commit(then.commit)
        if not comparison.has_commit and now.begins_otherwise_than(then):
            return
        commit = then.commit
        if self.is_withdrawn(then):
            commit = self.tip_of(then.branch) or self.default_commit() or self.revision
        elif not self.common_ancestor(commit, self.revision):
            self._compare_by_date(then, comparison)
            return

        changes = [] if commit == self.revision else self._changes(f"{commit}..{self.revision}")
        news = self._from_root({change.path for change in changes}) | self._edited()
        lacking = self._committed_elsewhere(earlier, commit, then.at, changes)
        lacking |= self._uncommitted_elsewhere(then) - news
        comparison.lacking = sorted(lacking - set(earlier.passed_over))
        comparison.news = sorted(news - lacking) if comparison.lacking else []

    def is_withdrawn(self, then: Version) -> bool:
        """Whether its commit was taken back here: by a reset, a rebase, or deleting its branch."""
        if not self.has_commit(then.commit):
            return then.checkout == self.version.checkout and not self.shallow_boundary
        if not self._is_among_ancestors(then.commit, "--all"):
            return True
        refs = self.refs_of(then.branch or self.default_branch)
        if not refs or self._is_among_ancestors(then.commit, "HEAD", *refs):
            return False
        # Another branch has it. Its own has either not reached it yet, or has been moved off it.
        return then.commit in self._line("rev-list", "--walk-reflogs", *refs, "--").split()

    def contains(self, commit: str) -> bool:
        return self.common_ancestor(commit, self.revision) == commit

    def _committed_elsewhere(
        self, earlier: EarlierImport, commit: str, at: int, changes: Sequence[_Change]
    ) -> set[str]:
        """The files that changed on the way to `commit`, in a way that this checkout lacks."""
        theirs = {
            change.path: change
            for change in self._raw("diff", f"{self.revision}...{commit}")
            # A file that was deleted or renamed there must not come in under its old name.
            if change.is_deletion or any(map(earlier.covers, self._from_root([change.path])))
        }
        if not theirs:
            return set()
        # The default branch has the last word over a branch that it never merged as it was.
        default = self.refs_of(self.default_branch)
        final = set()
        if default and not self._is_among_ancestors(commit, *default):
            final = set(self._line("rev-list", *default, "--not", commit, "--").split())
        # A squash, a rebase and a cherry-pick bring the same content under another commit.
        arrived = {
            change.path
            for change in changes
            if change.path in theirs
            and (
                change.blob == theirs[change.path].blob
                or (change.commit in final and change.at >= at)
            )
        }
        return self._from_root(theirs.keys() - arrived)

    def _uncommitted_elsewhere(self, then: Version) -> set[str]:
        """What was imported before it was committed exists only where it was written."""
        here = (self.version.checkout, read_head(self.top).branch or "")
        if not then.uncommitted or (then.checkout, then.branch) != here:
            return set(then.uncommitted)
        if not self.committed:
            return set()
        return set(then.uncommitted) & self._from_root(self.uncommitted)

    def _compare_by_date(self, then: Version, comparison: Comparison) -> None:
        """With no ancestry to go by, only what was changed after that commit is taken for newer."""
        later = self._changes(f"--max-age={then.at + 1}", self.revision)
        # Where a shallow clone begins, every file looks new.
        is_cut_off = any(change.commit in self.shallow_boundary for change in later)
        if is_cut_off and self.branch in (then.branch, *USUAL_DEFAULT_BRANCHES):
            return
        changed = {change.path for change in later if change.commit not in self.shallow_boundary}
        comparison.lacks_all_but_news = True
        comparison.news = sorted(self._from_root(changed) | self._edited())

    def _edited(self) -> set[str]:
        return set() if self.committed else self._from_root(self.uncommitted)

    def _changes(self, *revisions: str) -> list[_Change]:
        return list(self._raw("log", f"--format={COMMIT_MARK}%H %ct", "--full-history", *revisions))

    def _raw(self, command: str, *words: str) -> Iterator[_Change]:
        options = ("-z", "--raw", "--no-abbrev", "--no-renames")
        fields = self._names(command, *options, *words, "--", *DOCUMENTS)
        commit, at = "", "0"
        for field in fields:
            if field.startswith(COMMIT_MARK):
                commit, at = field[1:].split()
            elif field.strip():
                yield _Change(commit, int(at), next(fields), field.split()[3])

    def _is_among_ancestors(self, commit: str, *revisions: str) -> bool:
        return not self._line("rev-list", "-1", commit, "--not", *revisions, "--")

    def _remotes(self) -> Iterator[str]:
        """A remote on this disk is named as its checkout is."""
        for line in ask_git(self.top, "remote", "--verbose").splitlines():
            address = Address(line.partition("\t")[2].partition(" (fetch)")[0])
            if " (fetch)" in line:
                folder = address.local_path
                yield checkout_name((self.top / folder).resolve()) if folder else address.key

    def _from_root(self, names: Iterable[str]) -> set[str]:
        """A change to a proposal's metadata is one to the document that it describes."""
        paths = (self.top / name for name in names)
        paths = (path.with_name(DESCRIBED) if path.name == METADATA else path for path in paths)
        return {spell(path, self.root) for path in paths if path.is_relative_to(self.root)}


def checkout_name(top: Path) -> str:
    return f"{machine_name()}:{spell(top)}"


def imported_versions(server: Server, pid: str) -> ImportedVersions:
    return ImportedVersions.model_validate(server.call("prism_import_versions", {"pid": pid}))


def compare_with(
    earlier: Sequence[EarlierImport], root: Path, checkout: Checkout | None
) -> list[Comparison]:
    comparisons = []
    for each in earlier:
        comparison = Comparison(
            import_id=each.id,
            is_folder_gone=each.machine == machine_name() and not is_folder(Path(each.folder)),
            is_scope_gone=not os.path.lexists(root / each.scope),
        )
        if checkout:
            checkout.compare(each, comparison)
        comparisons.append(comparison)
    return comparisons
