"""Planning the changes that connect an editor to Prism, or disconnect it."""

import os
import shlex
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from prism_host.local.editors import entries, filesystem, gemini, hooks
from prism_host.local.editors.config import Additions, Change, ConfigFile, Settings
from prism_host.local.editors.entries import SERVER_NAME, our_entry
from prism_host.local.editors.health import check_target
from prism_host.local.editors.known import Scope, Target, targets_of
from prism_host.local.git import ask_git
from prism_host.local.locate import find_root, private_pid
from prism_host.local.program import launch_command, launch_environment
from prism_host.protocol.errors import ConflictError, InvalidError

TRUST_IN_CODEX = "Codex skips new or changed hooks until you trust them: type /hooks in Codex."


def choose_target(client: str, folder: Path, scope: Scope | None) -> tuple[Target, str]:
    """Where to connect, and the reason if that is not the usual place."""
    target = targets_of(client, folder, scope)[0]
    if target.scope is Scope.PROJECT and _private_root(folder):
        reason = "Git would show a file in this private checkout"
    elif target.scope is Scope.PROJECT and scope is None and os.name == "nt":
        reason = "A project's entry needs `sh`"
    else:
        return target, ""
    own = targets_of(client, folder, Scope.USER)[0]
    return own, f"{reason}, so Prism goes into your own configuration, for all projects."


def plan_connection(
    target: Target,
    *,
    persona: str | None = None,
    toolset: str | None = None,
    allowed_folders: Sequence[str] = (),
) -> list[Change]:
    """Every file is read before any is written, so that a broken one stops the whole change."""
    if persona and target.scope is Scope.PROJECT:
        raise InvalidError(
            "persona_in_project",
            f"{target.file} is shared with the project, so a persona there would name everyone.",
            "Add --scope user, or leave out --as.",
        )
    config = ConfigFile.read(target.file)

    def add_hooks(file: ConfigFile, settings: Settings, additions: Additions) -> None:
        hooks.install(file, target.client, _hook_program(target), settings, additions)

    def connect(settings: Settings, additions: Additions) -> None:
        _add_entry(config, target, {"--as": persona, "--tools": toolset}, settings)
        if target.scope is Scope.USER:
            filesystem.add_folders(target, settings, additions, allowed_folders)
        if target.client == "gemini":
            gemini.add_instruction_files(config, settings, additions)
        if target.hooks_file == target.file:
            add_hooks(config, settings, additions)

    changes = [config.change_noting(connect)]
    if target.hooks_file and target.hooks_file != target.file:
        file = ConfigFile.read(target.hooks_file)
        changes.append(file.change_noting(partial(add_hooks, file)))
    # For any scope, since a cloned project's entry takes the place of the person's own.
    has_projects = any(each.scope is Scope.PROJECT for each in targets_of(target.client, Path()))
    script = entries.plan_script() if has_projects else None
    return _permitted(target, changes) + ([script] if script else [])


def plan_disconnection(target: Target) -> list[Change]:
    def disconnect(settings: Settings, additions: Additions) -> None:
        filesystem.remove_folders(target, settings, additions)
        gemini.remove_instruction_files(settings, additions)
        _remove_entry(target, settings)
        if target.hooks_file == target.file:
            hooks.uninstall(target.client, settings, additions)

    changes = [ConfigFile.read(target.file).change_noting(disconnect)]
    if target.hooks_file and target.hooks_file != target.file:
        file = ConfigFile.read(target.hooks_file)
        changes.append(file.change_noting(partial(hooks.uninstall, target.client)))
    return _permitted(target, changes)


def caveats(target: Target, folder: Path) -> list[str]:
    """What may still keep the editor from reaching Prism in `folder`."""
    found = [TRUST_IN_CODEX] if target.client == "codex" and target.hooks_file else []
    if os.environ.get("PRISM_TOKEN"):
        found.append(
            "PRISM_TOKEN is not written to any editor's file. Start the editor with it set, "
            "or keep it for all editors with `prism login URL`."
        )
    for other in targets_of(target.client, find_root(folder) or folder):
        is_preferred = other.scope is Scope.PROJECT and other.file != target.file
        if is_preferred and (wiring := check_target(other)).state == "drifted":
            found.append(
                f"The editor prefers the entry in {other.file}. {wiring.problem} "
                "`prism doctor --fix` mends it, except in a file that a private checkout tracks."
            )
    return found


def _permitted(target: Target, changes: Iterable[Change | None]) -> list[Change]:
    """In a private checkout, nothing that would add to `git status`."""
    root = _private_root(target.file.parent) if target.scope is Scope.PROJECT else None
    return [change for change in changes if change and not (root and _would_show(root, change))]


def _would_show(root: Path, change: Change) -> bool:
    path = change.path.resolve()
    return not path.exists() or bool(ask_git(root, "ls-files", "--", f":(literal){path}"))


def _private_root(folder: Path) -> Path | None:
    root = find_root(folder)
    return root if root and private_pid(root) else None


def _hook_program(target: Target) -> str:
    if target.scope is Scope.PROJECT:
        return entries.IN_SHELL
    assignments = [f"{name}={shlex.quote(value)}" for name, value in launch_environment().items()]
    return " ".join([*assignments, shlex.join(launch_command())])


def _add_entry(
    config: ConfigFile, target: Target, options: dict[str, str | None], settings: Settings
) -> None:
    """Write what is Prism's to say, and keep whatever the person added to the entry."""
    servers = config.section(settings, target.servers_key, dict)
    if SERVER_NAME in servers and not our_entry(target, settings):
        raise ConflictError(
            "server_name_taken",
            f"{target.file} has a server named {SERVER_NAME!r} that does not run `prism mcp`.",
            "Rename or remove that entry, and connect again.",
        )
    entry = servers.setdefault(SERVER_NAME, {"type": "stdio"} if target.typed else {})
    words = entry.get("args", ["mcp"])
    if not any(str(word).startswith("--tools") for word in words):
        options = options | {"--tools": options["--tools"] or "core"}
    program, *leading = launch_command() if target.scope is Scope.USER else entries.COMMAND
    entry["command"] = program
    entry["args"] = leading + _with_options(words[words.index("mcp") :], options)
    if target.scope is Scope.USER:
        entries.pass_on(config, target, entry)
        config.section(entry, "env", dict).update(launch_environment())


def _with_options(words: list[str], options: dict[str, str | None]) -> list[str]:
    for flag, value in options.items():
        if value and flag in words:
            position = words.index(flag) + 1
            words[position : position + 1] = [value]
        elif value:
            words += [flag, value]
    return words


def _remove_entry(target: Target, settings: Settings) -> None:
    if our_entry(target, settings):
        del settings[target.servers_key][SERVER_NAME]
        # Claude Code rejects a `.mcp.json` that lacks the key.
        if not settings[target.servers_key] and target.scope is Scope.USER:
            del settings[target.servers_key]
