from typing import Annotated, Literal, Self

from pydantic import BeforeValidator

from memory import selectors
from memory.models import Kind, Priority, Record, TodoStatus
from memory.namespaces import Namespace
from memory.schemas import RecordOut, WrittenRecord
from memory.services import change, create
from memory.statuses import status_named
from prism_core.caller import Caller, Role
from prism_core.registry import verb
from prism_core.schemas import Name, Number, Page, PageArguments
from prism_host.protocol.arguments import as_number, as_priority, with_labels_project
from projects.selectors import get_project

ROLES = {"add": Role.AGENT, "list": Role.READER, "update": Role.AGENT, "complete": Role.AGENT}


def _as_status(words: object) -> object:
    status = status_named(Kind.TODO, words) if isinstance(words, str) else None
    return status.value if status else words


class TodoArguments(PageArguments):
    action: Literal["add", "list", "update", "complete"]
    pid: Name | None = None
    number: Annotated[Number, BeforeValidator(as_number)] | None = None
    text: str | None = None
    status: Annotated[TodoStatus, BeforeValidator(_as_status)] | None = None
    priority: Annotated[Priority, BeforeValidator(as_priority)] | None = None
    status_filter: Literal["open", "all", "in_progress", "blocked", "done", "dropped"] = "open"

    @classmethod
    def parse(cls, raw: object) -> Self:
        return super().parse(with_labels_project(raw) if isinstance(raw, dict) else raw)


@verb(ROLES, toolset="core")
def prism_todo(caller: Caller, args: TodoArguments) -> WrittenRecord | Page[RecordOut]:
    """Keep the project's list of work left to do. Update or complete a todo by its number.
    With complete, `text` is a closing remark.
    """
    project = get_project(caller, args.pid)
    if args.action == "list":
        todos = selectors.list_todos(project, args.status or args.status_filter)
        return args.page(todos, RecordOut.excerpt)

    namespace = Namespace.of(project)
    details = args.model_dump(include={"text", "status", "priority"}, exclude_none=True)
    if args.action == "add":
        todo = Record(kind=Kind.TODO, **details | {"text": args.required("text")})
        return WrittenRecord.written(create.create_record(caller, namespace, todo))

    if args.action == "complete":
        details |= {"status": TodoStatus.DONE, "closing_remark": details.pop("text", None)}
    # A number means whichever revision is newest when this call's turn comes.
    namespace.lock()
    todo = selectors.get_record(caller, f"TODO-{args.required('number')}", pid=project.pid)
    revision, warnings = change.revise_record(caller, todo, **details)
    return WrittenRecord.of(revision, warnings=warnings)
