"""How a document looks from outside."""

from typing import Any, Self
from uuid import UUID

from kit.models import Document
from prism_core.schemas import Moment, Result


class DocumentRef(Result):
    id: UUID
    doc_type: str
    slug: str
    version: int
    label: str
    status: str

    @classmethod
    def of(cls, document: Document, **more: Any) -> Self:
        record = document.record
        known = {
            "id": document.id,
            "doc_type": document.doc_type,
            "slug": document.slug,
            "version": document.version,
            "label": record.label,
            "status": "retired" if record.retired_at else record.status,
            "pid": record.pid,
            "kind": record.kind,
            "title": record.title,
            "text": record.text,
            "pipeline": document.pipeline or None,
            "reason": document.reason or None,
            "author": record.persona or record.author,
            "created_at": document.created_at,
        }
        # Each subclass takes the fields that it declares.
        return cls.model_validate(known | more)


class DocumentOut(DocumentRef):
    kind: str
    title: str
    text: str
    truncated: bool


class FoundDocument(DocumentOut):
    # As a share of the best hit's.
    score: float


class InjectedDocument(DocumentRef):
    reason: str | None


class ReviewedDocument(InjectedDocument):
    pid: str
    title: str
    text: str
    pipeline: str | None
    author: str
    created_at: Moment
    # What its approval would deprecate, or just did.
    deprecates: list[DocumentRef]
    # A later version in force, which keeps a draft from being approved.
    outdated_by: DocumentRef | None
