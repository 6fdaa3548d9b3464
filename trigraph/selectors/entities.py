"""Finding an entity, or a row about one, by whatever a caller knows it by."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.models import Record
from memory.selectors import get_record
from prism_core.caller import Caller
from prism_host.protocol.errors import ConflictError, InvalidError, NotFoundError
from projects.models import Project
from projects.selectors import get_project, visible_projects
from trigraph import phrases
from trigraph.models import (
    Alias,
    AliasCandidate,
    Assertion,
    Entity,
    FactCandidate,
    Merge,
    Standing,
    Term,
    Tier,
    Wip,
    derived_id,
)
from trigraph.ontology import PROJECT
from trigraph.profiles import Profile, load_profiles

About = TypeVar("About", Assertion, Wip, FactCandidate, AliasCandidate)

MOST_CHOICES = 8
MOST_NAMES_COMPARED = 5_000
# From the strictest to the loosest.
_SPELLINGS: list[Callable[[str], str]] = [str, str.casefold, phrases.phrase]


def project_entity_id(project_id: UUID, pid: str) -> UUID:
    return derived_id(project_id, f"{PROJECT} {pid}")


def visible_entities(caller: Caller) -> QuerySet[Entity]:
    return Entity.objects.filter(project__in=visible_projects(caller)).select_related("project")


def visible_rows(caller: Caller, model: type[About]) -> QuerySet[About]:
    """The rows of this kind about the entities that the caller may see."""
    rows = model.objects.filter(entity__project__in=visible_projects(caller))
    return rows.select_related("entity__project")


def canonical_entities(project: Project) -> QuerySet[Entity]:
    return project.entities.filter(standing=Standing.CANONICAL)


def get_entity(caller: Caller, reference: str, pid: str | None = None) -> Entity:
    """The canonical entity with this id or its record's, or with this name in the project."""
    entities = visible_entities(caller)
    if given := as_uuid(reference):
        first = Record.objects.filter(id=given).values("first_revision_id")[:1]
        found = entities.filter(members=given).first() or entities.filter(record_id=first).first()
        if found:
            return found
        if not pid:
            raise _not_found(reference, [])
    return entities.get(id=_resolve(get_project(caller, pid), reference).id)


def get_source(caller: Caller, project: Project, reference: str | None) -> Record | None:
    """The record that something about this project came from, by its id or label."""
    record = get_record(caller, reference, pid=project.pid) if reference else None
    if record and record.project_id != project.id:
        raise InvalidError(
            "other_namespace",
            f"{record.label} is in {record.namespace}, and not in {project.pid}.",
            "A source must be a record of the same project. Remember it there first.",
        )
    return record


def get_assertion(caller: Caller, assertion_id: UUID) -> Assertion:
    if assertion := visible_rows(caller, Assertion).filter(id=assertion_id).first():
        return assertion
    raise NotFoundError(
        "assertion_not_found",
        f"There is no assertion {assertion_id}.",
        "prism_history gives the assertion_id of each state in a timeline.",
    )


def get_wip(caller: Caller, reference: str, pid: str | None) -> Wip:
    """By its own id, or as the open one of an entity."""
    wips = visible_rows(caller, Wip)
    if (given := as_uuid(reference)) and (wip := wips.filter(id=given).first()):
        return wip
    entity = get_entity(caller, reference, pid)
    if wip := wips.filter(entity=entity, closed_at=None).first():
        return wip
    raise NotFoundError(
        "wip_not_found", f"{entity} has no work in progress.", "State what holds with prism_fact."
    )


def get_merge(caller: Caller, merge_id: UUID) -> Merge:
    merges = Merge.objects.filter(kept__project__in=visible_projects(caller))
    if merge := merges.filter(id=merge_id).first():
        return merge
    raise NotFoundError(
        "merge_not_found", f"There is no merge {merge_id}.", "Use the id that prism_merge gave."
    )


def projects_with_alias(projects: QuerySet[Project], name: str) -> Sequence[Project]:
    """An alias names a project as a rename does, so only an operator's counts."""
    aliases = Alias.objects.filter(
        entity__type_name=PROJECT, surface_form__iexact=name, tier=Tier.OPERATOR
    )
    return list(projects.filter(id__in=aliases.values("entity__project")))


def as_uuid(reference: str) -> UUID | None:
    try:
        return UUID(reference)
    except ValueError:
        return None


def _resolve(project: Project, name: str) -> Profile:
    names = Term.objects.filter(project=project, is_name=True)
    phrase = phrases.phrase(name)
    alike = names.filter(head=phrases.head(phrase)).filter(
        Q(phrase=phrase) if phrase else Q(text=name)
    )
    ids = set(alike.values_list("entity__canonical", flat=True))
    if not ids:
        titled = project.records.newest().filter(title__iexact=name).values("first_revision_id")
        ids = set(project.entities.filter(record_id__in=titled).values_list("id", flat=True))
    if not (profiles := list(load_profiles(ids).values())):
        known = names.values_list("text", flat=True)[:MOST_NAMES_COMPARED]
        raise _not_found(name, get_close_matches(name, set(known), n=3))
    best = min(_distance(profile, name) for profile in profiles)
    nearest = sorted((p for p in profiles if _distance(p, name) == best), key=lambda p: p.key)
    if len(nearest) > 1:
        choices = (f"{p.id} ({p.type_name} {p.label or p.key})" for p in nearest[:MOST_CHOICES])
        raise ConflictError(
            "ambiguous_entity",
            f"Several entities are called {name!r}.",
            f"Use an id: {'; '.join(choices)}.",
        )
    return nearest[0]


def _distance(profile: Profile, name: str) -> tuple[int, int]:
    """Exact spelling comes first; then a present name, before an alias, before a former name."""
    groups = (
        [profile.name_at(), profile.label or profile.key],
        profile.aliases,
        [each.text for each in profile.names],
    )
    distances = (
        (looseness, rank)
        for looseness, spell in enumerate(_SPELLINGS)
        for rank, group in enumerate(groups)
        if spell(name) in map(spell, group)
    )
    return next(distances, (0, 0))


def _not_found(reference: str, similar: Sequence[str]) -> NotFoundError:
    guess = f"Did you mean {' or '.join(map(repr, similar))}? " if similar else ""
    return NotFoundError(
        "entity_not_found",
        f"There is no entity {reference!r}.",
        f"{guess}prism_history lists a project's entities, and prism_entity makes one.",
    )
