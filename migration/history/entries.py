"""What a history comes to, line by line of its preview."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from prism_core.schemas import Result
from trigraph.models import Tier
from trigraph.props import Props

# The `method` of a history's plans.
GIT = "git"
TAG, COMMIT, CANDIDATE, ALIAS, REFERENCE = "tag", "commit", "candidate", "alias", "reference"


class Subject(NamedTuple):
    """An entity, which may not be stored yet."""

    type_name: str
    key: str


class Payload(Result):
    """All that one item writes. It holds no text of any record."""

    states: list[tuple[Subject, Props]] = []
    aliases: list[tuple[Subject, str, Tier]] = []
    references: list[tuple[Subject, str, Subject]] = []
    moment: datetime | None = None
    event_type: str = ""
    # The states, by their place in the list, whose event is another.
    events: dict[int, str] = {}
    commit: str = ""
    tag: str = ""
    source_id: UUID | None = None


@dataclass
class Entry:
    kind: str
    # Tells it from the others of its kind, in every import.
    name: str
    title: str
    payload: Payload = field(default_factory=Payload)
    # What it does, for people.
    lines: list[str] = field(default_factory=list)

    @property
    def key(self) -> str:
        return f"{GIT}:{self.kind}:{self.name}"


class Summary(Result):
    """The figures of a whole history, whether or not some of it was imported before."""

    tiers: dict[str, int]
    annotated_tags: int
    lightweight_tags_skipped: int
    commits: int
    entities: int
    # The share of the changed files that belong to an entity.
    coverage: float
    version: str | None


class Details(Result):
    summary: Summary
    # Those given now and before, so that a correction is made only once.
    overrides: dict[str, str]
    # The import that this one was compared with.
    follows: UUID | None
    # Where the history was read. Imports of format 1 do not say.
    checkout: str = ""
    branch: str = ""
    refs: str = ""
    # Whether it was made by following the history, and so by nobody's request.
    is_automatic: bool = False
