"""Claude Code's hooks: the briefing when a conversation starts, a checkpoint when a turn stops."""

import re
from typing import Any

from prism_host.local.editors.config import ConfigFile, Settings

# Every way in which a conversation starts.
_STARTS = "startup|resume|clear|compact|fork"
# Claude Code's event: the word after `prism hook`, and when the hook applies.
_EVENTS = {"SessionStart": ("start", {"matcher": _STARTS}), "Stop": ("stop", {})}
# A backstop: the hooks give up sooner by themselves.
_TIMEOUT_SECONDS = 5
_OUR_COMMAND = re.compile(r"""\bprism(_host|\.exe)?['"]? hook (start|stop)$""", re.IGNORECASE)


def install(config: ConfigFile, settings: Settings, program: str) -> None:
    """`program` is how a shell starts `prism`."""
    events = config.section(settings, "hooks", dict)
    for event, (word, condition) in _EVENTS.items():
        line = f"{program} hook {word}"
        groups = config.section(events, event, list)
        for group in filter(_misses_forks, groups):
            if group["hooks"] == _ours_in(group):
                group |= condition
            else:
                # The person's other hooks keep their own condition.
                group["hooks"] = [hook for hook in group["hooks"] if hook not in _ours_in(group)]
        ours = [hook for group in groups for hook in _ours_in(group)]
        for hook in ours:
            hook["command"] = line
        if not ours:
            hook = {"type": "command", "command": line, "timeout": _TIMEOUT_SECONDS}
            groups.append(condition | {"hooks": [hook]})


def uninstall(settings: Settings) -> None:
    """Remove our hooks, and whatever held nothing else."""
    for event, group in _our_groups(settings):
        group["hooks"] = [hook for hook in group["hooks"] if hook not in _ours_in(group)]
        if not group["hooks"]:
            settings["hooks"][event].remove(group)
        if not settings["hooks"][event]:
            del settings["hooks"][event]
        if not settings["hooks"]:
            del settings["hooks"]


def installed(settings: Settings) -> dict[str, str]:
    """Our command line for each event, or "" where there is none."""
    lines = {event: _ours_in(group)[0]["command"] for event, group in _our_groups(settings)}
    return dict.fromkeys(_EVENTS, "") | lines


def misses_forks(settings: Settings) -> bool:
    return any(_misses_forks(group) for _, group in _our_groups(settings))


def _misses_forks(group: Any) -> bool:
    return bool(_ours_in(group)) and group.get("matcher") == _STARTS.removesuffix("|fork")


def _our_groups(settings: Settings) -> list[tuple[str, Settings]]:
    events = settings.get("hooks")
    return [
        (event, group)
        for event in _EVENTS
        if isinstance(events, dict) and isinstance(events.get(event), list)
        for group in events[event]
        if _ours_in(group)
    ]


def _ours_in(group: Any) -> list[Settings]:
    match group:
        case {"hooks": list(hooks)}:
            return [
                hook
                for hook in hooks
                if isinstance(hook, dict) and _OUR_COMMAND.search(str(hook.get("command")))
            ]
    return []
