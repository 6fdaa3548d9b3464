"""The kit: `prism init`, `start`, `add` and `approve`."""

import shlex
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from prism_host.cli.commands.calling import call_verb, open_client
from prism_host.client.http import Client
from prism_host.local.calls import WorkingFolder
from prism_host.local.checkouts.flow import folder_lock
from prism_host.local.kit import KIT_CONFIG_FILE, additions, checks
from prism_host.local.kit.config import require_kit, task_of
from prism_host.local.kit.project import choose_folder, make_whole
from prism_host.local.kit.scaffold import BLANK, Scaffolded, scaffold
from prism_host.local.kit.stack import Facts, detect_stack
from prism_host.local.terminal import (
    JsonFlag,
    PidOption,
    is_interactive,
    notify,
    print_checks,
    print_json,
    print_table,
    say,
)
from prism_host.local.verbs.dispatch import dispatch
from prism_host.protocol.health import Check

Draft = dict[str, Any]
NameArgument = Annotated[str, typer.Argument(metavar="NAME")]
NoQuestionsFlag = Annotated[bool, typer.Option("--no-interactive", help="Ask no questions.")]

_QUESTIONS = {
    "description": "What is the project, in a sentence?",
    "language": "Language",
    "framework": "Framework",
    "test_command": "Test command",
    "lint_command": "Lint command",
    "commit_convention": "Commit convention",
}
_MOST_NAMED = 8
_VERB = "prism_review_drafts"
_MOST_DRAFTS = 1000

add = typer.Typer(help="Add a service, agent, pipeline or skill to the kit.", no_args_is_help=True)


class TaskType(StrEnum):
    FEATURE = "feature"
    FIX = "fix"
    IMPROVEMENT = "improvement"


def init(
    name: Annotated[str, typer.Argument(help="A new or existing project, or . for this folder.")],
    folder: Annotated[str | None, typer.Option("--dir", help="Default: PROJECT_ROOT/NAME.")] = None,
    no_interactive: NoQuestionsFlag = False,
) -> None:
    """Set a project up for Claude Code with the orchestration kit. Overwrites nothing."""
    working_folder = WorkingFolder.of_person()
    with open_client() as client:
        call = partial(dispatch, client, working_folder)
        root = choose_folder(call, working_folder, name, folder)
        facts, warnings = detect_stack(root)
        if is_interactive() and not no_interactive and not (root / KIT_CONFIG_FILE).exists():
            say(f"Setting up {root}. Enter keeps an answer, or leaves it for later.")
            facts |= _ask(facts)
        project = make_whole(call, name, root)
    with folder_lock(root):
        written = scaffold(root, project["name"], facts)

    say(f"{project['name']} ({project['pid']}) is in {root}", "bold")
    _describe(written)
    for file, reason in project["sync_result"]["reasons"].items():
        notify(f"{file} was left as it is. {reason}")
    for warning in (*warnings, *project["warnings"], *written.warnings):
        notify(warning)
    if written.warnings:
        raise typer.Exit(1)
    if count := len(checks.unfilled(root)):
        say(f"Agents with {BLANK} parts, for you to complete in .claude/agents: {count}.")
    move = "" if root == working_folder.path else f"cd {shlex.quote(str(root))} && "
    say(f"Next: {move}prism start")


def start(as_json: JsonFlag = False) -> None:
    """Check that the kit is ready for Claude Code. Exits 1 on a problem."""
    root = require_kit(WorkingFolder.of_person().path)
    readiness = checks.examine(root, check_server)
    if as_json:
        print_json({"ok": readiness.ok} | asdict(readiness))
    else:
        print_checks(readiness.checks)
        for warning in readiness.warnings:
            say(f"warn  {warning}", "yellow")
        if readiness.ok:
            say(f"Ready. Run `claude` in {root}", "bold")
    raise typer.Exit(0 if readiness.ok else 1)


def check_server(pid: str) -> Check:
    with Client.from_environment() as client:
        client.ping()
        project = client.call("prism_status", {"pid": pid})
    return Check("Server", True, f"{client.url} has {project['name']} ({pid})")


@add.command()
def service(
    name: NameArgument,
    path: Annotated[Path | None, typer.Option(help="Default: NAME in the project.")] = None,
) -> None:
    """Register a service's folder, and make it a Component in the graph."""
    root = require_kit(WorkingFolder.of_person().path)
    with open_client() as client:
        added, is_component = additions.add_service(client, root, name, path and path.resolve())
    state = "a git repository" if added.git else "a folder with no repository of its own"
    found = state if added.exists else "missing"
    role = " as a Component" if is_component else ""
    say(f"Registered {name}{role}. Its path, {added.path}, is {found}.")


