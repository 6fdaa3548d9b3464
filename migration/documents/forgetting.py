"""Erasing what plans hold of forgotten words."""

from collections.abc import Sequence

from django.db.models import Q

from memory.models import Record
from memory.tombstones import Forgotten
from migration.documents import publishing
from migration.documents.payloads import METHODS
from migration.models import Change, Imported, Plan, PlanItem
from prism_core.caller import Caller
from prism_core.services import receipts
from prism_host.protocol.hashing import digest
from prism_host.protocol.text import plain


def erase_traces(caller: Caller, forgotten: Forgotten, records: Sequence[Record]) -> None:
    """In every project, since a folder may have been previewed for the wrong one first."""
    keys = {record.source_key for record in records} - {""}
    own = Q(project__in={record.project_id for record in records}, key__in=keys)
    its_items = Q(plan__project__in={record.project_id for record in records}, key__in=keys)
    copies = Q(record_id=None, payload__text_digest__in=[digest(plain(r.text)) for r in records])
    _erase_items(its_items | copies | Q(id__any=_quoting_items(forgotten)))
    Imported.objects.filter(own).delete()
    _erase_diffs(forgotten)


def _quoting_items(forgotten: Forgotten) -> list[object]:
    """Of those that stand for no record: previewed, unticked or undone."""
    is_idle = Q(record_id=None) | Q(plan__status__in=[Plan.Status.PREVIEWED, Plan.Status.UNDONE])
    items = PlanItem.objects.filter(is_idle, plan__method__in=METHODS)
    rows = items.exclude(change=Change.UNCHANGED).values_list("id", "title", "diff", "payload")
    return [
        item_id
        for item_id, title, diff, payload in rows.iterator()
        if any(map(forgotten.is_quoted_in, (title, diff, payload.get("text", ""))))
    ]


def _erase_items(condition: Q) -> None:
    items = PlanItem.objects.filter(condition)
    found = list(items.select_for_update(of=["self"]).values_list("id", "plan", "source_file"))
    publishing.discard(Record.objects.filter(is_withheld=True, id__any=[row[0] for row in found]))
    for plan in Plan.objects.filter(id__in={row[1] for row in found}):
        # A warning may quote a line of the file that it names.
        files = tuple(f"{file}: " for _, plan_id, file in found if plan_id == plan.id)
        plan.warnings = [warning for warning in plan.warnings if not warning.startswith(files)]
        plan.save(update_fields=["warnings"])
    receipts.erase_answers_about({row[1] for row in found})
    items.delete()


def _erase_diffs(forgotten: Forgotten) -> None:
    """Another record's change may show the words as a line that came or went."""
    rows = PlanItem.objects.exclude(diff="").values_list("id", "plan", "diff")
    quoting = {item: plan for item, plan, diff in rows.iterator() if forgotten.is_quoted_in(diff)}
    PlanItem.objects.filter(id__any=quoting.keys()).update(diff="")
    receipts.erase_answers_about(set(quoting.values()))
