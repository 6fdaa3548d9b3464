"""The review UI's pages for records."""

from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from memory import anchors, pins, selectors
from memory.admin.diff import compare
from memory.admin.forms import PERSONAL_NOTES, CorrectionForm, WritingForm, editable
from memory.index.passages import MOST_LINES
from memory.labels import labels_for
from memory.models import Kind, Pin, Record, RecordQuerySet, Supersession
from memory.namespaces import INBOX, PERSONAL
from memory.services import rows
from memory.services.change import bring_back_record, retire_record, revise_record
from memory.services.forget import forget_record
from memory.services.supersession import supersede_record, unsupersede_record
from memory.statuses import Status
from prism_core.admin_base import (
    Menu,
    errors_as_messages,
    fingerprint,
    page,
    require_as_seen,
)
from prism_core.admin_forms import form_page, posted, report
from prism_core.authentication import reviewer
from prism_core.dispatch import call_verb
from prism_core.templatetags.review import badge
from prism_host.protocol.statuses import TodoStatus
from projects.admin import InProjectAdmin, ProjectFilter
from projects.selectors import project_choices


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
        # A label finds its record even if that is retired.
        by_label = selectors.labelled(records.newest(), request.GET.get("q", ""))
        return records.listed() | by_label


@admin.register(Record)
class RecordAdmin(InProjectAdmin):
    menu = Menu("Memory", "description", position=20, key="n")
    add_label = "Write"
    when_empty = "Your agents write here as they work. So can you, with the Write button."
    list_display = ["number_label", "headline", "project", "state", "author", "created"]
    list_display_links = ["headline"]
    list_filter = [ProjectFilter, "kind", ShownFilter]
    search_fields = ["title", "text", "tags", "source_file"]
    search_help_text = "Exact words, or a label such as ADR-2"
    detail_template = "memory/record.html"
    detail_actions = ["supersede", "unsupersede", "pin", "unpin", "retire", "forget"]
    detail_actions += ["revise", "unretire", "complete", "reopen"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Record]:
        return selectors.visible_records(reviewer(request)).select_related("project")

    def get_search_results(
        self, request: HttpRequest, queryset: Any, search_term: str
    ) -> tuple[QuerySet[Record], bool]:
        if (named := selectors.labelled(queryset, search_term)).exists():
            return named, False
        return super().get_search_results(request, queryset, search_term)[0], False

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
            "can_change": row == newest and not row.is_withheld and not hasattr(row, "document"),
            "newest_seen": fingerprint(newest.revision),
            "changes": compare(_words(earlier), _words(row)) if earlier else None,
            "replaced": Record.objects.filter(superseded_by__in=revisions).exclude(
                first_revision_id=row.first_revision_id
            ),
        }

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        caller = reviewer(request)
        form = WritingForm(posted(request), request.GET, project_choices(caller))

        def write() -> HttpResponse:
            given = form.arguments
            place, kind = given.pop("project"), given.pop("kind")
            if place == PERSONAL_NOTES:
                answer = call_verb(caller, "prism_remember", given | {"scope": "personal"})
            else:
                where = {"action": "create", "pid": place, "kind": kind}
                answer = call_verb(caller, "prism_record", given | where)
            record = selectors.get_record(caller, answer["id"])
            outcome = "That is already stored, as" if answer["duplicate"] else "Saved as"
            report(request, f"{outcome} {record.label}.", answer["warnings"])
            if alike := ", ".join(each["label"] for each in answer["may_replace"]):
                messages.info(request, f"It may replace {alike}. If so, press Supersede there.")
            return _back_to(request, record)

        return form_page(request, form, write, back=self.list_url)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        wants_form = request.method == "GET" and "edit" in request.GET
        if wants_form and (record := self.get_object(request, object_id)):
            return self.revise(request, record)
        return super().change_view(request, object_id, *args, **kwargs)

    @transaction.atomic
    def revise(self, request: HttpRequest, record: Record) -> HttpResponse:
        data = posted(request)
        newest = rows.lock_newest(record) if data else record
        if data and data.get("seen") not in (None, fingerprint(editable(newest))):
            return _correct_again(request, newest)
        form = CorrectionForm(data, newest)

        def save() -> HttpResponse:
            if not form.arguments:
                messages.info(request, "Nothing was changed.")
                return redirect(_page_of(newest))
            with transaction.atomic():
                revision, warnings = revise_record(reviewer(request), newest, **form.arguments)
            report(request, f"Saved {newest.label}.", warnings)
            return redirect(_page_of(revision))

        return form_page(request, form, save, back=_page_of(newest))

    def complete(self, request: HttpRequest, record: Record) -> HttpResponse:
        return _set_status(request, record, TodoStatus.DONE)

    def reopen(self, request: HttpRequest, record: Record) -> HttpResponse:
        return _set_status(request, record, TodoStatus.OPEN)

    def unretire(self, request: HttpRequest, record: Record) -> None:
        bring_back_record(reviewer(request), record)
        messages.success(request, f"{record.label} is back.")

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
        report(request, f"Pinned {record.label}.", pins.pin_record(reviewer(request), record))

    def unpin(self, request: HttpRequest, record: Record) -> None:
        pins.unpin_record(reviewer(request), record)
        messages.success(request, f"Unpinned {record.label}.")

    @transaction.atomic
    def retire(self, request: HttpRequest, record: Record) -> None:
        _require_no_new_revision(request, record)
        warnings = selectors.removal_warnings(record)
        retire_record(reviewer(request), record)
        report(request, f"Retired {record.label}.", warnings)

    @transaction.atomic
    def forget(self, request: HttpRequest, record: Record) -> HttpResponse:
        _require_no_new_revision(request, record)
        warnings = selectors.removal_warnings(record)
        forget_record(reviewer(request), record)
        report(request, f"Forgot {record.label}, for good.", warnings)
        return redirect(self.list_url)


def _turn_behind(record: Record) -> Record | None:
    turns = Record.objects.newest().filter(namespace=record.namespace)
    return turns.filter(first_revision_id=record.kept_from).first() if record.kept_from else None


def _page_of(record: Record) -> str:
    return reverse("admin:memory_record_change", args=[record.id])


def _back_to(request: HttpRequest, record: Record) -> HttpResponse:
    """The record's page, or its project's if the button was there."""
    if request.POST.get("back") == "project" and record.pid:
        return redirect(reverse("admin:projects_project_change", args=[record.pid]) + "#todos")
    return redirect(_page_of(record))


def _set_status(request: HttpRequest, record: Record, status: TodoStatus) -> HttpResponse:
    with errors_as_messages(request), transaction.atomic():
        _require_no_new_revision(request, record)
        _, warnings = revise_record(reviewer(request), record, status=status)
        report(request, f"{record.label} is {status}.", warnings)
    return _back_to(request, record)


def _correct_again(request: HttpRequest, newest: Record) -> HttpResponse:
    """The form as it was filled in, beside what it would now overwrite."""
    typed = request.POST.copy()
    typed["seen"] = fingerprint(editable(newest))
    form = CorrectionForm(typed, newest)
    mine = Record(title=typed.get("title", ""), text=typed.get("text", "").replace("\r\n", "\n"))
    changes = compare(_words(newest), _words(mine))
    context = {"row": newest, "form": form, "changes": changes, "back": _page_of(newest)}
    return page(request, "memory/changed_meanwhile.html", form.heading, **context)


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
