"""Which projects and records an export or a backup holds.

Ids are unique across stores, and survive a restore and a rebuild. So they tell whether replacing
a file would lose anything, whichever version of Prism wrote it.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from uuid import UUID
from zipfile import ZipFile

from prism_host.contract.errors import ConflictError
from prism_host.contract.limits import MEGABYTE
from prism_host.zips import DAMAGE, open_member

BACKUP_MANIFEST = "prism-backup.json"

_PROPERTY = re.compile(rb"""^(prism_type|id|pid): *["']?([\w-]+)""", re.MULTILINE)
_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass
class Holdings:
    # Each project's id, by its PID.
    projects: dict[str, UUID] = field(default_factory=dict)
    records: list[UUID] = field(default_factory=list)

    @classmethod
    def of_export(cls, pages: Iterable[bytes]) -> Self:
        held = cls()
        for page in pages:
            # Reversed, so that the page's own properties count, and not lines of its text.
            stated = {k.decode(): v.decode() for k, v in reversed(_PROPERTY.findall(page))}
            if not _ID.fullmatch(stated.get("id", "")):
                continue
            if stated.get("prism_type") == "record":
                held.records.append(UUID(stated["id"]))
            elif stated.get("prism_type") == "project" and "pid" in stated:
                held.projects[stated["pid"]] = UUID(stated["id"])
        return held

    @classmethod
    def of_backup(cls, path: Path) -> Self:
        """No file, or an empty one, holds nothing. Any other that is no backup is refused."""
        if not path.exists() or (path.is_file() and not path.stat().st_size):
            return cls()
        refusal = ConflictError(
            "file_exists",
            f"{path} is there already, and is no backup that Prism can read.",
            "Name a new file.",
        )
        if not path.is_file():
            raise refusal
        try:
            with ZipFile(path) as archive:
                return cls(
                    {row["pid"]: UUID(row["id"]) for row in _rows(archive, "projects_project")},
                    [UUID(r["id"]) for r in _rows(archive, "memory_record") if not _is_staged(r)],
                )
        except (*DAMAGE, KeyError, TypeError):
            raise refusal from None


def _rows(archive: ZipFile, table: str) -> Iterator[dict[str, str]]:
    with open_member(archive, archive.getinfo(BACKUP_MANIFEST)) as member:
        tables = json.loads(member.read(MEGABYTE))["tables"]
    if table in tables:
        with open_member(archive, archive.getinfo(f"tables/{table}.tsv")) as member:
            # COPY escapes every tab and line break within a value.
            while line := member.readline(16 * MEGABYTE):
                values = line.decode().removesuffix("\n").split("\t")
                yield dict(zip(tables[table]["columns"], values, strict=True))


def _is_staged(record: dict[str, str]) -> bool:
    """An import that was under way may have discarded these rows since."""
    return record["is_withheld"] == "t" and bool(record["source_key"])
