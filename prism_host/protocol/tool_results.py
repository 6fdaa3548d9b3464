"""A verb's answer as an MCP tool gives it, cut down to what a model can take in."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import Any

from prism_host.protocol import UNSET

Answer = dict[str, Any]

# Claude Code warns at 10,000, and its tokenizer is not public.
MOST_TOKENS = 9_000

_CHARACTERS_A_TOKEN = 4
# Ids, times and other scripts cost far more than English of the same length.
_TOKEN = re.compile(r"[A-Za-z]{1,5}|[0-9]{1,2}|[!-/:-@\[-`{-~]{1,3}|\s{2,8}|\S")
_LONGEST = MOST_TOKENS * _CHARACTERS_A_TOKEN
_PAGED = ("items", "changes", "timeline")
# The caller sets the size of these, with `max_chars` or in the kit's settings.
_BUDGETED = {"results", "documents"}
_SHORTEST_CLIP = 100


def spelled(answer: Answer) -> str:
    return json.dumps(answer, ensure_ascii=False, separators=(",", ":"))


def count_tokens(text: str) -> int:
    """An estimate, which errs on the high side."""
    return len(_TOKEN.findall(text))


def fits(answer: Answer, tokens: int = MOST_TOKENS) -> bool:
    text = spelled(answer)
    return len(text) <= tokens or (
        len(text) <= tokens * _CHARACTERS_A_TOKEN and count_tokens(text) <= tokens
    )


def fitted(answer: Answer) -> Answer:
    """The answer itself if it fits. Otherwise less of it, with `truncated` and `continuation`."""
    if _BUDGETED & answer.keys() or fits(answer):
        return answer
    if isinstance(answer.get("text"), str) and len(answer["text"]) > _SHORTEST_CLIP:
        answer = _most_that_fits(partial(_opening, answer), min(len(answer["text"]), _LONGEST))
    elif paged := [key for key in _PAGED if answer.get(key) and "total" in answer]:
        # Half the room for all else, such as an entity's references, beside its timeline.
        rest = {key: part for key, part in answer.items() if key != paged[0]}
        if not fits(rest, MOST_TOKENS // 2):
            answer = answer | _most_that_fits(partial(_clipped, rest), _LONGEST, MOST_TOKENS // 2)
        answer = _most_that_fits(partial(_page, answer, paged[0]), len(answer[paged[0]]))
    return answer if fits(answer) else _most_that_fits(partial(_clipped, answer), _LONGEST)


def _most_that_fits(cut: Callable[[int], Answer], whole: int, tokens: int = MOST_TOKENS) -> Answer:
    largest = bisect_left(range(1, whole + 1), True, key=lambda size: not fits(cut(size), tokens))
    return cut(max(largest, 1))


def _opening(record: Answer, characters: int) -> Answer:
    more = f"The text was cut. For more, call prism_record's get with offset {characters} higher."
    return record | {"text": record["text"][:characters], "truncated": True, "continuation": more}


def _page(answer: Answer, key: str, count: int) -> Answer:
    if count == len(answer[key]):
        return answer
    # A timeline is listed from its oldest state, and paged from its newest.
    kept = answer[key][-count:] if key == "timeline" else answer[key][:count]
    more = f"The list was cut to {count}. For more, call again with offset {count} higher."
    return answer | {key: kept, "truncated": True, "continuation": more}


def _clipped(answer: Answer, size: int) -> Answer:
    """For what cannot be paged: every text, list and set of props loses its end."""

    def clip(part: Any) -> Any:
        match part:
            case str() if len(part) > max(size, _SHORTEST_CLIP):
                return part[: max(size, _SHORTEST_CLIP)] + "…"
            case list():
                return [clip(item) for item in part[:size]]
            case dict():
                return {key: clip(part[key]) for key in list(part)[: max(size, _SHORTEST_CLIP)]}
        return part

    more = "Long values were cut. The REST API gives them whole."
    clipped = {key: clip(part) for key, part in answer.items()}
    return clipped | {"truncated": True, "continuation": answer.get("continuation", more)}


# Gemini CLI adds this to every tool for its own scheduler, and then sends it on.
_CLIENTS_OWN = "wait_for_previous"


def verb_arguments(tool: str, sent: dict[str, Any]) -> dict[str, Any]:
    arguments = {name: value for name, value in sent.items() if name != _CLIENTS_OWN}
    # The tool's schema makes the value a string, so a client that obeys it has no other null.
    if tool == "prism_fact" and arguments.get("value") == "null":
        arguments["value"] = None
    if tool == "semantic_recall" and arguments.get("detail") in UNSET:
        arguments["detail"] = "brief"
    return arguments


def tool_result(answer: dict[str, Any], *, is_error: bool = False) -> dict[str, Any]:
    """The answer twice, since some clients read only the text and others only the structure."""
    answer = fitted(answer)
    return {
        "content": [{"type": "text", "text": spelled(answer)}],
        "structuredContent": answer,
        "isError": is_error,
    }
