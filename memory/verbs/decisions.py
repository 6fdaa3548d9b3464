from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from memory import selectors
from memory.models import Kind, Record
from memory.namespaces import Namespace
from memory.schemas import Title, WrittenRecord
from memory.services.create import create_record
from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Moment, Name
from prism_host.protocol.arguments import Arguments
from prism_host.protocol.errors import InvalidError
from projects.selectors import get_project


def _as_bullets(value: Any) -> Any:
    return "\n".join(f"- {item}" for item in value) if isinstance(value, list) else value


class DecideArguments(Arguments):
    title: Title
    decision: str
    rationale: str = ""
    # Prose, so that its commas do not split it; a list is welcome too.
    alternatives: Annotated[str, BeforeValidator(_as_bullets)] = ""
    status: Name = Field("accepted", description="Or proposed, rejected, deprecated")
    supersedes: list[Name] = Field([], max_length=100, description="Ids or labels, as ADR-7")
    occurred_at: Moment | None = None
    pid: Name | None = None

    @property
    def text(self) -> str:
        if not self.decision.strip():
            raise InvalidError("blank_text", "The decision is blank.", "Say what was decided.")
        sections = {"Rationale": self.rationale, "Alternatives": self.alternatives}
        filled = [f"## {heading}\n\n{body}" for heading, body in sections.items() if body.strip()]
        return "\n\n".join([self.decision, *filled])


@verb(Role.AGENT, toolset="core")
def prism_decide(caller: Caller, args: DecideArguments) -> WrittenRecord:
    """Record a choice and why it was made. If it changes an earlier one, supersede that."""
    project = get_project(caller, args.pid)
    replaced = [
        selectors.get_record(caller, old, pid=project.pid, kind=Kind.DECISION)
        for old in args.supersedes
    ]
    decision = Record(
        kind=Kind.DECISION,
        title=args.title,
        text=args.text,
        status=args.status,
        occurred_at=args.occurred_at,
    )
    return WrittenRecord.written(create_record(caller, Namespace.of(project), decision, replaced))
