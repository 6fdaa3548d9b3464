"""A document's life: draft, then active and one day deprecated, or else rejected."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from kit import selectors
from kit.doc_types import TYPES, check_size
from kit.models import Document, DocumentStatus
from memory import hooks
from memory.index import writer
from memory.models import Record
from memory.namespaces import Namespace
from memory.selectors import namespace_of
from memory.services import rows, supersession
from prism_core.caller import Caller, Role
from prism_core.services.audit import audit
from prism_host.protocol.arguments import suggest
from prism_host.protocol.errors import ConflictError, ForbiddenError, InvalidError, NotFoundError
from prism_host.protocol.kit import DocTypeName, Settings, Task
from prism_host.protocol.masking import mask_secrets
from prism_host.protocol.text import plain
from projects.models import Project

_REPLACING_TASKS = ("improvement", "fix-structural")


@dataclass(frozen=True)
class Submission:
    text: str
    doc_type: DocTypeName
    slug: str
    title: str = ""
    agent: str = ""
    pipeline: str = ""


@dataclass(frozen=True)
class Submitted:
    document: Document
    warnings: list[str]
    is_duplicate: bool = False


@transaction.atomic(savepoint=False)
def submit_draft(
    caller: Caller, project: Project, submission: Submission, settings: Settings
) -> Submitted:
    namespace = Namespace.of(project)
    task = _task_of(submission.pipeline, settings)
    flow = settings.ingestion.flows[submission.doc_type]
    record = Record(
        kind=TYPES[submission.doc_type].kind,
        title=submission.title or _heading_of(submission.text) or submission.slug,
        text=submission.text,
        tags=[submission.slug],
        is_withheld=True,
        chunk_size=flow.chunk_size,
        chunk_overlap=flow.overlap,
    )
    warnings = rows.prepare(caller, namespace, record)
    # Only now, since a decision's "draft" would be read as "proposed".
    record.status = DocumentStatus.DRAFT
    check_size(submission.doc_type, plain(submission.text), flow.size_limit)
    draft = Document(
        id=record.id,
        record=record,
        doc_type=submission.doc_type,
        slug=submission.slug,
        agent=submission.agent if submission.doc_type == "memory" else "",
        pipeline=submission.pipeline,
        is_addendum=submission.doc_type == "spec" and task == "fix-simple",
    )

    namespace.lock()
    draft.version = selectors.versions_of(draft).aggregate(n=Max("version", default=0))["n"] + 1
    if twin := _twin_of(draft):
        return Submitted(twin, warnings, is_duplicate=True)
    warnings += rows.insert(namespace, [record])
    draft.save(force_insert=True)
    audit(caller, "document.submit", [record], project.pid)
    if draft.doc_type == "spec" and task in _REPLACING_TASKS:
        warnings += _warn_if_nothing_is_replaced(project, draft)
    return Submitted(draft, warnings)


@transaction.atomic
def approve_draft(caller: Caller, document: Document) -> list[Document]:
    """Make it active, from now on. Returns the versions that this deprecated."""
    if not _lock_draft(caller, document, DocumentStatus.ACTIVE):
        return []
    in_force = selectors.in_force_beside([document])[document.id]
    if later := in_force.outdated_by:
        raise ConflictError(
            "outdated_draft",
            f"{document} is older than v{later.version}, which is in force.",
            "Reject it. To put its words in force, have them sent again with inject_to_rag.",
        )
    record, namespace = document.record, namespace_of(document.record)
    record.is_withheld = False
    record.occurred_at = _decide(caller, document)
    record.status = DocumentStatus.ACTIVE
    record.save(update_fields=["is_withheld", "occurred_at", "status"])
    writer.redate(record)

    earlier = [each.record for each in in_force.replaces]
    for each in earlier:
        each.status = DocumentStatus.DEPRECATED
        each.superseded_by, each.superseded_at = record, record.occurred_at
    Record.objects.bulk_update(earlier, ["status", "superseded_by", "superseded_at"])
    audit(caller, "document.approve", [record, *earlier], namespace.pid)
    hooks.records_updated(caller, namespace, [record, *earlier])
    return in_force.replaces


@transaction.atomic(savepoint=False)
def reject_draft(caller: Caller, document: Document, reason: str = "") -> None:
    """It stays withheld. Its author reads the reason in `get_session_state`."""
    if not _lock_draft(caller, document, DocumentStatus.REJECTED):
        return
    document.reason, _ = mask_secrets(reason.strip())
    _decide(caller, document)
    document.record.status = DocumentStatus.REJECTED
    document.record.save(update_fields=["status"])
    audit(caller, "document.reject", [document.record], document.record.pid)


@transaction.atomic
def reopen_draft(caller: Caller, document: Document) -> None:
    """Undo its approval or rejection. The versions that it deprecated are in force again."""
    record, namespace = document.record, namespace_of(document.record)
    status = _lock(caller, document)
    if status == DocumentStatus.DRAFT:
        return
    if status not in (DocumentStatus.ACTIVE, DocumentStatus.REJECTED):
        raise ConflictError(
            "changed_since_decided",
            f"{document} is {status}, so the decision on it can no longer be undone.",
            "If a later version replaced it, undo that one's approval first.",
        )
    record.status, record.is_withheld, record.occurred_at = DocumentStatus.DRAFT, True, None
    record.save(update_fields=["is_withheld", "occurred_at", "status"])
    writer.redate(record)
    document.decided_by, document.decided_at, document.reason = "", None, ""
    document.save(update_fields=["decided_by", "decided_at", "reason"])

    replaced = selectors.versions_of(document).filter(record__superseded_by=record)
    earlier = [each.record for each in replaced]
    for each in earlier:
        each.status, each.superseded_by, each.superseded_at = DocumentStatus.ACTIVE, None, None
    Record.objects.bulk_update(earlier, ["status", "superseded_by", "superseded_at"])
    audit(caller, "document.reopen", [record, *earlier], namespace.pid)
    hooks.records_withheld(caller, namespace, [record])
    hooks.records_updated(caller, namespace, earlier)
    supersession.follow_successor(caller, record)


def _lock(caller: Caller, document: Document) -> str:
    """Its status, as it stands on our turn."""
    caller.require(Role.OPERATOR, "Deciding on a draft")
    namespace_of(document.record).lock()
    try:
        document.record.refresh_from_db()
    except Record.DoesNotExist:
        raise NotFoundError(
            "draft_not_found", f"{document} was just forgotten.", "`prism approve` lists the rest."
        ) from None
    return "retired" if document.record.retired_at else document.record.status


def _lock_draft(caller: Caller, document: Document, outcome: DocumentStatus) -> bool:
    """Whether it is still to be decided. The same decision twice is no error."""
    status = _lock(caller, document)
    if status not in (DocumentStatus.DRAFT, outcome):
        raise ConflictError(
            "already_decided",
            f"{document} is {status}, and no longer a draft.",
            "To change what is in force, have a new version sent with inject_to_rag.",
        )
    return status == DocumentStatus.DRAFT


def _decide(caller: Caller, document: Document) -> datetime:
    document.decided_by, document.decided_at = caller.name, timezone.now()
    document.save(update_fields=["decided_by", "decided_at", "reason"])
    return document.decided_at


def _task_of(pipeline: str, settings: Settings) -> Task | None:
    known = settings.task_by_pipeline
    if pipeline and pipeline not in known:
        raise InvalidError(
            "unknown_pipeline", f"There is no pipeline {pipeline!r}.", suggest(pipeline, known)
        )
    return known.get(pipeline)


def _heading_of(text: str) -> str:
    line = text.lstrip("\ufeff \t\r\n")[:200].partition("\n")[0]
    return line.strip("# \r") if line.startswith("#") else ""


def _twin_of(draft: Document) -> Document | None:
    """A version with the same words, whose standing is already all that this one could get."""
    versions = selectors.versions_of(draft)
    same = versions.filter(record__fingerprint=draft.record.fingerprint)
    waiting = selectors.with_status(same, DocumentStatus.DRAFT).filter(
        is_addendum=draft.is_addendum
    )
    # A draft that a later version has overtaken cannot stand for the latest word.
    overtaking = versions.filter(
        record__status__in=(DocumentStatus.DRAFT, DocumentStatus.ACTIVE),
        record__retired_at=None,
        is_addendum=False,
    )
    if (twin := waiting.last()) and not overtaking.filter(version__gt=twin.version).exists():
        return twin
    twin = selectors.with_status(same, DocumentStatus.ACTIVE).first()
    return twin if selectors.in_force_beside([draft])[draft.id].replaces in ([], [twin]) else None


def _warn_if_nothing_is_replaced(project: Project, draft: Document) -> list[str]:
    specs = selectors.with_status(selectors.documents_of(project), DocumentStatus.ACTIVE)
    slugs = sorted(set(specs.filter(doc_type="spec").values_list("slug", flat=True)))
    if not slugs or draft.slug in slugs:
        return []
    return [
        f"No active spec has the slug {draft.slug!r}, so its approval will deprecate none. "
        f"To replace one, send it again with that one's slug: {', '.join(slugs[:20])}."
    ]


def refuse_document(record: Record) -> None:
    if document := Document.objects.filter(record=record).first():
        raise ForbiddenError(
            "approval_required",
            f"{record.label} is one of the kit's documents, which only an approval changes.",
            f"Send a new version with inject_to_rag (doc_type {document.doc_type}, "
            f"slug {document.slug}), and ask the person to run `prism approve`.",
        )
