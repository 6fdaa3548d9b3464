"""Previewing a project's past conversations, on the machine that has their transcripts."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from prism_host.local.calls import Server
from prism_host.local.locate import find_root, pid_of
from prism_host.local.transcripts.files import Transcript
from prism_host.local.transcripts.finding import ProjectFolders, find_transcripts, glance_at
from prism_host.local.transcripts.formats import read_messages
from prism_host.local.transcripts.turns import in_calls, read_exchanges
from prism_host.protocol.conversations import Turn
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.snapshots import spell

_MOST_SKIPPED = 1000
_MOST_LOOKED_AT = 20


def checkout_at(folder: Path) -> tuple[Path, str]:
    """Its top, and its project's PID."""
    if (root := find_root(folder)) and (pid := pid_of(root)):
        return root, pid
    raise InvalidError(
        "not_a_checkout",
        f"{folder} is in no project's folder.",
        "Run it in a project's checkout. `prism clone .` makes a folder one.",
    )


def count_conversations(root: Path) -> int:
    project = ProjectFolders(root)
    transcripts = map(glance_at, find_transcripts(project))
    return sum(any(read_exchanges(each, project)) for each in transcripts)


def reading_problems(root: Path) -> Iterator[str]:
    """What is not understood in the first lines of each editor's newest transcripts."""
    looked_at: Counter[str] = Counter()
    for transcript in map(glance_at, reversed(find_transcripts(ProjectFolders(root)))):
        looked_at[transcript.editor] += 1
        if looked_at[transcript.editor] <= _MOST_LOOKED_AT:
            deque(read_messages(transcript), maxlen=0)
            if transcript.problem:
                yield f"{transcript.path}: {transcript.problem}"


def preview(
    server: Server, root: Path, pid: str, report: Callable[[int, int], None]
) -> dict[str, Any]:
    """Send the turns to a new plan a batch at a time, so that no transcript is held whole."""
    project = ProjectFolders(root)
    transcripts = find_transcripts(project)
    call: dict[str, Any] = {"action": "preview", "pid": pid}
    for batch in in_calls(_turns_of(transcripts, project, report)):
        answer = server.call("prism_conversations", call | {"turns": as_json(batch)})
        call["plan_id"] = answer["plan_id"]
    skipped = [
        {"path": f"{each.editor}/{spell(Path(each.path.name))}", "reason": each.problem}
        for each in transcripts
        if each.problem
    ]
    return server.call("prism_conversations", call | {"skipped": skipped[-_MOST_SKIPPED:]})


def as_json(turns: Sequence[Turn]) -> list[dict[str, Any]]:
    return [turn.model_dump(mode="json", exclude_defaults=True) for turn in turns]


def _turns_of(
    transcripts: Sequence[Transcript], project: ProjectFolders, report: Callable[[int, int], None]
) -> Iterator[Turn]:
    for done, transcript in enumerate(transcripts):
        report(done, len(transcripts))
        yield from chain.from_iterable(read_exchanges(transcript, project))
