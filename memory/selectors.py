from collections.abc import Iterable
from uuid import UUID

from django.db.models import Count, Q

from memory import hooks
from memory.labels import Label, ending_of
from memory.models import Kind, Record, RecordQuerySet
from memory.namespaces import INBOX, PERSONAL, Namespace
from memory.statuses import Status, status_named
from prism_core.caller import Caller
from prism_host.protocol.errors import ConflictError, InvalidError, NotFoundError
from prism_host.protocol.statuses import TodoStatus
from projects.models import Project
from projects.selectors import get_project, visible_projects

_PLACES = {"personal": PERSONAL.name, "inbox": INBOX.name}


def visible_records(caller: Caller) -> RecordQuerySet:
    reachable = Q(project__in=visible_projects(caller))
    return Record.objects.filter(reachable if caller.tied_to else reachable | Q(project=None))


def records_in(caller: Caller, place: str | None) -> RecordQuerySet:
    """Those of one project or namespace, or else all that the caller may see outside the inbox."""
    if place:
        return Record.objects.filter(namespace=get_namespace(caller, place).name)
    return visible_records(caller).exclude(namespace=INBOX.name)


def get_namespace(caller: Caller, name: str) -> Namespace:
    """By its full name, or by its project's PID or name."""
    for namespace in (PERSONAL, INBOX):
        if name == namespace.name:
            namespace.require_access(caller)
            return namespace
    return Namespace.of(get_project(caller, name.removeprefix("project:")))


def recall_namespaces(caller: Caller, *, pid: str | None, namespace: str | None) -> list[str]:
    """Where a recall looks. The inbox is searched only when it is asked for by name."""
    if namespace and namespace != "*":
        return [get_namespace(caller, namespace).name]
    projects = [get_project(caller, pid)] if pid and not namespace else visible_projects(caller)
    return recall_namespaces_of(caller, projects)


def recall_namespaces_of(caller: Caller, projects: Iterable[Project]) -> list[str]:
    personal = [] if caller.tied_to else [PERSONAL.name]
    return [project.namespace for project in projects] + personal


def get_record(
    caller: Caller,
    reference: str | UUID,
    *,
    pid: str | None = None,
    kind: Kind | None = None,
    even_withheld: bool = False,
    strictly: bool = False,
) -> Record:
    """By id or by label (ADR-7), or by number alone if `kind` is given.

    Of records that share a label, the one that is still listed is meant, unless `strictly`.
    """
    records = visible_records(caller).select_related("project")
    if not even_withheld:
        records = records.filter(is_withheld=False)
    label = Label.parse(str(reference))
    try:
        if label:
            records = records.filter(
                kind=Kind(label.prefix or kind or ""),
                namespace=_namespace_named(caller, label, pid),
                number=label.number,
                is_newest=True,
            )
        else:
            records = records.filter(id=UUID(str(reference)))
    except ValueError:
        raise InvalidError(
            "invalid_arguments",
            f"{reference!r} is neither a record's id nor a label such as ADR-7.",
            "semantic_recall and prism_record's list give ids.",
        ) from None
    ending = label.ending if label else ""
    matches = [record for record in records if record.first_revision_id.hex.endswith(ending)]
    matches = [record for record in matches if not record.is_withheld] or matches
    if not strictly:
        matches = [record for record in matches if not record.retired_at] or matches
    return _only(matches, str(reference))


def labelled(records: RecordQuerySet, text: str) -> RecordQuerySet:
    """Those that go by this label in any place, or in the one that it names. None if it is none."""
    label = Label.parse(text)
    kinds = [kind for kind in Kind if label and label.prefix.upper() in (kind.name, kind.prefix)]
    if not (label and kinds):
        return records.none()
    records = records.filter(kind__in=kinds, number=label.number)
    if not label.place:
        return records
    place = _PLACES.get(label.place.lower(), f"project:{label.place.upper()}")
    return records.filter(Q(namespace=place) | Q(project__name__iexact=label.place))


def namespace_of(record: Record) -> Namespace:
    return Namespace(record.namespace, record.project)


def revisions_of(record: Record) -> RecordQuerySet:
    return Record.objects.filter(first_revision_id=record.first_revision_id).order_by("revision")


def list_records(
    records: RecordQuerySet, *, kind: Kind | None, status: str | None, tags: list[str] | None
) -> RecordQuerySet:
    status = status and status.lower()
    if status == "retired":
        records = records.newest().exclude(retired_at=None)
    elif status:
        records = with_status(records.listed(), status)
    else:
        records = records.listed()
    if kind:
        records = records.filter(kind=kind)
    return records.filter(tags__contains=tags) if tags else records


def with_status(records: RecordQuerySet, words: str) -> RecordQuerySet:
    """A status means itself. A synonym means whatever it names for each kind."""
    if words in list(Status):
        return records.with_status(words)
    found = records.none()
    for kind in Kind:
        if status := status_named(kind, words):
            found |= records.filter(kind=kind).with_status(status)
    return found | records.filter(stated_status=words)


def list_todos(project: Project, status: str = TodoStatus.OPEN) -> RecordQuerySet:
    """Most pressing first. "open" means all that is left to do, begun and blocked work too."""
    todos = Record.objects.filter(namespace=project.namespace, kind=Kind.TODO).by_priority()
    if status == TodoStatus.OPEN:
        return todos.in_force()
    return todos.listed() if status == "all" else todos.listed().filter(status=status)


def count_by_kind(project: Project) -> dict[str, int]:
    records = Record.objects.filter(namespace=project.namespace).listed()
    return dict(records.order_by("kind").values_list("kind").annotate(Count("id")))


def _namespace_named(caller: Caller, label: Label, pid: str | None) -> str:
    if label.place:
        return get_namespace(caller, _PLACES.get(label.place.lower(), label.place)).name
    if not (pid or caller.tied_to):
        short = f"{label.prefix or 'NOTE'}-{label.number}"
        raise InvalidError(
            "pid_required",
            "A label without a place counts within a project, and none was named.",
            f"Pass `pid`, or give the label as Prism shows it, such as personal/{short}.",
        )
    return get_project(caller, pid).namespace


def _only(matches: list[Record], reference: str) -> Record:
    if not matches:
        raise NotFoundError(
            "record_not_found",
            f"There is no record {reference!r}.",
            "Look for it with semantic_recall, or with prism_record's list.",
        )
    # An import may bring in a number that was taken.
    if len(matches) > 1:
        choices = (f"{r.label}{ending_of(r)} or {r.id} ({r.headline})" for r in matches[:5])
        raise ConflictError(
            "ambiguous_record",
            f"Several records are labelled {matches[0].label}.",
            f"Nothing was done. Name one: {'; '.join(choices)}",
        )
    return matches[0]


def removal_warnings(record: Record) -> list[str]:
    """What retiring or forgetting it means for the apps above. Ask before doing either."""
    return [warning for warnings in hooks.before_removal(record) for warning in warnings]
