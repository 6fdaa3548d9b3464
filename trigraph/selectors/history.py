"""A project's past."""

from collections.abc import Callable, Sequence
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from prism_core.schemas import parse_as_of, parse_moment
from prism_host.protocol.errors import InvalidError
from projects.models import Project
from trigraph.models import Assertion, State


def changes_between(project: Project, since: datetime, until: datetime | None) -> QuerySet[State]:
    """The states that began in that time, newest first."""
    states = State.objects.filter(
        entity__project=project, valid_from__range=(since, until or timezone.now())
    )
    return states.select_related("entity", "opened_by").order_by("-valid_from", "id")


def find_tag(name: str, namespaces: Sequence[str]) -> datetime | None:
    """When an imported git tag was made, if all these projects that know it agree."""
    pids = [namespace.removeprefix("project:") for namespace in namespaces]
    tagged = Assertion.objects.filter(cause_tag=name, retracted_at=None).exclude(cause_tag="")
    tagged = tagged.filter(entity__project__pid__in=pids).order_by("valid_from")
    moments = set(dict(tagged.values_list("entity__project", "valid_from")).values())
    return moments.pop() if len(moments) == 1 else None


def get_as_of(text: str | None, project: Project) -> datetime | None:
    return _get_moment(text, project, parse_as_of)


def get_since(text: str | None, project: Project) -> datetime | None:
    return _get_moment(text, project, parse_moment)


def _get_moment(
    text: str | None, project: Project, parse: Callable[[str], datetime]
) -> datetime | None:
    """A time, or the time of one of the project's git tags."""
    try:
        return parse(text) if text else None
    except ValueError as error:
        if moment := find_tag(str(text), [project.namespace]):
            return moment
        raise InvalidError(
            "invalid_as_of",
            f"{text!r} is neither a time nor a known git tag.",
            f"Name a tag that prism_migrate_git imported, or {error}.",
        ) from None
