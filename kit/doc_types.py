"""What each type of document is stored as, and how large it may be."""

from dataclasses import dataclass

from memory.index import passages
from memory.models import Kind
from prism_host.protocol.errors import TooLargeError


@dataclass(frozen=True)
class DocumentType:
    kind: Kind
    how_to_split: str
    is_limited_by_section: bool = False


TYPES = {
    "adr": DocumentType(Kind.DECISION, "into one ADR for each decision, each with its own slug"),
    "spec": DocumentType(Kind.SPEC, "with a heading for each endpoint or component", True),
    "tasks": DocumentType(Kind.PLAN, "with a heading for each block of tasks", True),
    "memory": DocumentType(Kind.NOTE, "into one memory for each lesson, each with its own slug"),
    "stack": DocumentType(Kind.STACK, "into one document for each layer, each with its own slug"),
    "context": DocumentType(Kind.CONTEXT, "into one document for each area, with its own slug"),
}


def check_size(doc_type: str, text: str, limit: int) -> None:
    described = TYPES[doc_type]
    parts = passages.sections(text) if described.is_limited_by_section else [(0, len(text), [])]
    for start, end, headings in parts:
        if (size := len(text[start:end].strip())) > limit:
            what = f"The section {headings[-1]!r}" if headings else "The document"
            unit = "a section of " if described.is_limited_by_section else ""
            raise TooLargeError(
                "limit_exceeded",
                f"{what} has {size:,} characters, and the limit for {unit}the type {doc_type} "
                f"is {limit:,}. Nothing was stored.",
                f"Split it {described.how_to_split}.",
            )
