"""Checks records against the reader's checkout, and says what an agent can act on."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from itertools import chain
from threading import Lock

from cachetools import TTLCache

from prism_host.local.code.branches import branch_doubt
from prism_host.local.code.changes import Change, Commit, Investigation, holds, likeness, matching
from prism_host.local.code.trees import Checkout, OutOfTimeError
from prism_host.local.locate import checkout_key
from prism_host.protocol.anchors import MOST_DOUBTS, Anchor, Anchoring, Doubt
from prism_host.protocol.masking import mask_secrets

_LONGEST_VALUE = 80
# A definition that keeps less of its words than this was rewritten.
_REWRITTEN = 0.3
_FIXING = r"fix(?:e[sd])?|close[sd]?|resolve[sd]?|complete[sd]?|finish(?:e[sd])?|implement(?:s|ed)?"
_UNFINISHED = re.compile(
    r"\b(wip|revert|partial(ly)?|part of|towards?|start(ed)?|begin|prepare|todo|not|n't)\b", re.I
)
_GONE = re.compile(r" (was removed|is no longer a dependency)\b")
_COMMON_WORDS = {"the", "and", "for", "with", "from", "that", "when", "should", "our", "into"}


@dataclass(frozen=True)
class Anchored:
    """A record, as far as checking it needs."""

    anchoring: Anchoring
    # For a todo that is not finished: its label, and its words.
    todo_label: str = ""
    todo_text: str = ""


@dataclass(frozen=True)
class Verdict:
    doubts: list[Doubt] = field(default_factory=list)
    # Milder than a doubt.
    remarks: list[str] = field(default_factory=list)
    # Then its doubts may lack their details.
    is_hurried: bool = False


# A verdict stands until HEAD, the index or the files concerned change, and for a few seconds at
# most, since a lost name may appear in any other file.
_verdicts: TTLCache[Hashable, tuple[Verdict, list[str], Hashable]] = TTLCache(2000, ttl=15)
_verdicts_lock = Lock()


def check(checkout: Checkout, records: Sequence[Anchored]) -> list[Verdict | None]:
    """A verdict for each record, or None where the checkout cannot give one, or not in time."""
    if checkout.is_between_states or not checkout.top.is_dir():
        return [None] * len(records)
    checker = _Checker(checkout)
    keys = list(map(checker.key, records))
    verdicts = list(map(checker.remembered, keys))
    with suppress(OutOfTimeError):
        failing = {
            place: checker.failing(record.anchoring)
            for place, record in enumerate(records)
            if verdicts[place] is None
        }
        # The quick ones come first, in case time runs out.
        for place in sorted(failing, key=lambda place: bool(failing[place])):
            if failing[place]:
                checker.search_once(chain.from_iterable(failing.values()))
            verdict = verdicts[place] = checker.verdict(records[place], failing[place])
            checker.remember(keys[place], verdict)
    return verdicts


class _Checker:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.has_searched = False
        self.branch_doubts: dict[Hashable, Doubt | None] = {}
        index = checkout.work_tree and checkout.work_tree.git_folder / "index"
        self.state = (str(checkout.top), checkout.head, index and checkout.disk.stamp(str(index)))

    def key(self, record: Anchored) -> Hashable:
        paths = (path for anchor in record.anchoring.anchors for path in anchor.paths)
        return self.state, record, self._stamps(paths)

    def remembered(self, key: Hashable) -> Verdict | None:
        with _verdicts_lock:
            verdict, paths, stamps = _verdicts.get(key) or (None, [], None)
        return verdict if stamps == self._stamps(paths) else None

    def remember(self, key: Hashable, verdict: Verdict) -> None:
        if not (verdict.doubts and verdict.is_hurried):
            paths = list(self.checkout.disk.consulted)
            with _verdicts_lock:
                _verdicts[key] = verdict, paths, self._stamps(paths)

    def failing(self, anchoring: Anchoring) -> list[Anchor]:
        """The anchors that are false in their own files. Only those cost more than a read."""
        return [
            anchor
            for anchor in anchoring.anchors
            if all(holds(self.checkout.disk, anchor, path) is False for path in anchor.paths)
        ]

    def search_once(self, failing: Iterable[Anchor]) -> None:
        if self.has_searched:
            return
        self.has_searched = True
        disk = self.checkout.disk
        disk.search(
            {
                anchor.name
                for anchor in failing
                if anchor.kind not in ("path", "dependency")
                and not any(matching(disk, anchor, path) for path in anchor.paths)
            }
        )

    def verdict(self, record: Anchored, failing: list[Anchor]) -> Verdict:
        anchoring = record.anchoring
        self.checkout.disk.consulted.clear()
        # What that branch added is bound to be missing here, which needs no saying.
        if unlanded := self._branch_doubt(anchoring):
            return Verdict([unlanded])
        doubts = _without_repeats({each: self._doubt(anchoring, each) for each in failing})
        if record.todo_label:
            doubts = [*self._fixing_commit(record), *map(_as_probably_done, doubts)]
        remarks = list(self._rewritten(anchoring))
        return Verdict(doubts[:MOST_DOUBTS], remarks, self.checkout.is_short_of_time)

    def _stamps(self, paths: Iterable[str]) -> Hashable:
        return tuple(map(self.checkout.disk.stamp, paths))

    def _branch_doubt(self, anchoring: Anchoring) -> Doubt | None:
        """Found once for all the records that were written at one point of a branch."""
        written = (anchoring.branch, anchoring.commit, anchoring.work)
        if written not in self.branch_doubts:
            self.branch_doubts[written] = branch_doubt(self.checkout, anchoring)
        return self.branch_doubts[written]

    def _doubt(self, anchoring: Anchoring, anchor: Anchor) -> Doubt | None:
        if (change := Investigation(self.checkout, anchoring, anchor).change()) is None:
            return None
        if change.has_held or self._has_seen(anchoring):
            commit = change.commit and change.commit.id
            message = _describe(anchor, change)
            return Doubt(reason="code", message=message, path=change.path, commit=commit)
        branch, here = anchoring.branch, self.checkout.head.branch
        if branch and here and branch != here and not self.checkout.is_ancestor(anchoring.commit):
            if anchoring.work or self.checkout.is_shallow:
                return None
            message = f"Written on {branch}, which has {anchor.name} as this branch does not yet."
            return Doubt(reason="branch", message=message)
        return None

    def _has_seen(self, anchoring: Anchoring) -> bool:
        """Whether this checkout is past the state that was anchored, though no commit shows it."""
        checkout = self.checkout
        if anchoring.checkout == checkout_key(checkout.top):
            return anchoring.branch == checkout.head.branch and (
                bool(checkout.head.branch) or anchoring.commit == checkout.head.commit
            )
        if checkout.is_shallow and not anchoring.work and checkout.head.commit:
            made = checkout.ask_history("log", "-1", "--format=%ct", checkout.head.commit, "--")
            is_later = made.isdigit() and int(made) > anchoring.found_at.timestamp()
            is_same_line = checkout.head.branch in (None, anchoring.branch)
            return is_later and is_same_line and not checkout.is_ancestor(anchoring.commit)
        return False

    def _rewritten(self, anchoring: Anchoring) -> Iterator[str]:
        if not anchoring.commit or self.checkout.is_short_of_time:
            return
        for anchor in anchoring.anchors:
            if anchor.kind == "symbol" and anchor.value is None and len(anchor.paths) == 1:
                trees = (self.checkout.at(anchoring.commit), self.checkout.disk)
                was, now = (matching(tree, anchor, anchor.paths[0]) or [] for tree in trees)
                scores = [likeness(a, b) for a in was for b in now if len(a.words) > 10]
                if scores and max(scores) < _REWRITTEN:
                    yield f"{anchor.name} has been largely rewritten since ({anchor.paths[0]})."

    def _fixing_commit(self, record: Anchored) -> Iterator[Doubt]:
        checkout, anchoring = self.checkout, record.anchoring
        if not checkout.head.commit:
            return
        since = f"--since=@{int(anchoring.found_at.timestamp())}"
        start = f"^{anchoring.commit}" if checkout.is_ancestor(anchoring.commit) else since
        listed = checkout.ask_history(
            "log", "-z", "-1000", "--format=%H %cs %B", checkout.head.commit, start, "--"
        )
        says_done = _says_done(record)
        wanted = _stems(record.todo_text.partition("\n")[0])
        reverted: set[str] = set()
        for entry in filter(None, listed.split("\0")):
            commit, day, message = entry.split(" ", 2)
            if commit in reverted:
                continue
            reverted.update(re.findall(r"This reverts commit (\w+)", message))
            subject = message.partition("\n")[0]
            is_named = any(not _is_denied(each) for each in says_done.finditer(message))
            is_repeated = len(wanted) > 2 and len(wanted & _stems(subject)) >= 0.8 * len(wanted)
            if subject.startswith("Revert") and (is_named or is_repeated):
                return
            if is_named or (is_repeated and not _UNFINISHED.search(subject)):
                said, when = mask_secrets(subject[:120])[0], Commit(commit, date.fromisoformat(day))
                message = f'Probably done: a commit says "{said}" ({when}).'
                yield Doubt(reason="code", message=message, commit=commit, probably_done=True)
                return


def _says_done(record: Anchored) -> re.Pattern[str]:
    """Matches "Fixes TODO-7", "TODO-7: done", and "closes #12" for a todo that cites #12."""
    names = [record.todo_label.replace("-", r"[- ]?#?"), *re.findall(r"#\d+", record.todo_text)]
    name = rf"(?<![\w-])(?:{'|'.join(names)})(?!\d)"
    return re.compile(
        rf"\b(?:{_FIXING}|done)\b[^\n.]{{0,80}}?{name}|{name}\W{{1,3}}(?:is )?(?:{_FIXING}|done)\b",
        re.IGNORECASE,
    )


