"""Writing and asking: `prism remember`, `recall`, `capture`, `demo` and `call`."""

import json
import sys
from textwrap import indent, shorten
from typing import Annotated, Any

import typer
from rich.text import Text

from prism_host.cli.commands.calling import call_verb, open_client, write_or_spool
from prism_host.local.calls import WorkingFolder
from prism_host.local.polling import poll
from prism_host.local.terminal import JsonFlag, PidOption, console, notify, plain, print_json, say
from prism_host.local.verbs import anchors
from prism_host.local.verbs.dispatch import dispatch
from prism_host.protocol import limits
from prism_host.protocol.errors import InvalidError

TagsOption = Annotated[list[str] | None, typer.Option("--tag", help="Repeat it for several.")]

_MARK_STYLES = {"historical": "yellow", "wip": "magenta", "future": "blue"}


def remember(
    text: Annotated[
        list[str] | None, typer.Argument(help="What to keep. Default: standard input.")
    ] = None,
    pid: PidOption = None,
    personal: Annotated[
        bool, typer.Option("--personal", help="Keep it as a personal note, in no project.")
    ] = False,
    title: Annotated[str | None, typer.Option(help="A heading for it.")] = None,
    tags: TagsOption = None,
    occurred_at: Annotated[str | None, typer.Option(help="When it happened (ISO 8601).")] = None,
    supersedes: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A record that this one replaces.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Keep a note in this project's memory."""
    try:
        answer = write_or_spool(
            "prism_remember",
            text=given_text(text),
            pid=pid,
            scope="personal" if personal else None,
            title=title,
            tags=tags,
            occurred_at=occurred_at,
            supersedes=supersedes,
        )
    except InvalidError as error:
        if error.code == "scope_required":
            error.hint = "Run it in a project's folder, or add --pid NAME or --personal."
        raise
    if as_json:
        print_json(answer)
        return
    if answer.get("spooled"):
        say(answer["message"])
    else:
        outcome = "Already remembered" if answer["duplicate"] else "Remembered"
        say(f"{outcome} in {answer['namespace']} as {answer['label']} ({answer['id']})")
        _print_may_replace(answer)
    for warning in answer["warnings"]:
        notify(warning)


def _print_may_replace(answer: dict[str, Any]) -> None:
    if not (offered := answer["may_replace"]):
        return
    notify("It may replace:")
    for earlier in offered:
        notify(f"  {earlier['label']}  {earlier['text']}")
    call = {"action": "supersede", "id": offered[0]["id"], "by": answer["id"]}
    notify(f"To say that it replaces {offered[0]['label']}:", "dim")
    notify(f"  prism call prism_record --json '{json.dumps(call)}'", "dim")


def recall(
    query: Annotated[list[str], typer.Argument(help="A question, some words or an identifier.")],
    pid: PidOption = None,
    everywhere: Annotated[bool, typer.Option("--all", help="Search every project.")] = False,
    kind: Annotated[str | None, typer.Option(help="Only one kind, such as decision.")] = None,
    tags: TagsOption = None,
    as_of: Annotated[str | None, typer.Option(help="Answer as of this time or git tag.")] = None,
    limit: Annotated[int | None, typer.Option("--limit", "-n", help="The most hits.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Search the memory."""
    answer = call_verb(
        "semantic_recall",
        query=" ".join(query),
        pid=pid,
        namespace="*" if everywhere else None,
        kind=kind,
        tags=tags,
        as_of=as_of,
        limit=limit,
    )
    if as_json:
        print_json(answer)
    else:
        print_recall(answer)


def print_recall(answer: dict[str, Any]) -> None:
    if answer["provenance"]["degraded"]:
        notify("Recall is degraded: some of its searches could not run. See `prism doctor`.")
    for warning in answer["warnings"]:
        notify(warning)
    for fact in answer["facts"]:
        console.print(_fact_line(fact), soft_wrap=True)
    if answer["facts"]:
        console.print()
    if answer["results"] and not answer["relevant"]:
        say("Nothing stored bears on this. These are only the nearest records.\n", "yellow")
    for position, hit in enumerate(answer["results"], start=1):
        console.print(_heading(position, hit), soft_wrap=True)
        passage = hit["text"].strip() + (" …" if hit["truncated"] else "")
        say(indent(passage, "   "))
        _print_doubts(hit)
        for note in hit["notes"]:
            say(f"   {note}", "yellow")
        for later in hit.get("later", []):
            when = f" ({later['occurred_at'][:10]})" if later["occurred_at"] else ""
            say(f"   May be outdated by {later['label']}{when}: {later['text']}", "yellow")
        say(f"   {_source(hit)}\n", "dim")
    if not answer["results"]:
        say("Nothing was found.")


def verify(
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if any is doubted.")
    ] = False,
    confirm: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="First say that this record still holds. Repeatable."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the records that this checkout's code disagrees with."""
    for label in confirm or ():
        call_verb("prism_record", action="confirm", id=label)
    with open_client() as client:
        answer = anchors.verify(client, WorkingFolder.of_person())
    if as_json:
        print_json(answer)
    else:
        _print_verified(answer)
    if strict and answer["total"]:
        raise typer.Exit(1)


def _print_verified(answer: dict[str, Any]) -> None:
    for record in answer["items"]:
        headline = shorten(record["title"] or record["text"], 160, placeholder=" …")
        console.print(
            Text.assemble(plain(record["label"], "bold"), plain(f" {headline}")), soft_wrap=True
        )
        _print_doubts(record)
        console.print()
    say(f"Doubted: {answer['total']} of {answer['records']} records.")
    if answer["total"]:
        say(
            "Settle them under Doubts in `prism open`, or with --confirm LABEL if one holds.", "dim"
        )
    if answer["unchecked"]:
        notify(
            f"{answer['unchecked']} could not be checked here. Finish any rebase or bisection, "
            "and deepen a shallow clone with `git fetch --unshallow`."
        )


def _print_doubts(record: dict[str, Any]) -> None:
    for doubt in record.get("doubts", ()):
        say(f"   Doubt: {doubt['message']}", "yellow")


def given_text(words: list[str] | None) -> str:
    """The command's own words, or else standard input."""
    if words and words != ["-"]:
        return " ".join(words)
    if sys.stdin.isatty():
        notify("Type the note, then Ctrl-D on a line of its own.", "dim")
    content = sys.stdin.buffer.read(limits.RECORD_BYTES.maximum + 1)
    limits.RECORD_BYTES.check(len(content))
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").rstrip()
    except UnicodeDecodeError:
        raise InvalidError(
            "invalid_text",
            "Standard input is not UTF-8 text.",
            "Convert it to UTF-8, or import the file with `prism ingest`.",
        ) from None


def _fact_line(fact: dict[str, Any]) -> Text:
    """What holds, and after it what work in progress would change."""
    state, proposed = fact["state"], {}
    if "sealed_state" in fact:
        state, proposed = fact["sealed_state"], state["props"]
    props = state["props"] if state else {}
    changes = {key: value for key, value in proposed.items() if value != props.get(key)}
    since = f" (since {state['valid_from'][:10]})" if state and state["valid_from"] else ""
    return Text.assemble(
        plain(f"{fact['type']} {fact['name']}: ", "bold cyan"),
        plain(_listed(props) or "nothing is known for that time"),
        plain(since, "dim"),
        plain(f" [wip] {_listed(changes)}" if changes else "", _MARK_STYLES["wip"]),
    )


def _listed(props: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in props.items())


def _heading(position: int, hit: dict[str, Any]) -> Text:
    """The label carries the mark, as in "ADR-7 [historical]"."""
    label = plain(f"{position}. {hit['label']}", f"bold {_MARK_STYLES.get(hit['temporal'], '')}")
    return Text.assemble(label, plain(f" {hit['title']}" if hit["title"] else "", "bold"))


def _source(hit: dict[str, Any]) -> str:
    origin = hit["provenance"]
    dated = origin["occurred_at"] or origin["source_created_at"]
    when = dated[:10] if dated else f"stored {origin['created_at'][:10]}"
    where = origin["source_file"] or origin["author"]
    return " · ".join(filter(None, (where, when, hit["namespace"], hit["id"])))


def capture(
    text: Annotated[
        list[str] | None, typer.Argument(help="What to keep. Default: standard input.")
    ] = None,
    tags: TagsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Drop a thought in the inbox, to sort later. Needs no project and no running server."""
    answer = write_or_spool("prism_capture", text=given_text(text), tags=tags)
    if as_json:
        print_json(answer)
        return
    for warning in answer["warnings"]:
        notify(warning)
    if answer.get("spooled"):
        say(answer["message"])
    else:
        say(f"Captured in the inbox ({answer['id']}). `prism open` shows it.")


_MOST_SECONDS_TO_SETTLE = 20


def demo(as_json: JsonFlag = False) -> None:
    """Load a small invented project. It writes no file, and is safe to repeat."""
    loaded = call_verb("prism_demo")
    name, question = loaded["name"], loaded["question"]
    _await_reading(loaded["pid"])
    if as_json:
        print_json(loaded)
        return
    state = "is loaded" if loaded["created"] else "is already here"
    say(f"{name} ({loaded['pid']}), an invented ferry company's booking site, {state}. Try:")
    few = f"--pid {name} -n 3"
    for purpose, command in {
        "Review its facts, aliases and inbox, and see Gangway's timeline": "open",
        "Ask what is true now": f'recall "{question}" {few}',
        "Ask what was true then": f'recall "{question}" {few} --as-of {loaded["as_of"]}',
        "Find a decision, and the one that replaced it": f'recall "Redis seat holds" {few}',
    }.items():
        say(f"\n  # {purpose}", "dim")
        say(f"  prism {command}", "bold")
    say("\nWhen you are done with it, press Destroy on its page.")


def _await_reading(pid: str) -> None:
    """Its notes are read in the background, and that is what fills the queues."""
    poll(
        lambda: not call_verb("prism_status", pid=pid)["pending_index"],
        every=0.2,
        for_seconds=_MOST_SECONDS_TO_SETTLE,
    )


def call(
    verb: Annotated[str, typer.Argument(help="A verb, such as semantic_recall.")],
    arguments: Annotated[
        str, typer.Option("--json", metavar="OBJECT", help="Its arguments; - reads standard input.")
    ] = "{}",
) -> None:
    """Call any verb and print its JSON result."""
    parsed = _parse(sys.stdin.buffer.read() if arguments == "-" else arguments)
    with open_client() as client:
        print_json(dispatch(client, WorkingFolder.of_person(), verb, parsed))


def _parse(source: str | bytes) -> dict[str, Any]:
    hint = """Write one object, as in --json '{"query": "ports"}'."""
    try:
        parsed = json.loads(source)
    except RecursionError:
        raise limits.NESTING.error() from None
    except ValueError as error:
        raise InvalidError("invalid_json", f"--json is not JSON: {error}.", hint) from None
    if not isinstance(parsed, dict):
        raise InvalidError("invalid_arguments", "--json is not a JSON object.", hint)
    return parsed
