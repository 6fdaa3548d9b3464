"""For the queries that every call makes, which Django takes longer to compile than to run.

This relies on the ORM's internals. docs/benchmarks.md has what it saves.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, wraps
from typing import Any, Generic, ParamSpec, TypeVar

from django.db import connection
from django.db.models import Expression, Model, QuerySet
from django.db.models.base import ModelState

Arguments = ParamSpec("Arguments")
Stored = TypeVar("Stored", bound=Model)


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
        with connection.cursor() as cursor:
            cursor.execute(self._sql, filled)
            rows = cursor.fetchall()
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
