from collections.abc import Sequence
from itertools import chain, count

from django.db import transaction
from django.utils import timezone
from pydantic import JsonValue

from inbox import selectors
from inbox.models import InboxItem
from memory.models import Kind, Record
from memory.namespaces import INBOX, Namespace
from memory.selectors import namespace_of, revisions_of
from memory.services import change, forget
from memory.services.create import Written, create_record
from prism_core.caller import Caller
from prism_core.services.audit import audit
from prism_host.protocol.errors import ConflictError, InvalidError
from prism_host.protocol.masking import mask_json

Status = InboxItem.Status


@transaction.atomic
def capture(
    caller: Caller, *, text: str, tags: Sequence[str] = (), session_context: JsonValue = None
) -> Written:
    """Keep a text for later triage. The item's id is the written record's `first_revision_id`."""
    written = create_record(caller, INBOX, Record(text=text, tags=list(tags)))
    record = written.record
    context, warnings = mask_json(session_context)
    written.warnings += warnings
    if written.is_duplicate:
        _add_context(InboxItem.objects.get(id=record.first_revision_id), context)
    else:
        InboxItem.objects.create(
            id=record.id, record=record, session_context=context, created_at=record.created_at
        )
    return written


@transaction.atomic
def promote(
    caller: Caller, item: InboxItem, destination: Namespace, kind: Kind = Kind.NOTE
) -> InboxItem:
    """Make the item a record in a project, or a personal note. Doing it again changes nothing."""
    if kind != Kind.NOTE and not destination.project:
        raise InvalidError(
            "pid_required", f"A {kind} belongs to a project.", "Send it to one, or keep a note."
        )
    item = _locked(caller, item)
    if (made := item.promoted_to) and (made.namespace, made.kind) == (destination.name, kind):
        return item
    _require_open(item)
    captured = item.record
    note = Record(
        kind=kind,
        title=captured.title,
        text=captured.text,
        tags=captured.tags,
        occurred_at=item.created_at,
        inbox_id=item.id,
    )
    promoted = create_record(caller, destination, note).record
    return _settle(caller, item, Status.TRIAGED, promoted)


@transaction.atomic
def discard(caller: Caller, item: InboxItem) -> InboxItem:
    item = _locked(caller, item)
    if item.status == Status.DISCARDED:
        return item
    _require_open(item)
    return _settle(caller, item, Status.DISCARDED)


@transaction.atomic
def reopen(caller: Caller, item: InboxItem) -> InboxItem:
    """Put the item back in the inbox, and retire the note that it became."""
    item = _locked(caller, item)
    if item.promoted_to:
        namespace_of(item.promoted_to).lock()
        item = selectors.get_item(caller, item.id)
    if item.status == Status.OPEN:
        return item
    if note := item.promoted_to:
        if note.superseded_at:
            raise ConflictError(
                "promoted_record_changed",
                f"The item became {note.label} ({note.id}), which has been changed since.",
                "Work with that record, or capture the text again.",
            )
        change.retire_record(caller, note)
    return _settle(caller, item, Status.OPEN)


def follow_revisions(caller: Caller, namespace: Namespace, records: Sequence[Record]) -> None:
    if namespace == INBOX:
        for record in records:
            InboxItem.objects.filter(id=record.first_revision_id).update(record=record)


def forget_other_copies(caller: Caller, namespace: Namespace, records: Sequence[Record]) -> None:
    """An item and the notes that it became hold the same words, so they are forgotten together."""
    if namespace == INBOX:
        item_ids = {record.first_revision_id for record in records}
    else:
        item_ids = {record.inbox_id for record in records if record.inbox_id}
    # Deleting the items first ends the round, since forgetting a copy comes back here.
    items = list(InboxItem.objects.filter(id__in=item_ids).values_list("id", flat=True))
    if not items:
        return
    InboxItem.objects.filter(id__in=items).delete()
    copies = Record.objects.filter(id__in=items) | Record.objects.filter(inbox_id__in=items)
    for copy in copies.filter(revision=1).exclude(id__in=[record.id for record in records]):
        forget.forget_record(caller, copy)


def _add_context(item: InboxItem, context: JsonValue) -> None:
    """A text that is captured again in another setting keeps both, as `note` and `note 2`."""
    known = dict(item.session_context or {})
    for name, value in context.items() if isinstance(context, dict) else ():
        names = chain([name], (f"{name} {number}" for number in count(2)))
        known[next(each for each in names if known.get(each, value) == value)] = value
    if known and known != item.session_context:
        item.session_context = known
        item.save(update_fields=["session_context"])


def _locked(caller: Caller, item: InboxItem) -> InboxItem:
    """The item as it stands on our turn. Any other namespace is locked after the inbox."""
    INBOX.lock()
    return selectors.get_item(caller, item.id)


def _require_open(item: InboxItem) -> None:
    if item.status != Status.OPEN:
        fate = f"sent to {item.promoted_to.namespace}" if item.promoted_to else item.status
        raise ConflictError(
            "already_triaged",
            f"The item was already {fate}, by {item.triaged_by}.",
            'To decide again, first call prism_triage with action="reopen".',
        )


def _settle(
    caller: Caller, item: InboxItem, status: Status, promoted_to: Record | None = None
) -> InboxItem:
    is_settled = status != Status.OPEN
    item.status, item.promoted_to = status, promoted_to
    item.triaged_at = timezone.now() if is_settled else None
    item.triaged_by = caller.name if is_settled else ""
    item.save()
    revisions_of(item.record).update(is_withheld=is_settled)
    audit(caller, f"inbox.{status}", [item], promoted_to.pid if promoted_to else None)
    return item
