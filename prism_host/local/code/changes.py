"""What became of an anchored file, name or value, and which commit did it."""

import re
from bisect import bisect_left
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import PurePosixPath

from prism_host.local.code.anchoring import MOST_FILES_PARSED, is_owned_by, manifests_in
from prism_host.local.code.definitions import Definition
from prism_host.local.code.files import is_test, kind_of_names_in
from prism_host.local.code.trees import RENAMES, Checkout, Tree, literally, renames_in
from prism_host.local.code.values import is_version_of
from prism_host.protocol.anchors import Anchor, Anchoring

# Two definitions are one under a new name if they share this much of their words.
_SAME_DEFINITION = 0.7
_MOST_MOVES = 5
_MOST_COMMITS = 1000


@dataclass(frozen=True)
class Commit:
    id: str
    day: date

    def __str__(self) -> str:
        return f"{self.id[:7]}, {self.day.day} {self.day:%B %Y}"


@dataclass(frozen=True)
class Change:
    """How the checkout differs from an anchor."""

    path: str
    # At most one of these three is set. With none, the thing is gone.
    moved_to: str = ""
    renamed_to: str = ""
    new_value: str = ""
    # None while the change is uncommitted, or if the history does not show it.
    commit: Commit | None = None
    # Whether the claim ever held in the reader's history. If not, it may be yet to arrive.
    has_held: bool = False
    is_uncommitted: bool = False


def holds(tree: Tree, anchor: Anchor, path: str) -> bool | None:
    """Whether the claim is true of this file. None if that cannot be told."""
    if anchor.kind == "path":
        return tree.has(path)
    if (found := matching(tree, anchor, path)) is None:
        return None
    if anchor.value is None or not found:
        return bool(found)
    values = {value for definition in found for value in definition.values}
    if anchor.kind == "dependency":
        return any(is_version_of(anchor.value, each) for each in values) if values else None
    # A value that is now worked out elsewhere may still be the same.
    return anchor.value in values if values else None


def matching(tree: Tree, anchor: Anchor, path: str) -> list[Definition] | None:
    if (found := tree.definitions(path, anchor.kind, anchor.name)) is None:
        return None
    symbols = [each for each in found if not each.is_local]
    if anchor.value is None:
        return [each for each in symbols if is_owned_by(each, anchor.owner)]
    # The value's owner only tells namesakes apart: the record need not have named it.
    candidates = symbols or list(found)
    owned = [each for each in candidates if is_owned_by(each, anchor.owner)]
    if anchor.kind == "key":
        return owned or [each for each in candidates if anchor.value in each.values]
    return [*(owned or candidates), *(each for each in found if anchor.value in each.values)]


def likeness(one: Definition, other: Definition) -> float:
    return len(one.words & other.words) / max(len(one.words | other.words), 1)


