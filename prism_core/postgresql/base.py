import select
from typing import Any

from django.db.backends.postgresql import base
from psycopg import Connection, Error
from psycopg_pool import ConnectionPool


class Cursor(base.ServerBindingCursor):  # type: ignore[name-defined,misc]
    """Has a query with a LIMIT planned for its own values, however often it comes.

    A plan for all values hopes for an early match. So it would read a huge project's every record
    to learn that a small project has none.
    """

    keeps_every_plan = False

    def execute(self, query: Any, params: Any = None, **options: Any) -> Any:
        if not self.keeps_every_plan and isinstance(query, str) and " LIMIT " in query:
            options["prepare"] = False
        return super().execute(query, params, **options)


class DatabaseWrapper(base.DatabaseWrapper):
    pool: ConnectionPool | None

    def get_connection_params(self) -> dict[str, Any]:
        return super().get_connection_params() | {"cursor_factory": Cursor}

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """A connection that answers.

        A restart ends all of the pool's connections at once. The pool's own health check would
        drop them one by one, with pauses that double, and fail calls for a minute afterwards.
        """
        while True:
            connection = super().get_new_connection(conn_params)
            if not self.pool or _is_plainly_open(connection):
                return connection
            try:
                self.pool.check_connection(connection)
            except Error:
                self.pool.putconn(connection)
                self.pool.check()
            else:
                return connection


def _is_plainly_open(connection: Connection[Any]) -> bool:
    """A local socket has something to read once its server has gone, so it need not be asked."""
    if connection.closed or not connection.info.host.startswith("/"):
        return False
    watch = select.poll()
    watch.register(connection, select.POLLIN)
    return not watch.poll(0)
