"""A reader for each editor's transcripts. Each leaves out the lines that are not talk."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from prism_host.local.transcripts.files import (
    Json,
    Message,
    Transcript,
    moment,
    objects_in,
    text_at,
)
from prism_host.protocol.conversations import Editor, Speaker

_SPEAKERS: dict[str, Speaker] = {
    "user": "person",
    "assistant": "agent",
    "gemini": "agent",
    "model": "agent",
}
_FILE_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "target_file", "path")
_EDITS = re.compile("edit|write|replace|patch|create|delete|insert", re.IGNORECASE)
_READS = re.compile("read|view", re.IGNORECASE)
_PATCHED = re.compile(r"^\*\*\* (?:(?:Update|Delete|Add) File|Move to): (.+)$", re.MULTILINE)


def read_messages(transcript: Transcript) -> Iterator[Message]:
    for message in _READERS[transcript.editor](transcript):
        transcript.messages += 1
        yield message


def _tool_call(name: str, arguments: object) -> Message:
    """Of a call, only the names of its files are kept."""
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    given = arguments if isinstance(arguments, dict) else {"input": arguments}
    values = [*given.values(), *(w for v in given.values() if isinstance(v, list) for w in v)]
    patches = [each for each in values if isinstance(each, str) and "*** Begin Patch" in each]
    patched = tuple(path.strip() for each in patches for path in _PATCHED.findall(each))
    named = tuple(filter(None, (text_at(given, key) for key in _FILE_KEYS)))
    if patched or _EDITS.search(name):
        return Message("agent", "", edited=named or patched)
    return Message("agent", "", read=named if _READS.search(name) else ())


def _content(transcript: Transcript, said: Message, content: object) -> Iterator[Message]:
    """A message whose content is a text or a list of blocks, and then the calls among those."""
    if isinstance(content, str):
        yield replace(said, text=content)
        return
    blocks = objects_in(content)
    if any(text_at(block, "type").replace("-", "_") == "tool_result" for block in blocks):
        transcript.pass_over(is_known=True)
        return
    worded = [
        block
        for block in blocks
        if text_at(block, "type").lower() in ("", "text", "input_text", "output_text")
        and not block.get("thought")
    ]
    lacks_text = any("type" in block and not isinstance(block.get("text"), str) for block in worded)
    if not isinstance(content, list) or lacks_text:
        transcript.misshapen_lines += 1
        return
    yield replace(said, text="\n\n".join(filter(None, (text_at(b, "text") for b in worded))))
    for block in blocks:
        if block.get("type") in ("tool_use", "tool_call"):
            call = _tool_call(text_at(block, "name"), block.get("input"))
            yield replace(call, folder=said.folder)


_CLAUDE_BOOKKEEPING = re.compile(
    "summary|system|attachment|progress|queue-operation|last-prompt|.*(title|mode|name|link|state)"
    "|file-history.*"
)
_NOT_TALK = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")


def _claude_code(transcript: Transcript) -> Iterator[Message]:
    for line in transcript.lines():
        kind, message, details = text_at(line, "type"), line.get("message"), line
        # What the person types while the agent is at work is stored as an attachment.
        if text_at(line, "attachment", "type") == "queued_command":
            details = line["attachment"]
            if details.get("commandMode") in (None, "prompt"):
                kind, message = "user", {"content": details.get("prompt", "")}
        if kind not in ("user", "assistant"):
            transcript.pass_over(is_known=bool(_CLAUDE_BOOKKEEPING.fullmatch(kind)))
        elif (
            any(line.get(flag) or details.get(flag) for flag in _NOT_TALK)
            or text_at(message, "model") == "<synthetic>"
            or re.search("task|peer|agent|team|coordinator", text_at(details, "origin", "kind"))
        ):
            transcript.pass_over(is_known=True)
        else:
            at, branch = moment(line.get("timestamp")), text_at(line, "gitBranch")
            said = Message(_SPEAKERS[kind], "", at, text_at(line, "cwd"), branch)
            content = message.get("content") if isinstance(message, dict) else None
            yield from _content(transcript, said, content)


def _cursor(transcript: Transcript) -> Iterator[Message]:
    for line in transcript.lines():
        if speaker := _SPEAKERS.get(text_at(line, "role")):
            message = line.get("message")
            content = message.get("content") if isinstance(message, dict) else None
            yield from _content(transcript, Message(speaker, ""), content)
        else:
            transcript.pass_over(is_known=line.get("type") == "turn_ended")


def is_codex_subagent(opening: Json) -> bool:
    source = opening.get("source")
    return isinstance(source, dict) and "subagent" in source


def _codex(transcript: Transcript) -> Iterator[Message]:
    """An answer is stored as an event, as an item for the model, or as both. So is a summary."""
    place, last = Message("agent", ""), ""
    held: list[Message] = []
    answers = prompts = 0
    for line in transcript.lines():
        kind, payload = text_at(line, "type"), line.get("payload")
        if not isinstance(payload, dict):
            transcript.pass_over(is_known=False)
            continue
        if kind == "session_meta" and not transcript.stated_session:
            transcript.stated_session = text_at(payload, "id") or text_at(payload, "session_id")
            place = replace(place, branch=text_at(payload, "git", "branch"))
        if kind in ("session_meta", "turn_context"):
            place = replace(place, folder=text_at(payload, "cwd") or place.folder)
        if kind == "compacted":
            held = [each for each in held if not _is_summary(each, payload)]
        said = replace(place, at=moment(line.get("timestamp")))
        for message in _codex_line(transcript, kind, payload, said):
            if (text := message.text.strip()) and text == last:
                continue
            yield from held
            held, last = [message], text or last
            prompts += message.speaker == "person"
            answers += message.speaker == "agent" and bool(text)
    yield from held
    transcript.misshapen_lines += bool(answers and not prompts)


def _is_summary(message: Message, compaction: Json) -> bool:
    text = message.text.strip()
    is_answer = message.speaker == "agent" and bool(text)
    return is_answer and text_at(compaction, "message").strip().endswith(text)


def _codex_line(transcript: Transcript, kind: str, payload: Json, said: Message) -> list[Message]:
    """The person's words are taken from events alone, since items hold injected text as theirs."""
    typed = replace(said, speaker="person")
    match kind, payload:
        case "event_msg", {"type": "user_message"} if payload.get("kind") in (None, "plain"):
            return list(_content(transcript, typed, payload.get("message")))
        case "event_msg", {"type": "agent_message"}:
            return list(_content(transcript, said, payload.get("message")))
        case "event_msg", {"type": "item_completed", "item": {"type": "UserMessage", **item}}:
            return list(_content(transcript, typed, item.get("content")))
        case "event_msg", {"type": "item_completed", "item": {"type": "AgentMessage", **item}}:
            return list(_content(transcript, said, item.get("content")))
        case "event_msg", {"changes": dict(changes)} | {"item": {"changes": dict(changes)}}:
            return [replace(said, edited=tuple(changes))]
        case "response_item", {"role": "assistant"}:
            return list(_content(transcript, said, payload.get("content")))
        case "response_item", {"type": "function_call" | "custom_tool_call"}:
            given = payload.get("arguments") or payload.get("input")
            return [replace(_tool_call(text_at(payload, "name"), given), folder=said.folder)]
    is_setting_up = text_at(payload, "role") in ("user", "developer", "system")
    is_bookkeeping = re.search("task_|token|turn_|thread_", text_at(payload, "type"))
    is_opening = kind in ("session_meta", "turn_context", "world_state")
    transcript.pass_over(is_known=is_opening or is_setting_up or bool(is_bookkeeping))
    return []