class Investigation:
    """Follows one anchor that no longer holds where it did."""

    def __init__(self, checkout: Checkout, anchoring: Anchoring, anchor: Anchor) -> None:
        self.checkout = checkout
        self.disk = checkout.disk
        self.anchoring = anchoring
        self.anchor = anchor

    def change(self) -> Change | None:
        """None if the claim is still true, in another file perhaps, or if that cannot be told."""
        missing = [path for path in self.anchor.paths if not self.disk.has(path)]
        if any(map(self.disk.is_left_out, missing)):
            return None
        moves = {path: self._moved(path) for path in missing}
        if self.anchor.kind == "path":
            return self._of_path(moves)
        places = [moves.get(path) or path for path in self.anchor.paths]
        if any(holds(self.disk, self.anchor, path) is not False for path in places):
            return None
        for path in places:
            if found := matching(self.disk, self.anchor, path):
                return self._dated(Change(path, new_value=_shown(found)))
        return self._of_missing_name(places[0])

    def _of_path(self, moves: dict[str, str]) -> Change | None:
        name, path = self.anchor.name, self.anchor.paths[0]
        # The end of a path may still be true after a move to another folder. A whole one is not.
        if name != path:
            known = self._before.ending_with(name) if self._before else []
            now = [each for each in self.disk.files if f"/{name}/" in f"/{each}/"]
            if any(f"/{each}".endswith(f"/{name}") for each in moves.values()) or (
                any(not each.startswith(tuple(known)) for each in now)
            ):
                return None
        return self._dated(Change(path, moved_to=moves[path]))

    def _of_missing_name(self, path: str) -> Change | None:
        anchor = self.anchor
        for other in self._other_files():
            state = holds(self.disk, anchor, other)
            found = matching(self.disk, anchor, other)
            if self._is_inherited(other):
                return None
            # A namesake that was there all along is something else.
            if (state is False and not found) or self._was_defined_in(other):
                continue
            if state is False:
                return self._dated(Change(other, new_value=_shown(found or [])))
            if anchor.names_file and state:
                return self._dated(Change(path, moved_to=other))
            if not anchor.names_file:
                return None
        return self._dated(Change(path, renamed_to=self._new_name(path)))

    def _other_files(self) -> list[str]:
        anchor = self.anchor
        if anchor.kind == "dependency":
            paths = manifests_in(self.disk)
        else:
            kinds = {anchor.kind, "symbol", "key"} if anchor.value else {anchor.kind}
            paths = self.disk.files_with(anchor.name)
            paths = [path for path in paths if kind_of_names_in(path) in kinds]
        among_tests = any(map(is_test, anchor.paths))
        return [path for path in paths if among_tests or not is_test(path)][:MOST_FILES_PARSED]

    def _was_defined_in(self, path: str) -> bool:
        is_narrowed = self.anchor.names_file or self.anchor.value is not None
        if path in self.anchor.paths or not is_narrowed or self.anchor.kind == "dependency":
            return False
        return bool(self._before and matching(self._before, self.anchor, path))

    def _is_inherited(self, path: str) -> bool:
        """`Client.close` is still there when `close` has moved up to a base class."""
        anchor = self.anchor
        if anchor.kind != "symbol" or not anchor.owner or anchor.value is not None:
            return False
        owners = [self.disk.definitions(each, "symbol", anchor.owner) for each in anchor.paths]
        bases = {word for found in owners for each in found or () for word in each.header}
        found = self.disk.definitions(path, "symbol", anchor.name) or ()
        return any(bases.intersection(each.owners) for each in found if not each.is_local)

    def _new_name(self, path: str) -> str:
        """A name that the file has gained, whose definition is nearly the lost one's."""
        before, first = self._before, self.anchor.paths[0]
        if self.anchor.kind != "symbol" or not before or self.checkout.is_short_of_time:
            return ""
        lost = matching(before, self.anchor, first) or []
        old, new = (
            set(re.findall(rb"[A-Za-z_$][\w$]*+", content or b""))
            for content in (before.read(first), self.disk.read(path))
        )
        scores = [
            (likeness(was, now), name)
            for name in sorted(word.decode() for word in new - old)[:200]
            for now in self.disk.definitions(path, "symbol", name) or ()
            for was in lost
            if not now.is_local and now.owners == was.owners and was.words
        ]
        best, name = max(scores, default=(0.0, ""))
        is_alone = sum(score == best for score, _ in set(scores)) == 1
        return name if best >= _SAME_DEFINITION and is_alone else ""

    def _moved(self, path: str) -> str:
        """Where git's rename detection says that a missing file or folder went."""
        for _ in range(_MOST_MOVES):
            if not (path := self._moved_once(path)) or self.disk.has(path):
                return path
        return ""

    def _moved_once(self, path: str) -> str:
        checkout, head = self.checkout, self.checkout.head.commit
        if not head:
            return ""
        if checkout.at(head).has(path):
            listed = checkout.ask_once("diff", *RENAMES, head, "--")
            return _renamed(listed, path) or self._untracked_copy(path, head)
        removal = checkout.ask_history("rev-list", "-1", head, "--", literally(path))
        listed = removal and checkout.ask_history("diff", *RENAMES, f"{removal}^", removal, "--")
        return _renamed(listed, path)

    def _untracked_copy(self, path: str, head: str) -> str:
        """Git sees no rename until the new file is added."""
        content, name = self.checkout.at(head).read(path), PurePosixPath(path).name
        new = self.checkout.ask_once("ls-files", "-zo", "--exclude-standard").split("\0")
        for each in filter(None, new[:200]):
            if PurePosixPath(each).name == name or (content and self.disk.read(each) == content):
                return each
        return ""

    @cached_property
    def _before(self) -> Tree | None:
        commit = self.anchoring.commit
        return self.checkout.at(commit) if commit and self.checkout.resolve(commit) else None

    def _dated(self, change: Change) -> Change:
        """The change, with the first commit after which the claim was false."""
        checkout, head = self.checkout, self.checkout.head.commit
        paths = list(dict.fromkeys([*self.anchor.paths, change.path]))

        def held(commit: str) -> bool:
            return any(holds(checkout.at(commit), self.anchor, each) for each in paths)

        if head and held(head):
            return replace(change, has_held=True, is_uncommitted=True)
        commits = self._commits_since(paths) if head else []
        # Work that was uncommitted or on a branch begins to hold at one of the first commits.
        starts = [f"{first.id}^" for first in commits[:1]] + [each.id for each in commits[:10]]
        start = next((place for place, commit in enumerate(starts) if held(commit)), None)
        if start is None:
            return change
        if checkout.is_short_of_time:
            return replace(change, has_held=True)
        after = bisect_left(commits, True, lo=start, key=lambda commit: not held(commit.id))
        commit = commits[after] if after < len(commits) else None
        return replace(change, commit=commit, has_held=True)

    def _commits_since(self, paths: list[str]) -> list[Commit]:
        checkout, commit = self.checkout, self.anchoring.commit
        base = self.anchoring.work.base if self.anchoring.work else None
        start = next((each for each in (commit, base) if checkout.is_ancestor(each)), None)
        since = f"^{start}" if start else f"--since=@{int(self.anchoring.found_at.timestamp())}"
        listed = checkout.ask_history(
            *("log", f"-{_MOST_COMMITS}", "--topo-order", "--reverse", "--format=%H %cs"),
            *(checkout.head.commit or "HEAD", since, "--", *map(literally, paths)),
        )
        lines = (line.split() for line in listed.splitlines())
        return [Commit(commit, date.fromisoformat(day)) for commit, day in lines]


def _renamed(listed: str, path: str) -> str:
    for old, new in renames_in(listed.split("\0")):
        inside = old.removeprefix(path)
        if old == path or (old.startswith(f"{path}/") and new.endswith(inside)):
            return new.removesuffix(inside)
    return ""


def _shown(found: list[Definition]) -> str:
    return " or ".join(list(dict.fromkeys(each.expression for each in found if each.values))[:2])
