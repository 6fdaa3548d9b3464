"""A snapshot of a repository's history, taken with the same few git processes at any size."""

import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from prism_host.local.git import read_head, work_tree_at
from prism_host.local.snapshots.repository import GitError, Repository
from prism_host.local.snapshots.versions import Checkout, checkout_name
from prism_host.protocol import limits
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.hashing import digest
from prism_host.protocol.snapshots import ObjectId, Shape, Skipped, Version, spell

_LONGEST_SUBJECT = 200
# The start of the year 9000.
_LAST_SECOND = 221_845_392_000

Seconds = Annotated[int, Field(ge=0, le=_LAST_SECOND)]
# A file's path before and after. None where it did not exist.
FileChange = tuple[str | None, str | None]


class Commit(Shape):
    id: ObjectId
    at: Seconds
    subject: str
    # Against its first parent, so a merge holds all that its branch did.
    changes: list[FileChange]


class Tag(Shape):
    name: str
    commit: ObjectId
    at: Seconds
    subject: str
    # The place in `History.commits` of the newest one that it contains, or -1.
    base: int = Field(ge=-1)
    # The tag before it in ancestry, and the paths that differ from that one.
    previous: str | None = None
    paths: list[str] = []


class History(Shape):
    # The main line: the default branch by first parents, oldest first.
    commits: list[Commit] = []
    # The annotated ones, on any branch, oldest first.
    tags: list[Tag] = []
    lightweight_tags: list[str] = []
    unusable_tags: list[Skipped] = []
    is_shallow: bool = False
    # "MACHINE:FOLDER", where it was read.
    checkout: str = ""
    # The main line's. Empty if HEAD was detached, and nothing names a default branch.
    branch: str = ""
    # A digest of the main line's tip and of all tags, which changes whenever the history does.
    refs: str = ""
    # Whether it lacks a commit that was imported, and that has not been taken back here.
    is_behind: bool = False

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        limits.HISTORY_COMMITS.check(len(self.commits))
        if any(tag.base >= len(self.commits) for tag in self.tags):
            raise ValueError("a tag's base is not among the commits")
        return self

    @property
    def digest(self) -> str:
        return digest(self.model_dump_json())


def take_history(folder: Path, imported: Version | None = None, branch: str = "") -> History:
    """`imported` is where the main line ended at the last import.

    The main line is the default branch, or else `branch`, or else what is checked out.
    """
    if not work_tree_at(folder):
        raise InvalidError(
            "not_a_repository",
            f"{folder} is not the top of a git repository.",
            "Import its documents with prism_ingest instead.",
        )
    try:
        return _HistoryReader(folder).history(imported, branch)
    except GitError as error:
        raise InvalidError(
            "git_failed",
            f"git could not read the history of {folder}: {error}",
            "Check the repository with `git fsck`.",
        ) from None


def refs_of(folder: Path, branch: str) -> str | None:
    """`History.refs`, in a few milliseconds. None if it has neither that branch nor a default."""
    with suppress(GitError):
        reader = _HistoryReader(folder)
        if work_tree_at(folder) and (tip := reader.tip_of(reader.default_branch or branch)):
            return reader.refs(tip)
    return None


@dataclass
class _Node:
    tree: str
    parents: list[str]
    at: int
    subject: str
    # `base` as in a tag, and then how far it is from a root. A descendant's is always greater.
    rank: tuple[int, int] = (-1, 0)
    # The nearest ancestor that has a tag.
    tagged: str | None = None


