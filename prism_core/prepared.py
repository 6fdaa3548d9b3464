"""For the statements that every call makes, which Django takes longer to compile than to run.

This relies on the ORM's internals. docs/benchmarks.md has what it saves.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, wraps
from typing import Any, Generic, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Model, QuerySet
from django.db.models.base import ModelState
from psycopg.adapt import Dumper
from psycopg.pq import Format
from psycopg.types.json import set_json_loads

Arguments = ParamSpec("Arguments")
Stored = TypeVar("Stored", bound=Model)


class Binary(bytes):
    """For `fetch`: a value in PostgreSQL's binary form, of whatever type its place calls for."""


class _BinaryDumper(Dumper):
    format = Format.BINARY

    def dump(self, obj: Binary) -> bytes:
        return bytes(obj)


def fetch(statement: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> list[Any]:
    """The rows of one of a fixed set of statements, or none if it gives none."""
    wrapper = _cursor_for(statement)
    wrapper.execute(statement, parameters)
    cursor = wrapper.cursor
    rows = cursor.fetchall() if cursor.rownumber is not None else []
    # Or the cursor would hold them until its next turn.
    cursor.pgresult.clear()
    return rows


def insert(rows: Sequence[Model]) -> None:
    """As `bulk_create`, for rows of one model that have their keys and hold no expression."""
    if not rows:
        return
    database, model = connections[DEFAULT_DB_ALIAS], type(rows[0])
    statement, fields = _insert_into(model), model._meta.concrete_fields
    values = [
        [field.get_db_prep_save(getattr(row, field.attname), database) for field in fields]
        for row in rows
    ]
    if len(values) == 1:
        fetch(statement, values[0])
    else:
        _cursor_for(statement).executemany(statement, values)
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def _insert_into(model: type[Model]) -> str:
    columns = [f'"{field.column}"' for field in model._meta.concrete_fields]
    places = ", ".join(["%s"] * len(columns))
    return f'INSERT INTO "{model._meta.db_table}" ({", ".join(columns)}) VALUES ({places})'


def _cursor_for(statement: str) -> Any:
    """Each connection keeps one for each statement.

    A new cursor looks up an adapter for every column, which takes longer than the query does.
    """
    database: Any = connections[DEFAULT_DB_ALIAS]
    database.ensure_connection()
    kept = vars(database.connection).setdefault("kept_cursors", {})
    if statement not in kept:
        with database.wrap_database_errors:
            kept[statement] = cursor = database.create_cursor()
        cursor.format, cursor.keeps_every_plan = Format.BINARY, True
        cursor.adapters.register_dumper(Binary, _BinaryDumper)
        # Django's fields expect JSON as text.
        set_json_loads(_as_text, cursor)
    return database._prepare_cursor(kept[statement])


def _as_text(json: str | bytes) -> str:
    return json if isinstance(json, str) else json.decode()


class Slot(Expression):
    """Stands in a query for a value that is given when it runs."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


def prepared(build: Callable[Arguments, QuerySet[Stored]]) -> Callable[Arguments, list[Stored]]:
    """Run the queryset that `build` describes, compiled once for each set of positional arguments.

    Keyword arguments reach `build` as slots, so it can do nothing with them but filter by them.
    The rows come as plain instances: no annotations and no `select_related`.
    """

    @lru_cache(maxsize=256)
    def compiled(shape: Any, names: tuple[str, ...]) -> "_Statement[Stored]":
        slots: Any = {name: Slot(name) for name in names}
        return _Statement(build(*shape, **slots))

    @wraps(build)
    def run(*shape: Arguments.args, **values: Arguments.kwargs) -> list[Stored]:
        return compiled(shape, tuple(values)).run(values)

    return run


class _Statement(Generic[Stored]):
    def __init__(self, rows: QuerySet[Stored]) -> None:
        self._model = rows.model
        self._compiler = rows.query.get_compiler(rows.db)
        self._sql, self._parameters = self._compiler.as_sql()
        columns = [column for column, _, _ in self._compiler.select]
        self._names = [column.target.attname for column in columns]
        self._converters = self._compiler.get_converters(columns)

    def run(self, values: Mapping[str, Any]) -> list[Stored]:
        filled = [values[p.name] if isinstance(p, Slot) else p for p in self._parameters]
        rows = fetch(self._sql, filled)
        if self._converters:
            rows = self._compiler.apply_converters(rows, self._converters)
        return list(map(self._instance, rows))

    def _instance(self, row: Sequence[Any]) -> Stored:
        """As unpickling makes one. `from_db` sets each field by itself, at ten times the cost."""
        instance = object.__new__(self._model)
        state = ModelState()
        state.adding, state.db = False, self._compiler.using
        vars(instance).update(zip(self._names, row, strict=True), _state=state)
        return instance
