from typing import Literal
from uuid import UUID

from pydantic import Field

from memory import selectors, verdicts
from memory.models import Verdict
from memory.pairing import Excerpt
from memory.schemas import RecordExcerpt
from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Name, Page, PageArguments, Result
from projects.selectors import get_project

ROLES = {"list": Role.READER, **dict.fromkeys([*Verdict.Choice.values, "undo"], Role.AGENT)}


class PairArguments(PageArguments):
    action: Literal["list", "replaces", "both_hold", "repeats", "undo"] = "list"
    id: Name | None = Field(None, description="The earlier record")
    by: Name | None = Field(None, description="The later record")
    pid: Name | None = None


class PairOut(Result):
    earlier: RecordExcerpt
    later: RecordExcerpt


class VerdictOut(Result):
    id: UUID
    by: UUID
    pid: str | None
    verdict: Verdict.Choice | None
    warnings: list[str] = []


@verb(ROLES, toolset=None)
def prism_review_pairs(caller: Caller, args: PairArguments) -> Page[PairOut] | VerdictOut:
    """List records that seem to be on one subject. Say whether the later replaces the earlier,
    both hold, or it repeats it and is to be retired.
    """
    if args.action == "list":
        return _list(caller, args)
    earlier = selectors.get_record(caller, args.required("id"), pid=args.pid)
    later = selectors.get_record(caller, args.required("by"), pid=args.pid or earlier.pid)
    answer = VerdictOut(id=earlier.id, by=later.id, pid=earlier.pid, verdict=None)
    if args.action == "undo":
        verdicts.undo_verdict(caller, earlier, later)
    else:
        answer.verdict = Verdict.Choice(args.action)
        answer.warnings = verdicts.give_verdict(caller, earlier, later, answer.verdict)
    return answer


def _list(caller: Caller, args: PairArguments) -> Page[PairOut]:
    pid = get_project(caller, args.pid).pid if args.pid else None
    waiting = list(verdicts.waiting_pairs(caller, pid))
    pairs = args.window(waiting)
    earlier = [Excerpt.of(pair.earlier, pair.earlier_start) for pair in pairs]
    later = [Excerpt.of(pair.later, pair.later_start) for pair in pairs]
    ends = (RecordExcerpt.all_of(caller, excerpts, pid) for excerpts in (earlier, later))
    items = [PairOut(earlier=one, later=other) for one, other in zip(*ends, strict=True)]
    return Page(items=items, total=len(waiting))
