"""Writing new records, once each."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction

from memory import hooks, pairing
from memory.index.writer import Indexing
from memory.models import Record
from memory.namespaces import Namespace
from memory.services import change, repeats, rows, supersession
from prism_core.caller import Caller
from prism_core.services.audit import audit
from prism_host.protocol.errors import PrismError


@dataclass(frozen=True)
class Entry:
    """An unsaved record, and the stored ones that it replaces."""

    record: Record
    supersedes: Sequence[Record] = ()


@dataclass
class Written:
    record: Record
    is_duplicate: bool = False
    warnings: list[str] = field(default_factory=list)
    # Earlier records that it may outdate or repeat.
    may_replace: list[pairing.Excerpt] = field(default_factory=list)


def create_record(
    caller: Caller, namespace: Namespace, record: Record, supersedes: Sequence[Record] = ()
) -> Written:
    return create_records(caller, namespace, [Entry(record, supersedes)])[0]


@transaction.atomic(savepoint=False)
def create_records(caller: Caller, namespace: Namespace, entries: Sequence[Entry]) -> list[Written]:
    """Store each entry, or answer with its twin if the same words are still the last word."""
    namespace.require_access(caller)
    given = [_details_given(entry.record) for entry in entries]
    outcomes = _prepare(caller, namespace, entries)
    indexing = Indexing([entry.record for entry in entries])
    # A single record is paired at once, so that its writer can be asked. A job pairs the others.
    model = indexing.signature if len(entries) == 1 else ""
    if model:
        indexing.wait_unless_short()
    namespace.lock()
    twins = repeats.Twins(caller, [entry.record for entry in entries])
    for entry, outcome in zip(entries, outcomes, strict=True):
        outcome.record = twins.find_or_add(entry.record, entry.supersedes)
        outcome.is_duplicate = outcome.record is not entry.record

    if new := [outcome.record for outcome in outcomes if not outcome.is_duplicate]:
        index = pairing.index_of(new[0], model) if model else None
        rows.store(namespace, new)
        audit(caller, "record.create", new, namespace.pid)
        hooks.records_written(caller, namespace, new)
        probes = indexing.probes() if model else []
        comparison = pairing.Comparison.of(new[0], probes, index) if probes else None
        is_paired = comparison is not None and comparison.is_complete
        outcomes[0].warnings += indexing.finish(new, is_paired=is_paired)
        if comparison:
            pairs = pairing.store([comparison])
            outcomes[0].may_replace = pairing.offers(pairs, entries[0].supersedes)
        if caller.origin.written_at:
            _restore_last_word(caller, namespace, new[-1])

    for entry, outcome, names in zip(entries, outcomes, given, strict=True):
        if outcome.is_duplicate:
            _keep_new_details(caller, outcome, entry.record, names)
        for replaced in entry.supersedes:
            outcome.warnings += supersession.supersede_record(caller, replaced, by=outcome.record)
    return outcomes


def _prepare(caller: Caller, namespace: Namespace, entries: Sequence[Entry]) -> list[Written]:
    outcomes = []
    for position, entry in enumerate(entries, start=1):
        try:
            warnings = rows.prepare(caller, namespace, entry.record)
        except PrismError as error:
            if len(entries) > 1:
                error.message = f"Record {position} of {len(entries)}: {error.message}"
            raise
        outcomes.append(Written(entry.record, warnings=warnings))
    return outcomes


def _restore_last_word(caller: Caller, namespace: Namespace, late: Record) -> None:
    if repeat := repeats.repeat_after(late):
        rows.insert(namespace, [repeat])
        audit(caller, "record.create", [repeat], namespace.pid)
        hooks.records_written(caller, namespace, [repeat])


def _details_given(record: Record) -> list[str]:
    """Asked before the defaults are filled in, which must not overwrite a twin's own."""
    return [name for name in ("status", "priority") if getattr(record, name)]


def _keep_new_details(caller: Caller, outcome: Written, repeat: Record, given: list[str]) -> None:
    twin = outcome.record
    if not twin.is_newest:
        twin = outcome.record = rows.lock_newest(twin)
    repeats.note_repeat(caller, twin)
    details = {name: getattr(repeat, name) for name in given}
    if new_tags := [tag for tag in repeat.tags if tag not in twin.tags]:
        details["tags"] = twin.tags + new_tags
    # Set on the twin itself, which later repeats in this call share.
    outcome.warnings += change.set_details(caller, twin, **details)
