"""What this importer keeps in plans, and in its ledger of what was imported."""

from datetime import datetime
from typing import Any, Self, get_args
from uuid import UUID

from pydantic import BaseModel

from memory.models import Record
from migration.readers.drafts import Draft
from prism_host.protocol.hashing import digest
from prism_host.protocol.peers import PEER
from prism_host.protocol.snapshots import Method, Version
from prism_host.protocol.text import plain

# Of the plans that this importer carries out.
METHODS = (*get_args(Method), PEER)


class Stored(BaseModel):
    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class TreeRoot(Stored):
    """A tree's root, and the origin that its files are named from."""

    machine: str
    folder: str
    origin: str
    is_checkout: bool
    scope: str
    digest: str
    version: Version | None = None
    # The folder on this machine that it was before, and what its scope was called.
    moved_from: str | None = None
    former_scopes: list[str] = []
    # An exact copy shares the original's records only for as long as it stays one.
    is_twin: bool = False
    # The files that were left out because the memory had newer ones.
    passed_over: list[str] = []
    # The earlier imports whose changes it lacks. It takes the place of the others in its scope.
    lacks: list[str] = []

    def place_of(self, path: str) -> str:
        return f"{self.origin}/{path}".rstrip("/")


class StatedSupersession(Stored):
    """That a file says that it supersedes another, whether or not it is in force. Both are keys."""

    older: str
    newer: str
    # What the older one's own file gives as its status.
    status: str


class PlanDetails(Stored):
    """Where a plan's files were read, kept in `Plan.details`."""

    path: str
    commit: str | None
    # One for each tree of the snapshot.
    anchors: list[TreeRoot]
    # Whether most of a tree's files are gone, which only a person may act on.
    is_mass_loss: bool = False
    supersessions: list[StatedSupersession] = []


class Statement(Stored):
    """What a source says of one record. A record takes over only what differs from last time."""

    kind: str
    is_entry: bool
    words: str
    status: str
    priority: str
    tags: list[str]
    number: int | None
    # Only a date of its own.
    date: datetime | None
    # The key of the record that replaced it.
    successor: str | None = None
    is_gone: bool = False

    @classmethod
    def of(cls, draft: Draft) -> Self:
        return cls(
            kind=draft.kind,
            is_entry=draft.is_entry,
            words=words_of(draft.title, draft.text),
            status=draft.status,
            priority=draft.priority,
            tags=draft.tags,
            number=draft.number,
            date=draft.date.moment if draft.date and not draft.borrows_date else None,
        )


class Entry(Stored):
    """A row of the ledger."""

    place: str
    statement: Statement


class Details(Stored):
    """All that an import may set on a record, but for its words."""

    status: str = ""
    priority: str = ""
    tags: list[str] = []
    number: int | None = None
    occurred_at: datetime | None = None
    retired_at: datetime | None = None
    superseded_at: datetime | None = None
    superseded_by_id: UUID | None = None
    migration_source: str = ""
    source_file: str = ""
    source_created_at: datetime | None = None
    source_date_basis: str = ""
    legacy_pid: str = ""

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls.model_validate(record, from_attributes=True)


class Payload(Stored):
    before: Entry | None
    after: Entry
    # Only those that change.
    details: dict[str, Any] = {}
    # New words, which make a record or a revision. The text is dropped once it is published.
    title: str = ""
    text: str = ""
    has_words: bool = False
    # Of the text alone, by which `forget` finds it.
    text_digest: str = ""
    # The keys of the records that it links to, and the numbers of decisions that have none.
    references: list[str | int] = []

    def changes(self) -> dict[str, Any]:
        return Details.model_validate(self.details).model_dump(exclude_unset=True)


class Outcome(Stored):
    """What publishing did to one record, so that it can be undone."""

    record_id: UUID
    after: Details
    # The newest row before: the same one, an earlier revision, or none.
    previous_id: UUID | None
    before: Details | None


def words_of(title: str, text: str) -> str:
    return digest(title, plain(text))
