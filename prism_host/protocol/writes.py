"""The arguments of the writes that a client spools while its server is away.

Both sides parse them with these models, so that the client refuses at once what the server would
refuse later, when the writer has gone.
"""

import json
import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from prism_host.protocol import limits
from prism_host.protocol.arguments import (
    Arguments,
    CallOptions,
    JsonObject,
    Name,
    Number,
    Paging,
    Tags,
    Title,
    read_moment,
)
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.statuses import Priority, TodoStatus, status_named

Scope = Literal["project", "personal"]
Moment = Annotated[datetime, BeforeValidator(lambda value: read_moment(value))]


class RememberArguments(Arguments):
    text: str
    title: Title = ""
    tags: Tags = []
    thread: Name | None = None
    occurred_at: Moment | None = Field(None, description="ISO 8601, if not now")
    supersedes: list[Name] = Field([], max_length=100, description="Ids of records it replaces")
    pid: Name | None = None
    scope: Scope | None = None


class DeltaArguments(Arguments):
    text: str
    pid: Name | None = None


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


_OTHER_PRIORITIES = {"urgent": "critical", "high": "important", "medium": "normal"}
_LABEL = re.compile(
    r"(?:(?P<place>[^/]++)/)?(?:todo[ #-]*+|#)?(?P<number>[0-9]++)(?: \[[a-z_]++\])*+",
    re.IGNORECASE,
)


def _as_priority(word: Any) -> Any:
    return _OTHER_PRIORITIES.get(word.lower(), word.lower()) if isinstance(word, str) else word


def _as_number(label: Any) -> Any:
    found = _LABEL.fullmatch(label.strip()) if isinstance(label, str) else None
    return found["number"] if found else label


def _with_labels_project(arguments: dict[str, Any]) -> dict[str, Any]:
    """A number given as PID-7K2MQ/TODO-3 is that project's, whichever project is open."""
    found = _LABEL.fullmatch(str(arguments.get("number")).strip())
    return arguments | {"pid": found["place"]} if found and found["place"] else arguments


def _as_status(words: object) -> object:
    status = status_named("todo", words) if isinstance(words, str) else None
    return status.value if status else words


class TodoArguments(Paging):
    action: Literal["add", "list", "update", "complete"]
    pid: Name | None = None
    number: Annotated[Number, BeforeValidator(_as_number)] | None = None
    text: str | None = None
    status: Annotated[TodoStatus, BeforeValidator(_as_status)] | None = None
    priority: Annotated[Priority, BeforeValidator(_as_priority)] | None = None
    status_filter: Literal["open", "all", "in_progress", "blocked", "done", "dropped"] = "open"

    @classmethod
    def parse(cls, raw: object) -> Self:
        return super().parse(_with_labels_project(raw) if isinstance(raw, dict) else raw)

    @model_validator(mode="after")
    def _has_what_its_action_needs(self) -> Self:
        if self.action != "list":
            self.required("text" if self.action == "add" else "number")
        return self


_JSON = re.compile(r'null|\s*\[\s*+(".*"\s*)?\]\s*', re.DOTALL)


class WrapArguments(Arguments):
    pid: Name | None = None
    summary: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    next_steps: list[str] = []

    @classmethod
    def parse(cls, raw: object) -> Self:
        """Steps sent as prose are its lines: a list's usual commas would cut sentences apart."""
        if isinstance(raw, dict):
            steps = raw.get("next_steps")
            if isinstance(steps, str) and not _JSON.fullmatch(steps):
                raw = raw | {"next_steps": steps.splitlines()}
        return super().parse(raw)


class CaptureArguments(Arguments):
    text: str
    session_context: JsonObject | None = None
    tags: Tags = []

    @field_validator("session_context", mode="before")
    @classmethod
    def _keep_prose(cls, context: Any) -> Any:
        limits.CAPTURE_CONTEXT.check(len(json.dumps(context, ensure_ascii=False)))
        return context if isinstance(context, dict) else {"note": context}


_MODELS: dict[str, type[Arguments]] = {
    "prism_remember": RememberArguments,
    "store_session_delta": DeltaArguments,
    "prism_decide": DecideArguments,
    "prism_todo": TodoArguments,
    "prism_wrap": WrapArguments,
    "prism_capture": CaptureArguments,
}


def require_text(text: str) -> None:
    if not text.strip():
        raise InvalidError("blank_text", "The text is blank.", "Send something to remember.")
    limits.RECORD_BYTES.check(len(text.encode()))


def check_write(verb: str, raw: JsonObject) -> None:
    """Raise whatever can be found wrong with a write without asking the server."""
    _, own = CallOptions.split(raw)
    arguments = _MODELS[verb].parse(own)
    text = getattr(arguments, "summary" if verb == "prism_wrap" else "text")
    if text is not None:
        require_text(text)
    has_place = getattr(arguments, "pid", None) or getattr(arguments, "scope", None) == "personal"
    if verb != "prism_capture" and not has_place:
        raise InvalidError(
            "scope_required",
            "No project is open and the server is out of reach, so nothing was written.",
            "Pass a `pid`, or keep it in the inbox with prism_capture.",
        )
