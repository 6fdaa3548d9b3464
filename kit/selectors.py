from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from uuid import UUID

from django.db.models import Q, QuerySet

from kit.models import Document, DocumentStatus
from prism_core.caller import Caller
from prism_host.protocol.errors import ConflictError, NotFoundError
from prism_host.protocol.kit import ContextLoader
from projects.models import Project
from projects.selectors import get_project, visible_projects
from recall import search
from recall.hits import Question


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


def replaced_by(drafts: Sequence[Document]) -> dict[UUID, list[Document]]:
    """For each draft, the documents that its approval would deprecate."""
    alike = Document.objects.select_related("record__project").filter(
        record__namespace__in={draft.record.namespace for draft in drafts},
        slug__in={draft.slug for draft in drafts},
    )
    active = list(with_status(alike, DocumentStatus.ACTIVE))
    return {
        draft.id: [each for each in active if _line(each) == _line(draft) and not draft.is_addendum]
        for draft in drafts
    }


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


def _line(document: Document) -> tuple[str, ...]:
    return document.record.namespace, document.doc_type, document.slug, document.agent
