"""Lifts the kind of record that a question asks for, as "why" asks for a decision."""

import re
from collections.abc import Sequence

from memory.models import Kind
from recall.hooks import Hit

LIFT = 1.25

_ASKED_BY = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in {
        Kind.DECISION: r"^\W*why\b|\b(?:decided?|decisions?|rationale)\b",
        Kind.TODO: r"\b(?:to-?dos?|left to do)\b",
        Kind.RETRO: r"\b(?:retros?|retrospectives?|lessons?|went wrong)\b",
        Kind.SPEC: r"\b(?:specs?|specifications?)\b",
    }.items()
}


def lift_asked_kinds(hits: Sequence[Hit], query: str) -> None:
    asked = {kind for kind, pattern in _ASKED_BY.items() if pattern.search(query)}
    for hit in hits:
        if hit.record.kind in asked:
            hit.score *= LIFT
