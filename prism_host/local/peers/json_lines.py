"""The tools that keep one JSON object on each line of a file."""

import json
import re
from collections import defaultdict
from typing import Any, Literal

from pydantic import Field

from prism_host.local.peers.reading import OwnDate, Reading, Row, bullets, paragraphs, sections
from prism_host.protocol.statuses import Priority, Status, status_named

_PRIORITIES = {0: Priority.CRITICAL, 1: Priority.IMPORTANT, 3: Priority.LOW, 4: Priority.LOW}
# What beads keeps for its own coordination of agents.
_MACHINERY = ("message", "molecule", "gate", "event", "agent", "role", "rig")
_DEPENDENCIES = {
    "blocks": "Waits for",
    "parent-child": "Part of",
    "discovered-from": "Found during",
    "duplicates": "Duplicate of",
    # Despite its name, it leads from the old issue to the new one.
    "supersedes": "Superseded by",
}
_SUPERSEDED_BY = re.compile(r"superseded by ([\w.-]*\w)", re.IGNORECASE)


class _Dependency(Row):
    depends_on_id: str
    type: str = ""


class _Comment(Row):
    author: str = ""
    text: str = ""


class _Issue(Row):
    id: str
    title: str
    description: str = ""
    design: str = ""
    acceptance_criteria: str = ""
    notes: str = ""
    status: str = "open"
    priority: int = 2
    issue_type: str = ""
    labels: list[str] = []
    dependencies: list[_Dependency] = []
    comments: list[_Comment] = []
    close_reason: str = ""
    created_at: OwnDate = None
    updated_at: OwnDate = None
    ephemeral: bool = False
    is_template: bool = False
    pinned: bool = False

    def target_of(self, relation: str) -> str | None:
        return next((d.depends_on_id for d in self.dependencies if d.type == relation), None)

    @property
    def text(self) -> str:
        links = [
            f"{_DEPENDENCIES.get(each.type, 'Related to')} {each.depends_on_id}"
            for each in self.dependencies
        ]
        comments = [f"{each.author}: {each.text}".removeprefix(": ") for each in self.comments]
        parts = {
            "Design": self.design,
            "Acceptance criteria": self.acceptance_criteria,
            "Notes": self.notes,
            "Comments": bullets(comments),
            "Closed": self.close_reason,
        }
        heading = f"{self.title} ({self.id})"
        return paragraphs(heading, self.description, bullets(links), sections(parts))


class _Remembered(Row):
    """What `bd remember` stored."""

    key: str
    value: str


def read_beads(reading: Reading) -> None:
    if any((reading.path.parent / name).is_dir() for name in ("dolt", "embeddeddolt")):
        reading.warnings.append(
            f"{reading.name} is an export, and may be older than beads' database. "
            "`bd export --include-memories -o .beads/issues.jsonl` renews it."
        )
    issues = []
    for place, line in reading.lines():
        with reading.entry(place):
            raw = json.loads(line)
            if isinstance(raw, dict) and raw.get("_type") == "memory":
                row = _Remembered.model_validate(raw)
                reading.add(id=f"memory/{row.key}", title=row.key, text=row.value)
            else:
                issues.append(_Issue.model_validate(raw))
    # A merge in git can leave an issue in the file twice.
    issues.sort(key=lambda issue: issue.updated_at.timestamp() if issue.updated_at else 0)
    for issue in {each.id: each for each in issues}.values():
        with reading.entry(f"issue {issue.id!r}"):
            _add_issue(reading, issue)


def _add_issue(reading: Reading, issue: _Issue) -> None:
    fields: dict[str, Any] = {
        "id": issue.id,
        "text": issue.text,
        "tags": [*issue.labels, issue.issue_type],
        "date": issue.created_at,
    }
    is_closed = issue.status == "closed"
    if issue.status == "tombstone":
        reading.left_out["deleted"] += 1
    elif issue.ephemeral or issue.is_template or issue.issue_type in _MACHINERY:
        reading.left_out["temporary, a template, or the tool's own"] += 1
    elif issue.issue_type == "decision":
        # In beads, a decision holds while it is open.
        named = _SUPERSEDED_BY.search(issue.close_reason)
        successor = (issue.target_of("supersedes") or (named and named[1])) if is_closed else None
        status = Status.DEPRECATED if is_closed else None
        status = Status.PROPOSED if issue.status == "deferred" else status
        status = Status.SUPERSEDED if successor else status
        reading.add(
            **fields, kind="decision", title=issue.title, status=status, successor=successor
        )
    elif issue.pinned or issue.status == "pinned":
        reading.add(**fields, status=Status.DONE if is_closed else None)
    else:
        priority = _PRIORITIES.get(issue.priority, Priority.NORMAL)
        reading.add(**fields, kind="todo", status=_todo_status(reading, issue), priority=priority)


def _todo_status(reading: Reading, issue: _Issue) -> Status:
    if issue.status == "closed" and any(map(issue.target_of, ("duplicates", "supersedes"))):
        return Status.DROPPED
    status = Status.IN_PROGRESS if issue.status == "hooked" else status_named("todo", issue.status)
    if not status:
        reading.warnings.append(f"Issues with the status {issue.status[:40]!r} count as open.")
    return status or Status.OPEN


class _Entity(Row):
    type: Literal["entity"]
    name: str = Field(min_length=1)
    entity_type: str = Field("", alias="entityType")
    observations: list[str] = []


class _Relation(Row):
    source: str = Field(alias="from", min_length=1)
    target: str = Field(alias="to")
    relation: str = Field(alias="relationType")


def read_mcp_memory(reading: Reading) -> None:
    """A note for each entity. It belongs to the project that it is, or is directly related to."""
    types: dict[str, str] = {}
    lines: dict[str, list[str]] = defaultdict(list)
    related: dict[str, set[str]] = defaultdict(set)
    for place, line in reading.lines():
        with reading.entry(place):
            raw = json.loads(line)
            if isinstance(raw, dict) and raw.get("type") == "relation":
                row = _Relation.model_validate(raw)
                lines[row.source].append(f"{row.source} {row.relation} {row.target}")
                related[row.source].add(row.target)
                related[row.target].add(row.source)
            else:
                entity = _Entity.model_validate(raw)
                types[entity.name] = entity.entity_type
                lines[entity.name] += entity.observations
    for name, own in lines.items():
        reading.add(
            id=name,
            title=name,
            text=bullets(dict.fromkeys(own)),
            tags=[types.get(name, "")],
            projects=[name, *related[name]],
        )
