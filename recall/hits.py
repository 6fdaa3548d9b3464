"""The question and the hits, which every step of a recall shares."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from memory.models import Record
from memory.pairing import Excerpt

Temporal = Literal["current", "historical", "wip", "future"]


@dataclass(frozen=True)
class Question:
    text: str
    namespaces: Sequence[str]
    # None asks about the present.
    as_of: datetime | None = None
    include_wip: bool = True


@dataclass
class Hit:
    """A record that a recall may answer with."""

    record: Record
    # The part of the record's text that matched.
    passage: str
    score: float
    legs: list[str]
    # The corpus's number of its best passage.
    passage_number: int = 0
    # What each feature added to the score, and what the rules then changed.
    score_parts: dict[str, float] = field(default_factory=dict)
    # How many times as high `effort="deep"` made the score.
    reranked_by: float = 1.0
    # Unlike the score, comparable between queries. Above 0, it more likely bears on its query.
    relevance: float = 0.0
    # The same, without what a hit gains from having few rivals in a small project.
    own_relevance: float = 0.0
    # It holds the query's words, or is of the time or the kind that the query asks for.
    is_outright_match: bool = False
    temporal: Temporal = "current"
    # Its own status at the moment asked about, whatever has replaced it.
    status: str = ""
    notes: list[str] = field(default_factory=list)
    # Later records that seem to be on its subject.
    later: list[Excerpt] = field(default_factory=list)
