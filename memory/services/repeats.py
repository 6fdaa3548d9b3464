"""Tells a repeat that says nothing new from one that takes back what was said in between."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from memory import hooks
from memory.history import StatusHistory
from memory.index import terms
from memory.models import Edit, Kind, Record, RecordQuerySet
from memory.namespaces import INBOX
from memory.statuses import IN_FORCE, UNDECIDED
from prism_core.caller import Caller
from prism_core.prepared import prepared

# Read in order, so that any entry between two others makes the second news.
_LOGS = (Kind.DELTA, Kind.JOURNAL, Kind.WRAP)
# For a whole call, since the namespace's other writers wait meanwhile.
_MOST_COMPARED = 500
_OPENING_CHARACTERS = 400
# The `field` of an edit that only says when a record was sent again.
_REPEATED = "repeated"


class Twins:
    """The records that one call's entries may be repeats of. Hold the namespace's lock."""

    def __init__(self, caller: Caller, records: Sequence[Record]) -> None:
        self._made_at = caller.written_at
        self._sent = {record.fingerprint for record in records}
        stored = _with_fingerprints(fingerprints=list(self._sent))
        if stored:
            unchangeable = set().union(*hooks.unchangeable_among(stored))
            stored = [record for record in stored if record.id not in unchangeable]
        self._statuses = None
        if stored and caller.origin.written_at:
            self._statuses = StatusHistory(record.first_revision_id for record in stored)
        self._twins: dict[str, list[Record]] = defaultdict(list)
        for record in stored:
            self._twins[record.fingerprint].append(record)
        self._added: list[Record] = []

    def find_or_add(self, record: Record, replaces: Sequence[Record]) -> Record:
        """The record that already says this, or else `record`, which later entries may repeat."""
        replaced = {each.first_revision_id for each in replaces}
        standing = [
            twin
            for twin in self._twins[record.fingerprint]
            if twin.first_revision_id not in replaced and self._stood(twin, record)
        ]
        earlier = [twin for twin in standing if twin.created_at <= record.created_at]
        # A late delivery may also be the same as what someone wrote next.
        nearest = [*earlier[-1:], *standing[len(earlier) :][:1]]
        for twin in nearest:
            if not self._is_interrupted(twin, record):
                return twin
        self._twins[record.fingerprint].append(record)
        self._added.append(record)
        return record

    def _stood(self, twin: Record, repeat: Record) -> bool:
        """Whether it had not yet ended when the repeat was made."""
        if any(end and end <= self._made_at for end in (twin.retired_at, twin.superseded_at)):
            return False
        status = self._statuses.status_at(twin, self._made_at) if self._statuses else twin.status
        is_same_verdict = status == repeat.status and twin.kind != Kind.TODO
        return status in (*IN_FORCE, *UNDECIDED) or is_same_verdict

    def _is_interrupted(self, twin: Record, repeat: Record) -> bool:
        # Todos and captures are lists to work through. A date of its own fixes a record's place.
        if repeat.kind == Kind.TODO or repeat.namespace == INBOX.name or repeat.occurred_at:
            return False
        return any(_interrupts(each, repeat) for each in self._between(twin, repeat))

    def _between(self, twin: Record, repeat: Record) -> Iterable[Record]:
        place = (repeat.kind, repeat.thread)
        if twin in self._added:
            since = self._added[self._added.index(twin) + 1 :]
            return [each for each in since if (each.kind, each.thread) == place]
        start, end = sorted([twin.created_at, repeat.created_at])
        # A batch that is sent again does not interrupt itself.
        stored = _alike(repeat).filter(created_at__gt=start, created_at__lt=end)
        stored = stored.exclude(fingerprint__any=list(self._sent))
        return stored[: max(1, _MOST_COMPARED // len(self._sent))]


def note_repeat(caller: Caller, twin: Record) -> None:
    """So that it can be written after all, if a late delivery turns out to have come between."""
    if _is_log_entry(twin) and not twin.occurred_at:
        Edit.objects.create(
            record_id=twin.first_revision_id,
            field=_REPEATED,
            created_at=caller.written_at,
            **caller.signature,
        )


def repeat_after(late: Record) -> Record | None:
    """An unsaved copy of the entry before a late one, if that was repeated after it."""
    if not _is_log_entry(late):
        return None
    previous = _alike(late).filter(created_at__lt=late.created_at).first()
    repeats = Edit.objects.filter(field=_REPEATED, created_at__gt=late.created_at)
    if not previous or not (repeat := repeats.filter(record=previous.first_revision_id).last()):
        return None
    words = (
        "project",
        "namespace",
        "kind",
        "thread",
        "title",
        "text",
        "status",
        "tags",
        "fingerprint",
    )
    signed = ("created_at", "author", "persona", "machine", "branch", "commit")
    record = Record(
        **{name: getattr(previous, name) for name in words},
        **{name: getattr(repeat, name) for name in signed},
    )
    record.first_revision_id = record.id
    repeat.delete()
    return record


@prepared
def _with_fingerprints(*, fingerprints: list[str]) -> RecordQuerySet:
    records = Record.objects.filter(is_withheld=False)
    return records.filter(fingerprint__any=fingerprints).order_by("created_at", "id")


def _alike(record: Record) -> RecordQuerySet:
    place = {"namespace": record.namespace, "kind": record.kind, "thread": record.thread}
    return Record.objects.listed().filter(**place)


def _interrupts(record: Record, repeat: Record) -> bool:
    return _is_log_entry(repeat) or _share_a_subject(record, repeat)


def _is_log_entry(record: Record) -> bool:
    return record.kind in _LOGS or bool(record.thread)


def _share_a_subject(one: Record, other: Record) -> bool:
    """As "Staging is up" and "Staging is down" do: half of the shorter one's words."""
    first, second = _words(one), _words(other)
    shared = len(first & second)
    is_titled_alike = bool(one.title) and one.title == other.title
    return is_titled_alike or (shared > 0 and 2 * shared >= min(len(first), len(second)))


def _words(record: Record) -> set[str]:
    return set(terms.analyse(f"{record.title} {record.text[:_OPENING_CHARACTERS]}"))
