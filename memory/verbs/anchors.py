"""What a client with a project's checkout asks about records' claims, and reports of them."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from memory import anchors, selectors
from memory.schemas import CheckedRecord
from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Name, Page, PageArguments, Result
from prism_host.protocol.anchors import CommitId, Finding
from prism_host.protocol.masking import mask_secrets
from projects.selectors import get_project


class AnchorsArguments(PageArguments):
    action: Literal["list", "report"]
    pid: Name | None = None
    findings: list[Finding] = Field([], max_length=1000)
    # Where the checkout stood.
    branch: Name | None = None
    commit: CommitId | None = None


class Reported(Result):
    pid: str
    records: int


@verb({"list": Role.READER, "report": Role.AGENT}, toolset=None)
def prism_anchors(caller: Caller, args: AnchorsArguments) -> Page[CheckedRecord] | Reported:
    """List the records that the code could outdate, or report what a checkout says of them."""
    project = get_project(caller, args.pid)
    if args.action == "report":
        branch = mask_secrets(args.branch or "")[0]
        reporter = replace(caller, origin=replace(caller.origin, branch=branch, commit=args.commit))
        kept = anchors.keep_findings(reporter, project, args.findings)
        return Reported(pid=project.pid, records=kept)
    # Whoever asks has the checkout, even if it is not the folder that the call comes from.
    caller = replace(caller, origin=replace(caller.origin, project=project.pid))
    records = anchors.open_to_doubt(selectors.records_in(caller, project.pid))
    return anchors.page_of(caller, records, args)
