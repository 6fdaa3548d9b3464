"""`prism clone` and `prism status`."""

import json
import shlex
from typing import Annotated, Any

import typer

from prism_host.cli.commands.calling import call_verb, open_client
from prism_host.local.calls import Server, WorkingFolder
from prism_host.local.checkouts.copies import QUESTION
from prism_host.local.previews import print_offers
from prism_host.local.progress import progress_bar
from prism_host.local.terminal import (
    JsonFlag,
    is_interactive,
    notify,
    print_json,
    print_table,
    say,
)
from prism_host.local.verbs import projects
from prism_host.protocol.errors import ConflictError


def clone(
    source: Annotated[
        str, typer.Argument(help="A git address, or the name of a repository in PROJECT_ROOT.")
    ],
    name: Annotated[str | None, typer.Argument(help="Default: the repository's name.")] = None,
    folder: Annotated[str | None, typer.Option("--dir", help="Default: PROJECT_ROOT/NAME.")] = None,
    branch: Annotated[str | None, typer.Option("--branch", "-b", help="A branch or a tag.")] = None,
    ptype: Annotated[str | None, typer.Option(help="application or research.")] = None,
    private: Annotated[bool, typer.Option("--private", help="Change no tracked file.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Clone a repository as a project. `prism clone .` registers the one that you are in."""
    arguments = {"project_dir": folder, "branch": branch, "ptype": ptype, "private": private}
    with open_client() as client:
        try:
            answer = _clone(client, arguments | _source_arguments(source, name))
        except ConflictError as error:
            if error.code != QUESTION or as_json:
                raise
            answer = projects.bootstrap(client, WorkingFolder.of_person(), _choose(error))
    if as_json:
        print_json(answer)
    else:
        _describe(answer)


def _clone(server: Server, arguments: dict[str, Any]) -> dict[str, Any]:
    with progress_bar("Connecting") as report:
        return projects.clone(server, WorkingFolder.of_person(), arguments, report)


def _choose(question: ConflictError) -> dict[str, Any]:
    """The arguments with which a folder joins the project that it names, or starts a new one."""
    same, new = (dict(choice["arguments"]) for choice in question.details["choices"])
    if not is_interactive():
        join, bind = (
            shlex.join(["prism", "call", "bootstrap_project", "--json", json.dumps(each)])
            for each in (same, new)
        )
        hint = f"If it is the same project:\n  {join}\nIf it is a new one:\n  {bind}"
        raise ConflictError(question.code, question.message, hint)
    notify(question.message)
    prompt = "Is it the same project, moved or forked? (If not, it gets a memory of its own.)"
    return same if typer.confirm(prompt, default=None) else new


def _source_arguments(source: str, name: str | None) -> dict[str, Any]:
    if source == ".":
        return {"project_dir": source, "name": name}
    if any(mark in source for mark in "/\\:") or source.endswith(".git"):
        return {"github_repo": source, "name": name}
    return {"name": source, "github_repo": name}


def _describe(answer: dict[str, Any]) -> None:
    did = "Cloned" if answer["mode"] == "clone" else "Registered"
    known = ", which Prism already knows" if answer["strategy"] == "join" else ""
    say(f"{did} {answer['name']} ({answer['pid']}{known}) in {answer['project_dir']}", "bold")
    if written := answer["sync_result"]["synced"]:
        then = "git does not see them" if answer["private"] else "commit them for other machines"
        say(f"Wrote {', '.join(written)}; {then}.")
    for file, reason in answer["sync_result"]["reasons"].items():
        notify(f"{file} was left as it is. {reason}")
    for warning in answer["warnings"]:
        notify(warning)
    if answer["migration_candidate"]:
        say("It holds history from DFW, which was not imported:")
        for signature in answer["legacy_signatures"]:
            say(f"  {signature['path']}")
    print_offers(answer["offers"])


def status(
    pid: Annotated[str | None, typer.Option(help="One project's PID or name.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show each project, what it holds, and whether it is whole."""
    answer = call_verb("prism_status", pid=pid, limit=1000)
    if as_json:
        print_json(answer)
        return
    projects = answer.get("items", [answer])
    if projects:
        print_table(("Project", "PID", "Holds", "State"), map(_row, projects))
    else:
        say("Prism is running, and has no projects yet.")


def _row(project: dict[str, Any]) -> tuple[str, ...]:
    counts = {kind: count for kind, count in project["counts"].items() if count}
    holds = ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in counts.items())
    if project["project_dir"] is None:
        problems = ["no folder on this machine"]
    else:
        problems = [f"not {fact}" for fact, holds in project["invariant"].items() if not holds]
    if project["pending_index"]:
        problems.append(f"indexing {project['pending_index']}")
    return project["name"], project["pid"], holds or "nothing yet", ", ".join(problems) or "ok"
