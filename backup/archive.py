"""The backup file: a ZIP of a manifest and each table's rows. It holds data, and no SQL."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Literal
from zipfile import ZIP_DEFLATED, ZipFile

from django.db import DataError, IntegrityError, connection, transaction
from django.utils import timezone
from pydantic import BaseModel, ValidationError

from backup import schema
from backup.schema import Scratch, scratch_database
from prism_host import __version__
from prism_host.local.files import naming_disk_failures, replacing
from prism_host.protocol import limits
from prism_host.protocol.errors import ConflictError, InvalidError
from prism_host.protocol.exports import BACKUP_MANIFEST
from prism_host.protocol.zips import DAMAGE, open_member

FORMAT = 1
MANIFEST = BACKUP_MANIFEST
LEFT_OUT = {
    "prism_core_job": "A restored job would run again, with whatever the file told it.",
    "prism_core_signinlink": "A link is good for one sign-in, on one server.",
    "trigraph_copyversion": "Without it, the copy in Neo4j is made afresh.",
    "trigraph_outboxrow": "It applies to one copy in Neo4j.",
}
_BLOCK_BYTES = 1 << 20


class Contents(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    kind: Literal["prism-backup"] = "prism-backup"
    format: int
    prism_version: str
    made_at: datetime
    migrations: list[schema.Step]
    tables: dict[str, Contents]


def write_backup(path: Path, *, verify: bool = True) -> Manifest:
    """The file appears only once it has been restored to a scratch database and counted."""
    with naming_disk_failures(), replacing(path, private=True) as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive, schema.locked_snapshot():
            manifest = Manifest(
                format=FORMAT,
                prism_version=__version__,
                made_at=timezone.now(),
                migrations=sorted(
                    step for step in schema.applied_steps() if step[0] in schema.APPS
                ),
                tables={t: _dump(archive, t) for t in schema.table_names() if t not in LEFT_OUT},
            )
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        if verify:
            with unpacked(file):
                pass
    return manifest


@contextmanager
def unpacked(file: Path | IO[bytes]) -> Iterator[tuple[Manifest, Scratch]]:
    """A backup restored to a scratch database, in the schema of its day, with every row counted."""
    with _refusing_damage():
        archive = ZipFile(file)
        _refuse_bomb(archive)
        manifest = _read_manifest(archive)
    with archive, scratch_database(manifest.migrations) as scratch:
        with _refusing_damage(), scratch.in_use(), transaction.atomic():
            tables = [table for table in scratch.tables() if table not in LEFT_OUT]
            if not tables or set(tables) != manifest.tables.keys():
                raise _damaged("its tables are not those of its migrations")
            for table in tables:
                _load(archive, table, manifest.tables[table])
        yield manifest, scratch


def _refuse_bomb(archive: ZipFile) -> None:
    """A backup may be of any size, but the level that Prism packs at gains at most 230 times."""
    members = archive.infolist()
    packed = sum(member.compress_size for member in members)
    limits.BACKUP_GROWTH.check(sum(member.file_size for member in members) // max(packed, 1))


def _dump(archive: ZipFile, table: str) -> Contents:
    columns = schema.columns_of(table)
    statement = f"COPY {schema.quoted([table])} ({schema.quoted(columns)}) TO STDOUT"
    with (
        archive.open(f"tables/{table}.tsv", "w", force_zip64=True) as member,
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(statement) as rows,
    ):
        for row in rows:
            member.write(row)
    return Contents(columns=columns, rows=_count(table))


def _load(archive: ZipFile, table: str, expected: Contents) -> None:
    # Both names come from the scratch tables. The file's are only compared with them.
    columns = schema.columns_of(table)
    if columns != expected.columns:
        raise _damaged(f"{table} has other columns than its migrations give it")
    statement = f"COPY {schema.quoted([table])} ({schema.quoted(columns)}) FROM STDIN"
    with (
        open_member(archive, archive.getinfo(f"tables/{table}.tsv")) as member,
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(statement) as rows,
    ):
        while block := member.read(_BLOCK_BYTES):
            rows.write(block)
    if (count := _count(table)) != expected.rows:
        raise _damaged(f"{table} has {count} rows, and should have {expected.rows}")


def _count(table: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT count(*) FROM {schema.quoted([table])}")
        return int(cursor.fetchone()[0])


class _Version(BaseModel):
    format: int
    prism_version: str


def _read_manifest(archive: ZipFile) -> Manifest:
    with open_member(archive, archive.getinfo(MANIFEST)) as member:
        content = member.read(_BLOCK_BYTES)
    version = _Version.model_validate_json(content)
    if version.format <= FORMAT:
        manifest = Manifest.model_validate_json(content)
        if not schema.unknown_steps(manifest.migrations):
            return manifest
    raise ConflictError(
        "newer_version",
        f"This backup is from a newer Prism ({version.prism_version[:20]}) than {__version__}.",
        "Upgrade Prism, and restore it then. Nothing was changed.",
    )


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise _damaged(f"its manifest cannot be read ({error.errors()[0]['msg']})") from error
    except (*DAMAGE, KeyError) as error:
        raise _damaged("it is cut short, altered, or another kind of file") from error
    except (DataError, IntegrityError) as error:
        # The rest of PostgreSQL's message quotes the row, which no job may keep.
        found = re.search(r"^CONTEXT:  COPY (\w+, line \d+)", str(error), re.MULTILINE)
        where = f" ({found[1]})" if found else ""
        raise _damaged(f"its rows do not fit their tables{where}") from error


def _damaged(reason: str) -> InvalidError:
    return InvalidError(
        "invalid_backup",
        f"This is not a whole Prism backup: {reason}.",
        "Nothing was changed. Use a file that `prism backup` wrote; an export is loaded with "
        "`prism index rebuild --from DIR`.",
    )
