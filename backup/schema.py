"""The tables as they stand, even before an upgrade, and scratch copies of them."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from copy import deepcopy
from typing import Any

from django.db import DEFAULT_DB_ALIAS, OperationalError, ProgrammingError, connection, connections
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from psycopg.errors import DiskFull

from prism_core.database import execute, read_snapshot
from prism_host.protocol.errors import UnavailableError

APPS = ("prism_core", "projects", "memory", "trigraph", "inbox", "migration")

# An app's label and a migration's name.
Step = tuple[str, str]

# What these steps send to an empty database, with its parameters.
_creating_statements: dict[tuple[Step, ...], list[tuple[str, Any]]] = {}


def applied_steps() -> set[Step]:
    return set(MigrationRecorder(connection).applied_migrations())


def unknown_steps(steps: Collection[Step]) -> list[str]:
    """Those that only a newer version of Prism can have applied."""
    known = MigrationLoader(None).disk_migrations
    return sorted(".".join(step) for step in set(steps) - known.keys())


def lacks_steps(steps: Collection[Step]) -> bool:
    """Whether only an older version of Prism can have applied these and no more."""
    return any(step[0] in APPS and step not in steps for step in applied_steps())


def table_names() -> list[str]:
    prefixes = tuple(f"{app}_" for app in APPS)
    return [name for name in connection.introspection.table_names() if name.startswith(prefixes)]


def columns_of(table: str) -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {quoted([table])} LIMIT 0")
        return sorted(column.name for column in cursor.description)


def quoted(names: Collection[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, names))


@contextmanager
def locked_snapshot() -> Iterator[None]:
    """As `read_snapshot`, and a restore waits for its end."""
    tables = table_names()
    with read_snapshot():
        if tables:
            # A restore truncates, which even an older snapshot would see.
            execute(f"LOCK {quoted(tables)} IN ACCESS SHARE MODE")
        yield


class Scratch:
    """A scratch database: temporary tables, on a connection of their own.

    They need no right to create databases, nobody else sees them, and they go with the connection
    however the process ends.
    """

    def __init__(self) -> None:
        live = connections[DEFAULT_DB_ALIAS]
        options = deepcopy(live.settings_dict)
        options["OPTIONS"].pop("pool", None)
        # A migration changes what a prepared statement would answer.
        options["OPTIONS"]["prepare_threshold"] = None
        self.connection = type(live)(options, DEFAULT_DB_ALIAS)
        self._applied: list[Step] = []

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Within this, all that this thread asks of the database goes to the scratch tables."""
        live = connections[DEFAULT_DB_ALIAS]
        connections[DEFAULT_DB_ALIAS] = self.connection
        try:
            yield
        finally:
            connections[DEFAULT_DB_ALIAS] = live

    def migrate(self, only: Collection[Step] | None = None) -> None:
        """Apply these migrations, or all. Afterwards it can write to no table but its own."""
        loader = MigrationLoader(None)
        graph = loader.graph
        targets = sorted(step for step in graph.nodes if only is None or step in only)
        needed = (step for each in targets if each[0] in APPS for step in graph.forwards_plan(each))
        plan = tuple(step for step in dict.fromkeys(needed) if step not in self._applied)
        with self.in_use():
            execute("SET default_transaction_read_only = off")
            if self._applied:
                self._apply(loader, plan)
            else:
                self._create_tables(loader, plan)
            execute("SET default_transaction_read_only = on")
        self._applied += plan

    def _apply(self, loader: MigrationLoader, plan: tuple[Step, ...]) -> None:
        state = loader.graph.make_state(self._applied)
        for step in plan:
            with connection.schema_editor() as editor:
                state = loader.get_migration(*step).apply(state, editor)

    def _create_tables(self, loader: MigrationLoader, plan: tuple[Step, ...]) -> None:
        """Django takes over a second to work out the statements, so a process does that once."""
        if plan in _creating_statements:
            with connection.cursor() as cursor:
                for sql, params in _creating_statements[plan]:
                    cursor.execute(sql, params)
            return
        statements = []

        def record(run: Callable[..., Any], sql: str, params: Any, *rest: Any) -> Any:
            statements.append((sql, params))
            return run(sql, params, *rest)

        with connection.execute_wrapper(record):
            self._apply(loader, plan)
        _creating_statements[plan] = statements

    def drop_plain_indexes(self) -> None:
        """Those that enforce nothing. Rows load sooner, but it cannot be migrated afterwards."""
        with self.connection.cursor() as cursor:
            cursor.execute(
                "SELECT relname FROM pg_index JOIN pg_class ON oid = indexrelid"
                " WHERE relnamespace = pg_my_temp_schema() AND NOT (indisunique OR indisexclusion)"
            )
            if names := [f"pg_temp.{quoted(row)}" for row in cursor.fetchall()]:
                cursor.execute("SET default_transaction_read_only = off")
                cursor.execute(f"DROP INDEX {', '.join(names)}")
                cursor.execute("SET default_transaction_read_only = on")

    def tables(self) -> list[str]:
        with self.connection.cursor() as cursor:
            cursor.execute(
                "SELECT relname FROM pg_class"
                " WHERE relnamespace = pg_my_temp_schema() AND relkind = 'r' ORDER BY 1"
            )
            return [name for (name,) in cursor.fetchall()]


@contextmanager
def scratch_database(steps: Collection[Step] | None = None) -> Iterator[Scratch]:
    """Empty tables, as those migrations make them; by default, as this version has them."""
    scratch = Scratch()
    with closing(scratch.connection), _naming_a_full_disk():
        try:
            with scratch.in_use():
                execute("SET temp_buffers = '128MB'")
                execute(
                    "SELECT set_config('search_path',"
                    " 'pg_temp, ' || current_setting('search_path'), false)"
                )
            scratch.migrate(steps)
        except ProgrammingError as error:
            raise UnavailableError(
                "no_scratch_database",
                f"The scratch tables could not be made: {str(error).splitlines()[0]}.",
                "The role in PRISM_DATABASE_URL needs the TEMPORARY privilege on its database.",
            ) from error
        yield scratch


@contextmanager
def _naming_a_full_disk() -> Iterator[None]:
    """As a plain database error, it would have the job tried again and again."""
    try:
        yield
    except OperationalError as error:
        if not isinstance(error.__cause__, DiskFull):
            raise
        raise UnavailableError(
            "disk_failed",
            "The database's disk has no space left for a scratch copy of the data.",
            "Nothing was changed. Make room there, and try again.",
        ) from error
