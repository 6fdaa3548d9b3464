"""The kit's four tools, and a person's decision on a draft."""

from collections.abc import Sequence
from typing import Annotated, Literal

from django.urls import reverse
from django.utils.text import slugify
from pydantic import AfterValidator, Field
from pydantic.json_schema import SkipJsonSchema

from kit import selectors, services, sessions
from kit.models import Document, DocumentStatus
from kit.schemas import DocumentOut, DocumentRef, FoundDocument, InjectedDocument, ReviewedDocument
from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Moment, Name, Page, PageArguments, Result
from prism_host.protocol.arguments import Arguments, Title
from prism_host.protocol.kit import DocType, Settings
from recall import excerpts
from recall.verbs import check_query

# Of a longer document, query_rag gives the passage that matched.
LONGEST_WHOLE_DOCUMENT = 12_000
MOST_QUERIES_SHOWN = 50
QUERY_CHARACTERS_SHOWN = 400


def _slug(name: str) -> str:
    if not (slug := slugify(name.replace("_", "-").replace(".", "-"), allow_unicode=True)):
        raise ValueError("give a few words, such as order-export")
    return slug


Slug = Annotated[Name, AfterValidator(_slug)]


class SessionArguments(Arguments):
    pid: Name | None = None


class ConfiguredArguments(SessionArguments):
    # The bridge fills this in from prism.config.json, so a model need not know of it.
    settings: SkipJsonSchema[Settings] = Field(default_factory=Settings)


class LoadedContext(Result):
    pid: str
    documents: list[DocumentOut]
    # Active documents beyond the limits.
    omitted: int


@verb(Role.READER, toolset="kit")
def load_context(caller: Caller, args: ConfiguredArguments) -> LoadedContext:
    """Load the project's approved documents, the newest of each type. Call it at the start."""
    project, loader = sessions.project_of(caller, args.pid), args.settings.context_loader
    documents, omitted = selectors.context_of(project, loader)
    sessions.note_lookup(caller, project, documents)
    openings = [each.record.text[: loader.max_chars + 1] for each in documents]
    texts = excerpts.fit(openings, "", loader.max_chars)
    return LoadedContext(
        pid=project.pid,
        documents=[
            DocumentOut.of(each, text=text, truncated=text != each.record.text)
            for each, text in zip(documents, texts, strict=True)
        ],
        omitted=omitted,
    )


class QueryArguments(ConfiguredArguments):
    query: str
    doc_type: DocType | None = None


class FoundDocuments(Result):
    pid: str
    documents: list[FoundDocument]
    warnings: list[str]


@verb(Role.READER, toolset="kit")
def query_rag(caller: Caller, args: QueryArguments) -> FoundDocuments:
    """Search the approved documents that are in force. Fetch a spec and its tasks here."""
    check_query(args.query)
    project, loader = sessions.project_of(caller, args.pid), args.settings.context_loader
    recalled = selectors.search_documents(project, args.query, args.doc_type, loader)
    documents = selectors.documents_of(project).in_bulk(hit.record.id for hit in recalled.hits)
    hits = [hit for hit in recalled.hits if hit.record.id in documents]
    found = [documents[hit.record.id] for hit in hits]
    sessions.note_lookup(caller, project, found, query=args.query, doc_type=args.doc_type)
    wholes = [
        hit.record.text if len(hit.record.text) <= LONGEST_WHOLE_DOCUMENT else hit.passage
        for hit in hits
    ]
    texts = excerpts.fit(wholes, args.query, loader.max_chars)
    return FoundDocuments(
        pid=project.pid,
        documents=[
            FoundDocument.of(
                each, text=text, truncated=text != each.record.text, score=round(hit.score, 4)
            )
            for each, hit, text in zip(found, hits, texts, strict=True)
        ],
        warnings=recalled.warnings,
    )


class QueryMade(Result):
    query: str
    doc_type: str | None
    found: int
    at: Moment


class SessionState(Result):
    pid: str
    loaded: list[DocumentRef]
    queries: list[QueryMade]
    injected: list[InjectedDocument]


@verb(Role.READER, toolset="kit")
def get_session_state(caller: Caller, args: SessionArguments) -> SessionState:
    """List what you have lately loaded and queried, and whether your drafts were approved."""
    project = sessions.project_of(caller, args.pid)
    latest = list(sessions.queries_by(caller, project).reverse()[:MOST_QUERIES_SHOWN])
    return SessionState(
        pid=project.pid,
        loaded=list(map(DocumentRef.of, sessions.loaded_by(caller, project))),
        queries=[
            QueryMade(
                query=each.query[:QUERY_CHARACTERS_SHOWN],
                doc_type=each.doc_type or None,
                found=len(each.document_ids),
                at=each.created_at,
            )
            for each in reversed(latest)
        ],
        injected=list(map(InjectedDocument.of, sessions.injected_by(caller, project))),
    )


class Metadata(Arguments):
    doc_type: DocType
    slug: Slug = Field(description="The same for every version")
    pipeline: Name | None = None
    title: Title | None = None
    agent: Slug | None = Field(None, description="Whose memory it is")


class InjectArguments(ConfiguredArguments):
    content: str
    metadata: Metadata


class Injected(DocumentRef):
    pid: str
    duplicate: bool
    next_step: str
    warnings: list[str]


@verb(Role.AGENT, toolset="kit")
def inject_to_rag(caller: Caller, args: InjectArguments) -> Injected:
    """Submit a document, or a new version of one. It is a draft until the person approves it."""
    project = sessions.project_of(caller, args.pid)
    submission = services.Submission(args.content, **args.metadata.model_dump(exclude_none=True))
    submitted = services.submit_draft(caller, project, submission, args.settings)
    return Injected.of(
        submitted.document,
        duplicate=submitted.is_duplicate,
        next_step=_next_step(caller, submitted.document),
        warnings=submitted.warnings,
    )


def _next_step(caller: Caller, document: Document) -> str:
    if document.record.status != DocumentStatus.DRAFT:
        return "None: these very words are approved and in force."
    page = caller.base_url + reverse("admin:memory_document_changelist")
    return f"Ask the person to run `prism approve {document.id}`, or to decide at {page}"


class ReviewArguments(PageArguments):
    action: Literal["list", "approve", "reject", "reopen"] = "list"
    id: Name | None = Field(None, description="A draft's id, slug or label.")
    pid: Name | None = None
    reason: str = Field("", max_length=2000, description="Why it is rejected, for its author.")


@verb(Role.OPERATOR, toolset=None)
def prism_review_drafts(
    caller: Caller, args: ReviewArguments
) -> Page[ReviewedDocument] | ReviewedDocument:
    """List the kit's drafts, approve or reject one, or undo that with reopen."""
    if args.action == "list":
        drafts = selectors.drafts(caller, args.pid)
        shown = args.window(drafts)
        in_force = selectors.in_force_beside(shown)
        items = [_reviewed(each, *in_force[each.id]) for each in shown]
        return Page(items=items, total=drafts.count())
    document = selectors.get_document(caller, args.required("id"), args.pid)
    if args.action == "approve":
        return _reviewed(document, services.approve_draft(caller, document))
    if args.action == "reopen":
        services.reopen_draft(caller, document)
    else:
        services.reject_draft(caller, document, args.reason)
    return _reviewed(document, [])


def _reviewed(
    document: Document, deprecates: Sequence[Document], outdated_by: Document | None = None
) -> ReviewedDocument:
    return ReviewedDocument.of(
        document,
        deprecates=list(map(DocumentRef.of, deprecates)),
        outdated_by=outdated_by and DocumentRef.of(outdated_by),
    )
