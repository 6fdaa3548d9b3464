"""Keeping a conversation's finished exchanges, in a process that `prism hook stop` leaves behind.

The server knows whether a person has said yes for a project. Its last answer is noted on this
machine, so that turns can wait in the spool while it is away.
"""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from prism_host.client.calls import send_or_spool
from prism_host.client.connection import Connection
from prism_host.client.consent import Consent
from prism_host.client.spool import PATIENCE_SECONDS
from prism_host.local.checkouts.copies import require_no_copy
from prism_host.local.code.records import anchor_written
from prism_host.local.git import read_head
from prism_host.local.home import Home, ServerConfig
from prism_host.local.transcripts.files import Message, Transcript
from prism_host.local.transcripts.finding import ProjectFolders
from prism_host.local.transcripts.turns import in_calls, read_exchanges
from prism_host.local.verbs.conversations import as_json
from prism_host.protocol.conversations import Turn
from prism_host.protocol.errors import PrismError
from prism_host.protocol.hashing import path_key

# An editor may write its last lines a moment after it has run the hook.
_QUIET_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 3
_SECONDS_FOR_CODE = 2
# A turn that is older may be about other code than the checkout now holds.
_JUST_SAID = timedelta(minutes=10)
_NOTES_KEPT = timedelta(days=30)


def capture(connection: Connection, pid: str, transcript: Transcript, last_answer: str) -> None:
    """Send what this machine has not yet sent of the transcript. `prism doctor` shows a failure."""
    consent = Consent(connection.config, pid)
    sent_file = consent.folder / "sent" / path_key(transcript.path, 32)
    trouble = "keeping it failed"
    try:
        require_no_copy(connection, connection.folder, pid)
        if not consent.ask(connection):
            return
        sent_file.parent.mkdir(exist_ok=True)
        with FileLock(consent.folder / "capture.lock"), sent_file.open("a+") as notes:
            notes.seek(0)
            unsent = _unsent(connection.folder, transcript, last_answer, set(notes.read().split()))
            for batch in in_calls(unsent):
                arguments = {"action": "keep", "pid": pid, "turns": as_json(batch)}
                if send_or_spool(connection, "prism_conversations", arguments).get("following", 1):
                    notes.writelines(f"{turn.key}\n" for turn in batch)
        trouble = transcript.problem
    except PrismError as error:
        trouble = error.message
    finally:
        consent.note_trouble(transcript.editor, trouble and f"{transcript.path}: {trouble}")
    for old in sent_file.parent.glob("*"):
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - _NOTES_KEPT.total_seconds():
                old.unlink()


def _unsent(root: Path, transcript: Transcript, last_answer: str, sent: set[str]) -> Iterator[Turn]:
    now = datetime.now(UTC)
    closing = Message("agent", last_answer, now) if last_answer else None
    last: list[Turn] = []
    for exchange in read_exchanges(transcript, ProjectFolders(root), closing):
        yield from last
        last = [turn for turn in exchange if turn.key not in sent]
    # The last exchange has just ended here, so its time and its branch are known in any format.
    branch = read_head(root).branch or ""
    for turn in last:
        found = {"at": turn.at or now, "branch": turn.branch or branch[:200]}
        if now - (turn.at or now) < _JUST_SAID:
            anchoring = anchor_written(root, _SECONDS_FOR_CODE, None, turn.text, is_todo=False)
            yield turn.model_copy(update=found | {"anchoring": anchoring})
        else:
            yield turn


def _wait_until_quiet(path: Path) -> None:
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    with suppress(OSError):
        while time.monotonic() < deadline and time.time() - path.stat().st_mtime < _QUIET_SECONDS:
            time.sleep(0.1)


def main() -> None:
    """What the hook knows comes on standard input, since other users can read arguments."""
    told = json.load(sys.stdin.buffer)
    config = ServerConfig.from_environment(Home.from_environment())
    connection = Connection(config, Path(told["root"]), told["client"], timeout=PATIENCE_SECONDS)
    transcript = Transcript(told["editor"], Path(told["transcript"]), Path(told["folder"]))
    _wait_until_quiet(transcript.path)
    capture(connection, told["pid"], transcript, told["last_answer"])


if __name__ == "__main__":
    main()
