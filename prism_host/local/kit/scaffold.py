"""Writing the kit's files. Only what is missing is added."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from prism_host.local.checkouts.blocks import newline_of
from prism_host.local.editors import entries
from prism_host.local.editors.config import Change, ConfigFile, Settings
from prism_host.local.editors.connection import plan_connection
from prism_host.local.editors.entries import our_entry
from prism_host.local.editors.known import Scope, Target, targets_of
from prism_host.local.files import write_atomically
from prism_host.local.home import TEMPLATES
from prism_host.local.kit import KIT_CONFIG_FILE
from prism_host.local.kit.config import SCHEMA_FILE, Config, json_schema
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import ConflictError, PrismError

KIT = TEMPLATES / "kit"
AGENTS = ".claude/agents"
SKILLS = ".claude/skills"
BLANK = "[FILL IN]"

_IGNORED = (".env", ".claude/settings.local.json")
# On the server's machine the `prism` command is an operator, whoever runs it.
_DENIED = ("Bash(prism approve:*)", "Bash(prism call prism_review_drafts:*)")
_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")


@dataclass
class Scaffolded:
    added: list[str] = field(default_factory=list)
    extended: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def scaffold(root: Path, name: str, facts: Mapping[str, str]) -> Scaffolded:
    """A file that cannot be written is a warning, so that one stops none of the others."""
    outcome = Scaffolded()
    for path, text in _files(root, name, facts):
        try:
            (outcome.added if write_new(root, path, text) else outcome.kept).append(path)
        except PrismError as error:
            outcome.warnings.append(str(error))
    for plan in (_connect, _deny_approval, _ignore):
        try:
            for change in plan(root):
                if change.path == entries.script_file():
                    # Other projects rely on it too, so one that works stays.
                    if entries.command_drift():
                        change.apply()
                    continue
                path = change.path.relative_to(root).as_posix()
                require_inside(root, path)
                change.apply()
                if path not in outcome.added + outcome.extended:
                    (outcome.extended if change.before else outcome.added).append(path)
        except PrismError as error:
            outcome.warnings.append(str(error))
    return outcome


def render(template: Path, facts: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(
        lambda found: " ".join(facts.get(found[1], "").split()) or BLANK,
        template.read_text(encoding="utf-8"),
    )


def write_new(root: Path, path: str, text: str) -> bool:
    """Whether the file was missing, and so was written."""
    if os.path.lexists(root / path):
        return False
    require_inside(root, path)
    try:
        write_atomically(root / path, text.encode())
    except OSError as error:
        raise ConflictError(
            "disk_error",
            f"{path} cannot be written: {error.strerror}.",
            "Check its folder, and run the command again.",
        ) from None
    return True


def require_inside(root: Path, path: str) -> None:
    """A cloned repository may hold a link to any place on the machine."""
    if not Path(os.path.realpath(root / path)).is_relative_to(root):
        raise ConflictError(
            "path_not_allowed",
            f"{path} leads out of the project through a link, so it was not written.",
            "Replace the link, and run the command again.",
        )


def default_config() -> JsonObject:
    return dict(json.loads((KIT / "config.json").read_bytes()))


def claude_code(root: Path) -> Target:
    return targets_of("claude-code", root, Scope.PROJECT)[0]


def _files(root: Path, name: str, facts: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for folder in ("agents", "rules"):
        for template in sorted((KIT / folder).glob("*.md")):
            yield f".claude/{folder}/{template.name}", render(template, facts)
    project = {"name": name, "description": facts.get("description", "")}
    config = Config.model_validate(default_config() | {"project": project})
    # Git keeps no empty folder.
    for kept in (SKILLS, *(each.rpartition("/")[0] for each in config.file_conventions.values())):
        if not any((root / kept).glob("*")):
            yield f"{kept}/.gitkeep", ""
    yield SCHEMA_FILE, _as_json(json_schema())
    written = config.model_dump(by_alias=True, exclude={"pipelines"})
    yield KIT_CONFIG_FILE, _as_json(written | {"pipelines": default_config()["pipelines"]})


def _as_json(value: JsonObject) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _connect(root: Path) -> list[Change]:
    target = claude_code(root)
    entry = our_entry(target, ConfigFile.read(target.file).settings)
    # Any other program is the person's own choice.
    if entry is None or entry["command"] == "prism":
        return plan_connection(target)
    return list(filter(None, [entries.plan_script()]))


def _deny_approval(root: Path) -> list[Change]:
    file = ConfigFile.read(root / ".claude" / "settings.json")

    def deny(settings: Settings) -> None:
        denied = file.section(file.section(settings, "permissions", dict), "deny", list)
        denied += [rule for rule in _DENIED if rule not in denied]

    return list(filter(None, [file.change(deny)]))


def _ignore(root: Path) -> list[Change]:
    path = root / ".gitignore"
    before = path.read_bytes() if path.is_file() else b""
    text = before.decode("utf-8-sig", errors="replace")
    mentioned = {line.strip().lstrip("!/") for line in text.splitlines()}
    if not (missing := [pattern for pattern in _IGNORED if pattern not in mentioned]):
        return []
    lines = ["", *missing, ""] if text and not text.endswith("\n") else [*missing, ""]
    return [Change(path, before, before + newline_of(text).join(lines).encode())]
