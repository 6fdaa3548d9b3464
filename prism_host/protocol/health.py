"""One line of `prism doctor`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    # What to do about it, if it is not ok.
    hint: str = ""
