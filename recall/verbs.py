from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, Self, TypeVar

from django.utils import timezone
from pydantic import Field

from memory import anchors, selectors
from memory.labels import labels_for
from memory.models import Kind, Record
from memory.schemas import CheckedRecord, RecordExcerpt, Seldom
from memory.statuses import PLAIN, Status
from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import IfAny, Moment, Name, Result, Tags, parse_as_of
from prism_host.protocol import limits
from prism_host.protocol.arguments import Arguments, JsonObject
from prism_host.protocol.errors import InvalidError
from recall import excerpts, relevance, search, talk
from recall.brief import BriefHit, BriefRecall, brief_fact, shorten
from recall.hits import Hit, Question, Temporal
from recall.query_vector import QueryVector
from trigraph.ontology import PROJECT
from trigraph.selectors import find_tag

# With their other fields, twenty hits then stay under 8,000 tokens.
USUAL_CHARACTERS = 8_000
USUAL_CHARACTERS_A_HIT = 400
BRIEF_CHARACTERS = 1_800
# What an entry of `later` takes up beside its text.
_CHARACTERS_A_FOLLOW_UP = 120

NOTHING_HINT = "Nothing relevant is stored: no record bears on this query."
WEAK_HINT = "These hits match only weakly, and may not bear on the query."
LATER_HINT = (
    "`later` is a guess. If one outdates its hit, go by it, and call "
    'prism_record(action="supersede", id=the hit, by=it).'
)

# Whatever is superseded is marked [historical].
_GO_WITHOUT_SAYING = ("current", *PLAIN, Status.SUPERSEDED)


class RecallArguments(Arguments):
    query: str
    pid: Name | None = None
    namespace: Name | None = Field(None, description="* for all projects")
    kind: Kind | None = None
    tags: Tags | None = None
    as_of: Name | None = Field(None, description="ISO time or git tag")
    include_wip: bool = True
    limit: int = Field(10, ge=1, le=200)
    max_chars: int | None = Field(None, ge=1, description="For all hits' text")
    fusion: search.Fusion = "score"
    effort: search.Effort = "fast"
    # Its default depends on the interface: see `tool_results.verb_arguments`.
    detail: Literal["brief", "full"] | None = Field(
        None, description="Over MCP, brief. full adds weak hits, scores and provenance"
    )


class RecallHit(CheckedRecord):
    score: float
    score_parts: IfAny[dict[str, float]]
    temporal: Temporal
    legs: list[str]
    notes: list[str]
    later: IfAny[list[RecordExcerpt]]

    @classmethod
    def found(cls, hit: Hit, shown: dict[str, Any], labels: Mapping[Record, str]) -> Self:
        return cls.of(
            hit.record,
            score=round(hit.score, 4),
            score_parts={
                name: rounded
                for name, part in hit.score_parts.items()
                if (rounded := round(part, 3))
            },
            legs=hit.legs,
            later=[RecordExcerpt.of(each, labels[each.record]) for each in hit.later],
            **shown,
        )


Shape = TypeVar("Shape")


class RecallProvenance(Result):
    as_of: Moment | None
    legs: list[str]
    degraded: bool


class RecallOut(Result):
    relevant: bool
    results: list[RecallHit]
    facts: list[JsonObject]
    wip_visibility: search.WipVisibility
    provenance: RecallProvenance
    warnings: list[str]
    hint: Seldom


@verb(Role.READER, toolset="core")
def semantic_recall(caller: Caller, args: RecallArguments) -> RecallOut | BriefRecall:
    """Search memory by meaning or exact text before you decide, ask or redo anything.

    Trust `facts` and current hits over [historical] or [doubted] ones. A hit's `later` may outdate
    it. prism_record gets a truncated hit whole.
    """
    check_query(args.query)
    # The model takes longest, so it starts first.
    vector = QueryVector(args.query)
    namespaces = selectors.recall_namespaces(caller, pid=args.pid, namespace=args.namespace)
    as_of = _moment(args.as_of, namespaces) if args.as_of else None
    recalled = search.recall(
        Question(args.query, namespaces, as_of, args.include_wip),
        kind=args.kind,
        tags=args.tags,
        limit=args.limit,
        fusion=args.fusion,
        effort=args.effort,
        vector=vector,
    )
    relevant_hits = relevance.sift(recalled.hits, relevance.LENIENT)
    hits = relevant_hits if args.detail == "brief" else recalled.hits
    home = _home(caller, args, namespaces)
    budget = _budget(args, hits)
    # "This project" resolves to an entity whatever is asked about it.
    has_facts = any(fact["type"] != PROJECT for fact in recalled.facts)
    shared: JsonObject = {
        "relevant": bool(relevant_hits) or has_facts,
        "wip_visibility": recalled.wip_visibility,
        "warnings": recalled.warnings,
        "hint": _hint(relevant_hits, hits, has_facts=has_facts),
    }
    if args.detail == "brief":
        brief = present_hits(BriefHit.found, caller, hits, args.query, budget, home, as_of)
        if not args.max_chars:
            shorten(brief, args.query)
        return BriefRecall(results=brief, facts=list(map(brief_fact, recalled.facts)), **shared)
    results = present_hits(RecallHit.found, caller, hits, args.query, budget, home, as_of)
    provenance = RecallProvenance(as_of=as_of, legs=recalled.legs, degraded=recalled.is_degraded)
    return RecallOut(results=results, facts=recalled.facts, provenance=provenance, **shared)