def _gemini(transcript: Transcript) -> Iterator[Message]:
    """A later line may revise or take back an earlier one, so the talk is held until the end."""
    by_id: dict[object, list[Message]] = {}
    for number, line in enumerate(transcript.lines(holds_snapshots=True)):
        if line.get("kind") == "subagent":
            return
        transcript.stated_session = transcript.stated_session or text_at(line, "sessionId")
        if (rewound := text_at(line, "$rewindTo")) in by_id:
            while by_id.popitem()[0] != rewound:
                pass
        settings = line["$set"] if isinstance(line.get("$set"), dict) else line
        for place, each in enumerate(objects_in(settings.get("messages", [line]))):
            if speaker := _SPEAKERS.get(text_at(each, "type")):
                found = _gemini_message(transcript, speaker, each)
                by_id[text_at(each, "id") or (number, place)] = list(found)
            else:
                is_remark = each.get("type") in ("info", "warning", "error")
                is_control = bool(each.keys() & {"projectHash", "startTime", "$set", "$rewindTo"})
                transcript.pass_over(is_known=is_remark or (is_control and "history" not in each))
    for messages in by_id.values():
        yield from messages


def _gemini_message(transcript: Transcript, speaker: Speaker, message: Json) -> Iterator[Message]:
    content = message.get("displayContent") or message.get("content", message.get("parts"))
    is_only_work = content is None and bool(message.keys() & {"toolCalls", "thoughts"})
    if not is_only_work and not any("functionResponse" in part for part in objects_in(content)):
        said = Message(speaker, "", moment(message.get("timestamp")))
        yield from _content(transcript, said, content)
    for call in objects_in(message.get("toolCalls")):
        yield _tool_call(text_at(call, "name"), call.get("args"))


