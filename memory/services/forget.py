"""The one way that words leave Prism."""

from collections.abc import Sequence
from functools import partial, reduce
from operator import or_

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from memory import hooks, selectors
from memory.index import writer
from memory.models import Record, Tombstone
from memory.namespaces import INBOX, Namespace
from memory.tombstones import Forgotten, tombstones_of
from prism_core.caller import Caller, Role
from prism_core.database import try_after_commit
from prism_core.prepared import prepared
from prism_core.services import receipts
from prism_core.services.audit import audit
from prism_host.client import briefings, spool
from projects.selectors import get_project

# PostgreSQL finds this many lines in a project's texts sooner than it could send them all.
_MOST_LINES_SOUGHT = 20


@transaction.atomic(savepoint=False)
def forget_record(caller: Caller, record: Record) -> int:
    """Erase every revision and all that was derived from them, for good. Returns how many."""
    caller.require(Role.OPERATOR, "Forgetting a record")
    namespace = selectors.namespace_of(record)
    if record.inbox_id:
        INBOX.lock()  # Its inbox item, and any other note made of that, will go too.
    namespace.lock()
    revisions = list(selectors.revisions_of(record))
    forget_rows(caller, namespace, revisions, Forgotten(_leave_tombstones(revisions)))
    return len(revisions)


def forget_rows(
    caller: Caller, namespace: Namespace, revisions: Sequence[Record], forgotten: Forgotten
) -> None:
    """For a caller that holds the namespace's lock, and has left the rows' tombstones."""
    audit(caller, "record.forget", revisions, namespace.pid)
    hooks.words_forgotten(caller, forgotten, revisions)
    erase_rows(caller, namespace, revisions)
    # No client on this machine need call before the server stops.
    try_after_commit(partial(briefings.erase_all, settings.PRISM_HOME))
    try_after_commit(partial(spool.erase_refused, settings.PRISM_HOME, forgotten.is_quoted_in))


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


def forgotten_in(namespace: str) -> Forgotten:
    return Forgotten(Tombstone.objects.filter(namespace=namespace))


def quotes_forgotten(caller: Caller, texts: Sequence[str]) -> bool:
    """Whether any of them holds words that were forgotten in a place that the caller can read."""
    tombstones = Tombstone.objects.all()
    if caller.tied_to:
        tombstones = tombstones.filter(namespace=get_project(caller, None).namespace)
    return any(map(Forgotten(tombstones).is_quoted_in, texts))


def last_forgetting() -> str | None:
    """Changes whenever anything is forgotten, which tells clients to drop what they have kept."""
    return next((str(tombstone.id) for tombstone in _newest_tombstone()), None)


@prepared
def _newest_tombstone() -> QuerySet[Tombstone]:
    return Tombstone.objects.order_by("-id")[:1]


def _leave_tombstones(revisions: Sequence[Record]) -> list[Tombstone]:
    namespace = revisions[0].namespace
    lines = {line for revision in revisions for line in revision.text.splitlines()}
    others = Record.objects.listed().filter(namespace=namespace)
    if len(worded := [line for line in lines if line.strip()]) <= _MOST_LINES_SOUGHT:
        others = others.filter(reduce(or_, (Q(text__contains=line) for line in worded), Q()))
    texts = others.exclude(first_revision_id=revisions[0].first_revision_id).values_list("text")
    shared = {line for (text,) in texts.iterator() for line in lines & set(text.splitlines())}
    tombstones = tombstones_of(revisions, shared)
    Tombstone.objects.filter(namespace=namespace, digest=tombstones[0].digest).delete()
    return Tombstone.objects.bulk_create(tombstones, ignore_conflicts=True)
