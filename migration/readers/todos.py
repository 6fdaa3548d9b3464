"""A task list: a todo for each checkbox, unless the todo above it already stands for it."""

import re

from memory.models import Kind
from memory.statuses import IN_FORCE, Status, status_named
from migration.readers.dates import find_date
from migration.readers.drafts import Dated, Draft
from migration.readers.outline import Outline, says_nothing
from prism_host.protocol.statuses import Priority

_BOX = re.compile(
    r"(?P<struck>~~)?(?:\[ *+(?P<mark>[^\]\s]?)\ufe0f? *\](?![(\[:])|(?P<sign>[☐☑☒])\ufe0f?)\s*"
)
# With a Cyrillic x and a multiplication sign, which look like an x.
_TICKS = set("x\u0445\u00d7✓✔✅√☑☒")
_CROSSES = set("-~✗✘❌")
_STRUCK = re.compile(r"[*_]*(?:~~(?:(?!~~).)+~~|<(s|del)>.+?</\1>)[*_]*(?P<remark>.*)", re.DOTALL)
_SUBTASK = re.compile(r"(?=\n[ \t]*(?:[-*+]|\d+[.)]) \[[^\]\n]{0,3}\])")
_TAG = r"#(?:status|priority|source|agent)/[\w/.:-]*\w"
_COMPLETED = r"@completed\(([^()\n]*)\)"
_MARK = rf"(?:{_TAG}|{_COMPLETED})"
_MARKS = re.compile(rf"(?<!\s)[ \t]*(?:`[ ,]*(?:{_MARK}[ ,]*)+`|{_MARK})", re.IGNORECASE)


def read_todos(outline: Outline, warnings: list[str]) -> list[Draft]:
    drafts = []
    # The checkboxes above this one, each with where it ends and whether it is still to do.
    parents: list[tuple[int, bool]] = []
    for bullet in (bullet for section in outline.sections for bullet in section.bullets):
        if not (box := _BOX.match(bullet.text)):
            continue
        mark = (box["mark"] or box["sign"] or "").lower()
        draft = _read_todo(mark, (box["struck"] or "") + bullet.text[box.end() :], warnings)
        if says_nothing(draft.text):
            continue
        parents = [(end, is_open) for end, is_open in parents if bullet.start < end]
        is_open = draft.status in IN_FORCE
        # A subtask is part of its parent's text, where nobody would look once that is finished.
        if not parents or (is_open and not any(is_open for _, is_open in parents)):
            drafts.append(draft)
        parents.append((bullet.end, is_open))
    return drafts


def _read_todo(mark: str, text: str, warnings: list[str]) -> Draft:
    # A subtask's tags are its own.
    own, *subtasks = _SUBTASK.split(text, maxsplit=1)
    tags = list(dict.fromkeys(tag[1:].lower() for tag in re.findall(_TAG, own, re.IGNORECASE)))
    priorities = [tag.removeprefix("priority/") for tag in tags]
    completed = re.search(_COMPLETED, own, re.IGNORECASE)
    moment = find_date(completed[1], warnings) if completed else None
    own = _MARKS.sub("", own)
    tagged = [tag.split("/")[1] for tag in tags if tag.startswith("status/")]
    return Draft(
        Kind.TODO,
        text=(own + "".join(subtasks)).strip(),
        status=_status(mark, tagged, own.strip()),
        priority=next((each for each in priorities if each in list(Priority)), Priority.NORMAL),
        tags=tags,
        date=Dated(moment, "entry") if moment else None,
        is_entry=True,
    )


def _status(mark: str, tagged: list[str], text: str) -> Status:
    if mark in _TICKS or "done" in tagged:
        return Status.DONE
    if mark in _CROSSES or "killed" in tagged:
        return Status.DROPPED
    if struck := _STRUCK.match(text):
        remark = struck["remark"].partition("\n")[0].strip()
        named = status_named(Kind.TODO, remark)
        # "~~Monday~~ Tuesday: deploy" is a correction, and still to do.
        if named or not remark[:1].isalnum():
            return Status.DONE if named == Status.DONE else Status.DROPPED
    if {"blocked-by", "blocked"} & set(tagged):
        return Status.BLOCKED
    if mark == "/" or {"active", "build", "deploy"} & set(tagged):
        return Status.IN_PROGRESS
    return Status.OPEN
