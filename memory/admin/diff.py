"""What changed between two texts: by line, and within changed lines by word."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

CONTEXT_LINES = 2
# Matching takes quadratic time, so more than this is shown as replaced whole.
MOST_COMPARED = 3_000

_WORD = re.compile(r"\w+|\s+|.")


@dataclass(frozen=True)
class Block:
    kind: Literal["same", "removed", "added", "gap"]
    # Each piece of its text, and whether that piece is what differs.
    pieces: Sequence[tuple[str, bool]] = ()

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.pieces)


def compare(old: str, new: str) -> list[Block]:
    before, after = old.splitlines(), new.splitlines()
    start = _shared_length(before, after)
    end = _shared_length(before[start:][::-1], after[start:][::-1])
    start, end = max(start - CONTEXT_LINES, 0), max(end - CONTEXT_LINES, 0)
    before, after = before[start : len(before) - end], after[start : len(after) - end]
    if max(len(before), len(after)) > MOST_COMPARED:
        return list(_changed("\n".join(before), "\n".join(after)))

    blocks = []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT_LINES):
        blocks.append(Block("gap"))
        for tag, i, j, k, m in group:
            removed, added = "\n".join(before[i:j]), "\n".join(after[k:m])
            blocks += (
                [Block("same", [(added, False)])] if tag == "equal" else _changed(removed, added)
            )
    return blocks[1:]


def _shared_length(one: Sequence[str], other: Sequence[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _changed(removed: str, added: str) -> Iterator[Block]:
    old, new = [(removed, False)], [(added, False)]
    before, after = _WORD.findall(removed), _WORD.findall(added)
    if before and after and max(len(before), len(after)) <= MOST_COMPARED:
        steps = SequenceMatcher(None, before, after).get_opcodes()
        old = [("".join(before[i:j]), tag != "equal") for tag, i, j, _, _ in steps if i < j]
        new = [("".join(after[k:m]), tag != "equal") for tag, _, _, k, m in steps if k < m]
    if removed:
        yield Block("removed", old)
    if added:
        yield Block("added", new)
