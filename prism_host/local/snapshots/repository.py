"""What git knows about a repository's documents. No question costs a process for each file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, Self

from prism_host.local.git import Head, ask_git, git_bytes, work_tree_around
from prism_host.local.snapshots.rules import METADATA, TEXT
from prism_host.protocol.errors import PrismError

DOCUMENTS = [f":(icase)*{suffix}" for suffix in (*TEXT, METADATA)]
COMMIT_MARK = "\x01"
USUAL_DEFAULT_BRANCHES = ("main", "master", "trunk")
_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/origin/"
# As many as fit in a command line on Windows.
_BLOBS_AT_ONCE = 400


class GitError(Exception):
    """Git is missing, or refused this repository."""


class Blob(NamedTuple):
    path: str
    id: str
    # None if it has not been fetched.
    size: int | None
    is_link: bool


class Past(NamedTuple):
    # When the document was added, under any name. None if the history is cut off there.
    added_at: datetime | None = None
    # The latest first.
    former_paths: tuple[str, ...] = ()


class Repository:
    """Paths are relative to `top`."""

    def __init__(self, top: Path, revision: str = "HEAD") -> None:
        self.top = top
        self.revision = revision

    @classmethod
    def around(cls, path: Path) -> Self | None:
        tree = work_tree_around(path)
        return cls(tree.top) if tree else None

    @cached_property
    def is_partial(self) -> bool:
        """Whether it was cloned with a filter, and so lacks the contents of most old files."""
        settings = r"^(remote\..*\.promisor|extensions\.partialclone)$"
        return bool(ask_git(self.top, "config", "--get-regexp", settings))

    @property
    def rename_options(self) -> tuple[str, ...]:
        """Without the files' contents, git can follow only those that moved unchanged."""
        return ("--find-renames=100%",) if self.is_partial else ("--find-renames", "-l5000")

    @cached_property
    def tracked(self) -> set[str]:
        return set(self._names("ls-files", "-z"))

    @cached_property
    def ignored(self) -> set[str]:
        names = self._names("ls-files", "-z", "-oi", "--exclude-standard", "--directory")
        return {name.rstrip("/") for name in names}

    @cached_property
    def pasts(self) -> dict[str, Past]:
        """Of each document that was ever committed, by its last path."""
        words = self._names(
            *("log", "-z", "--reverse", "--topo-order"),
            *("--name-status", *self.rename_options, "--diff-filter=AR", "--ignore-missing"),
            *(f"--format={COMMIT_MARK}%H %aI", self.revision, "--", *DOCUMENTS),
        )
        pasts: dict[str, Past] = {}
        moment = None
        for word in words:
            if word.startswith(COMMIT_MARK):
                commit, date = word[1:].split()
                moment = None if commit in self.shallow_boundary else datetime.fromisoformat(date)
            elif word.strip() == "A":
                pasts.setdefault(next(words), Past(moment))
            else:
                old, new = next(words), next(words)
                past = pasts.pop(old, Past())
                pasts[new] = Past(past.added_at, (old, *past.former_paths))
        return pasts

    def past_of(self, path: str) -> Past:
        """A rename that is only staged counts too."""
        if self.revision == "HEAD" and (old := self.uncommitted.get(path)):
            past = self.pasts.get(old, Past())
            return Past(past.added_at, (old, *past.former_paths))
        past = self.pasts.get(path, Past())
        # A path that was used again since belongs to another document.
        former = tuple(each for each in past.former_paths if each not in self.pasts)
        return Past(past.added_at, former)

    @cached_property
    def uncommitted(self) -> dict[str, str | None]:
        """The documents that differ from HEAD, each with the path that it was renamed from."""
        options = ("--porcelain", "-z", "--untracked-files=all", self.rename_options[0])
        words = self._names("status", *options, "--ignore-submodules", "--", *DOCUMENTS)
        changed: dict[str, str | None] = {}
        for word in words:
            changed[word[3:]] = old = next(words) if "R" in word[:2] else None
            if old:
                changed.setdefault(old, None)
        return changed

    @cached_property
    def shallow_boundary(self) -> set[str]:
        listing = self.top / self._line("rev-parse", "--git-path", "shallow")
        return set(listing.read_text().split()) if listing.exists() else set()

    @cached_property
    def default_branch(self) -> str:
        """Empty if nothing tells which it is."""
        declared = self._refs.get(f"{_REMOTE}HEAD", ("", ""))[1].removeprefix(_REMOTE)
        branches = [name.removeprefix(_LOCAL) for name in self._refs if name.startswith(_LOCAL)]
        only = branches if len(branches) == 1 else []
        return next(filter(self.refs_of, (declared, *USUAL_DEFAULT_BRANCHES, *only)), "")

    def default_commit(self) -> str | None:
        return self.tip_of(self.default_branch)

    def refs_of(self, branch: str) -> list[str]:
        """This clone's own branch of that name, and then the fetched one, if they exist."""
        return [ref for ref in (_LOCAL + branch, _REMOTE + branch) if ref in self._refs]

    def tip_of(self, branch: str) -> str | None:
        """This clone's own, or the fetched one if that is ahead."""
        tips = [self._refs[ref][0] for ref in self.refs_of(branch)]
        if len(set(tips)) > 1 and self.common_ancestor(*tips) == tips[0]:
            return tips[1]
        return next(iter(tips), None)

    def followed_tip(self, branch: str) -> Head:
        """The branch's tip, or the default branch's once that has merged it or it is deleted."""
        tip, default = self.tip_of(branch), self.default_commit()
        if tip and (not default or tip == default or self.common_ancestor(tip, default) != tip):
            return Head(branch, tip)
        return Head(self.default_branch, default)

    def has_commit(self, commit: str) -> bool:
        return bool(ask_git(self.top, "rev-parse", "--quiet", "--verify", f"{commit}^{{commit}}"))

    def common_ancestor(self, one: str, other: str) -> str | None:
        """None, too, if this clone lacks either commit."""
        with suppress(GitError):
            return self._run("merge-base", "--end-of-options", one, other).decode().strip()
        return None

    @cached_property
    def outside_sparse_checkout(self) -> set[str]:
        """The tracked files that git keeps off the disk."""
        marked = (name[2:] for name in self._names("ls-files", "-z", "-t") if name[0] == "S")
        return {name for name in marked if not os.path.lexists(self.top / name)}

    def blobs(self, within: Path) -> list[Blob]:
        found = []
        for entry in self._names("ls-tree", "-r", "-z", self.revision):
            facts, _, path = entry.partition("\t")
            mode, kind, object_id = facts.split()
            if kind == "blob" and (self.top / path).is_relative_to(within):
                found.append(Blob(path, object_id, None, is_link=mode == "120000"))
        sizes = self._sizes({blob.id for blob in found})
        return [blob._replace(size=sizes.get(blob.id)) for blob in found]

    def _sizes(self, ids: set[str]) -> dict[str, int]:
        """Of those that this clone has. Asking for another would have git try to fetch it."""
        if self.is_partial:
            options = ("--objects", "--missing=print", "--no-walk", "--quiet")
            listed = self._line("rev-list", *options, self.revision, "--").split()
            ids = ids - {each[1:] for each in listed if each.startswith("?")}
        fields = "--batch-check=%(objectname) %(objectsize)"
        lines = self._run("cat-file", fields, feed="\n".join(ids).encode()).decode().splitlines()
        return {name: int(size) for name, size in map(str.split, lines) if size.isdecimal()}

    def read(self, blobs: Sequence[Blob]) -> Iterator[bytes]:
        for start in range(0, len(blobs), _BLOBS_AT_ONCE):
            batch = blobs[start : start + _BLOBS_AT_ONCE]
            stream = BytesIO(self._run("show", *(blob.id for blob in batch)))
            yield from (stream.read(blob.size) for blob in batch)

    @cached_property
    def _refs(self) -> dict[str, tuple[str, str]]:
        """Each branch's commit, and the branch that it stands for if it is a symbolic one."""
        fields = "--format=%(refname) %(objectname) %(symref)"
        listing = os.fsdecode(self._run("for-each-ref", fields, _LOCAL, _REMOTE))
        rows = (line.split(" ") for line in listing.split("\n") if line)
        return {name: (commit, target) for name, commit, target in rows}

    def _line(self, *words: str) -> str:
        return os.fsdecode(self._run(*words)).strip()

    def _names(self, *words: str) -> Iterator[str]:
        return filter(None, os.fsdecode(self._run(*words)).split("\0"))

    def _run(self, *words: str, feed: bytes = b"") -> bytes:
        try:
            return git_bytes(self.top, *words, feed=feed)
        except PrismError as error:
            raise GitError(error.message) from None
