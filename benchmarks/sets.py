"""Retrieval sets: records to store, and queries with the ids that answer them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from prism_host.protocol.errors import InvalidError


class Line(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    group: str


class SetRecord(Line):
    id: str
    text: str
    title: str | None = None
    thread: str | None = None
    occurred_at: str | None = None
    supersedes: list[str] = []
    # Labels, which no system is given: the earlier record that this one follows up.
    outdates: str | None = None
    leaves_true: str | None = None

    @property
    def follows(self) -> str | None:
        return self.outdates or self.leaves_true


class SetQuery(Line):
    query: str
    relevant: list[str] = Field(min_length=1)
    # The record that once answered it.
    stale: str | None = None


@dataclass(frozen=True)
class RetrievalSet:
    name: str
    records: list[SetRecord]
    queries: list[SetQuery]

    def groups(self) -> dict[str, list[SetRecord]]:
        """Each group is one project."""
        groups: dict[str, list[SetRecord]] = {query.group: [] for query in self.queries}
        for record in self.records:
            groups.setdefault(record.group, []).append(record)
        return groups


def read_sets(folder: Path) -> list[RetrievalSet]:
    suffix = ".records.jsonl"
    names = sorted(path.name.removesuffix(suffix) for path in folder.glob(f"*{suffix}"))
    if not names:
        raise InvalidError(
            "no_sets",
            f"{folder} holds no set.",
            "A set is NAME.records.jsonl and NAME.queries.jsonl.",
        )
    return [
        RetrievalSet(
            name,
            _read(folder / f"{name}{suffix}", SetRecord),
            _read(folder / f"{name}.queries.jsonl", SetQuery),
        )
        for name in names
    ]


Parsed = TypeVar("Parsed", bound=Line)


def _read(path: Path, shape: type[Parsed]) -> list[Parsed]:
    hint = "Give one JSON object a line, in UTF-8, as docs/benchmarks.md describes."
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise InvalidError("invalid_set", f"{path} cannot be read: {error}.", hint) from None
    parsed = []
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                parsed.append(shape.model_validate_json(line))
        except ValidationError as error:
            problem = error.errors()[0]
            cause = " ".join([*map(str, problem["loc"]), problem["msg"]])
            raise InvalidError("invalid_set", f"{path}, line {number}: {cause}.", hint) from None
    if not parsed:
        raise InvalidError("invalid_set", f"{path} is empty.", hint)
    return parsed
