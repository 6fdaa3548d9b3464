"""The verbs behind `prism why`."""

from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from pydantic import Field

from memory import anchors, stories
from memory.models import Kind
from memory.schemas import Checked, Seldom
from memory.statuses import PLAIN
from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import IfAny, Moment, Name, Page, Result
from prism_host.protocol.arguments import Arguments, JsonObject
from prism_host.protocol.stories import MOST_NAMES, PathName, WhyArguments, checked_name
from projects.models import Project
from projects.selectors import get_project

_ANCHORED_AT_ONCE = 500


class StoryEntry(Result):
    id: UUID
    label: str
    kind: Kind
    occurred_at: Moment | None
    title: Seldom
    text: str
    # In a conversation: who said the text, and the agent's last answer to it.
    speaker: Seldom
    answer: Seldom
    # Where the checkout stood when it was written. The client turns that into `commits`.
    commit: Seldom
    doubts: IfAny[list[JsonObject]] = []
    checked: IfAny[Checked | None] = None
    claims: IfAny[JsonObject | None] = None


class Story(Result):
    path: str
    items: list[StoryEntry]
    total: int


class Unanchored(Result):
    id: UUID
    claims: JsonObject | None


class StoryArguments(Arguments):
    action: Literal["unanchored", "tell"]
    pid: Name | None = None
    names: list[PathName] = Field(min_length=1, max_length=MOST_NAMES)
    # Records that the checkout has just anchored there, which a reader's token cannot report.
    also: list[UUID] = Field([], max_length=_ANCHORED_AT_ONCE)
    limit: int = Field(10, ge=1, le=200)


# Off the list of tools, which is as long as some editors allow.
@verb(Role.READER, toolset=None)
def prism_why(caller: Caller, args: WhyArguments) -> Story:
    """The decisions, notes and conversations behind a file or folder, newest first. Over MCP, give
    prism_history a `path`.
    """
    return _story(caller, get_project(caller, args.pid), [checked_name(args.path)], [], args.limit)


@verb(Role.READER, toolset=None)
def prism_story(caller: Caller, args: StoryArguments) -> Story | Page[Unanchored]:
    """List the records that have no anchors yet, or tell a path's story under all its names. The
    bridge and the `prism` command send prism_why this way.
    """
    project = get_project(caller, args.pid)
    if args.action == "tell":
        return _story(caller, project, args.names, args.also, args.limit)
    records = stories.unanchored(project, args.names)
    items = [
        Unanchored(id=each.id, claims=anchors.claims_of(each, getattr(each, "anchors", None)))
        for each in records[:_ANCHORED_AT_ONCE]
    ]
    return Page(items=items, total=records.count())


def _story(
    caller: Caller, project: Project, names: Sequence[PathName], also: Sequence[UUID], limit: int
) -> Story:
    entries = stories.entries_about(project, names, also)
    shown = stories.foremost(entries, limit)
    doubts = anchors.doubt_fields(caller, [each.record for each in shown])
    items = [_entry(each, own) for each, own in zip(shown, doubts, strict=True)]
    return Story(path=names[0].path, items=items, total=len(entries))


def _entry(entry: stories.Entry, doubts: JsonObject) -> StoryEntry:
    record, status = entry.record, entry.record.shown_status
    is_own_commit = record.is_talk or not record.migration_source
    return StoryEntry(
        id=record.id,
        label=anchors.marked(record.label + ("" if status in PLAIN else f" [{status}]"), doubts),
        kind=Kind(record.kind),
        occurred_at=record.happened_at,
        title=record.title or None,
        text=entry.passage,
        speaker=record.speaker or None,
        answer=stories.shortened(entry.answer.text) if entry.answer else None,
        commit=(record.commit or None) if is_own_commit else None,
        **doubts,
    )
