"""`prism hook prompt` and `tool`: the records that bear on what the user typed, or on a file."""

from __future__ import annotations

import os
import time

from prism_host.cli.hooks import checking, ledger, notes
from prism_host.cli.hooks.shortcut import Shortcut

TYPE_CHECKING = False
if TYPE_CHECKING:
    from prism_host.cli.hooks.events import Event, Json, Reply
    from prism_host.local.calls import Server

MOST_CHARACTERS = {"prompt": 1500, "tool": 500}

_HEADINGS = {"prompt": "Stored notes that may bear on this.", "tool": "Stored notes on this file."}
# Of a longer prompt, the server gets this much of each end. The question is seldom in the middle.
_PROMPT_END = 10_000
# No more than these could fit, and each costs time to check.
_MOST_RECORDS = 6
_PAUSE_SECONDS = 20


def recall(event: Event, reply: Reply) -> None:
    if not event.is_heard or not (event.files() if event.hook == "tool" else event.text("prompt")):
        return
    if shortcut := Shortcut.find(event):
        if not shortcut.pid:
            return
        try:
            reply.server = (shortcut.send, shortcut.pid)
            _ask(event, reply, shortcut, shortcut.checkout, shortcut.pid)
            return
        except Exception:
            Shortcut.discard(event)
    from prism_host.cli.hooks import connecting

    if project := connecting.find_project(event):
        root, pid = project
        connection = connecting.connect(event, root, pid)
        reply.server = (connection.call, pid)
        _ask(event, reply, connection, connecting.describe(root), pid)
        connecting.leave_shortcut(event, connection, pid)


def _ask(event: Event, reply: Reply, server: Server, checkout: Json, pid: str) -> None:
    conversation = ledger.Conversation(event.conversation)
    question = _question(event, checkout["root"]) | {"pid": pid}
    if question.get("paths") == []:
        return
    given = conversation.given()
    found = _call_unless_paused(event, server, question)
    records = [each for each in found if each["id"] not in given][:_MOST_RECORDS]

    def offer(records: list[Json]) -> None:
        certain = [dict(each) for each in records if not each.get("is_unanchored")]
        heading, most = _HEADINGS[event.hook], MOST_CHARACTERS[event.hook]
        reply.compose = lambda: notes.compose(heading, certain, most, conversation)

    # With their last known doubts, in case the checkout takes too long to tell.
    offer(records)
    if due := [each for each in records if checking.is_due(each, checkout)]:
        checking.check(server, checkout, due, reply.seconds_left / 2)
        offer(records)
    if any(each.get("is_unanchored") for each in records):
        # The check has anchored them, perhaps to another file of the same name.
        found = server.call("prism_hook", question)["results"]
        anchored = {each["id"] for each in found if not each.get("is_unanchored")}
        offer([each | {"is_unanchored": False} for each in records if each["id"] in anchored])


def _question(event: Event, root: str) -> Json:
    if event.hook == "tool":
        top = os.path.join(root, "")
        inside = [path.removeprefix(top) for path in event.files() if path.startswith(top)]
        return {"action": "file", "paths": [_storable(p.replace(os.sep, "/")) for p in inside]}
    prompt = event.text("prompt")
    if len(prompt) > 2 * _PROMPT_END:
        prompt = f"{prompt[:_PROMPT_END]}\n{prompt[-_PROMPT_END:]}"
    return {"action": "prompt", "prompt": _storable(prompt), "conversation": event.conversation}


def _storable(text: str) -> str:
    return text.replace("\0", " ").encode(errors="replace").decode()


def _call_unless_paused(event: Event, server: Server, question: Json) -> list[Json]:
    """A server that hangs would hold up every file that is read, so it is left alone a while."""
    unanswered, address = ledger.path_to("unanswered"), os.environ.get("PRISM_URL", "")
    if event.hook == "tool":
        waited = time.time() - (ledger.written_at(unanswered) or 0)
        trouble = ledger.last_run(event.editor, "tool")[2]
        if waited < _PAUSE_SECONDS and trouble and ledger.read(unanswered) == address:
            raise TimeoutError
        ledger.write(unanswered, address)
    try:
        return list(server.call("prism_hook", question)["results"])
    finally:
        ledger.remove(unanswered)
