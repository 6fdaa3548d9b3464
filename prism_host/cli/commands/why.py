"""`prism why`."""

from dataclasses import replace
from datetime import datetime
from textwrap import shorten
from typing import Annotated, Any

import typer

from prism_host.cli.commands.calling import open_client
from prism_host.local.calls import WorkingFolder
from prism_host.local.terminal import JsonFlag, PidOption, notices, notify, print_json, say
from prism_host.local.verbs.dispatch import dispatch

_SECONDS_A_ROUND = 600
_WIDTH = 600
_INDENT = " " * 12


def why(
    path: Annotated[str, typer.Argument(help="A file or folder of the project.")],
    pid: PidOption = None,
    limit: Annotated[int, typer.Option(help="How many records to show.")] = 20,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="First anchor every record, however long it takes.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Tell the story of a file or folder: its decisions, notes, conversations and commits."""
    with notices.status("Reading its history"):
        story = _ask({"path": path, "pid": pid, "limit": limit}, thorough=thorough)
    if as_json:
        return print_json(story)
    former = ", ".join(story.get("former_paths", ()))
    say(story["path"] + (f" (moved from: {former})" if former else ""), "bold")
    for each in sorted([*story["items"], *story.get("other_commits", ())], key=_age):
        say("")
        if "label" in each:
            _print_record(each)
        else:
            say(f"{_day(each['at'])}  {_commit(each)}", "dim")
    say("")
    if not story["total"]:
        say("No decision, note or conversation is about it yet.")
    elif story["total"] > len(story["items"]):
        say(f"These are {len(story['items'])} of {story['total']}. --limit shows more.", "dim")
    if count := story.get("unanchored"):
        notify(
            f"{count:,} records have no anchors yet, and were found only if they name the path. "
            + (
                "Deepen a shallow clone, or finish a rebase."
                if thorough
                else "Add --thorough once."
            )
        )
    return None


def _ask(arguments: dict[str, Any], *, thorough: bool) -> dict[str, Any]:
    """Each call anchors some more records, and the server keeps their anchors."""
    here, left = WorkingFolder.of_person(), None
    here = replace(here, seconds_for_code=_SECONDS_A_ROUND) if thorough else here
    with open_client() as client:
        while True:
            story = dispatch(client, here, "prism_why", arguments)
            if not thorough or story.get("unanchored") in (None, left):
                return story
            left = story["unanchored"]


def _print_record(item: dict[str, Any]) -> None:
    say(f"{_day(item['occurred_at'])}  {item['label']} {item.get('title', '')}".rstrip(), "bold")
    speaker = {"person": "Person: ", "agent": "Agent: "}.get(item.get("speaker", ""), "")
    say(_INDENT + speaker + shorten(item["text"], _WIDTH))
    if "answer" in item:
        say(f"{_INDENT}Agent: {shorten(item['answer'], _WIDTH)}")
    for doubt in item.get("doubts", ()):
        say(f"{_INDENT}Doubt: {doubt['message']}", "yellow")
    for commit in item.get("commits", ()):
        say(_INDENT + _commit(commit), "dim")


def _commit(commit: dict[str, str]) -> str:
    return f"Commit {commit['id'][:7]} {commit['subject']}"


def _day(moment: str | None) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d}" if moment else "No date   "


def _age(entry: dict[str, Any]) -> float:
    moment = entry.get("at") or entry.get("occurred_at")
    return -datetime.fromisoformat(moment).timestamp() if moment else float("inf")
