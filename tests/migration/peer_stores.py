"""Small stores with the tables and fields that each tool writes."""

import json
import sqlite3

MARCH = 1772366400  # 2026-03-01, at noon in UTC
_COLUMNS = {
    "memories": "content_hash content tags memory_type metadata created_at created_at_iso "
    "deleted_at superseded_by",
    "observations": "project merged_into_project type title subtitle narrative text facts concepts "
    "files_modified created_at created_at_epoch",
    "session_summaries": "project request investigated learned completed next_steps notes "
    "created_at created_at_epoch",
}


def database(path, **tables):
    """Left open, so that its rows are only in the write-ahead log."""
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, isolation_level=None)
    connection.execute("PRAGMA journal_mode = WAL")
    for table, rows in tables.items():
        columns = ", ".join(_COLUMNS[table].split())
        connection.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, {columns})")
        for row in rows:
            insert(connection, table, **row)
    # A table of an extension that this process does not have.
    connection.execute("PRAGMA writable_schema = ON")
    connection.execute(
        "INSERT INTO sqlite_master VALUES ('table', 'vectors', 'vectors', 0, "
        "'CREATE VIRTUAL TABLE vectors USING vec0(embedding FLOAT[384])')"
    )
    return connection


def insert(connection, table, **row):
    marks = ", ".join("?" * len(row))
    connection.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])


def memory(content, tags="harbor", **fields):
    return {"content_hash": content, "content": content, "tags": tags, "created_at": MARCH} | fields


def observation(title, project="harbor", **fields):
    row = {"project": project, "type": "discovery", "title": title}
    return row | {"created_at_epoch": MARCH * 1000} | fields


def issue(id_, title, **fields):
    row = {"_type": "issue", "id": id_, "title": title, "status": "open", "priority": 2}
    return (
        row | {"issue_type": "task", "created_at": "2026-03-01T04:00:00.123456789-08:00"} | fields
    )


def json_lines(*rows):
    return "\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows)
