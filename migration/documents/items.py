"""One line of a plan: what a draft would change in its record."""

from difflib import unified_diff
from itertools import islice
from typing import Any

from django.utils import timezone

from memory.models import Kind, Record
from migration.documents.matching import Known, Stated
from migration.documents.payloads import Details, Entry, Payload
from migration.models import Change, PlanItem
from prism_host.protocol.hashing import digest
from prism_host.protocol.text import plain

DFW = "dfw_vault"
_DIFF_LINES = 6
_DIFF_WIDTH = 120
_COMPARED_LINES = 2000


def item_for(each: Stated, provenance: dict[str, str], references: list[str | int]) -> PlanItem:
    """`provenance` is the `migration_source` and `legacy_pid` of the whole import."""
    draft, known = each.draft, each.known
    payload = Payload(
        before=known.entry if known else None,
        after=Entry(place=each.place, statement=each.statement),
        text_digest=digest(plain(draft.text)),
        references=references,
    )
    item = PlanItem(
        key=each.key,
        change=Change.NEW,
        kind=draft.kind,
        title=Record(title=draft.title, text=draft.text).headline[:200],
        source_file=each.path,
        date=draft.date.moment if draft.date else None,
        date_basis=draft.date.basis if draft.date else "",
    )
    if known is None:
        details = each.statement.model_dump(include={"status", "priority", "tags", "number"})
        details |= provenance | {"source_file": each.path} | _dates(each)
        payload.has_words = True
    else:
        details = _changed_details(each, known, provenance)
        payload.has_words = each.statement.words != known.entry.statement.words
        is_same = payload.before == payload.after and not details
        item.change = Change.UNCHANGED if is_same else Change.CHANGED
        item.record_id = known.record.id
        item.diff = _describe(each, known, details, has_words=payload.has_words)
        if "source_created_at" not in details:
            item.date = known.record.source_created_at
            item.date_basis = known.record.source_date_basis
    if payload.has_words:
        payload.title, payload.text = draft.title, draft.text
    payload.details = Details(**details).model_dump(mode="json", exclude_unset=True)
    item.payload = payload.as_json()
    return item


def item_for_gone(known: Known) -> PlanItem:
    record, gone = known.record, known.entry.statement.model_copy(update={"is_gone": True})
    payload = Payload(before=known.entry, after=Entry(place=known.entry.place, statement=gone))
    return PlanItem(
        key=known.key,
        change=Change.RETIRED,
        kind=record.kind,
        title=record.headline[:200],
        source_file=record.source_file,
        date=record.source_created_at,
        date_basis=record.source_date_basis,
        diff="Its source is gone.",
        record_id=record.id,
        payload=payload.as_json(),
    )


def _changed_details(each: Stated, known: Known, provenance: dict[str, str]) -> dict[str, Any]:
    """Only what the source has changed, so that the rest stays as agents and people left it."""
    new, old, record = each.statement, known.entry.statement, known.record
    details: dict[str, Any] = {
        name: getattr(new, name)
        for name in ("status", "priority", "number")
        if getattr(new, name) not in (getattr(old, name), None)
    }
    if new.tags != old.tags:
        added_since = [tag for tag in record.tags if tag not in old.tags and tag not in new.tags]
        details["tags"] = new.tags + added_since
    if new.date != old.date or (each.draft.date and not record.source_created_at):
        details |= _dates(each)
    if each.place != known.entry.place:
        details["source_file"] = each.path
    if provenance["migration_source"] == DFW:
        details |= {k: v for k, v in provenance.items() if v and v != getattr(record, k)}
    # A decision holds from its date however it is reworded. Other words hold from their edit.
    if new.words != old.words and new.kind == Kind.DECISION:
        details.setdefault("occurred_at", record.source_created_at)
    return details


def _dates(each: Stated) -> dict[str, Any]:
    moment, basis = each.draft.date or (None, "")
    return {"occurred_at": moment, "source_created_at": moment, "source_date_basis": basis}


def _describe(each: Stated, known: Known, details: dict[str, Any], *, has_words: bool) -> str:
    record, old = known.record, known.entry.statement
    lines = ["Its source is back."] if old.is_gone else []
    lines += [
        f"{name}: {_show(getattr(record, name))} -> {_show(value)}"
        for name, value in details.items()
        if name not in ("occurred_at", "source_date_basis") and value != getattr(record, name)
    ]
    if each.statement.successor != old.successor:
        lines.append("Now superseded." if each.statement.successor else "No longer superseded.")
    if has_words:
        before, after = record.text.split("\n"), each.draft.text.split("\n")
        pairs = enumerate(zip(before, after, strict=False))
        start = next((row for row, (a, b) in pairs if a != b), min(len(before), len(after)))
        window = slice(start, start + _COMPARED_LINES)
        diff = islice(unified_diff(before[window], after[window], n=0, lineterm=""), 2, None)
        changed = (line for line in diff if line[1:].strip() and not line.startswith("@@"))
        lines += islice(changed, _DIFF_LINES)
        lines += [f"title: {each.draft.title}"] if each.draft.title != record.title else []
    return "\n".join(line[:_DIFF_WIDTH] for line in lines)


def _show(value: Any) -> str:
    if hasattr(value, "tzinfo"):
        return timezone.localtime(value).date().isoformat()
    return (", ".join(value) if isinstance(value, list) else str(value or "")) or "none"
