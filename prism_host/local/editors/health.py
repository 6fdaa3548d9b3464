"""Whether each editor would reach this Prism."""

import os
import shlex
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from prism_host.local.editors import entries, gemini, hooks
from prism_host.local.editors.config import ConfigFile, Settings
from prism_host.local.editors.entries import home_of, our_entry
from prism_host.local.editors.known import Scope, Target, targets_by_client
from prism_host.local.home import Home, tidy_url
from prism_host.local.program import launch_command
from prism_host.protocol.errors import PrismError


@dataclass(frozen=True)
class Wiring:
    target: Target
    state: Literal["connected", "drifted", "absent", "unreadable"]
    # Why it is drifted or unreadable. `plan_connection(target)` plans the repair of a drift.
    problem: str = ""


def check_wiring(folder: Path) -> list[Wiring]:
    """For each editor, every place where it is wired for work in `folder`, or one `absent`."""
    report = []
    for targets in targets_by_client(folder).values():
        # In the home folder, a project's file is the person's own, and is judged as that.
        own = {target.file.resolve() for target in targets if target.scope is Scope.USER}
        checked = [
            check_target(target)
            for target in targets
            if target.scope is Scope.USER or target.file.resolve() not in own
        ]
        report += [wiring for wiring in checked if wiring.state != "absent"] or checked[:1]
    return report


def check_target(target: Target) -> Wiring:
    try:
        settings = ConfigFile.read(target.file).settings
        entry = our_entry(target, settings)
        if entry is None:
            return Wiring(target, "absent")
        if target.scope is Scope.PROJECT:
            problem = project_drift(entry)
        else:
            problem = (
                _program_drift(entry)
                or _home_drift(entry)
                or _address_drift(entry)
                or entries.variables_drift(target, entry)
                or (gemini.drift(settings) if target.client == "gemini" else "")
            )
        problem = problem or _hook_drift(target)
    except PrismError as error:
        return Wiring(target, "unreadable", error.message)
    return Wiring(target, "drifted" if problem else "connected", problem)


def project_drift(entry: Settings) -> str:
    """Why an editor could not start a project's entry. It lacks this shell's virtualenv."""
    if [entry["command"], *entry["args"]][: len(entries.COMMAND)] == entries.COMMAND:
        return entries.command_drift()
    scripts = sysconfig.get_path("scripts") if sys.prefix != sys.base_prefix else None
    folders = os.pathsep.join(folder for folder in os.get_exec_path() if folder != scripts)
    if shutil.which(entry["command"], path=folders):
        return ""
    return f"It runs {entry['command']}, which the editor cannot find."


def _program_drift(entry: Settings) -> str:
    found = shutil.which(entry["command"])
    if found is None:
        return f"It runs {entry['command']}, which cannot be found."
    ours = launch_command()[0]
    if not Path(found).samefile(ours):
        return f"It runs {entry['command']}, and this Prism is {ours}."
    return ""


def _home_drift(entry: Settings) -> str:
    ours = Home.from_environment().path
    if (theirs := home_of(entry)) is None:
        return f"It is not told that PRISM_HOME is {ours}."
    return "" if theirs == ours else f"It uses the data in {theirs}, not in {ours}."


def _address_drift(entry: Settings) -> str:
    ours = os.environ.get("PRISM_URL")
    match entry:
        case {"env": {"PRISM_URL": str(theirs)}} if ours:
            return "" if tidy_url(theirs) == tidy_url(ours) else f"It calls {theirs}, not {ours}."
    return ""


def _hook_drift(target: Target) -> str:
    if target.hooks_file is None:
        return ""
    settings = ConfigFile.read(target.hooks_file).settings
    program = shlex.join(launch_command()) if target.scope is Scope.USER else entries.IN_SHELL
    for event, line in hooks.installed(target.client, settings).items():
        if f"{program} hook" not in line:
            return f"Its {event} hook {'runs another Prism' if line else 'is missing'}."
    misses_forks = hooks.misses_forks(target.client, settings)
    return "Its SessionStart hook misses forks." if misses_forks else ""
