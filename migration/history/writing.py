"""Turning a plan's items into rows of the tri-graph, and knowing what earlier imports wrote."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from migration import selectors
from migration.history.entries import COMMIT, GIT, TAG, Payload, Subject
from migration.models import Change, Plan, PlanItem
from prism_host.protocol.snapshots import Version
from projects.models import Project
from trigraph.models import Alias, Assertion, Entity, Reference, derived_id
from trigraph.ontology import ontology_of
from trigraph.services import bulk


class Written(NamedTuple):
    item_id: UUID
    kind: str
    title: str
    digest: str
    date: datetime | None
    # Where the history that brought it was read, if that is known.
    checkout: str | None


def applied_plans(project: Project) -> QuerySet[Plan]:
    """Newest first."""
    is_applied = (Plan.Status.PUBLISHED, Plan.Status.APPLIED)
    return project.plans.filter(method=GIT, status__in=is_applied).order_by("-applied_at")


def effective_plans(project: Project) -> QuerySet[Plan]:
    """Those that changed anything, newest first."""
    work = PlanItem.objects.filter(plan=OuterRef("id"), is_ticked=True)
    return applied_plans(project).filter(Exists(work.exclude(change=Change.UNCHANGED)))


def latest_plan(project: Project) -> Plan | None:
    return effective_plans(project).first()


def standing(project: Project) -> dict[str, Written]:
    """By key."""
    items = PlanItem.objects.filter(plan__in=applied_plans(project), is_ticked=True)
    items = items.exclude(change=Change.UNCHANGED).order_by("plan__applied_at")
    rows = items.values_list("key", "plan", "id", "kind", "title", "outcome__digest", "date")
    checkouts = dict(applied_plans(project).values_list("id", "details__checkout"))
    latest = {key: Written._make([*rest, checkouts.get(plan)]) for key, plan, *rest in rows}
    return {key: written for key, written in latest.items() if written.digest}


def last_version(project: Project) -> Version | None:
    """The newest commit that stands. Imported commits are dated in the order of their ancestry."""
    written = standing(project)
    dates = {key: each.date for key, each in written.items() if each.kind == COMMIT and each.date}
    if not dates:
        return None
    key = max(dates, key=dates.__getitem__)
    return Version(
        commit=key.rpartition(":")[2],
        at=max(int(dates[key].timestamp()), 0),
        checkout=written[key].checkout or "",
    )


# At one instant, what somebody stated (0) wins over a tag, and a tag over a commit.
TAG_PRIORITY, COMMIT_PRIORITY = -1, -2


class Rows:
    """The unsaved rows of some of a plan's items."""

    def __init__(self, plan: Plan, items: Iterable[PlanItem]) -> None:
        self.additions = bulk.Additions()
        self._project = plan.project
        self._entities = entities_by_subject(plan.project)
        payloads = {item: Payload.model_validate(item.payload) for item in items}
        for item, payload in payloads.items():
            self.additions.assertions += self._assertions(item, payload)
        cited = {payload.source_id for payload in payloads.values()} - {None}
        sources = set(plan.project.records.filter(id__any=cited).values_list("id", flat=True))
        for payload in payloads.values():
            self._add_aliases(payload)
            if payload.source_id in sources:
                self._add_references(payload)

    def _assertions(self, item: PlanItem, payload: Payload) -> Iterator[Assertion]:
        for place, (subject, props) in enumerate(payload.states):
            yield Assertion(
                id=_assertion_id(item.id, place),
                entity=self._entities.get(subject) or self._new_entity(subject),
                props=props,
                valid_from=payload.moment or item.plan.created_at,
                priority=TAG_PRIORITY if item.kind == TAG else COMMIT_PRIORITY,
                event_type=payload.events.get(place, payload.event_type),
                cause_commit=payload.commit,
                cause_tag=payload.tag,
            )

    def _new_entity(self, subject: Subject) -> Entity:
        entity_type = ontology_of(self._project.ptype).type_named(subject.type_name)
        entity = bulk.new_entity(self._project, entity_type, {"key": subject.key})
        self._entities[subject] = entity
        self.additions.entities.append(entity)
        return entity

    # An end may have been unticked, or forgotten since the preview.

    def _add_aliases(self, payload: Payload) -> None:
        self.additions.aliases += [
            Alias(entity=self._entities[subject], surface_form=name, tier=tier)
            for subject, name, tier in payload.aliases
            if subject in self._entities
        ]

    def _add_references(self, payload: Payload) -> None:
        self.additions.references += [
            Reference(
                subject=self._entities[subject],
                relation=relation,
                target=self._entities[target],
                source_id=payload.source_id,
                valid_from=payload.moment,
            )
            for subject, relation, target in payload.references
            if subject in self._entities and target in self._entities and payload.moment
        ]


def entities_by_subject(project: Project) -> dict[Subject, Entity]:
    return {Subject(each.type_name, each.key): each for each in project.entities.all()}


def replaced_items(plan: Plan) -> QuerySet[PlanItem]:
    """Those of earlier plans that this one changes or retires."""
    replacing = selectors.work_of(plan).filter(outcome__has_key="replaces")
    earlier = map(UUID, replacing.values_list("outcome__replaces", flat=True))
    return PlanItem.objects.filter(id__any=list(earlier))


def assertion_ids(items: Iterable[PlanItem]) -> dict[UUID, PlanItem]:
    """The id of each assertion that these items wrote, with its item."""
    return {
        _assertion_id(item.id, place): item
        for item in items
        for place in range(len(item.payload.get("states", [])))
    }


def _assertion_id(item_id: UUID, place: int) -> UUID:
    return derived_id(item_id, str(place))
