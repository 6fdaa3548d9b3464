"""The change that a doubt points to, for a person to read. It is shown, and never stored."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import product
from pathlib import Path

from prism_host.local.code.trees import Checkout, OutOfTimeError
from prism_host.local.locate import pid_of
from prism_host.protocol.errors import PrismError


class Excerpts:
    def __init__(self, seconds: float) -> None:
        self._checkout = cache(partial(Checkout, seconds=seconds))

    def before_and_after(
        self, folders: Sequence[Path], pid: str, commit: str | None, paths: Sequence[str]
    ) -> tuple[str, str] | None:
        """The first of these files that the commit changed, or with None, that is being changed."""
        for folder, path in product(folders, paths):
            with suppress(OutOfTimeError, PrismError, OSError):
                if pid_of(folder) == pid and (
                    texts := _texts(self._checkout(folder), commit, path)
                ):
                    return texts
        return None


def _texts(checkout: Checkout, commit: str | None, path: str) -> tuple[str, str] | None:
    head = checkout.head.commit
    if not head or (commit and not checkout.resolve(commit)):
        return None
    # Only what git tracks is shown, so that no doubt can name an ignored file of secrets.
    old = checkout.at(f"{commit}^" if commit else head).read(path)
    new = (checkout.at(commit) if commit else checkout.disk).read(path)
    if not old or new is None or old == new:
        return None
    return old.decode(errors="replace"), new.decode(errors="replace")
