"""Whether the work of the branch that a record was written on is in the reader's history.

A squash or a rebase gives the work new commits, and the branch may be deleted at once. So a record
keeps hashes of the lines that its branch changed, and those are looked for in the history.
"""

import re
import zlib
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

from prism_host.local.code.trees import Checkout
from prism_host.protocol.anchors import MOST_CHANGES, Anchoring, BranchWork, Doubt

# Work has landed when this share of its changed lines has. Review may have altered the rest.
_LANDED_SHARE = 0.7
_MOST_COMMITS = 2000
_NEWEST_COMMITS = 200
_MOST_IN_A_SECOND = 5
_MOST_NEW_FILES = 50
_DEFAULT_NAMES = ("main", "master", "trunk", "develop")
_DIFF = ("-U0", "--no-renames", "--full-index")
# Prism writes these itself, on whatever branch is checked out.
_NOT_WORK = tuple(f":!{name}.md" for name in ("AGENTS", "CLAUDE", "GEMINI", "PRISM"))


def default_branch(checkout: Checkout) -> str | None:
    return _default_among(_refs(checkout))


def default_commits_at(checkout: Checkout, moment: datetime | None) -> list[str]:
    """Where the default branch stood at that moment, or stands now if the moment is unknown.

    Git's dates are whole seconds, so commits of that very second give several answers.
    """
    tips = _tips(_refs(checkout), default_branch(checkout)) or [checkout.head.commit or "HEAD"]
    second = max(int(moment.timestamp()), 0) if moment else None

    def listed(*limits: str) -> list[list[str]]:
        words = ("rev-list", "--first-parent", "--timestamp", *limits, *tips, "--")
        return list(map(str.split, checkout.ask_history(*words).splitlines()))

    # One list of the newest commits, which is kept, answers for most moments.
    newest = listed(f"-{_NEWEST_COMMITS}")
    earlier = [each for each in newest if second is None or int(each[0]) <= second]
    if len(newest) == _NEWEST_COMMITS and len(earlier) < _MOST_IN_A_SECOND:
        earlier = listed(f"-{_MOST_IN_A_SECOND}", f"--min-age={second}")
    commits = []
    for made, commit in earlier[:_MOST_IN_A_SECOND]:
        commits.append(commit)
        if int(made) != second:
            break
    return commits


def current_work(checkout: Checkout) -> BranchWork | None:
    """The checked-out branch's work. Before its first commit, that is what is uncommitted."""
    branch, commit = checkout.head
    if not branch or not commit or branch in ("main", "master"):
        return None
    work = work_up_to(checkout, commit, branch)
    if work is None or work.last_commit is not None:
        return work
    changes = set(_changes(checkout.git("diff", *_DIFF, commit, "--", ".", *_NOT_WORK)))
    new = checkout.ask("ls-files", "-zo", "--exclude-standard", "--", ".", *_NOT_WORK)
    for path in filter(None, new.split("\0")[:_MOST_NEW_FILES]):
        lines = (checkout.disk.read(path) or b"").splitlines()
        changes |= {_hash(b"+" + line) for line in lines if _is_telling(line)}
    return BranchWork(base=commit, changes=tuple(sorted(changes)[:MOST_CHANGES]))


def work_up_to(checkout: Checkout, tip: str, branch: str) -> BranchWork | None:
    """What the branch had done by the commit `tip`. None for the default branch."""
    refs = _refs(checkout)
    default = _default_among(refs)
    if branch == default:
        return None
    # Another branch that holds the tip came later. One that does not may be what this grew from.
    holding = checkout.ask("for-each-ref", "--format=%(objectname)", "--contains", tip).split()
    others = {commit for (name, _), commit in refs.items() if name not in (branch, "HEAD")}
    earlier = sorted(others.difference(holding))[:500] + _tips(refs, default)
    own = checkout.ask("rev-list", "--first-parent", tip, "--not", *earlier, "--").split()
    if not own:
        return BranchWork(base=tip)
    # What was merged in from elsewhere is not this branch's work.
    edge = checkout.ask("rev-list", "--boundary", "--topo-order", tip, "--not", *earlier, "--")
    bases = [line[1:] for line in edge.split() if line.startswith("-")]
    if not bases:
        return None
    base = checkout.ask("merge-base", "--independent", *bases).split()[0]
    changes = set(_changes(checkout.history("diff", *_DIFF, base, tip, "--", ".", *_NOT_WORK)))
    last = checkout.history("log", "-1", "--format=%at %s", tip, "--") or b""
    # The smallest hashes are a fair sample.
    sample = tuple(sorted(changes)[:MOST_CHANGES])
    return BranchWork(base=base, changes=sample, last_commit=_hash(last))


