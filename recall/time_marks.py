"""Marks hits against the moment asked about, and orders them by it."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from uuid import UUID

from django.utils import timezone

from memory.history import END_OF_TIME, History, StatusHistory, Succession
from memory.models import Record
from memory.statuses import EFFECTIVE, UNDECIDED
from prism_core.prepared import fetch
from recall.graph.matches import GraphMatches
from recall.hits import Hit, Question, Temporal

# The share of its score that a hit keeps: enough to stay, behind current hits of like relevance.
KEEPS: dict[Temporal, float] = {"current": 1.0, "wip": 1.0, "historical": 0.8, "future": 0.6}
# A proposal stays behind what is in force too.
UNDECIDED_KEEPS = 0.8

_SUCCESSIONS = """
    WITH RECURSIVE chain AS (
        SELECT id, superseded_by_id, superseded_at FROM memory_record WHERE id = ANY(%s)
        UNION
        SELECT r.id, r.superseded_by_id, r.superseded_at
        FROM memory_record r JOIN chain ON r.id = chain.superseded_by_id
    )
    SELECT * FROM chain WHERE superseded_by_id IS NOT NULL
"""


class TimeMarks:
    def __init__(self, hits: Sequence[Hit], question: Question) -> None:
        self._is_past = question.as_of is not None
        self._moment = question.as_of or timezone.now()
        records = [hit.record for hit in hits]
        # A record's own fields say how it stands now. What counted at another time may differ.
        self._restated = _restated(records, self._moment) if self._is_past else {}
        starts = [record.id for record in records if record.superseded_by_id]
        starts += [each.successor for each in self._restated.values() if each]
        self._successions = {
            record_id: succession
            for record_id, succession in (_successions(starts) | self._restated).items()
            if succession
        }
        self._superseded = [record.id for record in records if record.id in self._successions]

    def successors(self) -> set[UUID]:
        """The records that stand in place of the superseded hits."""
        return {self.in_force(each) for each in self._superseded} - set(self._superseded)

    def mark(self, hits: Sequence[Hit]) -> None:
        past = (
            StatusHistory(hit.record.first_revision_id for hit in hits) if self._is_past else None
        )
        for hit in hits:
            record = hit.record
            hit.status = (
                past.status_at(record, self._moment) if past else record.status_until_replaced
            )
            if (happened_at := record.happened_at) and happened_at > self._moment:
                hit.temporal = "future"
            else:
                hit.temporal = self._standing(hit)

    def ordered(self, hits: Sequence[Hit], graph: GraphMatches) -> list[Hit]:
        """Best first, with whatever was in force above what it replaced, or will be replaced by."""
        known = {hit.record.id: hit for hit in hits}
        # The graph may have found that a later record tells of an earlier time.
        for hit in (hit for hit in hits if hit.temporal == "current"):
            hit.temporal = self._standing(hit)
        for hit in hits:
            if successor := known.get(self.in_force(hit.record.id)):
                successor.score = max(successor.score, hit.score)
        best_outdated = max((hit.score for hit in hits if hit.temporal == "historical"), default=0)
        for hit in (hit for hit in hits if hit.temporal == "current"):
            later = [known[each].score for each in self._later(hit.record.id) if each in known]
            states_the_fact = graph.records.get(hit.record.id, 0) >= 1
            hit.score = max([hit.score, *later, best_outdated if states_the_fact else 0])
        for hit in hits:
            hit.score *= min(KEEPS[hit.temporal], UNDECIDED_KEEPS if hit.status in UNDECIDED else 1)
        # The graph may have marked a successor historical too; it still comes first.
        ranked = sorted(hits, key=lambda hit: (-hit.score, self._is_superseded(hit.record)))
        return list(_without_spare_revisions(ranked))

    def _standing(self, hit: Hit) -> Temporal:
        if self._is_superseded(hit.record):
            return "historical"
        if hit.status in UNDECIDED:
            return "wip"
        return "current" if hit.status in EFFECTIVE else "historical"

    def _is_superseded(self, record: Record) -> bool:
        since = record.superseded_at
        if record.id in self._restated:
            since = succession.at if (succession := self._restated[record.id]) else None
        return since is not None and self._has_passed(since)

    def _has_passed(self, moment: datetime) -> bool:
        return moment <= self._moment

    def in_force(self, record_id: UUID) -> UUID:
        """The last in its line that had taken over by then."""
        for successor in self._later(record_id):
            if not self._has_passed(self._successions[record_id].at):
                break
            record_id = successor
        return record_id

    def _later(self, record_id: UUID) -> list[UUID]:
        line: dict[UUID, None] = {}
        while (step := self._successions.get(record_id)) and step.successor not in line:
            record_id = step.successor
            line[record_id] = None
        return list(line)


def _restated(records: Sequence[Record], moment: datetime) -> dict[UUID, Succession | None]:
    """By newest revision: what replaced these records then, or was to, and so on down each line."""
    restated: dict[UUID, Succession | None] = {}
    seen: set[UUID] = set()
    unseen = {record.first_revision_id for record in records}
    while unseen:
        history = History(unseen)
        seen |= unseen
        for record in map(history.newest, list(history.supersessions)):
            found = history.succession_at(record, moment)
            if not history.is_replaced_outright(record):
                later = history.succession_at(record, END_OF_TIME)
                restated[record.id] = found or (later if later and later.at > moment else None)
        unseen = history.successors() - seen
    return restated


def _successions(superseded: list[UUID]) -> dict[UUID, Succession]:
    if not superseded:
        return {}
    return {record_id: Succession(*rest) for record_id, *rest in fetch(_SUCCESSIONS, [superseded])}


def _without_spare_revisions(ranked: Sequence[Hit]) -> Iterable[Hit]:
    """Of each record, its first revision here, and one more if that matched by other words."""
    shown: dict[UUID, list[Hit]] = {}
    for hit in ranked:
        others = shown.setdefault(hit.record.first_revision_id, [])
        if not others or (len(others) == 1 and hit.passage.strip() not in others[0].record.text):
            others.append(hit)
            yield hit
