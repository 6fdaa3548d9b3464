"""From a transcript's messages to the turns that are kept: sifted, masked and given keys."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from prism_host.local.transcripts.files import Message, Transcript
from prism_host.local.transcripts.finding import ProjectFolders
from prism_host.local.transcripts.formats import read_messages
from prism_host.protocol.anchors import CheckoutPath
from prism_host.protocol.conversations import (
    LONGEST_TURN,
    MOST_FILES,
    MOST_TURNS_A_CALL,
    Speaker,
    Turn,
)
from prism_host.protocol.hashing import digest
from prism_host.protocol.masking import mask_secrets
from prism_host.protocol.text import plain

_PRIVATE = re.compile(r"<(/?)\s*(private)(?:\s[^<>]{0,200})?>", re.IGNORECASE)
_INJECTED = re.compile(
    r"<(/?)(system[-_]reminder|task-notification|teammate-message|ide_\w+|prism-notes"
    r"|(?:local-)?command-\w+|bash-(?:input|stdout|stderr)|[\w-]+-hook|state_snapshot"
    r"|(?:session|hook|environment)_context|user_(?:instructions|info|shell_command)"
    r"|recommended_plugins|turn_aborted|subagent_notification|attached_files|additional_data"
    r"|think(?:ing)?)(?:\s[^<>]{0,200})?>"
)
_INJECTED_WHOLE = (
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
    "# AGENTS.md instructions for",
)
_FILLERS = frozenset(
    re.findall(
        r"\S+",
        "ok okay k kk yes yep yeah yup y no nope n sure thanks thank thx ty you you're are very "
        "much a lot please pls go on ahead continue proceed do it that this that's is looks sounds "
        "good great nice perfect cool fine done all right alright lgtm got understood welcome hi "
        "hello hey next again try retry keep going and now agreed awesome problem will to me hmm "
        "acknowledged continuing running",
    )
)
_MOST_FILLERS = 6
# "Let me look at the tests" says nothing that the next message does not.
_ANNOUNCES_A_LOOK = re.compile(
    r"(?:(?:ok|okay|good|great|now|first|next)\W+)*(?:let me|let's|i'll|i will|i'm going to) "
    r"(?:(?:now|first|also|quickly|start by) )*"
    r"(?:check|look|take a look|read|search|see|run|find|examin|explor|inspect|list|open|verify)"
    r"(?:(?!because|since|so that|[.!?:;]\s).){0,100}"
)
# Claude Code makes its worktrees inside the checkout, and removes them when it is done.
_REMOVED_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+/")
_MOST_READ_FILES = 5
_LONGEST_EXCHANGE = 100
_CHARACTERS_A_CALL = 1_000_000
_CUT = "\n\n[…]\n\n"
_checkout_path = TypeAdapter(CheckoutPath)


@dataclass
class _Exchange:
    """A prompt and the answers to it."""

    # The top of the checkout in which it took place. None if that is no part of the project.
    top: Path | None
    said: list[tuple[str, Message, str]] = field(default_factory=list)
    edited: dict[str, None] = field(default_factory=dict)
    read: dict[str, None] = field(default_factory=dict)

    def note_files(self, message: Message, folder: Path, project: ProjectFolders) -> None:
        for found, names in ((self.edited, message.edited), (self.read, message.read)):
            for name in names if len(found) < MOST_FILES else ():
                with suppress(OSError, ValueError):
                    path = Path(os.path.realpath(folder / name))
                    if top := project.top_of(path.parent):
                        inside = _REMOVED_WORKTREE.sub("", path.relative_to(top).as_posix())
                        found[_checkout_path.validate_python(_clean(inside))] = None

    def turns(self, transcript: Transcript) -> list[Turn]:
        files = tuple(self.edited)[:MOST_FILES] or tuple(self.read)[:_MOST_READ_FILES]
        return [
            Turn(
                key=key,
                editor=transcript.editor,
                session=transcript.session,
                speaker=message.speaker,
                text=text,
                at=message.at,
                branch=_branch(message.branch),
                files=files,
            )
            for key, message, text in self.said
        ]


def read_exchanges(
    transcript: Transcript, project: ProjectFolders, closing: Message | None = None
) -> Iterator[list[Turn]]:
    """The turns of each exchange. `closing` is a last answer that the file may not hold yet."""
    exchange, key = _Exchange(project.top_of(transcript.folder)), ""
    for message in _ending_with(read_messages(transcript), closing):
        folder = Path(message.folder or transcript.folder)
        text = _own_words(message.speaker, message.text)
        is_prompt = message.speaker == "person" and bool(text)
        if is_prompt or len(exchange.said) == _LONGEST_EXCHANGE:
            if exchange.said:
                yield exchange.turns(transcript)
            exchange = _Exchange(project.top_of(folder) if is_prompt else exchange.top)
        if exchange.top:
            exchange.note_files(message, folder, project)
            if _has_content(message.speaker, text):
                text = _shortened(_clean(_shortened(text, 4 * LONGEST_TURN)), LONGEST_TURN)
                key = _key(transcript, message, text, previous=key)
                exchange.said.append((key, message, text))
    if exchange.said:
        yield exchange.turns(transcript)


def in_calls(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    """As many at a time as one call should carry."""
    batch, characters = [], 0
    for turn in turns:
        batch.append(turn)
        characters += len(turn.text)
        if len(batch) == MOST_TURNS_A_CALL or characters > _CHARACTERS_A_CALL:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _ending_with(messages: Iterable[Message], closing: Message | None) -> Iterator[Message]:
    answers: deque[str] = deque(maxlen=1)
    for message in messages:
        if text := message.text.strip():
            answers.append(text if message.speaker == "agent" else "")
        yield message
    # An editor may report all of an exchange's answers as one text.
    if closing and not any(each and closing.text.strip().endswith(each) for each in answers):
        yield closing


def _key(transcript: Transcript, message: Message, text: str, *, previous: str) -> str:
    """A copy keeps its time, but not in Codex. Without one, what came before tells turns apart."""
    has_own_time = message.at and transcript.editor != "codex"
    return digest(str(message.at) if has_own_time else previous, message.speaker, text)[:32]


def _own_words(speaker: Speaker, text: str) -> str:
    text = _without(_INJECTED, text, unclosed_runs_on=False)
    text = _without(_PRIVATE, text, unclosed_runs_on=True)
    if speaker == "person":
        # Cursor, Codex in an IDE, and Gemini put what was typed inside or beside other text.
        if "<user_query>" in text:
            text = text.partition("<user_query>")[2].partition("</user_query>")[0]
        text = text.rpartition("## My request for Codex:")[2]
        text = text.partition("--- Content from referenced files ---")[0]
    text = plain(text)
    return "" if text.startswith(_INJECTED_WHOLE) else text


def _without(tags: re.Pattern[str], text: str, *, unclosed_runs_on: bool) -> str:
    """The text without these tags and all that they enclose."""
    found = list(tags.finditer(text))
    last_closing = {tag[2].lower(): tag.start() for tag in found if tag[1]}
    pieces, position, name, depth = [], 0, "", 0
    for tag in found:
        if depth and tag[2].lower() == name:
            depth += -1 if tag[1] else 1
            position = tag.end()
        elif not depth and not tag[1]:
            name = tag[2].lower()
            if unclosed_runs_on or last_closing.get(name, 0) > tag.start():
                pieces.append(text[position : tag.start()])
                depth = 1
    return "".join(pieces) + ("" if depth else text[position:])


def _has_content(speaker: Speaker, text: str) -> bool:
    if len(text) > 200:
        return True
    lowered = text.lower().replace("\u2019", "'")
    words = re.findall(r"[^\W_][\w']*", lowered)
    if len(words) <= _MOST_FILLERS and _FILLERS.issuperset(words):
        return False
    if speaker == "agent":
        return not _ANNOUNCES_A_LOOK.fullmatch(lowered)
    # A command such as /clear, or the number of a choice.
    return not re.fullmatch(r"/[\w:-]+|\w\W?", text)


def _clean(text: str) -> str:
    """PostgreSQL stores neither NUL nor half of a surrogate pair."""
    return mask_secrets(text.replace("\0", "\ufffd").encode(errors="replace").decode())[0]


def _shortened(text: str, most: int) -> str:
    """A pasted log has its question at one end."""
    half = (most - len(_CUT)) // 2
    return text if len(text) <= most else text[:half] + _CUT + text[-half:]


def _branch(name: str) -> str:
    return "" if name in ("", "HEAD") else _clean(" ".join(name.split()))[:200]
