"""`prism conversations`, and the import of `prism ingest --conversations`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from prism_host.cli.commands.calling import call_verb, open_client, persons_connection
from prism_host.cli.commands.projects import clone
from prism_host.client.calls import send_or_spool
from prism_host.client.consent import Consent
from prism_host.local.calls import WorkingFolder
from prism_host.local.checkouts.copies import require_no_copy
from prism_host.local.checkouts.identity import look_up
from prism_host.local.locate import pid_of
from prism_host.local.previews import offer
from prism_host.local.progress import progress_bar
from prism_host.local.terminal import JsonFlag, PidOption, is_interactive, print_json, say
from prism_host.local.verbs.conversations import checkout_at, count_conversations, preview
from prism_host.protocol.errors import InvalidError

conversations = typer.Typer(
    help="See, stop or forget the conversations that are kept.", no_args_is_help=True
)


def import_conversations(
    folder: Path | None, pid: str | None, *, yes: bool, dry_run: bool, as_json: bool
) -> None:
    root, own = checkout_at(folder.expanduser().resolve() if folder else _here())
    with open_client() as client, progress_bar("Reading transcripts") as report:
        if pid and look_up(client, pid).pid != own:
            raise InvalidError(
                "invalid_arguments",
                f"The conversations in {root} are those of {own}.",
                "Leave out --pid, or run it in that project's checkout.",
            )
        require_no_copy(client, root, own)
        plan_id = preview(client, root, own, report)["plan_id"]

    def apply() -> dict[str, Any]:
        answer = call_verb("prism_import", action="apply", plan_id=plan_id, wait=0)
        _consent(own).note(is_given=True)
        return answer

    shown = call_verb("prism_import", action="show", plan_id=plan_id, limit=1000)
    offer(shown, apply, yes=yes, dry_run=dry_run, follow=True, as_json=as_json)


def offer_conversations(root: Path, *, may_ask: bool) -> None:
    """For `prism connect`. Nothing is sent anywhere unless the person says yes."""
    pid = pid_of(root)
    if pid and _consent(pid).is_given:
        return
    count = count_conversations(root)
    question = "Keep this project's conversations as they go on, with secrets masked?"
    purpose = "offers to keep this project's conversations"
    if count:
        say(f"Your editors hold {count:,} past conversation{'s' * (count != 1)} in {root}.")
        purpose = "previews them, and offers to keep new ones"
        question = "Import them and keep new ones, with secrets masked?"
    if not pid:
        question += " This registers the repository, as `prism clone .` does."
    if may_ask and typer.confirm(question):
        if not pid:
            clone(".")
        import_conversations(root, None, yes=True, dry_run=False, as_json=False)
    else:
        command = ("" if pid else "prism clone . && ") + "prism ingest --conversations"
        say(f"  {command}  # {purpose}")


@conversations.command()
def status(pid: PidOption = None, as_json: JsonFlag = False) -> None:
    """Say how many turns are kept, and whether new ones are."""
    answer = call_verb("prism_conversations", action="status", pid=pid or checkout_at(_here())[1])
    if as_json:
        return print_json(answer)
    new = "New ones are kept as they come."
    if not answer["following"]:
        new = "New ones are not kept: `prism ingest --conversations` starts that."
    return say(f"{answer['pid']} has {_turns(answer['turns'])} of conversations. {new}")


@conversations.command()
def stop(pid: PidOption = None) -> None:
    """Keep no more of this project's conversations, on any machine. Those that are kept stay."""
    pid = pid or checkout_at(_here())[1]
    answer = send_or_spool(
        persons_connection(), "prism_conversations", {"action": "stop", "pid": pid}
    )
    _consent(answer["pid"]).note(is_given=False)
    say(f"New conversations in {answer['pid']} are no longer kept.")
    if answer.get("spooled"):
        say("The server is away. Other machines will stop once it has been told.", "dim")


@conversations.command()
def forget(
    conversation: Annotated[
        str | None, typer.Argument(help="The label of one of its turns, or its thread.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="From this day on.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Up to this day's end.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="All of this project's.")] = False,
    pid: PidOption = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Erase a conversation, a period or all of them, for good. No import brings them back."""
    if everything == bool(conversation or since or until):
        raise InvalidError(
            "invalid_arguments",
            "Say either what to forget, or --all.",
            "Name a turn, such as CONVERSATION-12, or give a period with --since and --until.",
        )
    call = partial(
        call_verb,
        "prism_conversations",
        action="forget",
        pid=pid or checkout_at(_here())[1],
        conversation=conversation,
        since=since,
        until=until,
        everything=everything,
    )
    if not yes:
        question = f"Forget {_turns(call(dry_run=True)['turns'])} for good?"
        if as_json or not is_interactive():
            raise InvalidError("confirmation_required", question, "Run it again with --yes.")
        typer.confirm(question, abort=True)
    answer = call(wait=0)
    return print_json(answer) if as_json else say(f"Forgot {_turns(answer['forgotten'])}.")


def _here() -> Path:
    return WorkingFolder.of_person().path


def _consent(pid: str) -> Consent:
    return Consent(persons_connection().config, pid)


def _turns(count: int) -> str:
    return f"{count:,} turn{'s' * (count != 1)}"
