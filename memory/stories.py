"""The records and conversations behind a file or folder."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from operator import or_
from uuid import UUID

from django.db.models import Case, Q, When
from django.db.models.functions import Length
from django.utils.text import Truncator

from memory.anchors import anchored_names
from memory.models import Kind, Record, RecordQuerySet
from prism_host.protocol.stories import PathName
from projects.models import Project

_MOST_READ = 2000
_CHARACTERS = 300
_SHORT_TEXT = 2000


@dataclass
class Entry:
    """A record, or the turn that opens an exchange and the last answer to it."""

    record: Record
    # What it calls the path, or the things in it.
    names: list[str]
    answer: Record | None = None

    @property
    def passage(self) -> str:
        """From its start or, if it names the path only further on, from that sentence."""
        text = self.record.text
        place = min((text.find(name) for name in self.names if name in text), default=0)
        if place < _CHARACTERS or self.record.is_talk:
            return shortened(text)
        start = max(text.rfind(". ", 0, place) + 1, text.rfind("\n", 0, place))
        return "\u2026 " + shortened(text[max(start, place - _CHARACTERS // 2) :])


def shortened(text: str) -> str:
    return Truncator(" ".join(text[: 10 * _CHARACTERS].split())).chars(_CHARACTERS)


def unanchored(project: Project, names: Sequence[PathName]) -> RecordQuerySet:
    """Any may be about the path, by a name in its code.

    Short ones come first, and of those the ones that name the file: a long one can use up all the
    time that a call has for anchoring.
    """
    endings = {each.path.rpartition("/")[2] for each in names}
    records = _records_of(project).deliberate().filter(anchors__anchoring__isnull=True)
    records = records.alias(length=Length("text")).select_related("anchors")
    names_it = When(reduce(or_, map(_holding, endings)), length__lt=_SHORT_TEXT, then=0)
    return records.order_by(Case(names_it, default=1), "length", "-id")


def entries_about(
    project: Project, names: Sequence[PathName], also: Collection[UUID] = ()
) -> list[Entry]:
    """Newest first, and last those without a date. What no longer holds is part of the story."""
    near = reduce(or_, (_may_concern(each.path) for each in names), Q(id__in=also))
    records = _records_of(project).filter(near).select_related("anchors")
    about = [
        Entry(record, found)
        for some in (records.deliberate(), records.filter(kind=Kind.CONVERSATION))
        for record in some[:_MOST_READ]
        if (found := _names_in(record, names)) or record.id in also
    ]
    entries = [each for each in about if not each.record.is_talk]
    entries += _exchanges([each for each in about if each.record.is_talk])
    return sorted(entries, key=lambda each: _order(each.record), reverse=True)


def foremost(entries: Sequence[Entry], limit: int) -> list[Entry]:
    """The newest. Talk is far more plentiful, so it may push out only half of the records."""
    talk = [each for each in entries if each.record.is_talk]
    records = [each for each in entries if not each.record.is_talk]
    records = records[: limit - min(len(talk), limit // 2)]
    chosen = {each.record.id for each in (*records, *talk[: limit - len(records)])}
    return [each for each in entries if each.record.id in chosen]


def _records_of(project: Project) -> RecordQuerySet:
    return Record.objects.filter(namespace=project.namespace).listed()


def _holding(words: str) -> Q:
    return Q(text__contains=words) | Q(title__contains=words)


def _may_concern(path: str) -> Q:
    """Wider than `_names_in`, since no index finds what lies in a folder."""
    opening = json.dumps(path, ensure_ascii=False).removesuffix('"')
    return _holding(path) | Q(anchors__anchoring__icontains=opening) | Q(files__icontains=path)


def _names_in(record: Record, names: Sequence[PathName]) -> list[str]:
    """How the record speaks of the path, if it does: by an anchor, or by writing it out."""
    moment = record.happened_at
    own = [each for each in names if each.covers(each.path, moment)]
    found = anchored_names(record, [each.path for each in own])
    for each in own:
        is_touched = any(each.covers(file, moment) for file in record.files)
        if is_touched or _is_written_out(each.path, f"{record.title}\n{record.text}"):
            found.append(each.path)
    return found


def _is_written_out(path: str, text: str) -> bool:
    """A file that was only planned has no anchor. A folder called `store` needs its slash."""
    ending = r"(?![\w-]|\.\w)" if "/" in path or "." in path else "/"
    return path in text and bool(re.search(rf"(?<![\w./-])(?:\./)?{re.escape(path)}{ending}", text))


def _exchanges(turns: Sequence[Entry]) -> list[Entry]:
    """The turns of one exchange follow the person's, and share their files."""
    entries: list[Entry] = []
    for entry in sorted(turns, key=lambda each: (each.record.thread, each.record.number)):
        turn, opening = entry.record, entries[-1].record if entries else None
        is_same = opening and (opening.thread, opening.files) == (turn.thread, turn.files)
        if is_same and turn.files and turn.speaker == "agent":
            entries[-1].answer = turn
        else:
            entries.append(entry)
    return entries


def _order(record: Record) -> tuple[bool, datetime, int]:
    return record.happened_at is not None, record.happened_at or record.created_at, record.number
