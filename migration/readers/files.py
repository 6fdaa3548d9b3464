"""From one file of a snapshot to the records that it states."""

import re
from codecs import BOM_UTF8
from datetime import datetime
from pathlib import PurePosixPath

from migration.readers.dates import date_in_file_name, find_date
from migration.readers.documents import CREATION_KEYS, read_document
from migration.readers.drafts import Dated, Draft, UnreadableError
from migration.readers.frontmatter import Fields, read_frontmatter
from migration.readers.links import references_in
from migration.readers.logs import read_decisions, read_deltas
from migration.readers.outline import Outline
from migration.readers.todos import read_todos
from prism_host.local.snapshots.rules import reason_to_skip_content
from prism_host.protocol import limits
from prism_host.protocol.masking import mask_secrets
from prism_host.protocol.snapshots import SourceFile
from prism_host.protocol.text import decode_with_warnings

_LISTS = {"_todo": read_todos, "_deltas": read_deltas, "_decisions_log": read_decisions}
# Pasted from a terminal. Like a no-break space, one would hide the bullet that it stands in.
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def read_file(file: SourceFile, root_name: str, warnings: list[str]) -> list[Draft]:
    """Raises `UnreadableError`. An empty file is readable, and states nothing."""
    # The client skips these too, but any program may send a snapshot.
    if reason := reason_to_skip_content(file.content):
        raise UnreadableError(reason)
    text = text_of(file, warnings)
    path = PurePosixPath(root_name, file.path)
    frontmatter, body = read_frontmatter(text, warnings)
    if read_list := _LISTS.get(path.stem.lower()):
        drafts = read_list(Outline(body), warnings)
    else:
        _check(limits.RECORD_BYTES, body.encode())
        drafts = [read_document(path, frontmatter, Outline(body), warnings)]

    stated = _stated_date(frontmatter.fields, path, warnings)
    borrowed = _frontmatter_date(frontmatter.fields, ("updated", "modified"), warnings)
    if not borrowed and file.dated and file.date_basis:
        borrowed = Dated(file.dated, file.date_basis)
    for draft in drafts:
        _check(limits.RECORD_BYTES, draft.text.encode())
        draft.borrows_date = not draft.date and (draft.is_entry or not stated)
        draft.date = draft.date or stated or borrowed
        draft.status = draft.status or draft.kind.first_status
        draft.links += references_in(draft.text)
    return [draft for draft in drafts if draft.text]


def text_of(file: SourceFile, warnings: list[str]) -> str:
    """With its secrets masked. Raises `UnreadableError`."""
    _check(limits.IMPORTED_FILE_BYTES, file.content)
    text, doubts = decode_with_warnings(file.content)
    if not text and len(file.content) > len(BOM_UTF8):
        raise UnreadableError("a binary file, or text with NUL bytes or in an unknown encoding")
    text, masked = mask_secrets(_COLOURS.sub("", text).replace("\xa0", " "))
    warnings += doubts + masked
    return text


def _stated_date(frontmatter: Fields, path: PurePosixPath, warnings: list[str]) -> Dated | None:
    if dated := _frontmatter_date(frontmatter, CREATION_KEYS, warnings):
        return dated
    moment = date_in_file_name(path.name)
    return Dated(moment, "filename") if moment else None


def _frontmatter_date(fields: Fields, keys: tuple[str, ...], warnings: list[str]) -> Dated | None:
    values = (value for key in keys for value in fields.get(key, []))
    moment: datetime | None = next(
        filter(None, (find_date(each, warnings) for each in values)), None
    )
    return Dated(moment, "frontmatter") if moment else None


def _check(limit: limits.Limit, content: bytes) -> None:
    if len(content) > limit.maximum:
        raise UnreadableError(limit.error().message)
