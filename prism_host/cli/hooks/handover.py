"""`prism hook start` and `stop`: the briefing, given once, and the checkpoint for the next one."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from prism_host.cli.hooks import connecting, ledger, notes
from prism_host.cli.hooks.events import Event, Reply
from prism_host.local.calls import WorkingFolder
from prism_host.local.checkouts.copies import require_no_copy
from prism_host.local.home import Home, ServerConfig, org_rules
from prism_host.protocol.errors import PrismError
from prism_host.protocol.hashing import digest

Json = dict[str, Any]

_HEADING = "Prism's briefing, so you need not call prism_start. It quotes stored notes."
_STALE_HEADING = "An old briefing; try prism_start for a new one. It quotes stored notes."
_ALREADY_GIVEN = (
    "A hook has given this conversation its briefing, so only what is new is here. "
    "If you lack it, call again with full=true."
)
# These say whom a briefing is for, and are no news.
_ALWAYS_SAID = ("pid", "name", "project_dir", "identity", "needs_identity")
# Between an editor and its hook there may be a shell or two.
_ANCESTORS = 3


def run(event: Event, reply: Reply) -> None:
    if project := connecting.find_project(event):
        config = ServerConfig.from_environment(Home.from_environment())
        with _only_once(config, event) as is_first:
            if is_first and event.hook == "start":
                _brief(config, event, reply, *project)
            elif is_first:
                from prism_host.cli.hooks import capture

                capture.start(event, *project)
                _checkpoint(event, *project)


def without_what_was_given(briefing: Json) -> Json:
    """For a bridge's `prism_start`."""
    given = given_in_this_editor(briefing["pid"] or "")
    news = _news(briefing, lambda key: key not in given)
    return briefing if news == briefing else news | {"already_given": _ALREADY_GIVEN}


def given_in_this_editor(pid: str) -> set[str]:
    """To its newest conversation. A bridge is told none, but has the same parent as the hooks."""
    import psutil

    note = _note_for(os.getppid(), pid)
    noted_at = ledger.written_at(note)
    with suppress(psutil.Error):
        # An older note is about another process that had this id. A birth is known to a second.
        if noted_at and psutil.Process(os.getppid()).create_time() < noted_at + 1:
            return ledger.Conversation(ledger.read(note)).given()
    return set()


@contextmanager
def _only_once(config: ServerConfig, event: Event) -> Iterator[bool]:
    """False while another process handles this event for the same server.

    A person's settings and a project's may both name a hook, and Cursor runs Claude Code's too.
    """
    from filelock import FileLock

    session = event.conversation or os.getpid()
    key = digest(ascii((event.hook, session, config.home.path, config.key)))[:32]
    path = Path(tempfile.gettempdir(), f"prism-hook-{key}.lock")
    lock = FileLock(path, blocking=False)
    try:
        lock.acquire()
    except TimeoutError:
        yield False
        return
    try:
        yield True
    finally:
        with suppress(OSError):
            path.unlink()
        lock.release()


def _brief(config: ServerConfig, event: Event, reply: Reply, root: Path, pid: str) -> None:
    from prism_host.client.briefings import Briefings

    def offer(briefing: Json | None) -> None:
        reply.compose = lambda: _compose(event, briefing) if briefing else ("", [])

    # The kept one stands in, unless a new one arrives in time.
    offer(Briefings(config).last(pid))
    _tell_bridges(event, pid)

    connection = connecting.connection_to(event, root)
    # An editor that is starting keeps the machine busy, so the server's own part comes first.
    # It lacks only what this checkout could add, which takes several times as long to find.
    with suppress(PrismError):
        require_no_copy(connection, root, pid)
        request = {"pid": pid, "project_dir": str(root), "org_rules": org_rules()}
        offer(connection.call("prism_briefing", request))
        reply.server = (connection.call, pid)
        connecting.leave_shortcut(event, connection, pid)

    from prism_host.client.calls import call_or_spool

    folder = WorkingFolder(root, confined=True, seconds_for_code=reply.seconds_left / 4)
    try:
        briefing = call_or_spool(connection, folder, "prism_start", {"pid": pid})
    except PrismError:
        offer(None)
        raise
    offer(briefing if briefing["pid"] else None)
    ledger.remove_old()


def _compose(event: Event, briefing: Json) -> tuple[str, list[str]]:
    conversation = ledger.Conversation(event.conversation)
    is_repeat = any(key.startswith("briefing-") for key in conversation.given())
    if is_repeat and briefing.get("stale"):
        return "", []
    # The agent's name comes from its own prism_start, and the bridge may know it already.
    news = _news(briefing, conversation.claim) | {"needs_identity": None}
    shown = {name: part for name, part in news.items() if part}
    if is_repeat and not shown.keys() - _ALWAYS_SAID:
        return "", []
    records = [each for part in shown.values() for each in _items(part) if _is_record(each)]
    for record in records:
        # Of one that was cut short, a later hook may still give the passage that matters.
        if not str(record.get("text", "")).endswith(("...", "…")):
            conversation.claim(record["id"])
    spelled = json.dumps(shown, ensure_ascii=False, separators=(",", ":"))
    body = "".join(_escaped(character) for character in spelled)
    heading = _STALE_HEADING if briefing.get("stale") else _HEADING
    return notes.framed(heading, body), list(dict.fromkeys(each["id"] for each in records))


def _escaped(character: str) -> str:
    """JSON can spell any character another way, so no tag and nothing invisible need stay."""
    if character in "<\uff1c\ufe64":
        return f"\\u{ord(character):04x}"
    return character if character.isprintable() else json.dumps(character)[1:-1]


def _news(briefing: Json, is_new: Callable[[str], bool]) -> Json:
    """The briefing in its usual shape, with only the parts and the list items that are new."""

    def new_in(name: str, part: Any) -> Any:
        if name in _ALWAYS_SAID or not part:
            return part
        keyed = [(digest(name, json.dumps(each, sort_keys=True)), each) for each in _items(part)]
        new = [each for key, each in keyed if is_new(f"briefing-{key[:16]}")]
        return new if isinstance(part, list) else (part if new else None)

    return {name: new_in(name, part) for name, part in briefing.items()}


def _items(part: Any) -> list[Any]:
    return part if isinstance(part, list) else [part]


def _is_record(item: Any) -> bool:
    return isinstance(item, dict) and "id" in item


def _tell_bridges(event: Event, pid: str) -> None:
    """Leave the conversation's name under each process that may be the editor."""
    import psutil

    with suppress(psutil.Error, OSError):
        for process in psutil.Process().parents()[:_ANCESTORS] if event.conversation else ():
            ledger.write(_note_for(process.pid, pid), event.conversation)


def _note_for(process_id: int, pid: str) -> str:
    return ledger.path_to("briefed", f"{process_id}.{pid}")


def _checkpoint(event: Event, root: Path, pid: str) -> None:
    from prism_host.client.calls import catch_up
    from prism_host.local.checkouts.repository import is_repository
    from prism_host.local.verbs.briefing import describe_work

    if is_repository(root):
        connection = connecting.connect(event, root, pid)
        # A wrap that waits in the spool may cover this work.
        catch_up(connection)
        connection.call("prism_checkpoint", {"pid": pid} | describe_work(root))
