"""Changing what is stored, without losing what it said before.

A write that waited in a spool counts from when it was made, so it overwrites nothing newer.
"""

from typing import Any

from django.db import transaction
from django.utils import timezone

from memory import hooks, selectors
from memory.models import Edit, Record
from memory.services import rows, supersession
from memory.statuses import IN_FORCE, Status, status_named
from prism_core.caller import Caller, Role
from prism_core.services.audit import audit
from prism_host.protocol.errors import ConflictError, InvalidError
from prism_host.protocol.text import plain

# What a revision keeps of the row before it.
_INHERITED = (
    *("kind", "number", "first_revision_id", "title", "text", "status", "priority", "tags"),
    *("status_before", "stated_status", "closing_remark"),
    *("thread", "superseded_by_id", "superseded_at", "is_withheld", "inbox_id"),
    *("migration_source", "source_file", "source_key", "source_created_at", "source_date_basis"),
    *("legacy_pid", "speaker", "files", "kept_from"),
)
# Each setting of these is kept as an `Edit`.
_LOGGED = ("status", "priority", "closing_remark")


@transaction.atomic(savepoint=False)
def revise_record(caller: Caller, record: Record, **changes: Any) -> tuple[Record, list[str]]:
    """Apply the changes that are not None. New words make a new revision; the rest do not.

    Returns the newest revision, and warnings.
    """
    hooks.before_change(record)
    record = _lock_unrevised(record)
    changes = {field: value for field, value in changes.items() if value is not None}
    if not changes:
        raise InvalidError(
            "nothing_to_change",
            "No change was given.",
            "Send a text that is not blank, or a status.",
        )
    warnings = []
    if _is_put_back_in_force(record, changes.get("status", "")):
        record = supersession.unsupersede_record(caller, record)
        warnings.append(f"{record.label} is in force again, and no longer superseded.")
    revision = next_revision(record, **changes)
    warnings += rows.prepare(caller, selectors.namespace_of(record), revision)
    details = {name: getattr(revision, name) for name in (*_LOGGED, "tags") if name in changes}
    if (revision.title, plain(revision.text)) != (record.title, plain(record.text)):
        for name in details:
            setattr(revision, name, getattr(record, name))
        warnings += _add_revision(caller, record, revision)
        record = revision if revision.is_newest else rows.lock_newest(record)
    warnings += set_details(caller, record, **details)
    return record, warnings


def set_details(caller: Caller, record: Record, **details: Any) -> list[str]:
    """Set cleaned fields, but not the words, of a newest revision. Hold the namespace's lock."""
    warnings = []
    if details.get("status") == Status.SUPERSEDED and record.superseded_at:
        del details["status"]
    for name in [name for name in _LOGGED if name in details]:
        if not _log(caller, record, name, details[name]):
            late = details.pop(name)
            if late != getattr(record, name):
                warnings.append(
                    f"The {name.replace('_', ' ')} of {record.label} was set again after this "
                    f"write was made, so it stays {getattr(record, name)!r}, and not {late!r}."
                )
    status = details.get("status")
    if status and record.superseded_at:
        details["status_before"] = status
        if record.status == Status.SUPERSEDED:
            del details["status"]
    if status and status != record.own_status:
        details["stated_status"] = ""
    if any(getattr(record, name) != value for name, value in details.items()):
        rows.save_fields(caller, "record.update", record, **details)
        if status:
            supersession.follow_successor(caller, record)
    return warnings


def next_revision(record: Record, **changes: Any) -> Record:
    """An unsaved row that follows `record`."""
    inherited = {field: getattr(record, field) for field in _INHERITED}
    # Rewording what is to hold from a later day does not bring that day forward.
    if record.occurred_at and record.occurred_at > timezone.now():
        inherited["occurred_at"] = record.occurred_at
    return Record(**inherited | changes, revision=record.revision + 1)


def hand_over(record: Record, revision: Record) -> None:
    """Make `revision` the newest in place of `record`, which is left for the caller to save."""
    reworded_at = min(revision.effective_at, revision.created_at)
    record.is_newest = False
    record.superseded_by = revision
    record.superseded_at = min(record.superseded_at or reworded_at, reworded_at)


@transaction.atomic(savepoint=False)
def retire_record(caller: Caller, record: Record) -> Record:
    """Take a record out of lists and recall. It stays stored, and `as_of` still finds it."""
    if not caller.has_role(Role.OPERATOR):
        hooks.before_change(record)
    record = _lock_unrevised(record)
    if not record.retired_at:
        now = timezone.now()
        selectors.revisions_of(record).filter(retired_at=None).update(retired_at=now)
        rows.save_fields(caller, "record.retire", record, retired_at=now)
        supersession.follow_successor(caller, record)
    return record


@transaction.atomic(savepoint=False)
def unretire_record(caller: Caller, record: Record) -> Record:
    record = _lock_unrevised(record)
    if record.retired_at:
        selectors.revisions_of(record).update(retired_at=None)
        rows.save_fields(caller, "record.unretire", record, retired_at=None)
        supersession.follow_successor(caller, record)
    return record


def bring_back_record(caller: Caller, record: Record) -> Record:
    """Undo its retirement, unless it is a record that only another app may put in force."""
    hooks.before_change(record)
    return unretire_record(caller, record)


def _is_put_back_in_force(record: Record, status: str) -> bool:
    is_replaced = record.superseded_at is not None and record.shown_status == Status.SUPERSEDED
    return is_replaced and status_named(record.kind, status) in IN_FORCE


def _log(caller: Caller, record: Record, name: str, value: str) -> bool:
    """Put an edit in its place among the others. Returns whether it is the latest."""
    made_at = caller.written_at
    edits = Edit.objects.filter(record=record.first_revision_id, field=name)
    following = edits.filter(created_at__gt=made_at).first() if caller.origin.written_at else None
    before = record.status_until_replaced if name == "status" else getattr(record, name)
    if following:
        before, following.before = following.before, value
        following.save(update_fields=["before"])
    Edit.objects.create(
        record_id=record.first_revision_id,
        field=name,
        before=before,
        after=value,
        created_at=made_at,
        **caller.signature,
    )
    return following is None


def _add_revision(caller: Caller, newest: Record, revision: Record) -> list[str]:
    namespace = selectors.namespace_of(newest)
    revisions = list(selectors.revisions_of(newest)) if caller.origin.written_at else [newest]
    later = [each for each in revisions[1:] if each.created_at > revision.created_at]
    previous = revisions[revisions.index(later[0]) - 1] if later else newest
    warnings = []
    if later:
        for each in reversed(revisions[revisions.index(later[0]) :]):
            Record.objects.filter(id=each.id).update(revision=each.revision + 1)
        revision.revision = previous.revision + 1
        hand_over(revision, later[0])
        warnings.append(
            f"{newest.label} was reworded after this write was made, so its words were kept as an "
            f"earlier revision, {revision.id}."
        )
    warnings += rows.insert(namespace, [revision])
    hand_over(previous, revision)
    previous.save(update_fields=["is_newest", "superseded_by", "superseded_at"])
    audit(caller, "record.revise", [revision, previous], namespace.pid)
    hooks.records_written(caller, namespace, [revision])
    if later:
        hooks.records_updated(caller, namespace, [rows.lock_newest(newest)])
    return warnings


def _lock_unrevised(record: Record) -> Record:
    newest = rows.lock_newest(record)
    if newest.id != record.id:
        raise ConflictError(
            "stale_revision",
            f"{record.label} has a newer revision, {newest.id}.",
            "Read that one, and make your change to it.",
        )
    return newest
