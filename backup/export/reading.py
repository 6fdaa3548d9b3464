"""Turns an export's files back into rows, without the database."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from backup.export import notation
from backup.export.notation import Entries, MalformedError, row_of
from backup.export.tables import FORMAT, PAGES, PROJECTS, RECORDS, TABLES, Table
from memory.models import Record
from memory.services.rows import fingerprint
from prism_host.protocol import PID_PATTERN, limits
from prism_host.protocol.exports import LEDGER, MANIFEST, Manifest, digest_of
from prism_host.protocol.frontmatter import split_frontmatter
from prism_host.protocol.masking import mask_secrets

_MARK = re.compile(rb"^prism_format:", re.MULTILINE)
_NAMESPACE = re.compile(rf"project:{PID_PATTERN}|global:personal|inbox:personal")
_PAGES_BY_NAME = {table.name: table for table in PAGES}
# What Prism adds for the reader, and what Obsidian adds by itself.
_DECORATIONS = ("links", "aliases", "cssclasses")


@dataclass
class Incoming:
    """An unsaved row, and where it was read."""

    row: Any
    path: str
    line: int
    is_edited: bool

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}" if self.line > 2 else self.path


@dataclass
class ParsedExport:
    rows: dict[Table, list[Incoming]] = field(default_factory=lambda: defaultdict(list))
    malformed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read(files: Mapping[str, bytes]) -> ParsedExport:
    manifest = Manifest.parse(files[MANIFEST]) if MANIFEST in files else Manifest(FORMAT, {})
    manifest.require_at_most(FORMAT)
    parsed, written = ParsedExport(), manifest.files
    for path in sorted(name for name in files if "/" in name and name.endswith((".md", LEDGER))):
        if path not in written and not _MARK.search(files[path]):
            parsed.warnings.append(f"{path} was skipped: it is not one of Prism's files.")
            continue
        is_edited = written.get(path) != digest_of(files[path])
        try:
            for table, entries in list(_entries(path, _decode(files[path]))):
                incoming = Incoming(_row(table, entries), path, entries.line, is_edited)
                if table is RECORDS:
                    parsed.warnings += _finish(incoming)
                parsed.rows[table].append(incoming)
        except MalformedError as error:
            parsed.malformed.append(f"{path}, line {error.line}: {error}")
    parsed.warnings += [
        f"{path} is missing."
        for path in written
        if path not in files and path.endswith((".md", LEDGER)) and "/" in path
    ]
    _drop_copies(parsed)
    return parsed


def _decode(content: bytes) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise MalformedError(line, "this is not UTF-8 text. Save it as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise MalformedError(line, "this is not UTF-8 text: it holds a NUL byte")
    # Prism ends its own lines with LF, so a first line that does not shows a converted file.
    return text.replace("\r\n", "\n") if text.partition("\n")[0].endswith("\r") else text


def _entries(path: str, text: str) -> Iterator[tuple[Table, Entries]]:
    if path.endswith(LEDGER):
        ledger = _versioned(notation.parse(text))
        yield from _listed(ledger, None)
        if ledger:
            name = next(iter(ledger))
            raise MalformedError(ledger.lines[name], f"a ledger has no {name[:80]!r}")
        return
    parts = split_frontmatter(text)
    if not parts.opening:
        raise MalformedError(1, "its properties must stand first, between two lines of ---")
    page = _versioned(notation.parse(parts.opening + parts.frontmatter))
    if not (table := _PAGES_BY_NAME.get(str(page.pop("prism_type", None)))):
        problem = f"prism_type must be one of {', '.join(_PAGES_BY_NAME)}"
        raise MalformedError(page.lines.get("prism_type", page.line), problem)
    for name in _DECORATIONS:
        page.pop(name, None)
    if table is RECORDS:
        page["text"] = parts.body.removesuffix("\n")
        page.lines["text"] = text.count("\n", 0, len(text) - len(parts.body)) + 1
    listed = list(_listed(page, table))
    yield table, page
    yield from listed


def _versioned(entries: Entries) -> Entries:
    version = entries.pop("prism_format", None)
    if version not in range(1, FORMAT + 1):
        problem = (
            f"prism_format must be at most {FORMAT}. A later one needs a newer Prism"
            if isinstance(version, int)
            else f"prism_format must be there, as a number without quotes: {FORMAT}"
        )
        raise MalformedError(entries.lines.get("prism_format", entries.line), problem)
    return entries


def _listed(entries: Entries, parent: Table | None) -> Iterator[tuple[Table, Entries]]:
    """Takes the lists of other tables' rows out of `entries`."""
    for table in TABLES:
        if table.name in entries and table.parent is parent and table not in PAGES:
            rows = entries.pop(table.name) or []
            if not isinstance(rows, list) or not all(isinstance(row, Entries) for row in rows):
                raise MalformedError(entries.lines[table.name], f"{table.name} must be a list")
            for row in rows:
                if parent:
                    row[table.within], row.lines[table.within] = entries.get("id"), row.line
                yield table, row


def _row(table: Table, entries: Entries) -> Any:
    values = row_of(table, entries)
    # These two become the names of folders in the next export.
    if "namespace" in values and not _NAMESPACE.fullmatch(values["namespace"]):
        raise MalformedError(entries.lines["namespace"], "this is no namespace")
    if table is PROJECTS and not _NAMESPACE.fullmatch(f"project:{values['pid']}"):
        raise MalformedError(entries.lines["pid"], "a PID is PID- and five capitals or digits")
    if table is RECORDS and not values["text"].strip():
        raise MalformedError(entries.lines["text"], "the record's text is blank")
    # Masking may have lengthened a text that was just within the limit.
    if table is RECORDS and len(values["text"].encode()) > 2 * limits.RECORD_BYTES.maximum:
        raise MalformedError(entries.lines["text"], limits.RECORD_BYTES.error().message)
    return table.model(**values)


def _finish(incoming: Incoming) -> list[str]:
    record: Record = incoming.row
    warnings: list[str] = []
    if incoming.is_edited:
        record.text, in_text = mask_secrets(record.text)
        record.title, in_title = mask_secrets(record.title)
        warnings = [f"{incoming.path}: {warning}" for warning in in_text + in_title]
    record.fingerprint = fingerprint(record)
    return warnings


def _drop_copies(parsed: ParsedExport) -> None:
    """A copied file repeats an id. The one that Prism wrote counts."""
    for table in (table for table in TABLES if "id" in table.fields):
        first: dict[object, Incoming] = {}
        for incoming in sorted(parsed.rows[table], key=lambda each: each.is_edited):
            original = first.setdefault(incoming.row.id, incoming)
            if original is not incoming:
                parsed.warnings.append(f"{incoming.place} was skipped: {original.path} has its id.")
        parsed.rows[table] = sorted(first.values(), key=lambda each: each.row.id)
