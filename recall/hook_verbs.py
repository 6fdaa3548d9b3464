"""What `prism hook` asks of the server."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import Field

from memory import selectors
from memory.models import Kind, Record
from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import IfAny, Moment, Name, Result
from prism_host.protocol.anchors import CheckoutPath, Claims
from prism_host.protocol.arguments import Arguments, JsonObject
from projects.selectors import get_project
from recall import unasked
from recall.hits import Hit
from recall.verbs import RecallHit, present_hits

# For the texts of all the records, as much as `prism hook` has room for beside their labels.
_PROMPT_CHARACTERS = 1200
_CHARACTERS_A_WARNING = 330

Word = Annotated[str, Field(max_length=150, pattern=r"^[A-Za-z0-9_-]*$")]


class Output(Arguments):
    conversation: Word = ""
    editor: Word
    hook: Literal["start", "prompt", "tool"]
    characters: int = Field(ge=0, le=1_000_000)
    record_ids: list[UUID] = Field([], max_length=200)


class HookArguments(Arguments):
    action: Literal["prompt", "file", "report"]
    pid: Name | None = None
    prompt: str | None = Field(None, max_length=25_000, description="It is not stored.")
    conversation: Word = ""
    paths: list[CheckoutPath] | None = Field(None, max_length=20)
    output: Output | None = None


class HookRecord(Result):
    id: UUID
    pid: str | None
    label: str
    title: str | None
    text: str
    occurred_at: Moment | None
    doubts: list[JsonObject] = []
    later: list[JsonObject] = []
    # As in a recall's hit, for the client that checks the record against its files.
    checked: IfAny[JsonObject | None] = None
    claims: IfAny[JsonObject | None] = None
    # It names the file, but no checkout has yet said that it means this one.
    is_unanchored: bool
    # Seconds since 1970, which a hook can compare with a file's time without loading `datetime`.
    anchored_at: float | None
    # Only for a note that was neither imported, confirmed, nor written on another branch.
    plainly_stored_at: float | None

    @classmethod
    def of(cls, caller: Caller, hit: RecallHit, record: Record, *, is_unanchored: bool) -> Self:
        claims = Claims.model_validate(hit.claims or {})
        is_plain = (
            record.kind == Kind.NOTE
            and not (record.migration_source or claims.is_about_disk)
            and claims.branch in (None, "", caller.origin.branch)
        )
        return cls(
            **hit.model_dump(mode="json", include=set(cls.model_fields)),
            occurred_at=record.happened_at,
            is_unanchored=is_unanchored,
            anchored_at=claims.anchoring.found_at.timestamp() if claims.anchoring else None,
            plainly_stored_at=record.created_at.timestamp() if is_plain else None,
        )


class HookRecords(Result):
    results: list[HookRecord]


class HookReported(Result):
    id: UUID


@verb({"prompt": Role.READER, "file": Role.READER, "report": Role.AGENT}, toolset=None)
def prism_hook(caller: Caller, args: HookArguments) -> HookRecords | HookReported:
    """Find what a hook should give for a prompt or for files, or report what it gave."""
    project = get_project(caller, args.pid)
    if args.action == "report":
        fields = args.required("output").model_dump()
        return HookReported(id=unasked.keep_output(caller, project, **fields).id)
    unanchored: Sequence[Hit] = ()
    if args.action == "prompt":
        query, budget = args.required("prompt"), _PROMPT_CHARACTERS
        namespaces = selectors.recall_namespaces_of(caller, [project])
        hits = unasked.for_prompt(query, namespaces, args.conversation)
    else:
        hits, unanchored = unasked.for_files(project, args.required("paths"))
        hits = [*hits, *unanchored]
        query, budget = " ".join(args.required("paths")), _CHARACTERS_A_WARNING * len(hits)
    shown = present_hits(RecallHit.found, caller, hits, query, budget, project.pid) if hits else []
    return HookRecords(
        results=[
            HookRecord.of(caller, each, hit.record, is_unanchored=hit in unanchored)
            for each, hit in zip(shown, hits, strict=True)
        ]
    )
