"""The tables as they stand, which before an upgrade is not as the models have them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from prism_core import database

APPS = ("prism_core", "projects", "memory", "trigraph", "inbox", "migration")

# An app's label and a migration's name.
Step = tuple[str, str]


def applied_steps() -> set[Step]:
    return set(MigrationRecorder(connection).applied_migrations())


def unknown_steps(steps: Collection[Step]) -> list[str]:
    """Those that only a newer version of Prism can have applied."""
    known = MigrationLoader(None).disk_migrations
    squashed = {step for migration in known.values() for step in migration.replaces}
    return sorted(".".join(step) for step in set(steps) - known.keys() - squashed)


def table_names() -> list[str]:
    prefixes = tuple(f"{app}_" for app in APPS)
    return [name for name in connection.introspection.table_names() if name.startswith(prefixes)]


def columns_of(table: str) -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {quoted([table])} LIMIT 0")
        return sorted(column.name for column in cursor.description)


def quoted(names: Collection[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, names))


def execute(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)


@contextmanager
def locked_snapshot() -> Iterator[None]:
    """As `moments.one_moment`, and a restore waits for its end."""
    tables = table_names()
    with database.read_snapshot():
        if tables:
            # A restore truncates, which even an older snapshot would see.
            execute(f"LOCK {quoted(tables)} IN ACCESS SHARE MODE")
        yield
