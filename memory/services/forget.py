"""The one way that words leave Prism."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from memory import hooks, selectors
from memory.index import writer
from memory.models import Record, Tombstone
from memory.namespaces import INBOX, Namespace
from memory.services.rows import plain
from prism_core.caller import Caller, Role
from prism_core.hashing import digest
from prism_core.prepared import prepared
from prism_core.services import receipts
from prism_core.services.audit import audit


@transaction.atomic(savepoint=False)
def forget_record(caller: Caller, record: Record) -> int:
    """Erase every revision and all that was derived from them, for good. Returns how many."""
    caller.require(Role.OPERATOR, "Forgetting a record")
    namespace = selectors.namespace_of(record)
    if record.inbox_id:
        INBOX.lock()  # Its inbox item, and any other note made of that, will go too.
    namespace.lock()
    revisions = list(selectors.revisions_of(record))
    marks = {
        mark for revision in revisions for mark in marks_of(revision.text, revision.source_key)
    }
    Tombstone.objects.bulk_create(
        [Tombstone(namespace=namespace.name, digest=mark) for mark in marks], ignore_conflicts=True
    )
    audit(caller, "record.forget", revisions, namespace.pid)
    erase_rows(caller, namespace, revisions)
    return len(revisions)


def erase_rows(caller: Caller, namespace: Namespace, records: Sequence[Record]) -> None:
    """Delete rows with all that came of them. Hold the namespace's lock."""
    hooks.records_forgotten(caller, namespace, records)
    writer.remove_records(records)
    ids = [record.id for record in records]
    receipts.erase_answers_about(ids)
    # What they replaced now leads straight to what replaced them.
    for record in Record.objects.filter(superseded_by__in=ids).exclude(id__in=ids):
        while record.superseded_by and record.superseded_by.id in ids:
            record.superseded_by = record.superseded_by.superseded_by
        record.save(update_fields=["superseded_by"])
    Record.objects.filter(id__in=ids).delete()


def last_forgetting() -> str | None:
    """Changes whenever anything is forgotten, which tells clients to drop what they have kept."""
    return next((str(tombstone.id) for tombstone in _newest_tombstone()), None)


@prepared
def _newest_tombstone() -> QuerySet[Tombstone]:
    return Tombstone.objects.order_by("-id")[:1]


class Forgotten:
    """Tells an import what not to bring back."""

    def __init__(self, namespace: Namespace) -> None:
        tombstones = Tombstone.objects.filter(namespace=namespace.name)
        self._marks = set(tombstones.values_list("digest", flat=True))

    def covers(self, text: str, source_key: str) -> bool:
        """Whether these words, or whatever this source gave before, were forgotten."""
        return bool(self._marks) and not self._marks.isdisjoint(marks_of(text, source_key))


def marks_of(text: str, source_key: str) -> list[str]:
    by_words = digest("text", plain(text))
    return [by_words, digest("source", source_key)] if source_key else [by_words]
