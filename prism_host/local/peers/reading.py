"""What the readers share: opening a store, and collecting what its entries come to."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ValidationError, WrapValidator, model_validator

from prism_host.protocol import limits
from prism_host.protocol.arguments import UNSTORABLE, describe_problems
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.peers import Memory
from prism_host.protocol.snapshots import Skipped, spell
from prism_host.protocol.text import decode_with_warnings

_SECONDS_FOR_A_LOCK = 10


def _real_date(value: Any, parse: Any) -> datetime | None:
    """These tools write UTC, and the epoch or the year 1 where they have no time."""
    try:
        moment: datetime | None = parse(value)
    except ValidationError:
        return None
    if moment is None or not 1971 <= moment.year <= 2200:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


# From ISO text, or from seconds or milliseconds since the epoch.
OwnDate = Annotated[datetime | None, WrapValidator(_real_date)]


class Row(BaseModel, coerce_numbers_to_str=True):
    """An entry as its tool stores it. A null is a missing value, and other fields are ignored."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, raw: Any) -> Any:
        return {k: v for k, v in raw.items() if v is not None} if isinstance(raw, dict) else raw


@dataclass
class Reading:
    """One store, and what has been found in it so far."""

    path: Path
    # The project's folder on this machine, if it has one.
    checkout: Path | None = None
    memories: dict[str, Memory] = field(default_factory=dict)
    # For each memory, the names of the projects that it belongs to, in lower case.
    projects: dict[str, set[str]] = field(default_factory=dict)
    # How many entries were left out on purpose, by reason.
    left_out: Counter[str] = field(default_factory=Counter)
    unreadable: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return spell(Path(self.path.name))

    def add(self, *, projects: Collection[str] = (), **fields: Any) -> None:
        fields = {name: _storable(value) for name, value in fields.items()}
        fields["title"] = " ".join(fields.get("title", "").split())[:1000]
        fields["tags"] = [tag[:200] for tag in fields.get("tags", ()) if tag][:100]
        memory = Memory(**fields)
        if memory.text.strip():
            self.memories[memory.id] = memory
            self.projects[memory.id] = {name.strip().casefold() for name in projects if name}
        else:
            self.left_out["empty"] += 1

    @contextmanager
    def entry(self, place: str) -> Iterator[None]:
        """An entry that makes no sense is named in the preview, and stops no other."""
        try:
            yield
        except ValidationError as error:
            self._give_up_on(place, describe_problems(error))
        except (ValueError, RecursionError):
            self._give_up_on(place, "it is not valid JSON")

    def lines(self) -> Iterator[tuple[str, str]]:
        """Each line that is not blank, after its place."""
        limits.SNAPSHOT_BYTES.check(self.path.stat().st_size)
        content = self.path.read_bytes()
        text, warnings = decode_with_warnings(content)
        if not text and len(content) > len("\ufeff".encode()):
            raise self.error("it is not text")
        self.warnings += [f"{self.name}: {each}" for each in warnings]
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield f"line {number}", line

    def rows(self, table: str) -> Iterator[dict[str, Any]]:
        """Only this table is touched, so the extensions that others need are never loaded."""
        # A read-only connection would create the write-ahead log's files, and leave them there.
        is_in_use = any(Path(f"{self.path}-{log}").exists() for log in ("wal", "journal"))
        address = f"{self.path.as_uri()}?{'mode=ro' if is_in_use else 'immutable=1'}"
        try:
            with closing(sqlite3.connect(address, _SECONDS_FOR_A_LOCK, uri=True)) as database:
                database.row_factory = sqlite3.Row
                database.text_factory = lambda text: text.decode(errors="replace")
                yield from map(dict, database.execute(f"SELECT * FROM {table} ORDER BY id"))
        except sqlite3.Error as error:
            raise self.error(str(error)) from None

    def error(self, problem: str) -> InvalidError:
        return InvalidError(
            "unreadable_store",
            f"{spell(self.path)} could not be read as that tool's store: {problem}.",
            "Check the path, and the tool that --from names.",
        )

    def _give_up_on(self, place: str, problem: str) -> None:
        self.unreadable.append(Skipped(path=f"{self.name}, {place}", reason=_storable(problem)))


def json_in(text: str, kind: type) -> Any:
    """A list or an object that a column holds as JSON. Empty if it holds anything else."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return kind()
    return value if isinstance(value, kind) else kind()


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip())


def bullets(lines: Collection[object]) -> str:
    return "\n".join(f"- {line}" for line in lines if line)


def sections(parts: dict[str, str]) -> str:
    return paragraphs(*(f"## {name}\n\n{text}" for name, text in parts.items() if text.strip()))


def _storable(value: Any) -> Any:
    """JavaScript writes half of an emoji when it cuts a text, and PostgreSQL cannot store that."""
    if isinstance(value, list):
        return list(map(_storable, value))
    return UNSTORABLE.sub("\ufffd", value) if type(value) is str else value
