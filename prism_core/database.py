"""What Prism asks of PostgreSQL beyond the ORM: locks, consistent reads, long lists and limits."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import psycopg
from django.core.exceptions import EmptyResultSet
from django.db import InterfaceError, OperationalError, connection, models, transaction
from psycopg.errors import ProgramLimitExceeded

from prism_core.prepared import Slot, fetch
from prism_host.local.polling import poll
from prism_host.protocol.errors import TooLargeError

# Django leaves some of psycopg's errors as they are, such as those of closing an `iterator()`.
OUTAGES = (OperationalError, InterfaceError, psycopg.OperationalError, psycopg.InterfaceError)

_POLL_SECONDS = 0.2


def try_after_commit(work: Callable[[], object]) -> None:
    """If it fails, that is logged, and neither the call nor other such work fails with it."""
    # Django's log line needs a function's name, which a `partial` lacks.
    transaction.on_commit(lambda: work(), robust=True)


def lock_until_commit(name: str) -> None:
    fetch("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])


@contextmanager
def try_lock(name: str) -> Iterator[bool]:
    """Hold a lock across transactions if it is free, and tell whether it was."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(hashtextextended(%s, 0))", [name])
        (acquired,) = cursor.fetchone()
    try:
        yield acquired
    finally:
        if acquired:
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(hashtextextended(%s, 0))", [name])


@contextmanager
def hold_lock(name: str) -> Iterator[None]:
    """Wait for that lock. It polls, since a waiting statement would hold up index builds."""
    with ExitStack() as held:

        def take() -> bool:
            held.close()
            return held.enter_context(try_lock(name))

        poll(take, every=_POLL_SECONDS)
        yield


@contextmanager
def read_snapshot() -> Iterator[None]:
    """Every read within sees the same data, and no writer waits."""
    is_outermost = not connection.in_atomic_block
    with transaction.atomic():
        if is_outermost:
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


@models.IntegerField.register_lookup
@models.CharField.register_lookup
@models.ForeignKey.register_lookup
@models.UUIDField.register_lookup
class AnyOf(models.Lookup[Any]):
    """Like `in`, with the values as one parameter, since a statement takes at most 65,535."""

    lookup_name = "any"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, parameters = self.process_lhs(compiler, connection)
        if isinstance(self.rhs, Slot):
            # In a subquery, the list's length cannot make the planner plan each call anew.
            array = f"{self.lhs.output_field.cast_db_type(connection)}[]"
            return f"{column} = ANY((SELECT %s::{array})::{array})", [*parameters, self.rhs]
        if not (values := list(self.rhs)):
            raise EmptyResultSet
        return f"{column} = ANY(%s)", [*parameters, values]


def refusal_in(error: Exception) -> TooLargeError | None:
    """Django files this under `OperationalError`, but no retry would help."""
    if not any(isinstance(each, ProgramLimitExceeded) for each in (error, error.__cause__)):
        return None
    return TooLargeError(
        "limit_exceeded",
        "A name, key or path is too long for the database to index.",
        "Keep each under 2,000 bytes.",
    )


def execute(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)
