"""The rows that an export holds, and their fingerprint."""

import hashlib
import json
from collections import defaultdict

from django.db.models import F

from backup.export.tables import TABLES, Row, Table
from memory.namespaces import INBOX, PERSONAL
from projects.models import Project

_PERSONS_FOLDERS = {PERSONAL.name: "personal", "": "personal", INBOX.name: "inbox"}

# Each row also says which folder it belongs in, under `in_folder`.
Contents = dict[Table, list[Row]]


def collect(project: Project | None = None) -> Contents:
    """Call it within `locked_snapshot`."""
    return {table: _rows(table, project) for table in TABLES}


def folder_of(scope: str) -> str:
    """Named by PID, so that renaming a project moves no file."""
    return _PERSONS_FOLDERS.get(scope) or f"projects/{scope.removeprefix('project:')}"


def grouped(rows: list[Row], by: str) -> defaultdict[object, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[by]].append(row)
    return groups


def fingerprint(contents: Contents | None = None) -> str:
    """The same for the same content, wherever and however it is stored."""
    hashed = hashlib.sha256()
    for table in TABLES:
        if table.is_content:
            for row in contents[table] if contents else _rows(table, None):
                values = row | {"tags": sorted(row.get("tags", ()))}
                hashed.update(json.dumps(values, sort_keys=True, default=str).encode())
    return hashed.hexdigest()


def _rows(table: Table, project: Project | None) -> list[Row]:
    stored = table.stored.filter(table.where).order_by()
    if project:
        stored = stored.filter(**{f"{table.scope}__in": [project.pid, project.namespace]})
    rows = [dict(row) for row in stored.values(*table.attributes, scope_=F(table.scope))]
    for row in rows:
        row["in_folder"] = folder_of(row.pop("scope_"))
    # Sorted here, since a database's own order depends on its locale.
    first, second = table.attributes[:2]
    return sorted(rows, key=lambda row: (str(row[first]), str(row[second])))
