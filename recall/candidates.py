"""Turns the best scores into hits: the only place where recall reads records by their scores."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from uuid import UUID

import numpy as np
from django.db.models import Q

from memory.index.arrays import NOBODY, Floats
from memory.index.corpus import Corpus
from memory.index.shard import packed
from memory.models import Kind, Record, RecordQuerySet
from prism_core.prepared import prepared
from recall import exact_matches as exact
from recall import talk
from recall.hits import Hit
from recall.legs import Legs
from recall.ranking import best_first
from recall.shortlist import Shortlist

# When filters or revisions use up the best scores, this many times as many are tried, then all.
_WIDER = 25
# The one in force and one other.
_REVISIONS_READ = 2
# A scan for an exact string ends once it has found this many records.
_MOST_SCANNED = 500


@dataclass(frozen=True)
class Eligible:
    """Which records a recall may answer with."""

    as_of: datetime | None
    kind: Kind | None
    tags: tuple[str, ...]
    only: Q | None

    def records(self) -> RecordQuerySet:
        records = Record.objects.recallable(self.as_of).filter(self.only or Q()).order_by()
        if self.kind:
            records = records.filter(kind=self.kind)
        return records.filter(tags__contains=list(self.tags)) if self.tags else records


@prepared
def _among(eligible: Eligible, *, ids: list[UUID]) -> RecordQuerySet:
    return eligible.records().filter(id__any=ids)


@dataclass
class Candidates:
    corpus: Corpus
    legs: Legs
    scores: Floats
    eligible: Eligible
    # What the corpus was narrowed by. If this makes it grow, the hits are not yet the best.
    shortlist: Shortlist | None = None
    _hits: dict[int, Hit] = field(default_factory=dict)

    def best(self, count: int, query: str) -> list[Hit]:
        """About `count` hits, and those that match the query exactly, which are lifted."""
        unit = float(self.scores.max()) or 1.0
        labelled = exact.labelled(self.corpus, query)
        self.scores[labelled] += exact.LABEL * unit
        self.scores[exact.citing(self.corpus, query)] += exact.CITATION * unit
        strings = [
            self._with_scanned(each, count) if each.needs_scan else each
            for each in exact.find(self.corpus, query, self.legs.by_passage, count)
        ]
        suspects = [int(self.corpus.owners[each]) for text in strings for each in text.passages]

        top = best_first(self.scores, count).tolist()
        if self.corpus.has_talk:
            deliberate = np.where(self.corpus.is_talk, np.float32(0), self.scores)
            suspects += best_first(deliberate, talk.RECORDS_READ).tolist()
        self._read([*top, *suspects])
        families = {hit.record.first_revision_id for hit in self._hits.values()}
        if len(top) == count and len(families) < count:
            self._read(self._look_further(count))

        for number in self._hits.keys() & set(labelled.tolist()):
            self._hits[number].legs.append("label")
        for text in strings:
            self._lift_holders(text, unit)
        return list(self._hits.values())

    def successors(self, record_ids: Iterable[UUID]) -> list[Hit]:
        """Hits for these records too, however poorly they match."""
        known = {self.corpus.record_number(each) for each in record_ids} - self._hits.keys()
        numbers = sorted(number for number in known if number is not None)
        self._read(numbers)
        found = [self._hits[number] for number in numbers if number in self._hits]
        for hit in found:
            hit.legs.append("successor")
        return found

    def _read(self, numbers: Iterable[int]) -> None:
        wanted = {self.corpus.record_id(each): each for each in numbers if each not in self._hits}
        if not wanted:
            return
        passages = self._best_passages(list(wanted.values()))
        records = {record.id: record for record in _among(self.eligible, ids=list(wanted))}
        for record_id, number in wanted.items():
            if record := records.get(record_id):
                self._hits[number] = Hit(
                    record,
                    passage=self._text(record, passages[number]),
                    score=float(self.scores[number]),
                    legs=self.legs.that_found(number),
                    passage_number=passages[number],
                )

    def _look_further(self, count: int) -> list[int]:
        """The best eligible records, where no record's revisions take more than their share."""
        wider = min(count * _WIDER, self.shortlist.depth) if self.shortlist else count * _WIDER
        near = best_first(self.scores, wider).tolist()
        records = self.eligible.records()
        chosen = self._thinned(records.filter(id__in=map(self.corpus.record_id, near)), count)
        if len(chosen) < count and len(near) == wider:
            records = records.filter(namespace__in=self.corpus.namespaces)
            if self.shortlist:
                records = records.filter(id__any=self.shortlist.best_of("eligible", records))
            chosen = self._thinned(records, count)
        return [number for revisions in chosen for number in revisions]

    def _thinned(self, records: RecordQuerySet, count: int) -> list[list[int]]:
        rows = dict(records.values_list("id", "first_revision_id"))
        numbers = self.corpus.record_numbers(packed(rows)).tolist()
        families = dict(zip(numbers, rows.values(), strict=True))
        families.pop(NOBODY, None)
        scores = np.zeros_like(self.scores)
        scores[list(families)] = self.scores[list(families)]
        chosen: dict[UUID, list[int]] = {}
        for number in best_first(scores, len(families)).tolist():
            chosen.setdefault(families[number], []).append(number)
            if len(chosen) == count:
                break
        return [revisions[:_REVISIONS_READ] for revisions in chosen.values()]

    def _best_passages(self, numbers: list[int]) -> dict[int, int]:
        is_wanted = np.zeros(self.corpus.record_count, bool)
        is_wanted[numbers] = True
        passages = np.flatnonzero(is_wanted[self.corpus.owners] & (self.corpus.ends > 0))[::-1]
        rising = passages[np.argsort(self.legs.by_passage[passages], kind="stable")]
        return dict(zip(self.corpus.owners[rising].tolist(), rising.tolist(), strict=True))

    def _with_scanned(self, literal: exact.Literal, count: int) -> exact.Literal:
        """With the passages in which PostgreSQL finds it as typed, from the best such records."""
        records = self.eligible.records().filter(
            Q(text__contains=literal.core, text__regex=literal.pattern)
            | Q(title__contains=literal.core, title__regex=literal.pattern),
            namespace__in=self.corpus.namespaces,
        )
        if self.shortlist:
            if (possible := exact.possible_holders(self.shortlist.whole, literal)) is not None:
                records = records.filter(id__any=possible)
            scanned = Record.objects.filter(id__in=records.values("id")[:_MOST_SCANNED])
            found = self.shortlist.best_of(f"holding {literal.text}", scanned)
        else:
            found = list(records.values_list("id", flat=True)[:_MOST_SCANNED])
        numbers = [each for each in self.corpus.record_numbers(packed(found)).tolist() if each >= 0]
        numbers = sorted(numbers, key=lambda number: -self.scores[number])[:count]
        self._read(numbers)
        passages = [self._passage_with(literal, each) for each in numbers if each in self._hits]
        return replace(literal, passages=passages + literal.passages)

    def _passage_with(self, literal: exact.Literal, number: int) -> int:
        """The record's first passage that reaches the string, or its first if the title has it."""
        found = re.search(literal.pattern, self._hits[number].record.text)
        own = np.flatnonzero(self.corpus.owners == number)
        return int(own[np.argmax(self.corpus.ends[own] >= (found.end() if found else 1))])

    def _lift_holders(self, literal: exact.Literal, unit: float) -> None:
        holders: dict[int, tuple[exact.Closeness, str]] = {}
        for passage in literal.passages:
            number = int(self.corpus.owners[passage])
            if hit := self._hits.get(number):
                text = self._text(hit.record, passage)
                closeness = literal.closeness(f"{hit.record.title}\n{text}")
                if closeness > holders.get(number, (exact.Closeness.ABSENT, ""))[0]:
                    holders[number] = closeness, text
        families = {self._hits[number].record.first_revision_id for number in holders}
        if literal.most_holders and len(families) > literal.most_holders:
            return
        # Each degree of closeness that occurs is one lift above the next.
        degrees = sorted({closeness for closeness, _ in holders.values()})
        for number, (closeness, text) in holders.items():
            hit = self._hits[number]
            hit.score += literal.lift * unit * (1 + degrees.index(closeness))
            if "literal" not in hit.legs:
                hit.passage = text
                hit.legs.append("literal")

    def _text(self, record: Record, passage: int) -> str:
        return record.text[self.corpus.starts[passage] : self.corpus.ends[passage]]
