"""Telling where imported files have moved, whether or not their old place is being imported."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

# The digests of all that a file states.
Words = frozenset[str]


def find_moves(
    files: Mapping[str, Words],
    former_places: Mapping[str, Sequence[str]],
    known: Mapping[str, Words],
    is_absent: Callable[[str], bool],
) -> dict[str, str]:
    """The new place of each known file that moved, by its old one. All are by place.

    `files` were just read, and `known` are in the memory. Git's word comes first, then the same
    content, and then, as in git's merges, a file goes where most of its folder went.
    """
    moves: dict[str, str] = {}
    for place in files:
        left = (each for each in former_places.get(place, ()) if each in known)
        if old := next((each for each in left if each not in files), None):
            moves[old] = place

    taken = {*known, *moves.values()}
    absent = [place for place in known if place not in moves and is_absent(place)]
    by_words: dict[Words, list[str]] = {}
    for place in reversed(absent):
        by_words.setdefault(known[place], []).append(place)
    for place, words in files.items():
        if words and place not in taken and by_words.get(words):
            moves[by_words[words].pop()] = place

    taken.update(moves.values())
    folders = _moved_folders(moves, known)
    for place in absent:
        targets = (folders[f] + place.removeprefix(f) for f in folders_of(place) if f in folders)
        if place not in moves and (new := next(targets, None)) and new not in taken:
            moves[place] = new
    return moves


def folders_of(place: str) -> Iterator[str]:
    """The innermost first."""
    while place := place.rpartition("/")[0]:
        yield place


def _moved_folders(moves: Mapping[str, str], known: Collection[str]) -> dict[str, str]:
    """Those of which at least half of the files went to one other, under the same names."""
    sizes = Counter(folder for place in known for folder in folders_of(place))
    votes = Counter(
        (left, entered)
        for old, new in moves.items()
        for left, entered in zip(folders_of(old), folders_of(new), strict=False)
        if left != entered and old.removeprefix(left) == new.removeprefix(entered)
    )
    return {old: new for (old, new), files in votes.items() if files * 2 >= sizes[old]}