def present_hits(
    shape: Callable[[Hit, dict[str, Any], Mapping[Record, str]], Shape],
    caller: Caller,
    hits: Sequence[Hit],
    query: str,
    budget: int,
    home: str | None,
    as_of: datetime | None = None,
) -> list[Shape]:
    """With labels as they are known in the project `home`, and texts that fit the budget."""
    texts = excerpts.fit([hit.passage for hit in hits], query, budget)
    records: list[Record] = [hit.record for hit in hits]
    named = [*records, *(each.record for hit in hits for each in hit.later)]
    labels = dict(zip(named, labels_for(caller, named, home), strict=True))
    # Today's code says nothing about what was true at an earlier time.
    is_past = as_of is not None and as_of < timezone.now()
    doubts = [{}] * len(records) if is_past else anchors.doubt_fields(caller, records)
    return [
        shape(hit, _shown(hit, text, labels[hit.record], fields), labels)
        for hit, text, fields in zip(hits, texts, doubts, strict=True)
    ]


def _shown(hit: Hit, text: str, label: str, doubts: JsonObject) -> dict[str, Any]:
    """The fields that a brief hit and a full one share."""
    marks = [mark for mark in (hit.temporal, hit.status) if mark not in _GO_WITHOUT_SAYING]
    return {
        "text": text,
        "truncated": text.strip() != hit.record.text.strip(),
        "label": anchors.marked(label + "".join(f" [{mark}]" for mark in marks), doubts),
        "temporal": hit.temporal,
        "notes": [talk.describe(hit.record), *hit.notes] if hit.record.is_talk else hit.notes,
        **doubts,
    }


def _budget(args: RecallArguments, hits: Sequence[Hit]) -> int:
    """The characters for all the hits' texts."""
    if args.max_chars:
        return args.max_chars
    if args.detail == "brief":
        return max(BRIEF_CHARACTERS, excerpts.LEAST_USEFUL * len(hits))
    later = sum(len(each.text) + _CHARACTERS_A_FOLLOW_UP for hit in hits for each in hit.later)
    return max(USUAL_CHARACTERS, USUAL_CHARACTERS_A_HIT * args.limit) - later


def _hint(relevant_hits: Sequence[Hit], shown: Sequence[Hit], *, has_facts: bool) -> str | None:
    hints = []
    if not relevant_hits and not has_facts:
        hints.append(NOTHING_HINT + (" These hits are only the nearest." if shown else ""))
    elif relevant_hits and relevance.are_weak(relevant_hits):
        hints.append(WEAK_HINT)
    if any(hit.later for hit in shown):
        hints.append(LATER_HINT)
    return " ".join(hints) or None


def _home(caller: Caller, args: RecallArguments, namespaces: Sequence[str]) -> str | None:
    """The PID of the project in which the caller will pass a label back, if that is known."""
    if args.pid and not args.namespace:
        return namespaces[0].removeprefix("project:")
    return caller.tied_to or caller.origin.project


def check_query(query: str) -> None:
    limits.QUERY_CHARACTERS.check(len(query))
    if not query.strip():
        raise InvalidError(
            "blank_query", "The query is blank.", "Ask a question, or give keywords."
        )


def _moment(text: str, namespaces: Sequence[str]) -> datetime:
    try:
        return parse_as_of(text)
    except ValueError as error:
        if moment := find_tag(text, namespaces):
            return moment
        raise InvalidError(
            "invalid_as_of",
            f"as_of {text!r} is neither a time nor a known git tag.",
            f"Name a tag that prism_migrate_git imported, or {error}.",
        ) from None
