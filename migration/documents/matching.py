"""Telling which record each draft is, though it was edited, reordered or moved."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import count

from memory.index.terms import CJK
from memory.models import Kind, Record
from migration.documents.payloads import Entry, Statement
from migration.readers.drafts import Draft
from prism_host.protocol.hashing import digest

LEAST_SIMILARITY = 0.55
_LIKE_A_TYPO = 0.87
_CANDIDATES = 5
_COMMON_WORD = 50
_COMPARED_CHARACTERS = 300


@dataclass
class Known:
    """A record that an earlier import made."""

    key: str
    entry: Entry
    record: Record
    # Where its file is now: the entry's place, unless it is seen to have moved.
    place: str


@dataclass
class Stated:
    """A draft, with where it was found and what it turned out to be."""

    draft: Draft
    path: str
    place: str
    statement: Statement
    key: str = ""
    known: Known | None = None


def match(
    stated: Sequence[Stated], candidates: Iterable[Known], taken: Iterable[str]
) -> list[Known]:
    """Give each draft its key. Returns the candidates that no draft is."""
    # Those that are still there go before those that were gone already.
    free = {each.key: each for each in sorted(candidates, key=lambda k: k.entry.statement.is_gone)}
    _pair(stated, free, lambda place, said: (place, said.words, said.status, said.date))
    _pair(stated, free, lambda place, said: (place, said.words if said.is_entry else None))
    _pair(stated, free, lambda place, said: said.number is not None and (place, said.number))
    _pair_similar(stated, free)
    # A file that was renamed, or an entry that went to another file.
    _pair(stated, free, lambda place, said: said.words)
    _pair(stated, free, _numbered_in_folder)

    keys = set(taken)
    for each in stated:
        if not each.known:
            each.key = next(
                key for n in count() if (key := key_for(each, each.place, n)) not in keys
            )
            keys.add(each.key)
    return list(free.values())


def key_for(each: Stated, place: str, attempt: int = 0) -> str:
    return digest(place, each.statement.words if each.draft.is_entry else "", str(attempt))


def _numbered_in_folder(place: str, said: Statement) -> Hashable:
    """An ADR's file is renamed when its title changes."""
    is_adr = said.kind == "decision" and said.number is not None
    return is_adr and (place.rpartition("/")[0], said.number)


def _pair(
    stated: Sequence[Stated], free: dict[str, Known], mark: Callable[[str, Statement], Hashable]
) -> None:
    """Pair those of one kind whose marks are equal. A false mark pairs nothing."""
    marked = defaultdict(list)
    for known in reversed(free.values()):
        said = known.entry.statement
        marked[said.kind, mark(known.place, said)].append(known)
    for each in stated:
        found = not each.known and mark(each.place, each.statement)
        if found and (alike := marked.get((each.statement.kind, found))):
            _join(each, alike.pop(), free)


def _pair_similar(stated: Sequence[Stated], free: dict[str, Known]) -> None:
    """Pair the edited entries of each file, the most alike first."""
    entries = [each for each in stated if each.draft.is_entry and not each.known]
    by_word = defaultdict(list)
    for known in free.values():
        if known.entry.statement.is_entry and not known.entry.statement.is_gone:
            for word in _words(known.record.title, known.record.text):
                by_word[known.place, word].append(known.key)
    pairs = [
        (score, position, key)
        for position, each in enumerate(entries)
        for key in _candidates(each, by_word)
        if (score := _similarity(each, free[key])) >= LEAST_SIMILARITY
    ]
    for _, position, key in sorted(pairs, key=lambda pair: -pair[0]):
        if key in free and not entries[position].known:
            _join(entries[position], free[key], free)


def _candidates(each: Stated, by_word: Mapping[tuple[str, str], list[str]]) -> list[str]:
    """The few that share most of its rarer words, so that a long list costs no square."""
    sharing = (
        by_word.get((each.place, word), []) for word in _words(each.draft.title, each.draft.text)
    )
    shared = Counter(key for keys in sharing if len(keys) <= _COMMON_WORD for key in keys)
    return [key for key, _ in shared.most_common(_CANDIDATES)]


def _similarity(each: Stated, known: Known) -> float:
    new, old = each.statement, known.entry.statement
    if None not in (new.number, old.number):
        return 0.0
    # A later entry that reads alike is news, and no correction of the earlier one.
    if new.kind != "todo" and new.date and old.date and new.date != old.date:
        return 0.0
    if each.draft.title and each.draft.title == known.record.title:
        return 1.0
    ours, theirs = (
        text.casefold()[:_COMPARED_CHARACTERS] for text in (each.draft.text, known.record.text)
    )
    first_lines = sorted((text.partition("\n")[0] for text in (ours, theirs)), key=len)
    if _has_own_state(known, new):
        # "Add tests for billing" must not arrive done because "Add tests for login" was.
        return float(_is_touched_up(*first_lines))
    if len(first_lines[0]) >= 10 and first_lines[1].startswith(first_lines[0].rstrip(".")):
        return 0.9
    return SequenceMatcher(None, ours, theirs, autojunk=False).ratio()


def _has_own_state(known: Known, new: Statement) -> bool:
    """Whether the record was worked on, closed or replaced, and the draft says nothing of that."""
    record = known.record
    if record.retired_at:
        return True
    if new.kind == Kind.TODO:
        return record.status not in (new.status, Kind.TODO.first_status)
    return record.status not in (new.status, known.entry.statement.status)


def _is_touched_up(one: str, other: str) -> bool:
    """Whether they differ by no more than typos, and one word in five put in or left out."""
    ours, theirs = (re.findall(r"\w+", line) for line in (one, other))
    edited = 0
    for act, start, end, their_start, their_end in SequenceMatcher(
        None, ours, theirs
    ).get_opcodes():
        old, new = " ".join(ours[start:end]), " ".join(theirs[their_start:their_end])
        if act in ("insert", "delete"):
            edited += len((old or new).split())
        elif act == "replace" and (
            re.search(r"\d", old + new) or SequenceMatcher(None, old, new).ratio() < _LIKE_A_TYPO
        ):
            return False
    return edited * 5 <= max(len(ours), len(theirs))


def _words(title: str, text: str) -> list[str]:
    """In scripts without spaces, each character counts as a word."""
    opening = f"{title} {text[:_COMPARED_CHARACTERS]}".casefold()
    return sorted(set(re.findall(rf"[{CJK}]|[^\W{CJK}]{{1,5}}", opening)))


def _join(each: Stated, known: Known, free: dict[str, Known]) -> None:
    each.known, each.key = known, known.key
    del free[known.key]
