"""The tools that keep every project's memories in one SQLite file."""

from pathlib import Path

from prism_host.local.peers.reading import (
    OwnDate,
    Reading,
    Row,
    bullets,
    json_in,
    paragraphs,
    sections,
)
from prism_host.protocol.hashing import digest
from prism_host.protocol.statuses import Status

# The type `decision` of mcp-memory-service, and its subtypes.
_DECISIONS = ("decision", "architecture", "tool_choice", "approach")
_PROJECT_TAGS = ("proj:", "project:")


class _ServiceMemory(Row):
    content_hash: str
    content: str
    tags: str = ""
    memory_type: str = ""
    metadata: str = ""
    created_at: OwnDate = None
    created_at_iso: OwnDate = None
    deleted_at: float | None = None
    superseded_by: str = ""


def read_memory_service(reading: Reading) -> None:
    for raw in reading.rows("memories"):
        with reading.entry(f"memory {raw['id']}"):
            row = _ServiceMemory.model_validate(raw)
            if row.deleted_at is not None:
                reading.left_out["deleted"] += 1
            elif row.content_hash.startswith("assoc_"):
                reading.left_out["the tool's own links between memories"] += 1
            else:
                tags = [str(tag).strip() for tag in json_in(row.tags, list) or row.tags.split(",")]
                tags = [tag for tag in tags if tag != "[]"]
                reading.add(
                    id=row.content_hash,
                    kind="decision" if row.memory_type in _DECISIONS else "note",
                    text=row.content,
                    status=Status.SUPERSEDED if row.superseded_by else None,
                    successor=row.superseded_by or None,
                    tags=[*tags, row.memory_type],
                    date=row.created_at or row.created_at_iso,
                    projects=_stated_projects(row, tags) or tags,
                )


def _stated_projects(row: _ServiceMemory, tags: list[str]) -> list[str]:
    """Without these, any tag may be a project's name."""
    metadata = json_in(row.metadata, dict)
    context = metadata.get("project_context")
    names = [metadata.get("project"), isinstance(context, dict) and context.get("name")]
    names += [tag.partition(":")[2] for tag in tags if tag.lower().startswith(_PROJECT_TAGS)]
    return [name for name in names if name and isinstance(name, str)]


class _ClaudeMemRow(Row):
    # In a worktree, it is "repository/worktree".
    project: str
    merged_into_project: str = ""
    created_at_epoch: OwnDate = None
    created_at: OwnDate = None

    @property
    def date(self) -> OwnDate:
        return self.created_at_epoch or self.created_at

    @property
    def projects(self) -> list[str]:
        return [self.project.partition("/")[0], self.project, self.merged_into_project]

    def id_with(self, *words: str) -> str:
        """Its own id is a row's number, which another machine gives to another row."""
        return digest(str(self.date), *words)


class _Observation(_ClaudeMemRow):
    type: str = ""
    title: str = ""
    subtitle: str = ""
    narrative: str = ""
    # All that the first versions stored.
    text: str = ""
    # Lists, as JSON.
    facts: str = ""
    concepts: str = ""
    files_modified: str = ""


class _Summary(_ClaudeMemRow):
    request: str = ""
    investigated: str = ""
    learned: str = ""
    completed: str = ""
    next_steps: str = ""
    notes: str = ""


def read_claude_mem(reading: Reading) -> None:
    for raw in reading.rows("observations"):
        with reading.entry(f"observation {raw['id']}"):
            _add_observation(reading, _Observation.model_validate(raw))
    for raw in reading.rows("session_summaries"):
        with reading.entry(f"summary {raw['id']}"):
            row = _Summary.model_validate(raw)
            parts = {
                "Investigated": row.investigated,
                "Learned": row.learned,
                "Completed": row.completed,
                "Next steps": row.next_steps,
                "Notes": row.notes,
            }
            reading.add(
                id=row.id_with(row.request, *parts.values()),
                kind="journal",
                text=paragraphs(row.request, sections(parts)),
                date=row.date,
                projects=row.projects,
            )


def _add_observation(reading: Reading, row: _Observation) -> None:
    if row.type == "sensitive":
        reading.left_out["marked as sensitive"] += 1
        return
    files = [_from_top(str(each), reading.checkout) for each in json_in(row.files_modified, list)]
    said = paragraphs(row.subtitle, row.narrative or row.text, bullets(json_in(row.facts, list)))
    changed = f"Changed: {', '.join(f'`{each}`' for each in files)}" if files else ""
    reading.add(
        id=row.id_with(row.title, row.narrative or row.text),
        kind="decision" if row.type == "decision" else "note",
        title=row.title,
        text=paragraphs(said or row.title, changed),
        tags=[row.type, *map(str, json_in(row.concepts, list))],
        date=row.date,
        projects=row.projects,
    )


def _from_top(path: str, checkout: Path | None) -> str:
    if checkout and Path(path).is_relative_to(checkout):
        return Path(path).relative_to(checkout).as_posix()
    return path
