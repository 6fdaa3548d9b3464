"""The review UI's pages for records."""

from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from memory import anchors, pins, selectors
from memory.admin.diff import compare
from memory.index.passages import MOST_LINES
from memory.labels import labels_for
from memory.models import Kind, Pin, Record, RecordQuerySet, Supersession
from memory.namespaces import INBOX, PERSONAL
from memory.services.change import retire_record
from memory.services.forget import forget_record
from memory.services.supersession import supersede_record, unsupersede_record
from memory.statuses import Status
from prism_core.admin_base import Menu, fingerprint, require_as_seen
from prism_core.authentication import reviewer
from prism_core.templatetags.review import badge
from projects.admin import InProjectAdmin, ProjectFilter


class ShownFilter(admin.SimpleListFilter):
    title = "state"
    parameter_name = "show"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            ("personal", "Personal notes"),
            ("pinned", "Pinned"),
            ("superseded", "Superseded"),
            ("retired", "Retired"),
        ]

    def queryset(self, request: HttpRequest, queryset: Any) -> RecordQuerySet:
        records: RecordQuerySet = queryset.exclude(namespace=INBOX.name)
        # They have a page of their own, and would bury the rest.
        if not request.GET.keys() & {"kind__exact", "q"}:
            records = records.deliberate()
        match self.value():
            case "personal":
                return records.listed().filter(namespace=PERSONAL.name)
            case "pinned":
                return records.listed().filter(first_revision_id__in=Pin.objects.values("record"))
            case "superseded":
                return records.listed().with_status(Status.SUPERSEDED)
            case "retired":
                return records.newest().exclude(retired_at=None)
        return records.listed()


@admin.register(Record)
class RecordAdmin(InProjectAdmin):
    menu = Menu("Memory", "description", position=20, key="n")
    when_empty = 'Your agents write here as they work. So can you: `prism remember "..."`.'
    list_display = ["number_label", "headline", "project", "state", "author", "created"]
    list_display_links = ["headline"]
    list_filter = [ProjectFilter, "kind", ShownFilter]
    search_fields = ["title", "text", "tags", "source_file"]
    search_help_text = "Filter by exact words"
    detail_template = "memory/record.html"
    detail_actions = ["supersede", "unsupersede", "pin", "unpin", "retire", "forget"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Record]:
        return selectors.visible_records(reviewer(request)).select_related("project")

    @admin.display(description="Label")
    def number_label(self, record: Record) -> str:
        return record.full_label.replace("-", "\N{NON-BREAKING HYPHEN}")

    @admin.display(description="Status", ordering="status")
    def state(self, record: Record) -> str:
        return badge(_status(record))

    def get_detail(self, request: HttpRequest, row: Record) -> dict[str, Any]:
        revisions = list(selectors.revisions_of(row).defer("text"))
        earlier = selectors.revisions_of(row).filter(revision=row.revision - 1).first()
        newest = revisions[-1]
        return {
            "title": row.label,
            "label": labels_for(reviewer(request), [row], None)[0],
            "is_superseded": bool(row.superseded_at and row.superseded_at <= timezone.now()),
            "turn": row if row.is_talk else _turn_behind(row),
            "waiting": _waiting_to_supersede(newest),
            "doubts": anchors.doubt_fields(reviewer(request), [row])[0].get("doubts"),
            "status": _status(row),
            "is_pinned": pins.is_pinned(row),
            "is_prose": row.text.count("\n") <= MOST_LINES,
            "revisions": revisions[::-1],
            "newest": newest,
            "newest_seen": fingerprint(newest.revision),
            "changes": compare(_words(earlier), _words(row)) if earlier else None,
            "replaced": Record.objects.filter(superseded_by__in=revisions).exclude(
                first_revision_id=row.first_revision_id
            ),
        }

    def supersede(self, request: HttpRequest, record: Record) -> None:
        caller, named = reviewer(request), request.POST.get("by", "")
        by = selectors.get_record(caller, named, pid=record.pid, kind=Kind(record.kind))
        if warnings := supersede_record(caller, record, by=by):
            messages.warning(request, " ".join(warnings))
        else:
            messages.success(request, f"{by.label} supersedes {record.label}.")

    def unsupersede(self, request: HttpRequest, record: Record) -> None:
        caller, named = reviewer(request), request.POST.get("target")
        by = selectors.get_record(caller, named) if named else None
        now = unsupersede_record(caller, record, by=by).shown_status
        messages.success(request, f"Undone. {record.label} is {now}.")

    def pin(self, request: HttpRequest, record: Record) -> None:
        _report(request, f"Pinned {record.label}.", pins.pin_record(reviewer(request), record))

    def unpin(self, request: HttpRequest, record: Record) -> None:
        pins.unpin_record(reviewer(request), record)
        messages.success(request, f"Unpinned {record.label}.")

    @transaction.atomic
    def retire(self, request: HttpRequest, record: Record) -> None:
        _require_no_new_revision(request, record)
        warnings = selectors.removal_warnings(record)
        retire_record(reviewer(request), record)
        _report(request, f"Retired {record.label}.", warnings)

    @transaction.atomic
    def forget(self, request: HttpRequest, record: Record) -> HttpResponse:
        _require_no_new_revision(request, record)
        warnings = selectors.removal_warnings(record)
        forget_record(reviewer(request), record)
        _report(request, f"Forgot {record.label}, for good.", warnings)
        return redirect(self.list_url)


def _turn_behind(record: Record) -> Record | None:
    turns = Record.objects.newest().filter(namespace=record.namespace)
    return turns.filter(first_revision_id=record.kept_from).first() if record.kept_from else None


def _report(request: HttpRequest, outcome: str, warnings: list[str]) -> None:
    messages.success(request, outcome)
    for warning in warnings:
        messages.warning(request, warning)


def _require_no_new_revision(request: HttpRequest, record: Record) -> None:
    selectors.namespace_of(record).lock()
    require_as_seen(
        request, selectors.revisions_of(record).values_list("revision", flat=True).last()
    )


def _status(record: Record) -> str:
    is_replaced = record.superseded_at is not None and record.superseded_at <= timezone.now()
    return Status.SUPERSEDED if is_replaced and not record.retired_at else record.shown_status


def _waiting_to_supersede(record: Record) -> RecordQuerySet:
    """The records that name it as replaced, other than the one that counts."""
    named = Supersession.objects.filter(record=record.first_revision_id, undone_at=None)
    successors = Record.objects.listed().filter(first_revision_id__in=named.values("successor"))
    counting = record.superseded_by
    return (
        successors.exclude(first_revision_id=counting.first_revision_id) if counting else successors
    )


def _words(record: Record) -> str:
    return f"# {record.title}\n\n{record.text}" if record.title else record.text