def _is_denied(match: re.Match[str]) -> bool:
    before = match.string[: match.start()].rpartition("\n")[2]
    denial = r"\b(not|n't|wip|partial(ly)?|partly|part of|towards?|see|refs?|related|will)\b|n't\b"
    return bool(re.search(denial, before[-20:] + match[0], re.IGNORECASE))


@lru_cache(maxsize=2000)
def _stems(text: str) -> set[str]:
    words = set(re.findall(r"\d+(?:\.\d+)+|\w{3,}", text.casefold())) - _COMMON_WORDS
    return {re.sub(r"(ing|ied|ies|ed|es|s|e|y)$", "", word) for word in words}


def _describe(anchor: Anchor, change: Change) -> str:
    name = anchor.paths[0] if anchor.kind == "path" else anchor.name
    if anchor.owner and anchor.value is None:
        name = f"{anchor.owner}.{name}"
    when = str(change.commit or "") or ("not committed yet" if change.is_uncommitted else "")
    where = "" if anchor.kind == "path" else change.path
    if change.new_value:
        shown = f"{name} = {change.new_value}"
        is_secret = bool(mask_secrets(shown)[1])
        is_shown = not is_secret and len(change.new_value) <= _LONGEST_VALUE
        what = f"is now {change.new_value}" if is_shown else "has another value now"
    elif change.moved_to:
        what, where = f"moved to {change.moved_to}", where and f"from {where}"
    elif change.renamed_to:
        what = f"was renamed to {change.renamed_to}"
    else:
        what = "is no longer a dependency" if anchor.kind == "dependency" else "was removed"
    details = ", ".join(filter(None, [where, when]))
    return f"{name} {what} ({details})." if details else f"{name} {what}."


def _without_repeats(found: dict[Anchor, Doubt | None]) -> list[Doubt]:
    """That a name went with its file needs no saying."""
    doubts = [(anchor.kind == "path", doubt) for anchor, doubt in found.items() if doubt]
    gone = {doubt.path for is_path, doubt in doubts if is_path and _GONE.search(doubt.message)}
    kept = {
        doubt.message.casefold(): doubt
        for is_path, doubt in doubts
        if is_path or doubt.path not in gone or not _GONE.search(doubt.message)
    }
    return list(kept.values())


def _as_probably_done(doubt: Doubt) -> Doubt:
    if not _GONE.search(doubt.message):
        return doubt
    done = {"message": f"Probably done: {doubt.message}", "probably_done": True}
    return doubt.model_copy(update=done)
