"""An import's preview in a terminal, for `prism ingest` and the management commands alike."""

from collections.abc import Callable
from typing import Any

import typer

from prism_host.local.terminal import is_interactive, notify, print_json, print_table, say

_MOST_ROWS = 30
_MOST_DIFFS = 5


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
    if not dry_run and (yes or ((has_work or follow) and not as_json and _agrees(answer))):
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
    if answer["applied"] and "tiers" in answer:
        say("New commits and tags will be imported as they come.")
    elif answer["applied"] and "turns" in answer:
        say("New conversations will be kept as they go on: `prism conversations stop` ends that.")
    elif answer["applied"] and follow:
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
    changed = [item for item in items if item["change"] == "changed" and "turns" not in answer]
    for item in changed[:_MOST_DIFFS]:
        say(item["source_file"], "bold")
        for line in item["diff"].splitlines():
            say(f"  {line}", {"+": "green", "-": "red"}.get(line[:1], ""))
    for each in answer["skipped"][:_MOST_DIFFS]:
        say(f"Skipped {each['path']}: {each['reason']}", "dim")
    for warning in answer["warnings"]:
        notify(warning)
    kinds = {kind + "s" * (count != 1): count for kind, count in answer["counts"].items()}
    found = _tally(kinds) or ("no conversations" if "turns" in answer else "no documents")
    if answer.get("turns"):
        found += f" with {answer['turns']:,} new turn{'s' * (answer['turns'] != 1)}"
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


def _agrees(answer: dict[str, Any]) -> bool:
    if "turns" in answer:
        return is_interactive() and typer.confirm("Import these, and keep new ones from now on?")
    return is_interactive() and typer.confirm("Import these?", default=True)


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
