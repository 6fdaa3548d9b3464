"""What both sides know of an export or a backup: its manifest, what it holds, how it travels."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile

from prism_host.protocol import limits
from prism_host.protocol.errors import ConflictError, InvalidError
from prism_host.protocol.limits import MEGABYTE
from prism_host.protocol.zips import DAMAGE, open_member

MANIFEST = "prism-export.json"
NOTICE = "PRISM-EXPORT.md"
LEDGER = "ledger.yaml"
FOLDERS = ("projects", "personal", "inbox")

_OWN_PATH = re.compile(
    rf"{re.escape(NOTICE)}|({'|'.join(FOLDERS)})(/\w[\w-]*)*/(\w[\w-]*\.(md|yaml)|\.gitattributes)",
    re.ASCII,
)
# A page's properties name the format. A text that only quotes them is no page.
_PAGE = re.compile(rb"\A(\xef\xbb\xbf)?\s*---[ \t\r]*\n((?!---).*\n)*?prism_format: *[\"']?\d")
_NOTICE = re.compile(rb"# A Prism export\s+Prism's database is the authority")
# How much of a file `is_exported` needs.
OPENING_BYTES = 4096


@dataclass(frozen=True)
class Manifest:
    """The hash of each file as Prism wrote it, which is how a hand edit is known."""

    format: int
    files: dict[str, str]

    @classmethod
    def of(cls, files: Mapping[str, bytes], version: int) -> Self:
        return cls(version, {path: digest_of(content) for path, content in files.items()})

    @classmethod
    def parse(cls, content: bytes) -> Self:
        """It names files to replace and delete, so only paths that Prism could write will do."""
        line = 1
        try:
            match json.loads(content):
                case {"format": int(version), "files": dict(files)}:
                    if all(map(_OWN_PATH.fullmatch, files)):
                        return cls(version, files)
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", line)
        raise InvalidError(
            "malformed_export",
            f"{MANIFEST}, line {line}: this is not the list of an export's files.",
            "Put it back as it was, or delete it. Nothing was changed.",
        )

    def require_at_most(self, version: int) -> None:
        if self.format > version:
            raise ConflictError(
                "newer_version",
                f"The export there is in format {self.format}, from a newer version of Prism.",
                "Upgrade Prism. Nothing was changed.",
            )

    def as_bytes(self) -> bytes:
        listed = {"format": self.format, "files": dict(sorted(self.files.items()))}
        return f"{json.dumps(listed, indent=0)}\n".encode()


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def is_exported(content: bytes) -> bool:
    """Whether a file came from an export, wherever it has been copied to since."""
    return any(mark.match(content[:OPENING_BYTES]) for mark in (_PAGE, _NOTICE))


def pack(files: Mapping[str, bytes], file: IO[bytes]) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for path, content in files.items():
            archive.writestr(path, content)


def unpack(file: Path | IO[bytes]) -> dict[str, bytes]:
    try:
        with ZipFile(file) as archive:
            limits.EXPORT_BYTES.check(sum(member.file_size for member in archive.infolist()))
            return {
                member.filename: open_member(archive, member).read(member.file_size)
                for member in archive.infolist()
            }
    except DAMAGE:
        raise InvalidError(
            "malformed_export", "The export did not arrive whole.", "Run the command again."
        ) from None


# Which projects and records an export or a backup holds.
#
# Ids are unique across stores, and survive a restore and a rebuild. So they tell whether replacing
# a file would lose anything, whichever version of Prism wrote it.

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
