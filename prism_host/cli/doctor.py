"""Checking this machine's Prism from end to end, and repairing what is safe to repair."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from prism_host.cli.hooks import ledger
from prism_host.client.briefings import in_words
from prism_host.client.connection import Connection
from prism_host.client.consent import Consent
from prism_host.client.http import Client
from prism_host.client.spool import Spool, deliver
from prism_host.launcher import start_detached
from prism_host.local.calls import WorkingFolder
from prism_host.local.editors import check_wiring
from prism_host.local.editors.connection import TRUST_IN_CODEX, plan_connection
from prism_host.local.editors.hooks import DIALECTS
from prism_host.local.editors.known import Target
from prism_host.local.home import Home, ServerConfig
from prism_host.local.locate import find_root, pid_of
from prism_host.local.verbs.conversations import reading_problems
from prism_host.local.verbs.dispatch import dispatch
from prism_host.protocol.errors import InvalidError, PrismError
from prism_host.protocol.health import Check

_MOST_PROJECTS = 1000
_MOST_PROBLEMS = 5
_BROKEN_FACTS = {
    "git_repo": "is no longer a git repository",
    "allowlisted": "is not on the allowlist",
    "bios_synced": "has instruction files that are out of sync",
}


@dataclass(frozen=True)
class Finding:
    check: Check
    repair: Callable[[], object] | None = None


def examine(working_folder: WorkingFolder) -> list[Finding]:
    try:
        with Client.from_environment() as client:
            client.ping()
            services = [Check(**each) for each in client.call("prism_health", {})["items"]]
            projects = dispatch(client, working_folder, "prism_status", {"limit": _MOST_PROJECTS})[
                "items"
            ]
        server = [Finding(each) for each in (Check("Server", True, client.url), *services)]
    except PrismError as error:
        start = partial(start_detached, Home.from_environment())
        down = Check("Server", False, error.message, error.hint)
        server, projects = (
            [Finding(down, start if error.code == "server_not_running" else None)],
            [],
        )
    return [
        *server,
        *_spool(),
        _git(),
        *_editors(working_folder),
        *(_project(working_folder, each) for each in projects),
        *_conversations(working_folder, projects),
    ]


def repair(working_folder: WorkingFolder) -> list[str]:
    """Returns what went wrong meanwhile. A server that it starts may show more to repair."""
    failures = []
    tried: set[Check] = set()
    while due := {
        each.check: each.repair
        for each in examine(working_folder)
        if each.repair and each.check not in tried
    }:
        tried |= due.keys()
        for check, mend in due.items():
            try:
                mend()
            except PrismError as error:
                failures.append(f"{check.name}: {error}")
    return failures


def _spool() -> Iterator[Finding]:
    home = Home.from_environment()
    with suppress(InvalidError):  # An unreadable login is the server's finding.
        connection = Connection(ServerConfig.from_environment(home), home.path)
        spool = Spool(connection.config)
        if waiting := spool.waiting():
            detail = f"{len(waiting)} waiting for the server, in {spool.folder}."
            hint = "They go when it answers and accepts the token."
            yield Finding(Check("Spool", False, detail, hint), partial(deliver, connection))
        if refused := spool.refused():
            detail = f"{len(refused)} refused by the server, in {spool.folder}."
            hint = "Correct each .refused file and rename it to .json, or delete it."
            yield Finding(Check("Spool", False, detail, hint))


def _git() -> Finding:
    found = shutil.which("git")
    return Finding(Check("git", bool(found), found or "Not found.", "" if found else "Install it."))


def _editors(working_folder: WorkingFolder) -> Iterator[Finding]:
    wirings = [each for each in check_wiring(working_folder.path) if each.state != "absent"]
    if not wirings:
        yield Finding(Check("Editors", True, "None is connected: see `prism connect --help`."))
    for wiring in wirings:
        name, file = wiring.target.client, wiring.target.file
        if wiring.state == "connected":
            yield Finding(Check(name, True, str(file)))
        elif wiring.state == "drifted":
            hint = f"Run `prism connect {name} --scope {wiring.target.scope}`."
            check = Check(name, False, f"{file}: {wiring.problem}", hint)
            yield Finding(check, partial(_reconnect, wiring.target))
        else:
            yield Finding(Check(name, False, wiring.problem, "Correct that file by hand."))
    yield from _hooks({each.target.client for each in wirings if each.target.hooks_file})


def _hooks(connected: set[str]) -> Iterator[Finding]:
    """A hook that fails says nothing, so this is where that shows. It is no fault by itself."""
    for editor, dialect in DIALECTS.items():
        for hook, _ in dialect.events.values():
            ran, gave, trouble = ledger.last_run(editor, hook)
            if ran:
                detail = f"Last ran {_ago(ran)}" + (
                    f", and gave up: {trouble}." if trouble else "."
                )
                if hook not in ("compact", "stop"):
                    given = f"Last gave something {_ago(gave)}." if gave else "Never gave anything."
                    detail = f"{detail} {given}"
            elif editor in connected:
                is_untrusted = (editor, hook) == ("codex", "start")
                detail = f"Never ran. {TRUST_IN_CODEX}" if is_untrusted else "Never ran."
            else:
                continue
            yield Finding(Check(f"{editor} {hook} hook", True, detail))


def _ago(moment: float) -> str:
    return f"{in_words(timedelta(seconds=max(time.time() - moment, 0)))} ago"


def _reconnect(target: Target) -> None:
    for change in plan_connection(target):
        change.apply()


def _project(working_folder: WorkingFolder, status: dict[str, Any]) -> Finding:
    name = f"{status['name']} ({status['pid']})"
    folder, facts = status["project_dir"], status["invariant"]
    if folder is None:
        return Finding(Check(name, True, "Not on this machine."))
    if not facts["dir_exists"]:
        hint = "Clone it again, or run `prism clone .` in the folder that it moved to."
        return Finding(Check(name, False, f"{folder} is missing.", hint))
    if not (broken := [phrase for fact, phrase in _BROKEN_FACTS.items() if not facts[fact]]):
        return Finding(Check(name, True, folder))
    detail = f"{folder} {' and '.join(broken)}."
    if not facts["git_repo"]:
        hint = "Put .git back, or accept it as a plain folder with bootstrap_project."
        return Finding(Check(name, False, detail, hint))
    hint = "`prism doctor --fix` mends all but hand edits, which prism_sync_bios names."
    return Finding(Check(name, False, detail, hint), partial(_converge, working_folder, folder))


def _converge(working_folder: WorkingFolder, folder: str) -> None:
    with Client.from_environment() as client:
        dispatch(client, working_folder, "bootstrap_project", {"project_dir": folder})


def _conversations(
    working_folder: WorkingFolder, projects: list[dict[str, Any]]
) -> Iterator[Finding]:
    """In the project that it is run in, and in those whose conversations are kept."""
    roots = {each["pid"]: Path(each["project_dir"]) for each in projects if each["project_dir"]}
    here = find_root(working_folder.path)
    if here and (own := pid_of(here)):
        roots[own] = here
    with suppress(InvalidError):  # An unreadable login is the server's finding.
        config = ServerConfig.from_environment(Home.from_environment())
        for pid, root in roots.items():
            consent = Consent(config, pid)
            if consent.is_given or root == here:
                problems = dict.fromkeys([*consent.troubles(), *reading_problems(root)])
                hint = "Talk there is missed. If the editor is newer than Prism, upgrade Prism."
                for problem in list(problems)[:_MOST_PROBLEMS]:
                    yield Finding(Check("Conversations", False, problem, hint))
                if consent.is_given and not problems:
                    yield Finding(Check("Conversations", True, f"Kept as they go on, in {root}."))
