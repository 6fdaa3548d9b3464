"""`prism ingest`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from prism_host.cli.commands.calling import call_verb
from prism_host.local.locate import find_pid
from prism_host.local.terminal import (
    JsonFlag,
    PidOption,
    is_interactive,
    notices,
    notify,
    print_json,
    print_table,
    say,
)
from prism_host.protocol.errors import InvalidError

_MOST_ROWS = 30
_MOST_DIFFS = 5


def ingest(
    folder: Annotated[Path | None, typer.Argument(help="A folder, or one file.")] = None,
    pid: PidOption = None,
    dfw: Annotated[bool, typer.Option("--dfw", help="It is a DFW project or vault.")] = False,
    git: Annotated[bool, typer.Option("--git", help="Import its tags and commits.")] = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep refreshing it from the branch that you are on.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Apply without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only preview.")] = False,
    undo: Annotated[str | None, typer.Option(metavar="PLAN", help="Take an import back.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Import Markdown and text files, such as docs and ADRs. Safe to repeat."""
    if undo:
        answer = call_verb("prism_import", action="undo", plan_id=undo, wait=0)
        return print_json(answer) if as_json else print_undone(answer)

    preview = _preview(folder, pid, dfw=dfw, git=git)
    apply = partial(
        call_verb, "prism_import", action="apply", plan_id=preview["plan_id"], follow=follow, wait=0
    )
    return offer(preview, apply, yes=yes, dry_run=dry_run, follow=follow, as_json=as_json)


def offer(
    answer: dict[str, Any],
    apply: Callable[[], dict[str, Any]],
    *,
    yes: bool,
    dry_run: bool,
    follow: bool = False,
    as_json: bool = False,
) -> None:
    """Show a preview, apply it if the person agrees, and say what came of it."""
    if not as_json:
        print_preview(answer)
    has_work = set(answer["changes"]) - {"unchanged"}
    if not dry_run and (yes or ((has_work or follow) and not as_json and _agrees())):
        answer = apply()
    if as_json:
        print_json(answer)
        return
    if not has_work:
        # A warning may have said that this checkout is behind the memory.
        reason = "" if answer["warnings"] else ": the memory already matches"
        say(f"Nothing to import{reason}.")
    elif answer["applied"]:
        say(f"Imported into {answer['pid']}: {_tally(answer['changes'])}.", "green")
        say(f"To take it back: prism ingest --undo {answer['plan_id']}", "dim")
    else:
        say("This was a preview. To import it, run the command again with --yes.")
    if follow and answer["applied"]:
        say("Prism will keep it up to date.")


def print_preview(answer: dict[str, Any]) -> None:
    items = [item for item in answer["items"] if item["change"] != "unchanged"]
    if items:
        print_table(
            ("Change", "Kind", "Title", "Date", "Source"),
            (
                (
                    item["change"] if item["ticked"] else "unticked",
                    item["kind"],
                    item["title"][:60],
                    (item["source_created_at"] or "")[:10],
                    item["source_file"],
                )
                for item in items[:_MOST_ROWS]
            ),
        )
    for item in [item for item in items if item["change"] == "changed"][:_MOST_DIFFS]:
        say(item["source_file"], "bold")
        for line in item["diff"].splitlines():
            say(f"  {line}", {"+": "green", "-": "red"}.get(line[:1], ""))
    for each in answer["skipped"][:_MOST_DIFFS]:
        say(f"Skipped {each['path']}: {each['reason']}", "dim")
    for warning in answer["warnings"]:
        notify(warning)
    kinds = {kind + "s" * (count != 1): count for kind, count in answer["counts"].items()}
    found = _tally(kinds) or "no documents"
    changes = _tally(answer["changes"] | {"skipped": answer["total_skipped"]})
    say(f"Found {found}" + (f" ({changes})." if changes else "."))
    if tiers := answer.get("tiers"):
        say(
            f"States from tags: {tiers['tier_0']:,}, from commits: {tiers['tier_1']:,}. "
            f"Fact candidates: {tiers['tier_2']:,}. Coverage: {answer['coverage']:.0%}."
        )
    say(f"The whole preview: {answer['preview_url']}", "dim")


def print_offers(offers: list[dict[str, Any]]) -> None:
    if offers:
        say("The project has things to import. Each of these previews first:")
    for each in offers:
        say(f"  {each['command']}  # {each['what']}")


def print_undone(answer: dict[str, Any]) -> None:
    say(f"Undid {answer['undone']:,} changes in {answer['pid']}.")
    for item in answer["kept"]:
        say(f"Kept, since it was edited or built on: {item['title']} ({item['record_id']})")


def _preview(folder: Path | None, pid: str | None, *, dfw: bool, git: bool) -> dict[str, Any]:
    if folder is None and not dfw and not git:
        raise InvalidError(
            "invalid_arguments", "No folder was named.", "Run `prism ingest docs`, for example."
        )
    path = folder and folder.expanduser().absolute()
    # Files go into their own project, and only those that have none into the one that you are in.
    pid = pid or find_pid(path.resolve() if path else Path.cwd())
    if git and path and not pid:
        raise InvalidError(
            "pid_required",
            f"{path} belongs to no project.",
            "Make it one with `prism clone .` at the top of that repository.",
        )
    pid = pid or find_pid(Path.cwd())
    if git:
        verb, where = "prism_migrate_git", {}
    elif dfw:
        verb, where = "prism_migrate_dfw", {"vault_path": path and str(path)}
    else:
        verb, where = "prism_ingest", {"path": str(path)}
    try:
        with notices.status("Reading the files"):
            answer = call_verb(verb, pid=pid, **where)
    except InvalidError as error:
        if error.code == "pid_required":
            error.message = "This folder belongs to no project."
            error.hint = (
                "Make it one with `prism clone .` at the top of a repository, or with "
                "`prism call bootstrap_project` in a plain folder. "
                "Or name a project with --pid NAME (`prism status` lists them)."
            )
        raise
    return call_verb("prism_import", action="show", plan_id=answer["plan_id"], limit=1000)


def _agrees() -> bool:
    return is_interactive() and typer.confirm("Import these?", default=True)


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
