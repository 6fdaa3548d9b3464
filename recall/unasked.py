"""What the editors' hooks give an agent that has not asked, and the log of what they gave."""

import re
from collections.abc import Sequence
from datetime import timedelta
from functools import reduce
from operator import or_
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory.anchors import anchored_names
from memory.models import HookOutput, Kind, Record
from memory.selectors import visible_records
from memory.statuses import Status
from prism_core.caller import Caller
from prism_host.protocol.masking import mask_json
from projects.models import Project
from projects.selectors import visible_projects
from recall import prompts
from recall.hits import Hit

OUTPUTS_KEPT_FOR = timedelta(days=30)
MOST_FOR_A_FILE = 20

_MOST_READ = 200
_WARNING = re.compile(
    r"\b(?:never|always|must|mustn['\u2019]t|do not|don['\u2019]t|should not|shouldn['\u2019]t"
    r"|avoid|beware|careful|caution|warning|watch out|gotcha|pitfall|danger(?:ous)?|unsafe"
    r"|fragile|breaks?|deadlocks?|silently|make sure|be sure|on purpose|deliberately)\b",
    re.IGNORECASE,
)
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


def for_prompt(prompt: str, namespaces: Sequence[str], conversation: str = "") -> list[Hit]:
    """Of talk, only one turn: no question, and none of the conversation that is going on."""
    useless = Q(thread__endswith=f"/{conversation}") | Q(speaker="person", text__endswith="?")
    hits = prompts.recall(prompt, namespaces, only=~Q(useless, kind=Kind.CONVERSATION))
    turns = [hit for hit in hits if hit.record.is_talk]
    return [hit for hit in hits if not _is_draft(hit.record) and hit not in turns[1:]]


def for_files(project: Project, paths: Sequence[str]) -> tuple[list[Hit], list[Hit]]:
    """The decisions and then the warnings that are anchored to these files, newest first.

    Also those that name such a file but have no anchors yet, which a checkout must first find.
    """
    if not paths:
        return [], []
    records = Record.objects.filter(namespace=project.namespace).deliberate().in_force()
    records = records.select_related("anchors")
    held_in = (Q(anchors__anchoring__contains={"anchors": [{"paths": [each]}]}) for each in paths)
    anchored = [
        _hit(record, names)
        for record in records.filter(reduce(or_, held_in))[:_MOST_READ]
        if (names := anchored_names(record, paths))
    ]
    names = [path.rpartition("/")[2] for path in paths]
    naming = reduce(or_, (Q(text__contains=name) | Q(title__contains=name) for name in names))
    unanchored = records.filter(naming, anchors__anchoring__isnull=True)[:_MOST_READ]
    return _binding(anchored), _binding([_hit(record, names) for record in unanchored])


def keep_output(
    caller: Caller, project: Project, record_ids: Sequence[UUID], **fields: str | int
) -> HookOutput:
    masked, _ = mask_json(fields)
    output = HookOutput.objects.create(project=project, **masked, **caller.signature)
    records = visible_records(caller).filter(Q(project=project) | Q(project=None))
    # Locked, so that none is forgotten between this look and the commit.
    output.records.set(
        records.filter(id__in=record_ids).select_for_update(no_key=True, of=["self"])
    )
    return output


def visible_outputs(caller: Caller) -> QuerySet[HookOutput]:
    return HookOutput.objects.filter(project__in=visible_projects(caller))


def delete_old_outputs() -> None:
    HookOutput.objects.filter(created_at__lt=timezone.now() - OUTPUTS_KEPT_FOR).delete()


def _is_draft(record: Record) -> bool:
    """Or one that was turned down. That a decision was rejected is worth knowing."""
    is_rejected = record.status == Status.REJECTED and record.kind != Kind.DECISION
    return record.status == Status.DRAFT or is_rejected


def _hit(record: Record, names: Sequence[str]) -> Hit:
    """Its passage is the first paragraph that has one of the names and warns, or that has one."""
    paragraphs = [each for each in _PARAGRAPH_BREAK.split(record.text) if each.strip()]
    naming = [each for each in paragraphs if any(name in each for name in names)]
    warning = [each for each in naming if _WARNING.search(each)]
    is_short = len(record.text) < 300
    passage = record.text if is_short else next(iter(warning or naming or paragraphs), "")
    return Hit(record, passage, 0, [], status=record.shown_status)


def _binding(hits: Sequence[Hit]) -> list[Hit]:
    decisions = [hit for hit in hits if hit.record.kind == Kind.DECISION]
    warnings = [
        hit
        for hit in hits
        if hit.record.kind not in (Kind.DECISION, Kind.TODO, Kind.WRAP, Kind.CONVERSATION)
        and _WARNING.search(" ".join([hit.record.title, hit.passage, *hit.record.tags]))
    ]
    return (decisions + warnings)[:MOST_FOR_A_FILE]