@add.command()
def agent(name: NameArgument) -> None:
    """Add a specialist, which a pipeline's steps can then name."""
    _describe_prompt(*additions.add_agent(require_kit(WorkingFolder.of_person().path), name))


@add.command()
def skill(name: NameArgument) -> None:
    """Add a skill: know-how that Claude Code loads when it is relevant."""
    _describe_prompt(*additions.add_skill(require_kit(WorkingFolder.of_person().path), name))


@add.command()
def pipeline(
    name: NameArgument,
    task_type: Annotated[TaskType | None, typer.Option("--type", help="Default: feature.")] = None,
    structural: Annotated[bool, typer.Option("--structural", help="A fix with a spec.")] = False,
    no_interactive: NoQuestionsFlag = False,
) -> None:
    """Add a pipeline, as a copy of the usual one for its type of task."""
    root = require_kit(WorkingFolder.of_person().path)
    if task_type is None and not structural and is_interactive() and not no_interactive:
        task_type = typer.prompt(
            "Type of task (feature, fix, improvement)", "feature", type=TaskType
        )
        structural = task_type is TaskType.FIX and typer.confirm("Does it change behaviour?")
    task_type = task_type or (TaskType.FIX if structural else TaskType.FEATURE)
    additions.add_pipeline(root, name, task_of(task_type.value, is_structural=structural))
    say(f"Added the pipeline {name}. Edit its description and steps in {KIT_CONFIG_FILE}.")


def _ask(detected: Facts) -> Facts:
    return {
        blank: typer.prompt(question, detected.get(blank, ""), show_default=blank in detected)
        for blank, question in _QUESTIONS.items()
    }


def _describe(written: Scaffolded) -> None:
    if len(written.added) > _MOST_NAMED:
        say(f"Added {len(written.added)} files of the kit.")
    elif written.added:
        say(f"Added {', '.join(written.added)}.")
    if written.extended:
        say(f"Added lines to {', '.join(written.extended)}.")
    if written.kept:
        say(f"Files that were there, and were left as they are: {len(written.kept)}.")


def _describe_prompt(path: str, is_new: bool) -> None:
    say(f"Added {path}. Complete its {BLANK} parts." if is_new else f"{path} exists, and was kept.")


def approve(
    drafts: Annotated[
        list[str] | None, typer.Argument(help="Ids or slugs. With none, go through all that wait.")
    ] = None,
    reject: Annotated[bool, typer.Option("--reject", help="Reject them instead.")] = False,
    reason: Annotated[str, typer.Option(help="Why, for the agent that wrote them.")] = "",
    pid: PidOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Approve or reject the documents that agents have drafted with the kit."""
    if reason and not reject:
        raise typer.BadParameter("--reason goes with --reject.")
    if drafts:
        decide = {"action": "reject" if reject else "approve", "pid": pid, "reason": reason}
        decided = (call_verb(_VERB, id=draft, **decide) for draft in drafts)
        if as_json:
            print_json({"items": list(decided), "total": len(drafts)})
        else:
            for draft in decided:
                _report(draft)
        return

    waiting = call_verb(_VERB, action="list", pid=pid, limit=_MOST_DRAFTS)
    if as_json:
        print_json(waiting)
    elif not waiting["items"]:
        say("No draft waits for approval.")
    elif is_interactive():
        for draft in waiting["items"]:
            _review(draft)
    else:
        rows = ((each["id"], each["pid"], _name(each), each["title"]) for each in waiting["items"])
        print_table(("Id", "Project", "Draft", "Title"), rows)
        say("Decide with `prism approve ID` or `prism approve --reject ID`.")


def _review(draft: Draft) -> None:
    say(f"\n{_name(draft)}: {draft['title']} (by {draft['author']}, in {draft['pid']})", "bold")
    say(draft["text"].strip())
    for earlier in draft["deprecates"]:
        say(f"Approving it deprecates {_name(earlier)}.", "yellow")
    if later := draft["outdated_by"]:
        say(f"It cannot be approved, since {_name(later)} is in force.", "yellow")
        if typer.confirm("Reject it?"):
            _report(call_verb(_VERB, action="reject", id=draft["id"]))
    elif typer.confirm("Approve it?"):
        _report(call_verb(_VERB, action="approve", id=draft["id"]))
    elif reason := typer.prompt("Why not? (Enter keeps it waiting)", "", show_default=False):
        _report(call_verb(_VERB, action="reject", id=draft["id"], reason=reason))


def _report(draft: Draft) -> None:
    say(f"{_name(draft)} is {draft['status']} ({draft['label']}).")
    for earlier in draft["deprecates"]:
        say(f"{_name(earlier)} is deprecated.")


def _name(draft: Draft) -> str:
    return f"{draft['doc_type']} {draft['slug']} v{draft['version']}"
