"""What the clients sent and were told, kept outside the server."""

from collections import Counter
from dataclasses import dataclass, field
from threading import Lock

INBOX = "inbox:personal"
ASSERTIONS = "assertions"
PARTS = "parts"
PROJECTS = "projects"
# Each write carries a word of its own, by which it is counted and recalled.
MARKER = "mk[0-9a-f]{12}"


@dataclass
class Write:
    kind: str
    marker: str
    # A namespace, ASSERTIONS, PARTS or PROJECTS.
    place: str
    # How many rows with its marker the whole write leaves there.
    rows: int = 1
    # None unless it was acknowledged.
    answer: dict | None = None
    # Once a client has asked to forget it, and once that was acknowledged.
    may_be_forgotten: bool = False
    is_forgotten: bool = False

    def __str__(self):
        return f"{self.kind} {self.marker}"


@dataclass
class Ledger:
    writes: list[Write] = field(default_factory=list)
    # By a record's id, the states that it may be in. There are two while a change is unanswered.
    states: dict[str, list[set[str]]] = field(default_factory=dict)
    # Each verb with its action, hook, page and button that was answered.
    covered: set[str] = field(default_factory=set)
    # When each attempt that the server answered well began and ended.
    successes: list[tuple[float, float]] = field(default_factory=list)
    errors: Counter = field(default_factory=Counter)
    # What a client saw, and must never see.
    complaints: list[str] = field(default_factory=list)
    _counting: Lock = field(default_factory=Lock)

    @property
    def acknowledged(self):
        return [write for write in self.writes if write.answer is not None]

    def count_error(self, code):
        with self._counting:
            self.errors[code] += 1

    def answered_since(self, moment):
        """When each call that was sent after that moment got its answer."""
        return [ended for began, ended in self.successes if began > moment]
