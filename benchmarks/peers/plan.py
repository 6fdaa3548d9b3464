"""Which records each system stores, and what it is asked."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import filler
from benchmarks.sets import RetrievalSet, SetQuery, SetRecord

SMALL_GROUPS = 3


@dataclass(frozen=True, eq=False)
class Project:
    set_name: str
    records: list[SetRecord]
    queries: list[SetQuery]
    # The slowest systems take part only in these.
    is_small: bool = False


@dataclass(frozen=True)
class Plan:
    sets: list[RetrievalSet]
    # Where they were read from.
    folder: Path = Path()

    @property
    def small_set(self) -> RetrievalSet:
        """The set with the most queries. Its first groups are the small size."""
        return max(self.sets, key=lambda data: len(data.queries))

    def projects(self) -> list[Project]:
        return [
            Project(
                data.name,
                records,
                [query for query in data.queries if query.group == group],
                is_small=data is self.small_set and number < SMALL_GROUPS,
            )
            for data in self.sets
            for number, (group, records) in enumerate(data.groups().items())
        ]

    def large_project(self, size: int) -> Project:
        queries = [query for data in self.sets for query in data.queries]
        return Project(filler.GROUP, filler.records(self.sets, size), queries)

    def notes(self, count: int, beside: Sequence[Project]) -> list[SetRecord]:
        """Records to write one by one: like those of the small set, but in no project yet."""
        taken = {record.text for project in beside for record in project.records}
        made = filler.records([self.small_set], len(taken) + count)
        new = [record for record in made if record.text not in taken][:count]
        return [record.model_copy(update={"id": f"note-{n}"}) for n, record in enumerate(new)]


def sample(queries: Sequence[SetQuery], count: int | None) -> list[SetQuery]:
    """The same for every system and every run, and a smaller sample is the start of a larger."""
    return random.Random(filler.SEED).sample(queries, len(queries))[:count]
