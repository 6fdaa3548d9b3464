"""What each caller has lately loaded and asked. It is in the database, so every process sees it."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from kit.models import Document, Lookup
from kit.selectors import documents_of
from memory.index import terms
from memory.models import Record
from prism_core.caller import Caller
from prism_host.protocol.masking import mask_secrets
from projects.models import Project
from projects.selectors import get_project, visible_projects

SESSION_LASTS = timedelta(hours=12)


def note_lookup(
    caller: Caller,
    project: Project,
    documents: Iterable[Document],
    *,
    query: str = "",
    doc_type: str | None = None,
) -> None:
    Lookup.objects.filter(created_at__lt=timezone.now() - SESSION_LASTS).delete()
    Lookup.objects.create(
        project=project,
        caller=caller.name,
        persona=caller.origin.identity or "",
        query=mask_secrets(query)[0],
        doc_type=doc_type or "",
        document_ids=[document.id for document in documents],
    )


def queries_by(caller: Caller, project: Project) -> QuerySet[Lookup]:
    return _lookups_by(caller).filter(project=project).exclude(query="")


def loaded_by(caller: Caller, project: Project) -> QuerySet[Document]:
    loads = _lookups_by(caller).filter(project=project, query="")
    return documents_of(project).filter(
        id__in={each for load in loads for each in load.document_ids}
    )


def injected_by(caller: Caller, project: Project) -> QuerySet[Document]:
    return documents_of(project).filter(
        record__author=caller.name,
        record__persona__in=_personas(caller),
        created_at__gte=timezone.now() - SESSION_LASTS,
    )


def project_of(caller: Caller, pid: str | None) -> Project:
    """The one named; or else the one that the caller last loaded, or the only one that it sees."""
    if not pid:
        projects = visible_projects(caller)
        if load := _lookups_by(caller).filter(query="", project__in=projects).last():
            return load.project
        if len(candidates := list(projects[:2])) == 1:
            return candidates[0]
    return get_project(caller, pid)


def forget_queries(records: Sequence[Record]) -> None:
    """Those that found one of the records, or that share a word with one, in any project."""
    ids = {record.id for record in records}
    words = {term for r in records for term in terms.analyse(" ".join([r.title, r.text, *r.tags]))}
    quoting = [
        lookup.id
        for lookup in Lookup.objects.exclude(query="")
        if ids.intersection(lookup.document_ids) or words.intersection(terms.analyse(lookup.query))
    ]
    Lookup.objects.filter(id__any=quoting).delete()


def _lookups_by(caller: Caller) -> QuerySet[Lookup]:
    return Lookup.objects.filter(
        caller=caller.name,
        persona__in=_personas(caller),
        created_at__gte=timezone.now() - SESSION_LASTS,
    )


def _personas(caller: Caller) -> set[str]:
    # An agent may learn its name from prism_start only after its first lookups.
    return {"", caller.origin.identity or ""}