def branch_doubt(checkout: Checkout, anchoring: Anchoring) -> Doubt | None:
    branch, commit, work = anchoring.branch, anchoring.commit, anchoring.work
    if not (branch and commit and work and checkout.head.commit) or branch == checkout.head.branch:
        return None
    if work.last_commit is not None and checkout.is_ancestor(commit):
        return None
    # Too little history to tell, or a look back at an earlier commit of that very work.
    if checkout.is_shallow and not checkout.is_ancestor(work.base):
        return None
    if not checkout.head.branch and checkout.is_ancestor(checkout.head.commit, of=commit):
        return None
    tips = _tips(_refs(checkout), branch)
    if _has_landed(checkout, work) or _is_named_as_merged(checkout, work, branch):
        return None
    later = [tip for tip in tips or _last_tips(checkout, branch) if tip != commit]
    for tip in later:
        later_work = None if checkout.is_ancestor(tip) else work_up_to(checkout, tip, branch)
        if later_work and _has_landed(checkout, later_work):
            return None
        # A branch that was reset to the default one has not landed by that.
        if not later_work and checkout.is_ancestor(tip) and work.last_commit is None:
            return None
    if work.last_commit is None and not work.changes and not later:
        return None
    state = "" if tips else " This clone has no such branch."
    return Doubt(
        reason="branch",
        message=f"Written on the branch {branch}, whose work is not in this history.{state}",
    )


def _has_landed(checkout: Checkout, work: BranchWork) -> bool:
    since = _since(checkout, work)
    commits = (checkout.history("log", "--format=%at %s", *since) or b"").splitlines()
    if work.last_commit in {_hash(each) for each in commits}:
        return True
    if not work.changes:
        return False
    landed = set(_changes(checkout.git("log", "-p", "--format=", *_DIFF, *since)))
    return len(landed.intersection(work.changes)) >= _LANDED_SHARE * len(work.changes)


def _is_named_as_merged(checkout: Checkout, work: BranchWork, branch: str) -> bool:
    subjects = checkout.ask_history("log", "--format=%s", *_since(checkout, work))
    name = re.escape(branch)
    merged = rf"^Merge (?:\S+ )?branch '(\w+/)?{name}'|^Merge pull request \S+ from [^/]+/{name}$"
    return bool(re.search(merged, subjects, re.MULTILINE))


def _since(checkout: Checkout, work: BranchWork) -> list[str]:
    head = checkout.head.commit or "HEAD"
    return [f"-{_MOST_COMMITS}", "--ignore-missing", head, f"^{work.base}", "--"]


def _changes(patch: bytes | None) -> Iterator[int]:
    """A hash for each added or removed line, and for each binary or empty file."""
    index = b""
    for line in (patch or b"").split(b"\n"):
        if line.startswith(b"index "):
            index = line.partition(b"..")[2][:40]
        elif line.startswith(b"Binary files "):
            yield _hash(index)
        elif line[:1] in (b"+", b"-") and line[:4] not in (b"+++ ", b"--- ") and _is_telling(line):
            yield _hash(line)


def _is_telling(line: bytes) -> bool:
    """A lone brace is in every commit."""
    return bool(re.search(rb"[\w\x80-\xff]", line))


def _hash(line: bytes) -> int:
    return zlib.crc32(b"".join(line.split()))


def _refs(checkout: Checkout) -> dict[tuple[str, str], str]:
    """The commit of each (branch, remote). For a remote's HEAD, the branch that it names."""
    listed = checkout.ask_once(
        "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes"
    )
    refs = {}
    for ref, commit, target in (line.split(" ") for line in listed.split("\n") if line):
        _, where, name = ref.split("/", 2)
        remote, _, name = name.partition("/") if where == "remotes" else ("", "", name)
        refs[name, remote] = target.removeprefix(f"refs/remotes/{remote}/") or commit
    return refs


def _default_among(refs: dict[tuple[str, str], str]) -> str | None:
    names = {name for name, _ in refs}
    usual = next((name for name in _DEFAULT_NAMES if name in names), None)
    return refs.get(("HEAD", "origin")) or usual


def _tips(refs: dict[tuple[str, str], str], branch: str | None) -> list[str]:
    return sorted({commit for (name, _), commit in refs.items() if name == branch != "HEAD"})


def _last_tips(checkout: Checkout, branch: str) -> list[str]:
    """Where a deleted branch stood when this checkout last left it, by HEAD's reflog."""
    entries = checkout.ask_once("log", "-g", "-1000", "--format=%H %gs", "HEAD", "--").split("\n")
    for entry, before in pairwise(entries):
        if f" checkout: moving from {branch} to " in entry:
            return [before.partition(" ")[0]]
    return []
