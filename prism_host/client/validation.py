"""What can be found wrong with a write without asking the server."""

from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, create_model

from prism_host.protocol import limits
from prism_host.protocol.arguments import Arguments, JsonObject, Name, as_number, as_priority
from prism_host.protocol.catalogue import catalogue
from prism_host.protocol.errors import InvalidError

_TYPES: dict[str, Any] = {"string": str, "integer": int, "array": list[str]}
# The server takes more for these than a tool's schema says.
_LENIENT = ("alternatives", "session_context")
_RESPELLED = {"number": as_number, "priority": as_priority}
_TEXTS = ("text", "decision", "summary")
_NEEDED_BY_ACTION = {"add": "text", "update": "number", "complete": "number"}


def screen(verb: str, raw: JsonObject) -> None:
    """Refuse now what the server would refuse later, when the writer has gone."""
    arguments = _model(verb).parse({name: raw[name] for name in raw.keys() - {"wait"}})
    given = arguments.model_dump(exclude_none=True)
    if needed := _NEEDED_BY_ACTION.get(given.get("action", "")):
        arguments.required(needed)
    for name in given.keys() & _TEXTS:
        limits.RECORD_BYTES.check(len(given[name].encode()))
        if not given[name].strip():
            raise InvalidError("blank_text", f"The {name} is blank.", "Say what to keep.")
    if "occurred_at" in given:
        _check_moment(given["occurred_at"])
    if verb != "prism_capture" and "pid" not in given and given.get("scope") != "personal":
        raise InvalidError(
            "scope_required",
            "No project is open and the server is out of reach, so nothing was written.",
            "Pass a `pid`, or keep it in the inbox with prism_capture.",
        )


@cache
def _model(verb: str) -> type[Arguments]:
    schema = next(tool["inputSchema"] for tool in catalogue()["tools"] if tool["name"] == verb)
    fields: dict[str, Any] = {
        name: (_type_of(name, described), ... if name in schema["required"] else None)
        for name, described in schema["properties"].items()
    }
    return create_model(verb, __base__=Arguments, request_id=(Name, None), **fields)


def _type_of(name: str, described: JsonObject) -> Any:
    if name in _LENIENT:
        return Any
    choices = described.get("enum")
    kind: Any = Literal[tuple(choices)] if choices else _TYPES.get(described["type"], Any)
    return Annotated[kind, BeforeValidator(_RESPELLED[name])] if name in _RESPELLED else kind


def _check_moment(text: str) -> None:
    try:
        datetime.fromisoformat(text.strip())
    except ValueError:
        raise InvalidError(
            "invalid_arguments",
            "occurred_at is not an ISO 8601 time.",
            "Write it as 2026-03-01 or 2026-03-01T09:30Z.",
        ) from None
