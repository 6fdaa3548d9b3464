"""Turns rows into files. The same rows always give the same bytes."""

import json
from collections.abc import Iterator
from datetime import UTC
from typing import Any
from uuid import UUID

from django.utils.text import slugify

from backup.export import notation
from backup.export.contents import Contents, grouped
from backup.export.notation import entries_of
from backup.export.tables import ENTITIES, FORMAT, PAGES, PROJECTS, RECORDS, TABLES, Row, Table
from memory.models import Record
from prism_host.local.home import TEMPLATES
from prism_host.protocol.exports import LEDGER, NOTICE
from trigraph.models import State, Term

_LONGEST_SLUG = 48
_ID_DIGITS = 10
_FORMAT_LINE = f"prism_format: {FORMAT}\n"


def render(contents: Contents) -> dict[str, bytes]:
    """Each file's content, by its path. Call it within the moment of `contents`."""
    pages = _Pages(contents)
    files = {NOTICE: (TEMPLATES / "export-notice.md").read_text(encoding="utf-8")}
    files |= {pages.paths[row["id"]]: pages.text(t, row) for t in PAGES for row in contents[t]}
    files |= _ledgers(contents)
    for folder in {row["in_folder"] for rows in contents.values() for row in rows}:
        # Git must not change line endings: those in a record are part of its text.
        files[f"{folder}/.gitattributes"] = "* -text\n"
    return {path: files[path].encode() for path in sorted(files)}


class _Pages:
    def __init__(self, contents: Contents) -> None:
        self.paths = {row["id"]: _path(table, row) for table in PAGES for row in contents[table]}
        self._listed = {
            table: grouped(contents[table], f"{table.within}_id")
            for table in TABLES
            if table.within
        }
        projects = [row["id"] for row in contents[PROJECTS]]
        states = State.objects.filter(entity__project__in=projects)
        self._states = grouped([dict(row) for row in states.values()], "entity_id")
        terms = Term.objects.filter(project__in=projects)
        self._named: dict[UUID, UUID] = dict(terms.values_list("id", "entity"))

    def text(self, table: Table, row: Row) -> str:
        entries = entries_of(table, row)
        body = entries.pop("text") if table is RECORDS else self._description(table, row)
        listed = {
            child: rows[row["id"]]
            for child, rows in self._listed.items()
            if child.parent is table and row["id"] in rows
        }
        links = self._links([row, *(each for rows in listed.values() for each in rows)], row["id"])
        lines = ["---\n", _FORMAT_LINE, f"prism_type: {table.name}\n", *notation.lines_of(entries)]
        if links:
            lines += notation.lines_of({"links": links})
        for child, rows in listed.items():
            lines += notation.lines_of_list(child.name, [entries_of(child, each) for each in rows])
        return "".join([*lines, "---\n", body, "\n"])

    def _links(self, rows: list[Row], own_id: UUID) -> list[str]:
        ids = {value for row in rows for value in row.values() if isinstance(value, UUID)}
        ids = {self._named.get(each, each) for each in ids} - {own_id}
        return sorted(self._link(each) for each in ids if each in self.paths)

    def _link(self, row_id: UUID) -> str:
        return f"[[{self.paths[row_id].rpartition('/')[2].removesuffix('.md')}]]"

    def _description(self, table: Table, row: Row) -> str:
        """For people alone: a rebuild reads only the properties above it."""
        if table is PROJECTS:
            return f"# {_code(row['name'])}\n\nIts records and entities link here."
        lines = [f"# {row['type_name']} {_code(row['label'] or row['key'])}"]
        if row["canonical_id"] != row["id"]:
            lines += ["", f"Merged into {self._link(row['canonical_id'])}."]
        if states := self._states[row["id"]]:
            lines += ["", "## States", "", *map(_state, states)]
        references = [
            f"- {each['relation']} {self._link(each['target_id'])}"
            + (f", until {_day(each, 'valid_until')}" if each["valid_until"] else "")
            for child, rows in self._listed.items()
            if child.name == "references"
            for each in rows.get(row["id"], ())
        ]
        return "\n".join([*lines, "", "## References", "", *references] if references else lines)


def _path(table: Table, row: Row) -> str:
    """Plain ASCII, which every file system keeps apart, and unique by the end of the id."""
    if table is PROJECTS:
        return f"{row['in_folder']}/{row['pid']}.md"
    if table is ENTITIES:
        kind = "entity" if row["label"] else row["type_name"]
        folder, words = "entities", [_slug(kind), _slug(row["label"] or row["key"])]
    else:
        record = Record(**{name: row[name] for name in ("kind", "number", "title", "text")})
        revision = f"r{row['revision']}" if row["revision"] > 1 else ""
        folder, words = row["kind"], [record.short_label, revision, _slug(record.headline)]
    name = "-".join([*filter(None, words), row["id"].hex[-_ID_DIGITS:]])
    return f"{row['in_folder']}/{folder}/{name}.md"


def _slug(text: str) -> str:
    return slugify(text.replace("/", " "))[:_LONGEST_SLUG].strip("-_")


def _state(state: Row) -> str:
    until = f"to {_day(state, 'valid_until')}" if state["valid_until"] else "on"
    return f"- From {_day(state, 'valid_from')} {until}: {_code(state['props'])}"


def _day(row: Row, name: str) -> str:
    return f"{row[name].astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _code(value: Any) -> str:
    """On one line, and never markup."""
    spelled = json.dumps(value, ensure_ascii=False, sort_keys=True).replace("`", "\\u0060")
    return f"`{spelled[1:-1] if isinstance(value, str) else spelled}`"


def _ledgers(contents: Contents) -> Iterator[tuple[str, str]]:
    ledgers: dict[object, list[str]] = {}
    for table in TABLES:
        if table not in PAGES and not table.within:
            for folder, rows in grouped(contents[table], "in_folder").items():
                lines = notation.lines_of_list(table.name, [entries_of(table, row) for row in rows])
                ledgers.setdefault(folder, [_FORMAT_LINE]).extend(lines)
    for folder, ledger in ledgers.items():
        yield f"{folder}/{LEDGER}", "".join(ledger)
