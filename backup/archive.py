"""The backup file: a ZIP of a manifest and each table's rows. It holds data, and no SQL."""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from operator import itemgetter
from pathlib import Path
from typing import IO, Literal
from zipfile import ZIP_DEFLATED, ZipFile

from django.apps import apps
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
            _verify(file)
    return manifest


@contextmanager
def unpacked(
    file: Path | IO[bytes], *, is_searched: bool = True
) -> Iterator[tuple[Manifest, Scratch]]:
    """A backup restored to a scratch database, in the schema of its day, with every row counted."""
    with _refusing_damage():
        archive = ZipFile(file)
        _refuse_bomb(archive)
        manifest = _read_manifest(archive)
    with archive, scratch_database(manifest.migrations) as scratch:
        if not is_searched:
            scratch.drop_plain_indexes()
        with _refusing_damage(), scratch.in_use(), transaction.atomic():
            tables = [table for table in scratch.tables() if table not in LEFT_OUT]
            if not tables or set(tables) != manifest.tables.keys():
                raise _damaged("its tables are not those of its migrations")
            for table in tables:
                _load(archive, table, manifest.tables[table])
        yield manifest, scratch


def _verify(file: IO[bytes]) -> None:
    with unpacked(file, is_searched=False):
        pass


def rewrite_backup(path: Path, change: Callable[[], object]) -> None:
    """Run `change` on a backup's data, and store the result in the file's place.

    The file keeps the tables and columns of its day, so the version that made it can still open it.
    """
    with naming_disk_failures(), replacing(path, private=True) as file:
        with unpacked(path) as (manifest, scratch), ZipFile(path) as original:
            scratch.migrate()
            with scratch.in_use(), ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                change()
                for table, contents in manifest.tables.items():
                    contents.rows = _dump_as_before(archive, original, table, contents.columns)
                archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        _verify(file)


def column_in(path: Path, table: str, column: str) -> set[str]:
    with _refusing_damage(), ZipFile(path) as archive:
        columns = _read_manifest(archive).tables[table].columns
        return {row[column].decode() for row in _rows_in(archive, table, columns)}


def _dump_as_before(archive: ZipFile, original: ZipFile, table: str, columns: list[str]) -> int:
    """A column that has been dropped since keeps the values that it has in the original."""
    present = set(schema.columns_of(table))
    kept = [column for column in columns if column in present]
    dropped = {}
    model = next(m for m in apps.get_models(include_auto_created=True) if m._meta.db_table == table)
    key = itemgetter(*(str(field.column) for field in model._meta.pk_fields))
    if kept != columns:
        dropped = {key(row): row for row in _rows_in(original, table, columns)}
    with (
        archive.open(_member(table), "w", force_zip64=True) as member,
        closing(_lines_of(table, kept)) as lines,
    ):
        for line in lines:
            row = _cells(line, kept)
            row = dropped.get(key(row), {}) | row
            member.write(b"\t".join(row[column] for column in columns) + b"\n")
    return _count(table)


def _rows_in(archive: ZipFile, table: str, columns: list[str]) -> Iterator[dict[str, bytes]]:
    with open_member(archive, archive.getinfo(_member(table))) as member:
        yield from (_cells(line, columns) for line in member)


def _cells(line: bytes, columns: list[str]) -> dict[str, bytes]:
    """COPY escapes the tabs and line ends inside a value."""
    return dict(zip(columns, line.removesuffix(b"\n").split(b"\t"), strict=True))


def _member(table: str) -> str:
    return f"tables/{table}.tsv"


def _refuse_bomb(archive: ZipFile) -> None:
    """A backup may be of any size, but the level that Prism packs at gains at most 230 times."""
    members = archive.infolist()
    packed = sum(member.compress_size for member in members)
    limits.BACKUP_GROWTH.check(sum(member.file_size for member in members) // max(packed, 1))


def _dump(archive: ZipFile, table: str) -> Contents:
    columns = schema.columns_of(table)
    with (
        archive.open(_member(table), "w", force_zip64=True) as member,
        closing(_lines_of(table, columns)) as lines,
    ):
        member.writelines(lines)
    return Contents(columns=columns, rows=_count(table))


def _lines_of(table: str, columns: list[str]) -> Generator[bytes, None, None]:
    statement = f"COPY {schema.quoted([table])} ({schema.quoted(columns)}) TO STDOUT"
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(statement) as rows,
    ):
        yield from map(bytes, rows)


def _load(archive: ZipFile, table: str, expected: Contents) -> None:
    # Both names come from the scratch tables. The file's are only compared with them.
    columns = schema.columns_of(table)
    if columns != expected.columns:
        raise _damaged(f"{table} has other columns than its migrations give it")
    statement = f"COPY {schema.quoted([table])} ({schema.quoted(columns)}) FROM STDIN"
    with (
        open_member(archive, archive.getinfo(_member(table))) as member,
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
