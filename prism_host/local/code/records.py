"""Anchors and checks records in a checkout, as the server has described them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prism_host.local.code.anchoring import anchor_later, anchor_now, expect_later
from prism_host.local.code.doubts import Anchored, Verdict, check
from prism_host.local.code.trees import Checkout, OutOfTimeError
from prism_host.protocol.anchors import Anchoring, Claims, claiming_text
from prism_host.protocol.errors import PrismError
from prism_host.protocol.masking import mask_secrets

# Whatever a checkout holds, it costs a record its anchors at most, and never a write or a recall.
_TROUBLE = (OutOfTimeError, PrismError, OSError, ValueError, RecursionError)
_SHORT_TEXT = 2000
_SEARCHED_TOGETHER = 10


@dataclass(frozen=True)
class Outcome:
    # Set if the record had none until now.
    new_anchoring: Anchoring | None
    # None where the checkout could not tell.
    verdict: Verdict | None


def anchor_written(
    root: Path, seconds: float, title: str | None, text: str, *, is_todo: bool
) -> Anchoring | None:
    with suppress(*_TROUBLE):
        masked, _ = mask_secrets(claiming_text(title, text))
        return anchor_now(Checkout(root, seconds), masked, is_todo=is_todo)
    return None


def examine(
    root: Path, seconds: float | None, records: Mapping[str, dict[str, Any]]
) -> dict[str, Outcome]:
    """For each record's id and claims. Half of the time may go to those that have no anchors."""
    claims = {id_: Claims.model_validate(each) for id_, each in records.items()}
    checkout = Checkout(root, seconds)
    missing = {id_: each for id_, each in claims.items() if each.anchoring is None}
    new = anchor_missing(Checkout(root, seconds and seconds / 2), missing) if missing else {}
    anchored = {
        id_: Anchored(anchoring, each.todo_label, each.text)
        for id_, each in claims.items()
        if (anchoring := each.anchoring or new.get(id_))
    }
    verdicts = {}
    with suppress(*_TROUBLE):
        verdicts = dict(zip(anchored, check(checkout, list(anchored.values())), strict=True))
    return {id_: Outcome(new.get(id_), verdicts.get(id_)) for id_ in claims}


def anchor_missing(checkout: Checkout, claims: Mapping[str, Claims]) -> dict[str, Anchoring]:
    """The longest come last, so that one which takes all the time keeps no other waiting."""
    found = {}
    waiting = sorted(claims.items(), key=lambda item: len(item[1].text) // _SHORT_TEXT)
    for place, (id_, each) in enumerate(waiting):
        if checkout.is_between_states:
            continue
        if place % _SEARCHED_TOGETHER == 0:
            _expect(checkout, (later for _, later in waiting[place : place + _SEARCHED_TOGETHER]))
        with suppress(*_TROUBLE):
            checkout.time_left()
            if anchoring := anchor_later(checkout, each):
                found[id_] = anchoring
    return found


def _expect(checkout: Checkout, claims: Iterable[Claims]) -> None:
    with suppress(*_TROUBLE):
        for each in claims:
            if len(each.text) < _SHORT_TEXT and not checkout.is_short_of_time:
                expect_later(checkout, each)
