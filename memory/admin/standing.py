"""The records on a project's page, which says where things stand."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.utils import timezone

from memory import anchors, conversations, pins, selectors, wraps
from memory.models import Edit, Kind, Record
from memory.statuses import Status
from prism_core.caller import Caller
from projects.models import Project

MOST_TODOS = 25
MOST_DECISIONS = 10
MOST_OTHERS = 5
# A todo stays in sight for this long once it is done, so that a wrong tick can be taken back.
DONE_SHOWN_FOR = timedelta(days=1)


@dataclass(frozen=True)
class Section:
    shown: list[Any]
    total: int

    @classmethod
    def of(cls, rows: QuerySet[Any], most: int) -> "Section":
        return cls(list(rows[:most]), rows.count())


def page_context(caller: Caller, project: Project) -> dict[str, Any]:
    records = Record.objects.filter(namespace=project.namespace)
    decisions = records.filter(kind=Kind.DECISION).in_force().order_by("-number")
    talks = conversations.visible_conversations(caller).filter(namespace=project.namespace)
    talks = talks.order_by(F("occurred_at").desc(nulls_last=True), "-number")
    return {
        "pinned": pins.pinned_in([project.namespace])[:MOST_DECISIONS],
        "todos": Section.of(selectors.list_todos(project), MOST_TODOS),
        "done": _lately_done(records.filter(kind=Kind.TODO).listed())[:MOST_OTHERS],
        "decisions": Section.of(decisions, MOST_DECISIONS),
        "doubted": Section.of(anchors.doubted(records), MOST_OTHERS),
        "conversations": Section.of(talks, MOST_OTHERS),
        "wrap": wraps.wraps_of(project).first(),
    }


def _lately_done(todos: QuerySet[Record]) -> QuerySet[Record]:
    edits = Edit.objects.filter(record=OuterRef("first_revision_id"), field="status")
    done_at = Subquery(edits.order_by("-created_at").values("created_at")[:1])
    done = todos.filter(status=Status.DONE).annotate(done_at=done_at)
    return done.filter(done_at__gt=timezone.now() - DONE_SHOWN_FOR).order_by("-done_at")
