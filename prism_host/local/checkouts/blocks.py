"""One marked block in a file that is otherwise a person's. Removing it restores every byte."""

import re
from dataclasses import dataclass


class BrokenMarkersError(ValueError):
    pass


@dataclass(frozen=True)
class Block:
    begin: str
    end: str

    def put(self, text: str, body: str) -> str:
        newline = newline_of(text)
        block = f"{self.begin}\n{body.strip()}\n{self.end}"
        if (span := self._find(text)) is None:
            return (text and text + newline) + f"{block}\n".replace("\n", newline)
        if text[slice(*span)].replace("\r\n", "\n") == block:
            return text
        return text[: span[0]] + block.replace("\n", newline) + text[span[1] :]

    def remove(self, text: str) -> str:
        if (span := self._find(text)) is None:
            return text
        before, after = text[: span[0]], re.sub(r"\A\r?\n", "", text[span[1] :])
        without_gap = re.sub(r"\r?\n\Z", "", before)
        would_join_lines = after and not without_gap.endswith("\n")
        return (before if would_join_lines else without_gap) + after

    def body(self, text: str) -> str:
        """What stands between the markers, if they are there."""
        start, end = self._find(text) or (0, 0)
        return text[start:end].removeprefix(self.begin).removesuffix(self.end).strip()

    def _find(self, text: str) -> tuple[int, int] | None:
        begins, ends = (
            list(re.finditer(rf"(?:^|(?<=\ufeff)){re.escape(marker)}(?=[ \t]*\r?$)", text, re.M))
            for marker in (self.begin, self.end)
        )
        if not begins and not ends:
            return None
        if len(begins) == len(ends) == 1 and begins[0].end() < ends[0].start():
            return begins[0].start(), ends[0].end()
        raise BrokenMarkersError(f"Its `{self.begin}` and `{self.end}` lines are not one pair.")


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
