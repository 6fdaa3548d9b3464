"""The steps that every write of a row goes through, whether it is a record or a revision."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from memory import hooks, selectors
from memory.index import writer
from memory.models import Kind, Record
from memory.namespaces import Namespace
from memory.statuses import status_if_unknown, status_named, statuses_of
from prism_core import prepared
from prism_core.caller import Caller
from prism_core.services.audit import audit
from prism_host.protocol import limits
from prism_host.protocol.arguments import suggest
from prism_host.protocol.errors import InvalidError, NotFoundError
from prism_host.protocol.hashing import digest
from prism_host.protocol.masking import mask_secrets
from prism_host.protocol.statuses import Priority
from prism_host.protocol.text import plain
from prism_host.protocol.writes import require_text


def prepare(caller: Caller, namespace: Namespace, record: Record) -> list[str]:
    """Check an unsaved record and fill in all but its number. Returns warnings."""
    require_text(record.text)
    limits.RECORD_BYTES.check(len(record.closing_remark.encode()))
    record.text, text_warnings = mask_secrets(record.text)
    record.title, title_warnings = mask_secrets(record.title.strip())
    record.thread, thread_warnings = mask_secrets(record.thread)
    record.tags, tag_warnings = clean_tags(record.tags)
    record.closing_remark, remark_warnings = mask_secrets(record.closing_remark.strip())
    _clean_status(caller, record)
    if record.kind == Kind.TODO:
        record.priority = record.priority or Priority.NORMAL
    record.project, record.namespace = namespace.project, namespace.name
    record.first_revision_id = record.first_revision_id or record.id
    record.fingerprint = fingerprint(record)
    record.created_at = caller.written_at
    for field, value in caller.signature.items():
        setattr(record, field, value)
    return text_warnings + title_warnings + thread_warnings + tag_warnings + remark_warnings


def insert(namespace: Namespace, records: Sequence[Record]) -> list[str]:
    """Number, store and index prepared records. Returns warnings."""
    if not records:
        return []
    store(namespace, records)
    return writer.add_records(records)


def store(namespace: Namespace, records: Sequence[Record]) -> None:
    """Number and store prepared records, for a caller that indexes them itself."""
    assign_numbers(namespace, records)
    prepared.insert(records)


def lock_newest(record: Record) -> Record:
    """Take the namespace's lock, and read the record's newest revision as it then stands."""
    selectors.namespace_of(record).lock()
    if newest := selectors.revisions_of(record).last():
        return newest
    raise NotFoundError(
        "record_not_found", f"{record.label} was just forgotten.", "Write a new record."
    )


def save_fields(caller: Caller, action: str, record: Record, **fields: Any) -> None:
    """Change a stored row in place, with its audit row."""
    for field, value in fields.items():
        setattr(record, field, value)
    record.save(update_fields=list(fields))
    namespace = selectors.namespace_of(record)
    audit(caller, action, [record], namespace.pid)
    hooks.records_updated(caller, namespace, [record])


def known_status(kind: str, words: str) -> str:
    if status := status_named(kind, words):
        return status.value
    raise InvalidError(
        "invalid_status",
        f"A {kind} cannot be {words!r}.",
        suggest(words, [status.value for status in statuses_of(kind)]),
    )


def _clean_status(caller: Caller, record: Record) -> None:
    words = record.status or Kind(record.kind).first_status
    # The writer of a spooled or imported record cannot be asked what was meant.
    if (caller.origin.written_at or record.is_withheld) and not status_named(record.kind, words):
        record.stated_status, _ = mask_secrets(words)
        words = status_if_unknown(record.kind)
    record.status = known_status(record.kind, words)


def clean_tags(tags: Sequence[str]) -> tuple[list[str], list[str]]:
    masked = [mask_secrets(tag) for tag in tags]
    return [tag for tag, _ in masked], [warning for _, found in masked for warning in found]


def fingerprint(record: Record) -> str:
    """Equal for the same words sent to the same place. The same words at another time are news."""
    moment = str(record.occurred_at.timestamp()) if record.occurred_at else ""
    place = (record.namespace, record.kind, record.thread, moment)
    return digest(*place, record.title, plain(record.text))


def assign_numbers(namespace: Namespace, records: Sequence[Record]) -> None:
    by_kind = defaultdict(list)
    for record in records:
        by_kind[record.kind].append(record)
    for kind, alike in by_kind.items():
        unnumbered = [record for record in alike if record.number is None]
        highest_given = max(record.number or 0 for record in alike)
        last = _advance(namespace, kind, past=highest_given, by=len(unnumbered))
        for number, record in enumerate(unnumbered, start=last - len(unnumbered) + 1):
            record.number = number


def _advance(namespace: Namespace, kind: str, *, past: int, by: int) -> int:
    [(last,)] = prepared.fetch(
        """
        INSERT INTO memory_numbersequence AS sequence (namespace, kind, last)
        VALUES (%(namespace)s, %(kind)s, %(past)s::integer + %(by)s::integer)
        ON CONFLICT (namespace, kind)
        DO UPDATE SET last = greatest(sequence.last + %(by)s::integer, excluded.last)
        RETURNING last
        """,
        {"namespace": namespace.name, "kind": str(kind), "past": past, "by": by},
    )
    return int(last)
