"""Graphs with cycles, merges, dated and ended references, and records that can be forgotten."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from random import Random

from django.db import transaction

from prism_host.protocol.errors import PrismError
from tests.fixtures import OPERATOR
from trigraph.models import Merge, Reference
from trigraph.services import entities, merges

DAYS = [datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=30 * month) for month in range(4)]
RELATIONS = ["DEPENDS_ON", "DEPENDS_ON", "PART_OF", "REFERENCES", "SUPERSEDES"]


class RandomGraph:
    def __init__(self, graph, seed, size=12):
        self.graph, self.random = graph.by(OPERATOR), Random(seed)
        self.keys = [f"service{number}" for number in range(size)]
        self.ids = [self.graph.entity(key, at=DAYS[0].isoformat()) for key in self.keys]
        self.notes = []

    def change(self, times):
        kinds = [self.link] * 8 + [self.fact, self.alias, self.note, self.note, self.wip]
        kinds += [self.unlink, self.merge, self.unmerge, self.forget]
        for _ in range(times):
            # Some are refused, such as a link between two that were merged.
            with suppress(PrismError), transaction.atomic():
                self.random.choice(kinds)(*self.random.sample(self.ids, 2))

    def link(self, one, other):
        relation = self.random.choice(RELATIONS)
        self.graph.link(one, relation, other, valid_from=self._day(), source_memory_id=self._note())

    def fact(self, one, _):
        self.graph.fact(one, "port", self.random.randrange(3), at=self._day(), source=self._note())

    def alias(self, one, _):
        self.graph.alias(f"nick{self.random.randrange(10_000)}", one)

    def wip(self, one, _):
        self.graph("prism_wip", entity_uuid=one, props={"port": 9})

    def note(self, *_):
        key = self.random.choice(self.keys)
        self.notes.append(self.graph.note(f"{key} was checked in round {len(self.notes)}."))

    def unlink(self, *_):
        if standing := list(Reference.objects.filter(valid_until=None).order_by("id")):
            ended = self.random.choice(standing)
            entities.unlink(OPERATOR, ended.subject, ended.relation, ended.target)

    def merge(self, one, other):
        self.graph("prism_merge", keep_uuid=one, merge_uuid=other)

    def unmerge(self, *_):
        if joined := Merge.objects.filter(undone_at=None).first():
            merges.undo_merge(OPERATOR, joined)

    def forget(self, *_):
        if self.notes:
            self.graph.call("prism_record", action="forget", id=self.notes.pop(0))

    def _day(self):
        return self.random.choice(DAYS).isoformat()

    def _note(self):
        return self.random.choice([None, *self.notes])
