"""Forgetting many turns at once, and erasing what previews hold of forgotten words."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import DateTimeField, Q
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from memory.models import Kind, Record, RecordQuerySet, Tombstone
from memory.namespaces import Namespace
from memory.services import forget
from memory.tombstones import Forgotten, source_mark
from migration.conversations import METHOD, turns
from migration.documents import publishing
from migration.models import PlanItem, WaitingTurn
from migration.plans import Report
from prism_core.caller import Caller, Role
from prism_core.services import receipts
from projects.models import Project

_BATCH = 1000


def chosen(
    project: Project, thread: str | None, since: datetime | None, until: datetime | None
) -> RecordQuerySet:
    """First revisions. A turn without a time lies in no period."""
    limits = {"thread": thread, "occurred_at__gte": since, "occurred_at__lte": until}
    given = {name: value for name, value in limits.items() if value}
    return turns.records_of(project).filter(revision=1, **given)


def forget_turns(
    caller: Caller,
    project: Project,
    thread: str | None,
    since: datetime | None,
    until: datetime | None,
    report: Report,
) -> int:
    """For good: no import brings them back. Of a whole conversation, what follows stays out too."""
    caller.require(Role.OPERATOR, "Forgetting conversations")
    if thread and not since and not until:
        _leave_tombstones(project, [turns.thread_key(thread)])
    _forget_previewed(project, thread, since, until)
    return forget_chosen(caller, project, chosen(project, thread, since, until), report)


def forget_chosen(
    caller: Caller, project: Project, records: RecordQuerySet, report: Report = lambda *_: None
) -> int:
    """`records` are first revisions."""
    done, total = 0, records.count()
    while count := _forget_some(caller, project, records):
        done += count
        report(done, total, "Forgetting")
    return done


@transaction.atomic
def _forget_previewed(
    project: Project, thread: str | None, since: datetime | None, until: datetime | None
) -> None:
    """A preview may hold such turns too, which were never stored."""
    Namespace.of(project).lock()
    waiting = WaitingTurn.objects.filter(item__plan__project=project)
    waiting = waiting.annotate(at=Cast(KT("turn__at"), DateTimeField()))
    limits = {"item__key": thread, "at__gte": since, "at__lte": until}
    waiting = waiting.filter(**{name: value for name, value in limits.items() if value})
    _leave_tombstones(project, map(turns.source_key, waiting.values_list("key", flat=True)))
    _erase_titles(Q(id__in=waiting.values("item")))
    waiting.delete()


@transaction.atomic
def _forget_some(caller: Caller, project: Project, records: RecordQuerySet) -> int:
    namespace = Namespace.of(project)
    namespace.lock()
    if not (ids := list(records.order_by().values_list("id", flat=True)[:_BATCH])):
        return 0
    revisions = list(Record.objects.filter(first_revision_id__any=ids))
    keys = [record.source_key for record in revisions if record.source_key]
    keys += [turns.words_key(record.thread, record.text) for record in revisions]
    forget.forget_rows(caller, namespace, revisions, Forgotten(_leave_tombstones(project, keys)))
    return len(ids)


def _leave_tombstones(project: Project, keys: Iterable[str]) -> list[Tombstone]:
    """Of sources and not of words, which a note that was kept from a turn still holds."""
    tombstones = [Tombstone(namespace=project.namespace, digest=source_mark(key)) for key in keys]
    return Tombstone.objects.bulk_create(tombstones, ignore_conflicts=True)


def erase_traces(caller: Caller, forgotten: Forgotten, records: Sequence[Record]) -> None:
    """A preview holds turns, and every import names each conversation by its first words."""
    keys = {record.source_key for record in records}
    waiting = WaitingTurn.objects.values_list("id", "item", "key", "turn__text")
    quoting = {
        turn_id: item_id
        for turn_id, item_id, key, text in waiting.iterator()
        if turns.source_key(key) in keys or forgotten.is_quoted_in(str(text))
    }
    WaitingTurn.objects.filter(id__any=list(quoting)).delete()
    if quoting:
        staged = Record.objects.filter(kind=Kind.CONVERSATION, is_withheld=True)
        staged = staged.exclude(id__any=[record.id for record in records])
        copies = [each.id for each in staged.iterator() if forgotten.is_quoted_in(each.text)]
        publishing.discard(staged.filter(id__any=copies))
    threads = {record.thread for record in records if record.kind == Kind.CONVERSATION}
    _erase_titles(Q(id__any=list(quoting.values())) | Q(key__any=list(threads)))


def _erase_titles(condition: Q) -> None:
    items = PlanItem.objects.filter(condition, plan__method=METHOD)
    if plan_ids := set(items.values_list("plan", flat=True)):
        receipts.erase_answers_about(plan_ids)
        items.update(title="")
