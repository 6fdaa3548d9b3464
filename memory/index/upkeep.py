"""Background work that keeps a large index quick to search, and its files free of what is gone."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.db import connection

from memory.index import cache, files
from memory.index.state import state_of
from prism_core import jobs
from prism_core.caller import Caller
from prism_core.database import execute
from projects.models import Project

# PostgreSQL would analyse these itself, but up to a minute later. Until then it takes a project
# that was just imported for a small one, and reads all of it for one row.
MANY_CHANGES = 5000
_OUTDATED = """
    SELECT relid::regclass::text FROM pg_stat_user_tables JOIN pg_class ON oid = relid
    WHERE schemaname = current_schema() AND n_mod_since_analyze > greatest(%s, reltuples / 5)
"""


@jobs.every(timedelta(seconds=5))
def request_analysis() -> None:
    if _outdated_tables() and not jobs.is_under_way(analyse):
        jobs.enqueue_once(Caller.on_server(), analyse)


@jobs.job("analyse_tables")
def analyse(run: jobs.Run) -> None:
    for table in _outdated_tables():
        execute(f"ANALYZE (SKIP_LOCKED) {table}")


def _outdated_tables() -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(_OUTDATED, [MANY_CHANGES])
        return [table for (table,) in cursor.fetchall()]


@jobs.every(timedelta(seconds=5))
def clean_files() -> None:
    """Delete those of a restored or crashed database or a destroyed project, and half ones."""
    if any(map(_is_stale, files.all_paths())):
        with suppress(OSError), files.locked():
            # With the lock, none is half written.
            for path in filter(_is_stale, files.all_paths()):
                path.unlink()
    # Whoever erases sees to this, unless it is killed first.
    for path in filter(cache.has_erased, files.all_paths()):
        cache.clean(path)


def _is_stale(path: Path) -> bool:
    if (header := files.header_of(path)) is None:
        return True
    state = state_of(header.namespace)
    destroyed = Project.objects.exclude(archived_at=None)
    return (
        path != files.path_of(header.namespace, state)
        or not state.follows(header.state)
        or destroyed.filter(pid=header.namespace.removeprefix("project:")).exists()
    )
