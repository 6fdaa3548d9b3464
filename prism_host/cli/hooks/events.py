"""What an editor tells a hook, and how it wants to be answered."""

from __future__ import annotations

import io
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]
    Call = Callable[[str, Json], Json]

HOOKS = ("start", "prompt", "tool", "compact", "stop")
# Each editor's name for itself over MCP. A hook uses the token that the editor's bridge has.
CLIENT_NAMES = {
    "claude-code": "claude-code",
    "codex": "codex-mcp-client",
    "cursor": "cursor-vscode",
    "gemini": "gemini-cli-mcp-client",
    "vscode": "Visual Studio Code",
}

_USUAL_EVENTS = {"start": "SessionStart", "prompt": "UserPromptSubmit", "tool": "PreToolUse"}
# Cursor also runs Claude Code's hooks, but takes no text from them at a prompt or before a tool.
_HEARD_BY_CURSOR = ("sessionstart", "posttooluse")
_FILE_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "target_file", "path")
_PATCHED = r"(?m)^\*\*\* (?:Update|Delete|Add) File: (.+)$"
_SHOWN = r"(?:^|[|;&\n])\s*(?:cat|sed|nl|head|tail|less|bat) ([^|;&\n]+)"
_MOST_FILES = 20


def editor_in(words: Sequence[str]) -> str:
    match words:
        case [_, "--editor", name, *_] if name in CLIENT_NAMES:
            return name
    return "claude-code"


class Event:
    def __init__(self, hook: str, editor: str, told: Json) -> None:
        self.hook = hook
        self._told = told
        self.editor = "cursor" if told.keys() & {"cursor_version", "workspace_roots"} else editor

    @classmethod
    def read(cls, hook: str, editor: str) -> Event:
        """Run by hand, a hook is told nothing. Raises ValueError for anything but an object."""
        with io.FileIO(0, closefd=False) as stream:
            sent = b"" if stream.isatty() else stream.readall()
        told = json.loads(sent.decode("utf-8-sig", errors="replace")) if sent.strip() else {}
        if not isinstance(told, dict):
            raise ValueError("The input is not an object.")
        return cls(hook, editor, told)

    def text(self, *names: str) -> str:
        """The first of these fields that holds any."""
        values = (self._told.get(name) for name in names)
        return next((value for value in values if value and isinstance(value, str)), "")

    @property
    def conversation(self) -> str:
        """Fit for a file's name. A subagent has read nothing of its parent's, so it has its own."""
        session = self.text("conversation_id", "session_id", "sessionId")
        name = "_".join(filter(None, [session, session and self.text("agent_id")]))
        return re.sub(r"[^A-Za-z0-9_-]", "-", name)[-150:]

    @property
    def folder(self) -> str:
        named = self.text("cwd")
        match self._told.get("workspace_roots"):
            case [str(first), *_]:
                named = named or first
        return os.path.realpath(named or os.environ.get("CLAUDE_PROJECT_DIR") or ".")

    @property
    def is_heard(self) -> bool:
        """Whether the editor would pass an answer on to its model."""
        return self.editor != "cursor" or self.text("hook_event_name").lower() in _HEARD_BY_CURSOR

    def files(self) -> list[str]:
        """The real paths of the files that a tool call reads or edits."""
        named = list(dict.fromkeys(_files_in(self._told.get("tool_input"))))[:_MOST_FILES]
        paths = (os.path.join(self.folder, name) for name in named)
        return [os.path.realpath(path) for path in paths if os.path.isfile(path)]

    def answer(self, text: str) -> str:
        """It adds text and decides nothing, so that the editor's own permissions apply."""
        name = self.text("hook_event_name", "hookEventName")
        if self.hook == "start" and not name:
            return f"{text}\n"
        added = {"hookEventName": name or _USUAL_EVENTS[self.hook], "additionalContext": text}
        if self.editor == "cursor":
            return json.dumps({"additional_context": text}, ensure_ascii=False)
        return json.dumps({"hookSpecificOutput": added}, ensure_ascii=False)


def _files_in(arguments: object) -> Iterator[str]:
    if not isinstance(arguments, dict):
        return
    for key, value in arguments.items():
        if key in _FILE_KEYS and isinstance(value, str):
            yield value
        elif key == "replacements" and isinstance(value, list):
            for replacement in value:
                yield from _files_in(replacement)
        elif key in ("command", "input") and isinstance(value, str):
            # Codex has no tools for files: it edits with a patch, and reads through the shell.
            patched = [name.strip() for name in re.findall(_PATCHED, value)]
            words = " ".join(re.findall(_SHOWN, value))
            quoted = re.findall(r"""'([^']*)'|"([^"]*)"|(\S+)""", words)
            yield from patched or map("".join, quoted)


class Reply:
    """The best answer so far. A worker improves it, and it is given when the time is up."""

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        self.event: Event | None = None
        # Gives the text and its records' ids, and counts them as given. It is called once.
        self.compose: Callable[[], tuple[str, list[str]]] = lambda: ("", [])
        # The way to the server, and the project, once they are known.
        self.server: tuple[Callable[[str, Json], object], str] | None = None

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def report(self, text: str, record_ids: list[str]) -> None:
        """Tell the server what was given, for the review UI."""
        if self.event and self.server:
            send, pid = self.server
            output = {
                "conversation": self.event.conversation,
                "editor": self.event.editor,
                "hook": self.event.hook,
                "characters": len(text),
                "record_ids": record_ids,
            }
            send("prism_hook", {"action": "report", "pid": pid, "output": output})
