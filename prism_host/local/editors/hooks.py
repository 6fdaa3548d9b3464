"""Prism's hooks in each editor's own terms: its events, the shape of its file, and its units."""

import re
from dataclasses import dataclass, field
from typing import Any

from prism_host.local.editors.config import Additions, ConfigFile, Settings


@dataclass(frozen=True)
class Dialect:
    # By the editor's event: the word after `prism hook`, and when the hook applies.
    events: dict[str, tuple[str, str | None]]
    # Whether an event lists its hooks directly, and not in groups that share a matcher.
    is_flat: bool = False
    # A backstop: the hooks give up sooner by themselves.
    timeout: int = 5
    # What a file needs beside its hooks. Given for a file that holds nothing else.
    skeleton: Settings = field(default_factory=dict)


# Every way in which a conversation starts in Claude Code.
_STARTS = "startup|resume|clear|compact|fork"

DIALECTS = {
    "claude-code": Dialect(
        {
            "SessionStart": ("start", _STARTS),
            "UserPromptSubmit": ("prompt", None),
            "PreToolUse": ("tool", "Read|Edit|MultiEdit|Write|NotebookEdit"),
            "Stop": ("stop", None),
        }
    ),
    "codex": Dialect(
        {
            "SessionStart": ("start", None),
            "UserPromptSubmit": ("prompt", None),
            "PreToolUse": ("tool", "Bash|apply_patch"),
            "Stop": ("stop", None),
        },
        skeleton={"hooks": {}},
    ),
    # It takes no text from a hook at a prompt, or before a tool.
    "cursor": Dialect(
        {
            "sessionStart": ("start", None),
            "postToolUse": ("tool", "Read|Write"),
            "preCompact": ("compact", None),
            "stop": ("stop", None),
        },
        is_flat=True,
        skeleton={"version": 1, "hooks": {}},
    ),
    "gemini": Dialect(
        {
            "SessionStart": ("start", None),
            "BeforeAgent": ("prompt", None),
            "AfterTool": ("tool", "^(read_file|write_file|replace)$"),
            # It announces an automatic one at every turn, before it asks whether one is due.
            "PreCompress": ("compact", "manual"),
            "AfterAgent": ("stop", None),
        },
        timeout=5000,
    ),
    # It heeds no matcher.
    "vscode": Dialect(
        {
            "SessionStart": ("start", None),
            "UserPromptSubmit": ("prompt", None),
            "PreToolUse": ("tool", None),
            "PreCompact": ("compact", None),
            "Stop": ("stop", None),
        },
        is_flat=True,
        skeleton={"hooks": {}},
    ),
}

_OUR_COMMAND = re.compile(
    r"""\bprism(_host|\.exe)?['"]? hook (start|prompt|tool|compact|stop)( --editor [\w-]+)?$""",
    re.IGNORECASE,
)


def command_line(client: str, program: str, word: str) -> str:
    """`program` is how a shell starts `prism`."""
    return f"{program} hook {word}" + ("" if client == "claude-code" else f" --editor {client}")


def install(
    config: ConfigFile, client: str, program: str, settings: Settings, additions: Additions
) -> None:
    dialect = DIALECTS[client]
    for key, value in dialect.skeleton.items():
        if key not in settings:
            settings[key] = type(value)(value)
            # A file that Prism made keeps them, since the editor would call it broken without.
            additions.hook_keys += [key] if config.content else []
    events = config.section(settings, "hooks", dict)
    for event, (word, matcher) in dialect.events.items():
        line, condition = (
            command_line(client, program, word),
            {"matcher": matcher} if matcher else {},
        )
        entries = config.section(events, event, list)
        for group in filter(_misses_forks, entries if client == "claude-code" else []):
            if group["hooks"] == _ours_in(group):
                group |= condition
            else:
                # The person's other hooks keep their own condition.
                group["hooks"] = [hook for hook in group["hooks"] if hook not in _ours_in(group)]
        ours = [hook for entry in entries for hook in _ours_in(entry)]
        for hook in ours:
            hook["command"] = line
        if not ours:
            hook = {"type": "command", "command": line, "timeout": dialect.timeout}
            entries.append(condition | (hook if dialect.is_flat else {"hooks": [hook]}))


def uninstall(client: str, settings: Settings, additions: Additions) -> None:
    """Remove our hooks, and whatever held nothing else."""
    found, added, additions.hook_keys = _our_entries(client, settings), additions.hook_keys, []
    for event, entry in found:
        if others := [hook for hook in entry.get("hooks", []) if not _is_ours(hook)]:
            entry["hooks"] = others
        else:
            settings["hooks"][event].remove(entry)
        if not settings["hooks"][event]:
            del settings["hooks"][event]
    if found and not settings["hooks"]:
        for key in added if DIALECTS[client].skeleton else ["hooks"]:
            settings.pop(key, None)


def installed(client: str, settings: Settings) -> dict[str, str]:
    """Our command line for each event, or "" where there is none."""
    found = _our_entries(client, settings)
    lines = {event: _ours_in(entry)[0]["command"] for event, entry in found}
    return dict.fromkeys(DIALECTS[client].events, "") | lines


def misses_forks(client: str, settings: Settings) -> bool:
    entries = _our_entries(client, settings) if client == "claude-code" else []
    return any(_misses_forks(entry) for _, entry in entries)


def _misses_forks(group: Any) -> bool:
    is_ours = bool(_ours_in(group)) and "hooks" in group
    return is_ours and group.get("matcher") == _STARTS.removesuffix("|fork")


def _our_entries(client: str, settings: Settings) -> list[tuple[str, Settings]]:
    events = settings.get("hooks")
    return [
        (event, entry)
        for event in DIALECTS[client].events
        if isinstance(events, dict) and isinstance(events.get(event), list)
        for entry in events[event]
        if _ours_in(entry)
    ]


def _ours_in(entry: Any) -> list[Settings]:
    """An event's entry is a group of hooks, or one hook."""
    match entry:
        case {"hooks": list(hooks)}:
            return list(filter(_is_ours, hooks))
    return [entry] if _is_ours(entry) else []


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and bool(_OUR_COMMAND.search(str(hook.get("command"))))
