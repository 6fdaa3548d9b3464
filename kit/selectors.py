from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet

from kit.models import Document, DocumentStatus
from memory.models import Record
from prism_core.caller import Caller
from prism_host.protocol.errors import ConflictError, NotFoundError
from prism_host.protocol.kit import ContextLoader
from projects.models import Project
from projects.selectors import get_project, visible_projects
from recall import search
from recall.hits import Question


class InForce(NamedTuple):
    """How a draft stands to the active versions of its document."""

    # The earlier ones, which its approval would deprecate.
    replaces: list[Document]
    # A later one that replaced all before it. The draft can then only be rejected.
    outdated_by: Document | None


def visible_documents(caller: Caller) -> QuerySet[Document]:
    documents = Document.objects.select_related("record__project")
    return documents.filter(record__project__in=visible_projects(caller))


def documents_of(project: Project) -> QuerySet[Document]:
    return Document.objects.select_related("record__project").filter(record__project=project)


def with_status(documents: QuerySet[Document], status: DocumentStatus) -> QuerySet[Document]:
    return documents.filter(record__status=status, record__retired_at=None)


def versions_of(document: Document) -> QuerySet[Document]:
    return Document.objects.select_related("record__project").filter(
        record__namespace=document.record.namespace,
        doc_type=document.doc_type,
        slug=document.slug,
        agent=document.agent,
    )


def document_ids_among(records: Sequence[Record]) -> set[UUID]:
    return set(Document.objects.filter(record__in=records).values_list("id", flat=True))


def in_force_beside(drafts: Sequence[Document]) -> dict[UUID, InForce]:
    alike = Document.objects.select_related("record__project").filter(
        record__namespace__in={draft.record.namespace for draft in drafts},
        slug__in={draft.slug for draft in drafts},
    )
    active = list(with_status(alike, DocumentStatus.ACTIVE).order_by("version"))
    return {draft.id: _in_force_beside(draft, active) for draft in drafts}


def _in_force_beside(draft: Document, active: Sequence[Document]) -> InForce:
    if draft.is_addendum:
        return InForce([], None)
    versions = [each for each in active if _identity(each) == _identity(draft)]
    for each in versions:
        if each.version > draft.version and not each.is_addendum:
            return InForce([], each)
    return InForce([each for each in versions if each.version < draft.version], None)


def removal_warnings(record: Record) -> list[str]:
    """An earlier version does not return, since only an approval puts a document in force."""
    active = with_status(Document.objects.filter(record=record), DocumentStatus.ACTIVE)
    if not (document := active.first()):
        return []
    others = with_status(versions_of(document), DocumentStatus.ACTIVE).exclude(id=document.id)
    if others.filter(is_addendum=False).exists() or (document.is_addendum and others.exists()):
        return []
    left = "Only the addenda of simple fixes are" if others.exists() else "No version is"
    return [
        f"{left} left in force of the {document.doc_type} {document.slug!r}. "
        "To put a version in force, even an earlier one, have it sent with inject_to_rag, "
        "and run `prism approve`."
    ]


def get_document(caller: Caller, reference: str, pid: str | None) -> Document:
    """By id or, among a project's drafts, by slug or label."""
    documents = visible_documents(caller)
    with suppress(ValueError):
        if found := documents.filter(id=UUID(reference)).first():
            return found
    matches = [
        draft
        for draft in drafts(caller, pid)
        if reference.casefold() in (draft.slug, draft.record.label.casefold())
    ]
    if len(matches) > 1:
        raise ConflictError(
            "ambiguous_draft",
            f"{len(matches)} drafts go by {reference!r}.",
            "Use an id: " + "; ".join(f"{each.id} ({each})" for each in matches[:5]),
        )
    if not matches:
        raise NotFoundError(
            "draft_not_found", f"There is no draft {reference!r}.", "`prism approve` lists them."
        )
    return matches[0]


def drafts(caller: Caller, pid: str | None = None) -> QuerySet[Document]:
    documents = documents_of(get_project(caller, pid)) if pid else visible_documents(caller)
    return with_status(documents, DocumentStatus.DRAFT)


def context_of(project: Project, loader: ContextLoader) -> tuple[list[Document], int]:
    """The newest active documents within the limits, and how many more there are."""
    doc_types = list(dict.fromkeys(loader.doc_types))
    active = with_status(documents_of(project), DocumentStatus.ACTIVE).order_by("-decided_at")
    by_type = [active.filter(doc_type=each)[: loader.max_documents] for each in doc_types]
    # The types take turns, so that a tight total leaves none of them out.
    chosen = list(filter(None, chain.from_iterable(zip_longest(*by_type))))[: loader.total_limit]
    chosen.sort(key=lambda document: doc_types.index(document.doc_type))
    return chosen, active.filter(doc_type__in=doc_types).count() - len(chosen)


def search_documents(
    project: Project, query: str, doc_type: str | None, loader: ContextLoader
) -> search.Recalled:
    """Recall over the active documents. Each score becomes a share of the best one."""
    wanted = Q(document__doc_type=doc_type) if doc_type else Q(document__isnull=False)
    recalled = search.recall(
        Question(query, [project.namespace]),
        only=wanted & Q(status=DocumentStatus.ACTIVE),
        limit=loader.total_limit,
    )
    best = max((hit.score for hit in recalled.hits), default=0) or 1
    for hit in recalled.hits:
        hit.score /= best
    recalled.hits = [hit for hit in recalled.hits if hit.score >= loader.score_threshold]
    return recalled


def reminders(caller: Caller, project: Project) -> list[str]:
    count = with_status(documents_of(project), DocumentStatus.DRAFT).count()
    return [f"Drafts that wait for the person to run `prism approve`: {count}."] if count else []


def _identity(document: Document) -> tuple[str, ...]:
    return document.record.namespace, document.doc_type, document.slug, document.agent