class _HistoryReader(Repository):
    def history(self, imported: Version | None, branch: str) -> History:
        branch = self.default_branch or branch or read_head(self.top).branch or ""
        tip = self.tip_of(branch) or self._head()
        # Before the rest, so that a tag that is made meanwhile counts as news.
        refs = self.refs(tip)
        nodes = self._graph(tip)
        line = _main_line(nodes, tip)
        limits.HISTORY_COMMITS.check(len(line))
        history = History(
            is_shallow=bool(line) and line[0] in self.shallow_boundary,
            checkout=checkout_name(self.top),
            branch=spell(Path(branch)),
            refs=refs,
            is_behind=bool(imported and self._is_behind(tip, imported)),
        )
        self._read_tags(history, nodes)
        earlier = _place_tags(history.tags, nodes, line)

        pairs = [*zip([None, *line], line, strict=False)]
        pairs += [(earlier[tag.name], tag.commit) for tag in history.tags]
        diffs = self._diffs(nodes, pairs)
        history.commits = [
            Commit(id=each, at=nodes[each].at, subject=nodes[each].subject, changes=changes)
            for each, changes in zip(line, diffs, strict=False)
        ]
        for tag, changes in zip(history.tags, diffs[len(line) :], strict=True):
            tag.paths = sorted({path for change in changes for path in change if path})
        return history

    def refs(self, tip: str | None) -> str:
        tags = self._text("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        return digest(tip or "", tags)

    def _is_behind(self, tip: str | None, imported: Version) -> bool:
        if not tip:
            return True
        checkout = Checkout(self.top, self.top, self.default_branch, tip, committed=True)
        return not checkout.contains(imported.commit) and not checkout.is_withdrawn(imported)

    def _head(self) -> str | None:
        with suppress(GitError):
            return self._text("rev-parse", "--verify", "HEAD").strip()
        return None

    def _graph(self, tip: str | None) -> dict[str, _Node]:
        """Every commit that the tip or a tag leads to, parents first."""
        listing = self._text(
            *("rev-list", "--topo-order", "--reverse", "--encoding=UTF-8", "--tags"),
            *("--format=%H%x00%T%x00%P%x00%ct%x00%s", *filter(None, [tip]), "--"),
        )
        rows = (line.split("\0") for line in listing.split("\n") if "\0" in line)
        return {
            commit: _Node(tree, parents.split(), _seconds(at), subject[:_LONGEST_SUBJECT])
            for commit, tree, parents, at, subject, *_ in rows
        }

    def _read_tags(self, history: History, nodes: Mapping[str, _Node]) -> None:
        fields = "%(refname:strip=2)%00%(objecttype)%00%(taggerdate:unix)%00%(contents:subject)"
        listing = self._text("for-each-ref", f"--format={fields}", "refs/tags")
        rows = [line.split("\0") for line in listing.split("\n") if line]
        # Only show-ref follows a tag of a tag to its end.
        peeled = self._text("show-ref", "--tags", "--dereference") if rows else ""
        targets = {line.partition(" ")[2]: line.partition(" ")[0] for line in peeled.split("\n")}
        for name, kind, at, subject, *_ in rows:
            commit = targets.get(f"refs/tags/{name}^{{}}", "")
            if kind != "tag":
                history.lightweight_tags.append(name)
            elif commit not in nodes or not at:
                reason = "a tag with no date" if commit in nodes else "a tag of no commit"
                history.unusable_tags.append(Skipped(path=name, reason=reason))
            else:
                subject = subject[:_LONGEST_SUBJECT]
                tag = Tag(name=name, commit=commit, at=_seconds(at), subject=subject, base=-1)
                history.tags.append(tag)

    def _diffs(
        self, nodes: Mapping[str, _Node], pairs: Sequence[tuple[str | None, str]]
    ) -> list[list[FileChange]]:
        """What differs between each pair of commits. None stands for nothing at all."""
        empty = self._text("hash-object", "-t", "tree", "--stdin").strip()
        feed = (f"{nodes[old].tree if old else empty} {nodes[new].tree}\n" for old, new in pairs)
        options = ("--stdin", "-r", "-z", "--name-status", *self.rename_options)
        output = self._text("diff-tree", *options, feed="".join(feed))
        diffs: list[list[FileChange]] = []
        words = iter(output.split("\0"))
        for word in words:
            # Git repeats each pair on a line of its own, before the first of its changes.
            *echoes, status = word.split("\n")
            diffs += ([] for _ in echoes)
            if status.startswith("R"):
                diffs[-1].append((next(words), next(words)))
            elif status:
                path = next(words)
                diffs[-1].append((None if status == "A" else path, None if status == "D" else path))
        if len(diffs) != len(pairs):
            raise GitError("some of its objects are missing")
        return diffs

    def _text(self, *words: str, feed: str = "") -> str:
        output = self._run(*words, feed=feed.encode())
        return unicodedata.normalize("NFC", output.decode(errors="backslashreplace"))


def _main_line(nodes: Mapping[str, _Node], commit: str | None) -> list[str]:
    line = []
    while commit:
        line.append(commit)
        commit = next(iter(nodes[commit].parents), None)
    return line[::-1]


def _place_tags(
    tags: list[Tag], nodes: Mapping[str, _Node], line: Sequence[str]
) -> dict[str, str | None]:
    """Sorts and places the tags. Returns, by name, the commit that each is to be compared with."""
    places = {commit: place for place, commit in enumerate(line)}
    oldest = {tag.commit: tag for tag in sorted(tags, key=lambda tag: -tag.at)}
    for commit, node in nodes.items():
        ranks = [nodes[parent].rank for parent in node.parents] or [node.rank]
        node.rank = places.get(commit, max(ranks)[0]), 1 + max(depth for _, depth in ranks)
        near = (parent if parent in oldest else nodes[parent].tagged for parent in node.parents)
        node.tagged = max(filter(None, near), key=lambda each: nodes[each].rank, default=None)

    tags.sort(key=lambda tag: (tag.at, nodes[tag.commit].rank))
    earlier = {}
    for tag in tags:
        before = nodes[tag.commit].tagged
        # One that was added afterwards must not change what this one brought.
        while before and oldest[before].at > tag.at:
            before = nodes[before].tagged
        tag.base, tag.previous = nodes[tag.commit].rank[0], before and oldest[before].name
        earlier[tag.name] = before
    return earlier


def _seconds(text: str) -> int:
    return min(int(text), _LAST_SECOND) if text.isdecimal() else 0
