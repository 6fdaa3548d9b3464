"""What recall asks of the tri-graph, which sits above it and fills `graph` in `ready()`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from memory.models import Record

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
    """A record that may be answered, already marked by its own dates and successors."""

    record: Record
    # The part of the record's text that matched.
    passage: str
    score: float
    legs: list[str]
    temporal: Temporal = "current"
    # Its own status at the moment asked about, whatever has replaced it.
    status: str = ""
    notes: list[str] = field(default_factory=list)


@dataclass
class GraphMatches:
    """What the graph makes of one question. A subclass overrides `mark`."""

    # `{entity_uuid, type, name, state}` for each entity that the question names.
    facts: list[dict[str, Any]] = field(default_factory=list)
    # The graph leg: record ids with a strength from 0 to 1, where 1 states the very fact asked for.
    # Such a record, if current, ranks above every historical hit, even an exact match.
    records: dict[UUID, float] = field(default_factory=dict)
    # Further words for the keyword leg, such as an entity's other names.
    other_names: list[str] = field(default_factory=list)
    # Whether a named entity has an open WIP state, even one that `include_wip` keeps from `facts`.
    has_wip: bool = False

    def mark(self, hits: Sequence[Hit]) -> None:
        """Correct `temporal` and add `notes`, in place. Called once, before the final order.

        Mark `wip` whatever `include_wip` says: recall itself leaves those hits out.
        """


@dataclass
class GraphHooks:
    read: Callable[[Question], GraphMatches] = lambda question: GraphMatches()
    # The moment that a name such as a git tag stands for in these namespaces, if it is known.
    find_moment: Callable[[str, Sequence[str]], datetime | None] = lambda name, namespaces: None


graph = GraphHooks()
