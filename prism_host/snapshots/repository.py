"""What git knows about a repository's documents. No question costs a process for each file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, Self

from prism_host.contract.errors import PrismError
from prism_host.git import ask_git, git_bytes, work_tree_around
from prism_host.snapshots.rules import TEXT

_DOCUMENTS = [f":(icase)*{suffix}" for suffix in TEXT]
_COMMIT_MARK = "\x01"
# As many as fit in a command line on Windows.
_BLOBS_AT_ONCE = 400


class GitError(Exception):
    """Git is missing, or refused this repository."""


class Blob(NamedTuple):
    path: str
    id: str
    size: int
    is_link: bool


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
    def added_at(self) -> dict[str, datetime | None]:
        """When each document was added, under any name. None if the history is cut off there."""
        boundary = self._shallow_boundary()
        words = self._names(
            *("log", "-z", "--reverse", "--topo-order"),
            *("--name-status", *self.rename_options, "--diff-filter=AR", "--ignore-missing"),
            *(f"--format={_COMMIT_MARK}%H %aI", self.revision, "--", *_DOCUMENTS),
        )
        added: dict[str, datetime | None] = {}
        moment = None
        for word in words:
            if word.startswith(_COMMIT_MARK):
                commit, date = word[1:].split()
                moment = None if commit in boundary else datetime.fromisoformat(date)
            elif word.strip() == "A":
                added.setdefault(next(words), moment)
            else:
                old, new = next(words), next(words)
                added[new] = added.pop(old, None)
        return added

    def default_commit(self) -> str | None:
        """The tip of the default branch: this clone's, or the fetched one if that is ahead."""
        listing = self._run("for-each-ref", "--format=%(refname) %(objectname) %(symref)")
        rows = [line.split(" ") for line in os.fsdecode(listing).splitlines()]
        tips = {name: commit for name, commit, _ in rows}
        remote, local = "refs/remotes/origin/", "refs/heads/"
        declared = [to.removeprefix(remote) for name, _, to in rows if name == f"{remote}HEAD"]
        branches = [name.removeprefix(local) for name in tips if name.startswith(local)]
        only = branches if len(branches) == 1 else []
        for branch in (*declared, "main", "master", "trunk", *only):
            ours, theirs = tips.get(local + branch), tips.get(remote + branch)
            if ours and theirs and not self._run("rev-list", "-1", f"{theirs}..{ours}"):
                return theirs
            if ours or theirs:
                return ours or theirs
        return None

    def common_ancestor(self, one: str, other: str) -> str | None:
        """None, too, if this clone lacks either commit."""
        with suppress(GitError):
            return self._run("merge-base", "--end-of-options", one, other).decode().strip()
        return None

    def blobs(self) -> Iterator[Blob]:
        for entry in self._names("ls-tree", "-r", "-l", "-z", self.revision):
            facts, _, path = entry.partition("\t")
            mode, kind, object_id, size = facts.split()
            if kind == "blob":
                yield Blob(path, object_id, int(size), is_link=mode == "120000")

    def read(self, blobs: Sequence[Blob]) -> Iterator[bytes]:
        for start in range(0, len(blobs), _BLOBS_AT_ONCE):
            batch = blobs[start : start + _BLOBS_AT_ONCE]
            stream = BytesIO(self._run("show", *(blob.id for blob in batch)))
            yield from (stream.read(blob.size) for blob in batch)

    def _shallow_boundary(self) -> set[str]:
        listing = self.top / os.fsdecode(self._run("rev-parse", "--git-path", "shallow")).strip()
        return set(listing.read_text().split()) if listing.exists() else set()

    def _names(self, *words: str) -> Iterator[str]:
        return filter(None, os.fsdecode(self._run(*words)).split("\0"))

    def _run(self, *words: str, feed: bytes = b"") -> bytes:
        try:
            return git_bytes(self.top, *words, feed=feed)
        except PrismError as error:
            raise GitError(error.message) from None
