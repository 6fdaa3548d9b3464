"""Transcripts as each editor writes them, with all that it puts around the talk."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

NOISE = "zzz-noise"


@dataclass
class Exchange:
    prompt: str
    answer: str
    edited: str = "src/net.py"
    day: str = "2026-03-02"

    @property
    def at(self):
        return f"{self.day}T09:00:00.000Z"


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def _text(words):
    return {"type": "text", "text": words}


def claude_code(folder, session, exchanges):
    lines = [{"type": "file-history-snapshot"}, {"type": "invented-next-year", "text": NOISE}]
    for each in exchanges:
        place = {"cwd": str(folder), "gitBranch": "retry", "timestamp": each.at}

        def line(kind, content, place=place, **flags):
            return {"type": kind, "message": {"role": kind, "content": content}} | place | flags

        edit = {"file_path": str(folder / each.edited), "new_string": NOISE}
        lines += [
            line(
                "user", f"<command-name>/clear</command-name><command-args>{NOISE}</command-args>"
            ),
            line("user", NOISE, isMeta=True),
            line("user", NOISE, isCompactSummary=True),
            line(
                "user", [_text(f"<system-reminder>{NOISE}</system-reminder>"), _text(each.prompt)]
            ),
            line("assistant", [{"type": "thinking", "thinking": NOISE}]),
            line("assistant", [_text(f"Let me look at {NOISE}.")]),
            line("assistant", [{"type": "tool_use", "name": "Edit", "input": edit}]),
            line("user", [{"type": "tool_result", "content": NOISE}]),
            line("assistant", [_text(NOISE)], isSidechain=True),
            line("assistant", [_text(each.answer)]),
            line("user", f"<prism-notes>\n{NOISE}\n</prism-notes>\nOk, thanks!"),
        ]
    home = Path.home() / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", str(folder))
    return write_lines(home / f"{session}.jsonl", lines[:-1])


def codex(folder, session, exchanges):
    opening = {"id": session, "cwd": str(folder), "git": {"branch": "retry"}}
    lines = [{"type": "session_meta", "payload": opening}]
    for number, each in enumerate(exchanges):

        def item(role, words):
            content = [{"type": "output_text", "text": words}]
            return "response_item", {"type": "message", "role": role, "content": content}

        def event(old, new, words, is_new=number % 2):
            completed = {"type": "item_completed", "item": {"type": new, "content": [_text(words)]}}
            return "event_msg", completed if is_new else {"type": old, "message": words}

        patch = f"*** Begin Patch\n*** Update File: {each.edited}\n+{NOISE}\n*** End Patch"
        said = [
            item("user", NOISE),
            event("user_message", "UserMessage", each.prompt),
            ("response_item", {"type": "custom_tool_call", "name": "apply_patch", "input": patch}),
            item("assistant", NOISE),
            ("compacted", {"message": NOISE}),
            event("agent_message", "AgentMessage", each.answer),
            item("assistant", each.answer),
            ("compacted", {"message": ""}),
        ]
        lines += [{"timestamp": each.at, "type": kind, "payload": body} for kind, body in said]
    return write_lines(Path.home() / f".codex/sessions/2026/03/02/rollout-{session}.jsonl", lines)


def cursor(folder, session, exchanges):
    lines = []
    for each in exchanges:
        typed = f"<timestamp>{NOISE}</timestamp>\n<user_query>\n{each.prompt}\n</user_query>"
        edit = {"type": "tool_use", "name": "StrReplace", "input": {"path": each.edited}}
        lines += [
            {"role": "user", "message": {"content": [_text(typed)]}},
            {"role": "assistant", "message": {"content": [edit]}},
            {"role": "assistant", "message": {"content": [_text(each.answer)]}},
            {"type": "turn_ended"},
        ]
    home = Path.home() / ".cursor/projects" / re.sub("[^A-Za-z0-9]+", "-", str(folder))[1:]
    return write_lines(home / f"agent-transcripts/{session}/{session}.jsonl", lines)


def gemini(folder, session, exchanges):
    name = re.sub("[^a-z0-9]", "", str(folder))[-60:]
    listed = Path.home() / ".gemini/projects.json"
    known = json.loads(listed.read_text())["projects"] if listed.exists() else {}
    write_lines(listed, [{"projects": known | {str(folder): name}}])
    lines = [{"sessionId": session, "projectHash": "0", "kind": "main"}]
    for number, each in enumerate(exchanges):

        def line(name, kind, content, each=each, number=number, **more):
            told = {"id": f"{name}{number}", "timestamp": each.at, "type": kind}
            return told | {"content": content} | more

        call = {"name": "replace", "args": {"file_path": each.edited}, "result": NOISE}
        lines += [
            line("regret", "user", NOISE),
            {"$rewindTo": f"regret{number}"},
            line("u", "user", [{"text": f"{each.prompt}<hook_context>{NOISE}</hook_context>"}]),
            line("i", "info", NOISE),
            line("g", "gemini", NOISE),
            line("g", "gemini", each.answer, toolCalls=[call], thoughts=[{"subject": NOISE}]),
            {"$set": {"lastUpdated": each.at}},
        ]
    return write_lines(Path.home() / f".gemini/tmp/{name}/chats/session-{session}.jsonl", lines)


def vscode(folder, session, exchanges):
    name = re.sub("[^a-z0-9]", "", str(folder))[-60:]
    storage = Path.home() / ".config/Code/User/workspaceStorage" / name
    write_lines(storage / "workspace.json", [{"folder": folder.as_uri()}])
    lines = [{"kind": 0, "v": {"sessionId": session, "requests": []}}]
    for number, each in enumerate(exchanges):
        request = {"message": {"text": each.prompt}, "timestamp": 1772442000000, "response": []}
        response = [
            {"kind": "thinking", "value": NOISE},
            {"value": "\n```\n"},
            {"kind": "textEditGroup", "uri": {"path": str(folder / each.edited)}, "edits": NOISE},
            {"value": "\n```\n"},
            {"value": each.answer[:5]},
            {"value": each.answer[5:]},
        ]
        path = ["requests", number, "response"]
        lines += [
            {"kind": 2, "k": ["requests"], "v": [request]},
            {"kind": 2, "k": path, "v": [{"value": NOISE}]},
            {"kind": 2, "k": path, "v": response, "i": 0},
            {"kind": 1, "k": ["inputState", "inputText"], "v": NOISE},
        ]
    return write_lines(storage / f"chatSessions/{session}.jsonl", lines)


WRITERS = {
    "claude-code": claude_code,
    "codex": codex,
    "cursor": cursor,
    "gemini": gemini,
    "vscode": vscode,
}

RETRIES = Exchange(
    "Why do uploads to the tide gauge fail at night?",
    "The gauge reboots at 2 am, so I raised MAX_RETRIES to 5 in src/net.py.",
)
QUEUE = Exchange(
    "Should the mail queue stay on Redis?",
    "No: Redis lost mail in the March outage, so the mail queue belongs in PostgreSQL.",
    edited="src/mail.py",
    day="2026-04-10",
)