def _vscode(transcript: Transcript) -> Iterator[Message]:
    """Its own log is a snapshot and patches to it. Copilot keeps a log of events for hooks."""
    requests: list[Json] = []
    for line in transcript.lines(holds_snapshots=True):
        match line:
            case {"type": "user.message" | "assistant.message" as kind, "data": dict(data)}:
                said = Message(_SPEAKERS[kind.split(".")[0]], "", moment(line.get("timestamp")))
                yield from _content(transcript, said, data.get("content"))
            case {"type": "tool.execution_start", "data": dict(data)}:
                yield _tool_call(text_at(data, "toolName"), data.get("arguments"))
            case {"kind": 0, "v": {"requests": list(given)}} | {"requests": list(given)}:
                requests = list(map(_slim_request, objects_in(given)))
                transcript.pass_over(is_known=True)
            case {"kind": 1 | 2 | 3, "k": list(path)}:
                with suppress(LookupError, TypeError):
                    _patch(requests, path, line)
            case _:
                transcript.pass_over(is_known=text_at(line, "type").startswith("session."))
    for request in requests:
        at = moment(request["timestamp"])
        yield from _content(transcript, Message("person", "", at), request["message"].get("text"))
        yield from _vscode_response(request["response"], at)


def _patch(requests: list[Json], path: list[Any], line: Json) -> None:
    """Kind 1 sets a value. Kind 2 appends to a list, which `i` may first cut short."""
    value, kept = line.get("v"), line.get("i") if line["kind"] == 2 else 0
    match path:
        case ["requests"]:
            requests[len(requests) if kept is None else kept :] = map(
                _slim_request, objects_in(value)
            )
        case ["requests", int(number)]:
            requests[number] = _slim_request(value if isinstance(value, dict) else {})
        case ["requests", int(number), "response"]:
            parts = requests[number]["response"]
            parts[len(parts) if kept is None else kept :] = map(_slim_part, objects_in(value))
        case ["requests", int(number), "response", int(place)] if isinstance(value, dict):
            requests[number]["response"][place] = _slim_part(value)
        case ["requests", int(number), "message"]:
            requests[number]["message"] = {"text": text_at(value, "text")}
        case ["requests", int(number), "message", "text"]:
            requests[number]["message"] = {"text": value}
        case ["requests", int(number), "timestamp"]:
            requests[number]["timestamp"] = value


def _slim_request(request: Json) -> Json:
    message = request.get("message")
    return {
        "timestamp": request.get("timestamp"),
        "message": {"text": message.get("text") if isinstance(message, dict) else message},
        "response": list(map(_slim_part, objects_in(request.get("response")))),
    }


def _slim_part(part: Json) -> Message | str:
    """A piece of the answer's text, or a tool call that parts two stretches of it."""
    match text_at(part, "kind"):
        case "" | "markdownContent":
            return text_at(part, "value") or text_at(part, "content", "value")
        case "inlineReference":
            target = part.get("inlineReference")
            name = text_at(part, "name") or text_at(target, "name") or text_at(target, "path")
            return f"`{name.rpartition('/')[2]}`" if name else ""
        case "textEditGroup" | "notebookEditGroup":
            path = text_at(part, "uri", "fsPath") or text_at(part, "uri", "path")
            return Message("agent", "", edited=(path,))
        case "toolInvocationSerialized":
            return Message("agent", "")
    return ""


def _vscode_response(parts: Iterable[Message | str], at: datetime | None) -> Iterator[Message]:
    pieces: list[str] = []
    follows_edit = False
    for part in (*parts, Message("agent", "")):
        if isinstance(part, str):
            pieces.append(part)
        else:
            text = "".join(pieces).strip()
            # An edit is shown inside a code block, whose fences stay behind on either side.
            text = text.removeprefix("```\n") if follows_edit else text
            yield replace(part, text=text.removesuffix("```") if part.edited else text, at=at)
            follows_edit = bool(part.edited)
            pieces = []


_READERS: dict[Editor, Callable[[Transcript], Iterator[Message]]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "cursor": _cursor,
    "gemini": _gemini,
    "vscode": _vscode,
}
