from collections.abc import Sequence
from typing import Self
from uuid import UUID

from pydantic import JsonValue

from inbox import selectors
from inbox.models import InboxItem
from prism_core.caller import Caller
from prism_core.schemas import Moment, Result
from projects.models import Project

# A capture is mostly short. A longer one is read in full with `prism_record`.
_SHOWN_CHARACTERS = 1000


class ItemOut(Result):
    id: UUID
    text: str
    truncated: bool
    tags: list[str]
    status: InboxItem.Status
    created_at: Moment
    author: str
    persona: str | None
    session_context: JsonValue
    suggested_pid: str | None
    suggested_kind: str
    triaged_at: Moment | None
    triaged_by: str | None
    # Where it went.
    record_id: UUID | None
    namespace: str | None
    pid: str | None

    @classmethod
    def of(cls, item: InboxItem, suggested: Project | None = None) -> Self:
        captured, note = item.record, item.promoted_to
        return cls(
            id=item.id,
            text=captured.text[:_SHOWN_CHARACTERS],
            truncated=len(captured.text) > _SHOWN_CHARACTERS,
            tags=captured.tags,
            status=InboxItem.Status(item.status),
            created_at=item.created_at,
            author=captured.author,
            persona=captured.persona or None,
            session_context=item.session_context,
            suggested_pid=suggested.pid if suggested else None,
            suggested_kind=selectors.suggest_kind(item),
            triaged_at=item.triaged_at,
            triaged_by=item.triaged_by or None,
            record_id=item.promoted_to_id,
            namespace=note.namespace if note else None,
            pid=note.pid if note else None,
        )

    @classmethod
    def with_suggestions(cls, caller: Caller, items: Sequence[InboxItem]) -> list[Self]:
        suggestions = selectors.suggest_projects(caller, items)
        return [cls.of(item, suggestions.get(item.id)) for item in items]
