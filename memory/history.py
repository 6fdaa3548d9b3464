"""How records stood at any moment: their status, and what replaced them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import UUID

from memory.models import Edit, Record, Supersession
from memory.statuses import COUNTING

END_OF_TIME = datetime.max.replace(tzinfo=UTC)


class Succession(NamedTuple):
    # The successor's revision at that time.
    successor: UUID
    at: datetime


class StatusHistory:
    def __init__(self, first_revision_ids: Iterable[UUID]) -> None:
        self._edits: dict[UUID, list[Edit]] = defaultdict(list)
        for edit in Edit.objects.filter(record__any=list(first_revision_ids), field="status"):
            self._edits[edit.record_id].append(edit)

    def status_at(self, record: Record, moment: datetime) -> str:
        """The record's own status then, whatever had replaced it."""
        later = (each for each in self._edits[record.first_revision_id] if each.created_at > moment)
        return next((each.before for each in later), record.status_until_replaced)

    def counts_since(self, record: Record, moment: datetime) -> list[datetime]:
        """The times up to then at which its status came to be one that replaces others."""
        return [
            each.created_at
            for each in self._edits[record.first_revision_id]
            if each.created_at <= moment and each.before not in COUNTING
        ]


class History:
    """Of some records, given by the ids of their first revisions, and of all that name them."""

    def __init__(self, first_revision_ids: Collection[UUID]) -> None:
        self.supersessions: dict[UUID, list[Supersession]] = defaultdict(list)
        named = set(first_revision_ids)
        for each in Supersession.objects.filter(record__any=list(named)):
            self.supersessions[each.record_id].append(each)
            named.add(each.successor_id)
        self._revisions: dict[UUID, list[Record]] = defaultdict(list)
        rows = Record.objects.filter(first_revision_id__any=list(named)).defer("text")
        for row in rows.order_by("revision"):
            self._revisions[row.first_revision_id].append(row)
        self.statuses = StatusHistory(named)

    def newest(self, first_revision_id: UUID) -> Record:
        return self._revisions[first_revision_id][-1]

    def successors(self) -> set[UUID]:
        return {each.successor_id for named in self.supersessions.values() for each in named}

    def is_replaced_outright(self, record: Record) -> bool:
        """By its own source's word, by the kit, or by a record that has been forgotten since."""
        return record.superseded_at is not None and not any(
            revision.id == record.superseded_by_id
            for each in self.supersessions.get(record.first_revision_id, ())
            if not each.undone_at
            for revision in self._revisions[each.successor_id]
        )

    def succession_at(self, record: Record, moment: datetime) -> Succession | None:
        """Of the records that name it and are in force at that moment, the first to take over."""
        found = [
            Succession(self._revision_at(each.successor_id, since), since)
            for each in self.supersessions.get(record.first_revision_id, ())
            if (since := self._counts_since(each, moment))
        ]
        return min(found, key=lambda each: each.at, default=None)

    def _counts_since(self, supersession: Supersession, moment: datetime) -> datetime | None:
        if supersession.since > moment or (supersession.undone_at or END_OF_TIME) < moment:
            return None
        successor = self.newest(supersession.successor_id)
        # Once it has handed over, what becomes of it no longer matters.
        for when in (moment, min(moment, successor.superseded_at or moment)):
            is_retired = successor.retired_at is not None and successor.retired_at <= when
            if not is_retired and self.statuses.status_at(successor, when) in COUNTING:
                return max([supersession.since, *self.statuses.counts_since(successor, when)])
        return None

    def _revision_at(self, first_revision_id: UUID, moment: datetime) -> UUID:
        revisions = self._revisions[first_revision_id]
        begun = [each for each in revisions if each.effective_at <= moment]
        return (begun or revisions[:1])[-1].id
