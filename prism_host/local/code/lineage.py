"""The commits that made a file or folder, and the names that it has had on the way."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from pydantic import ValidationError

from prism_host.local.code.trees import RENAMES, Checkout, literally, renames_in
from prism_host.protocol.snapshots import is_within
from prism_host.protocol.stories import MOST_NAMES, PathName

_MOST_COMMITS = 2000
_MOST_SEARCHED_FOR_RENAMES = 200


@dataclass(frozen=True)
class Commit:
    id: str
    at: datetime
    subject: str
    # Whether it adds or removes a file there, as a rename does.
    may_rename: bool


@dataclass
class Lineage:
    names: list[PathName] = field(default_factory=list)
    commits: dict[str, Commit] = field(default_factory=dict)


def trace(checkout: Checkout, path: str) -> Lineage:
    """`git log --follow` cannot follow a folder, and takes a copy for a rename."""
    lineage, head = Lineage(), checkout.head.commit
    if not head:
        return Lineage([PathName(path=path)])
    # Each path, the commit from which to look back, and when the path stopped being this one's.
    pending: list[tuple[str, str, datetime | None]] = [(path, head, None)]
    uncommitted = renames_in(checkout.ask("diff", *RENAMES, head, "--").split("\0"))
    pending += [(old, head, None) for old in _sources(path, uncommitted, checkout.disk.files)]
    while pending and len(lineage.names) < MOST_NAMES:
        name, tip, until = pending.pop(0)
        commits, since = _commits(checkout, tip, name), None
        renames = _renames(checkout, [each.id for each in commits if each.may_rename])
        for place, commit in enumerate(commits):
            pairs = renames.get(commit.id, [])
            if place and any(old == name for old, _ in pairs):
                # Until then it was another file's name.
                since = commit.at + timedelta(seconds=1)
                break
            lineage.commits.setdefault(commit.id, commit)
            if any(is_within(new, name) and not is_within(old, name) for old, new in pairs):
                pending += [
                    (old, f"{commit.id}^", commit.at if checkout.disk.has(old) else None)
                    for old in _sources(name, pairs, checkout.at(commit.id).files)
                ]
        # Git allows names that Prism cannot store, and so no record has.
        with suppress(ValidationError):
            lineage.names.append(PathName(path=name, since=since, until=until))
    return lineage


def _sources(path: str, renames: Sequence[tuple[str, str]], left: Sequence[str]) -> list[str]:
    """What was moved to the path or into it: a whole folder, if nothing of that is `left`."""
    sources = []
    for old, new in renames:
        if is_within(new, path) and not is_within(old, path):
            folder = old.removesuffix(new.removeprefix(path))
            sources.append((old, folder))
    folders = {folder for _, folder in sources}
    emptied = {each for each in folders if not any(is_within(file, each) for file in left)}
    return list(dict.fromkeys(folder if folder in emptied else old for old, folder in sources))


def _commits(checkout: Checkout, tip: str, path: str) -> list[Commit]:
    """The newest first."""
    listed = checkout.ask_history(
        *("log", f"-{_MOST_COMMITS}", "--no-merges", "--no-renames", "--summary"),
        *("--format=%x00%H %at %s", tip, "--", literally(path)),
    )
    commits = []
    for entry in listed.split("\0")[1:]:
        heading, _, summary = entry.partition("\n")
        commit, seconds, subject = heading.split(" ", 2)
        moment = datetime.fromtimestamp(int(seconds), UTC)
        commits.append(Commit(commit, moment, subject, may_rename=bool(summary.strip())))
    return commits


def _renames(checkout: Checkout, commits: list[str]) -> dict[str, list[tuple[str, str]]]:
    """In the whole of each commit: limited to a path, git sees only one end of a rename."""
    if not commits:
        return {}
    listed = checkout.ask_history(
        *("log", "--no-walk", "--format=%x01%H", *RENAMES),
        *(*commits[-_MOST_SEARCHED_FOR_RENAMES:], "--"),
    )
    entries = (each.split("\0") for each in listed.split("\x01")[1:])
    return {commit: renames_in(fields) for commit, *fields in entries}
