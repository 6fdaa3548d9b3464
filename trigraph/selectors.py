"""Reading the graph: an entity by any of its names, a project's past, impact, and the queues."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime
from difflib import get_close_matches
from typing import NamedTuple, TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory.models import Record
from memory.selectors import get_record
from prism_core.caller import Caller
from prism_core.schemas import parse_as_of, parse_moment
from prism_host.protocol.errors import ConflictError, InvalidError, NotFoundError
from projects.models import Project
from projects.selectors import get_project, visible_projects
from trigraph import phrases
from trigraph.models import (
    Alias,
    AliasCandidate,
    Assertion,
    Candidate,
    Entity,
    FactCandidate,
    Merge,
    Reference,
    Standing,
    State,
    Term,
    Tier,
    Wip,
    derived_id,
)
from trigraph.ontology import PROJECT, SUPERSEDES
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
    return entities.get(id=_resolve(get_project(caller, pid), reference))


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


def _resolve(project: Project, name: str) -> UUID:
    names = Term.objects.filter(project=project, is_name=True)
    phrase = phrases.phrase(name)
    alike = names.filter(head=phrases.head(phrase)).filter(
        Q(phrase=phrase) if phrase else Q(text=name)
    )
    ids = set(alike.values_list("entity__canonical", flat=True))
    if len(ids) == 1:
        return ids.pop()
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
    return nearest[0].id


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


# With one of these statuses a thing is no longer there, so it depends on nothing.
GONE = ("removed", "deleted", "retired")


class Step(NamedTuple):
    subject_id: UUID
    relation: str
    target_id: UUID


def dependants(entity_id: UUID, depth: int, moment: datetime) -> dict[UUID, list[Step]]:
    """Their shortest paths as PostgreSQL has them, in two queries for each level."""
    references = Reference.objects.valid_at(moment).exclude(relation=SUPERSEDES).order_by("id")
    steps = references.values_list("subject__canonical", "relation", "target__canonical")
    return shortest_paths(
        entity_id,
        depth,
        moment,
        lambda ids: map(Step._make, steps.filter(target__canonical__any=ids)),
    )


def shortest_paths(
    entity_id: UUID,
    depth: int,
    moment: datetime,
    leading_to: Callable[[Collection[UUID]], Iterable[Step]],
) -> dict[UUID, list[Step]]:
    """Each dependant's shortest path to the entity, nearest first.

    `leading_to` gives the references to some entities, oldest first. So of two paths as short,
    the one whose first reference is older is given.
    """
    paths: dict[UUID, list[Step]] = {entity_id: []}
    frontier = [entity_id]
    for _ in range(depth):
        steps, frontier = list(leading_to(frontier)), []
        gone = _gone_among({step.subject_id for step in steps}, moment)
        for step in steps:
            if step.subject_id not in paths and step.subject_id not in gone:
                paths[step.subject_id] = [step, *paths[step.target_id]]
                frontier.append(step.subject_id)
        if not frontier:
            break
    del paths[entity_id]
    return paths


def _gone_among(entity_ids: Collection[UUID], moment: datetime) -> set[UUID]:
    states = State.objects.filter(entity__any=entity_ids, props__status__in=GONE)
    then = states.filter(Q(valid_until=None) | Q(valid_until__gt=moment), valid_from__lte=moment)
    return set(then.values_list("entity", flat=True))


Kind = TypeVar("Kind", FactCandidate, AliasCandidate)


def visible_candidates(caller: Caller, model: type[Kind]) -> QuerySet[Kind]:
    return visible_rows(caller, model)


def queues(
    caller: Caller, project: Project | None, status: str = Candidate.Status.PENDING
) -> tuple[QuerySet[FactCandidate], QuerySet[AliasCandidate]]:
    """Both queues, oldest first, of one project or of all that the caller may see."""
    wanted = {"status": status, **({"entity__project": project} if project else {})}
    return (
        visible_candidates(caller, FactCandidate).filter(**wanted),
        visible_candidates(caller, AliasCandidate).filter(**wanted),
    )


def get_candidate(caller: Caller, candidate_id: UUID) -> FactCandidate | AliasCandidate:
    found = (
        visible_candidates(caller, FactCandidate).filter(id=candidate_id).first()
        or visible_candidates(caller, AliasCandidate).filter(id=candidate_id).first()
    )
    if found:
        return found
    raise NotFoundError(
        "candidate_not_found",
        f"There is no candidate {candidate_id}.",
        "prism_review_facts lists those that wait.",
    )
