"""Gemini CLI reads only `GEMINI.md`, unless its settings name more instruction files."""

from prism_host.local.editors.config import Additions, ConfigFile, Settings

_DEFAULT = "GEMINI.md"
# A private checkout has only the second.
_OURS = ("AGENTS.md", "PRISM.md")


def add_instruction_files(config: ConfigFile, settings: Settings, additions: Additions) -> None:
    context = config.section(settings, "context", dict)
    names = _names(settings)
    if missing := [name for name in _OURS if name not in names]:
        if not additions.context_files:
            additions.context_files_before = context.get("fileName")
        additions.context_files = list(dict.fromkeys(additions.context_files + missing))
        # At the end, because Gemini saves its own memories in the first.
        context["fileName"] = names + missing


def remove_instruction_files(settings: Settings, additions: Additions) -> None:
    names, before = _names(settings), additions.context_files_before
    kept = [name for name in names if name not in additions.context_files]
    additions.context_files, additions.context_files_before = [], None
    if kept == names:
        return
    if before is None and kept in ([], [_DEFAULT]):
        del settings["context"]["fileName"]
        if not settings["context"]:
            del settings["context"]
    else:
        settings["context"]["fileName"] = before if kept == [before] else kept


def drift(settings: Settings) -> str:
    missing = [name for name in _OURS if name not in _names(settings)]
    return f"It does not read {' or '.join(missing)}." if missing else ""


def _names(settings: Settings) -> list[str]:
    match settings:
        case {"context": {"fileName": str(name)}} if name:
            return [name]
        case {"context": {"fileName": list(names)}} if names:
            return list(names)
    return [_DEFAULT]
