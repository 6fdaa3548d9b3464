"""The entity pages, with the geometry of their two pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.text import Truncator

from memory.models import Record
from prism_core.admin_base import Menu, fingerprint, require_as_seen
from prism_core.authentication import reviewer
from prism_core.dispatch import call_verb
from prism_core.schemas import shown
from prism_host.protocol.arguments import JsonObject
from projects.admin import InProjectAdmin, ProjectFilter
from trigraph.models import Entity, Event, Standing, State, Term
from trigraph.profiles import Link, Profile, StateOut, StateWithCause, load_profile, load_profiles
from trigraph.props import NAME, differing
from trigraph.selectors import as_uuid, visible_entities
from trigraph.services import changes

MOST_STATES = 12
MOST_NEIGHBOURS_A_SIDE = 10

WIDTH = 340
NODE_WIDTH, NODE_HEIGHT = 144, 42
_ROW, _GAP = 52, 36


@dataclass(frozen=True)
class Stretch:
    """One value of a prop, for as many states as it lasted."""

    text: str | None
    span: int
    mark: str


@dataclass(frozen=True)
class Timeline:
    """A column for each state, oldest first and the WIP last, and a lane for each prop."""

    columns: list[tuple[StateOut, str]]
    lanes: list[tuple[str, list[Stretch]]]
    left_out: int


def timeline(profile: Profile) -> Timeline:
    states = profile.timeline[-MOST_STATES:]
    columns: list[tuple[StateOut, str]] = [(state, mark_of(state)) for state in states]
    if wip := profile.wip_at():
        columns.append((wip, "wip"))
    props = {prop for state, _ in columns for prop in state.props}
    lanes = [
        (prop, _stretches(prop, columns)) for prop in sorted(props, key=lambda p: (p != NAME, p))
    ]
    return Timeline(columns, lanes, len(profile.timeline) - len(states))


def mark_of(state: StateOut) -> str:
    now = timezone.now()
    if state.valid_from > now:
        return "future"
    return "historical" if state.valid_until and state.valid_until <= now else "current"


def _stretches(prop: str, columns: Sequence[tuple[StateOut, str]]) -> list[Stretch]:
    stretches = []
    for value, run in groupby(columns, key=lambda column: column[0].props.get(prop)):
        marks = [mark for _, mark in run]
        mark = "current" if "current" in marks else marks[0]
        stretches.append(Stretch(None if value is None else shown(value), len(marks), mark))
    return stretches


@dataclass(frozen=True)
class Node:
    profile: Profile
    link: Link
    x: int
    y: int
    # An SVG path from the reference's subject to its target.
    arrow: str


@dataclass(frozen=True)
class Neighbourhood:
    """What refers to the entity stands above it, and what it refers to below."""

    nodes: list[Node]
    centre_y: int
    height: int
    left_out: int


def neighbourhood(links: Sequence[Link], others: Mapping[UUID, Profile]) -> Neighbourhood:
    above = [link for link in links if not link.is_outward][:MOST_NEIGHBOURS_A_SIDE]
    below = [link for link in links if link.is_outward][:MOST_NEIGHBOURS_A_SIDE]
    centre_y = _depth(above)
    nodes = [
        _node(link, others[link.other_id], index, centre_y)
        for side in (above, below)
        for index, link in enumerate(side)
    ]
    height = centre_y + NODE_HEIGHT + _depth(below)
    return Neighbourhood(nodes, centre_y, height, len(links) - len(nodes))


def _depth(side: Sequence[Link]) -> int:
    return (len(side) + 1) // 2 * _ROW + _GAP if side else 0


def _node(link: Link, other: Profile, index: int, centre_y: int) -> Node:
    row, is_right = divmod(index, 2)
    distance = _GAP + (row + 1) * _ROW
    y = centre_y + distance if link.is_outward else centre_y - distance
    x = WIDTH - NODE_WIDTH if is_right else 0
    # Each arrow bends between the node's inner side and the centre's upper or lower one.
    middle, level = WIDTH // 2, y + NODE_HEIGHT // 2
    side, bend = f"{x if is_right else NODE_WIDTH},{level}", f"{middle},{level}"
    if link.is_outward:
        return Node(other, link, x, y, f"M{middle},{centre_y + NODE_HEIGHT} C{bend} {bend} {side}")
    return Node(other, link, x, y, f"M{side} C{bend} {bend} {middle},{centre_y}")


MOST_CHANGES = 100

_OF_A_RECORD = (Event.CREATED, Event.REVISED, Event.STATUS_CHANGED, Event.SUPERSEDED)


@dataclass(frozen=True)
class Change:
    state: StateWithCause
    mark: str
    # Each prop that changed, with its old value and its new one.
    props: list[tuple[str, Any, Any]]
    cause: Record | None
    can_retract: bool

    @property
    def seen(self) -> str:
        return fingerprint(self.props)


@admin.register(Entity)
class EntityAdmin(InProjectAdmin):
    menu = Menu("Memory", "hub", position=30, key="e")
    when_empty = "Agents register services, hosts and settings here, and say when they change."
    list_display = ["name", "type_name", "now", "project"]
    list_filter = [ProjectFilter, "type_name"]
    search_fields = ["key"]
    search_help_text = "Any name, present or former"
    # Things come before the entities that only stand for records.
    ordering = [F("record_id").asc(nulls_first=True), "-id"]
    detail_template = "trigraph/entity.html"
    detail_actions = ["add_alias", "remove_alias", "retract", "seal", "abandon"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entity]:
        begun = State.objects.filter(entity=OuterRef("pk"), valid_from__lte=timezone.now())
        entities = visible_entities(reviewer(request)).filter(standing=Standing.CANONICAL)
        return entities.annotate(props=Subquery(begun.order_by("-valid_from").values("props")[:1]))

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        """An entity that was merged into another leads to that one."""
        given = as_uuid(object_id)
        return self.get_queryset(request).filter(members=given).first() if given else None

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Entity], search_term: str
    ) -> tuple[QuerySet[Entity], bool]:
        if words := search_term.strip():
            terms = Term.objects.filter(entity__canonical=OuterRef("pk"), text__icontains=words)
            queryset = queryset.filter(Exists(terms) | Q(props__title__icontains=words))
        return queryset, False

    def name(self, entity: Any) -> str:
        return str(entity.name_in(entity.props or {}))

    @admin.display(description="At present")
    def now(self, entity: Any) -> str:
        props = {p: v for p, v in (entity.props or {}).items() if p not in (NAME, "number")}
        return Truncator(" · ".join(f"{p} {shown(v)}" for p, v in props.items())).chars(90)

    def get_detail(self, request: HttpRequest, row: Entity) -> dict[str, Any]:
        profile, now = load_profile(row.id), timezone.now()
        links = [link for link in profile.links if link.holds_at(now)]
        wip_ids = profile.wip.record_ids if profile.wip else []
        former = (state.props.get(NAME) for state in profile.timeline[: profile.states_until(now)])
        return {
            "title": profile.name_at(),
            "profile": profile,
            "former_names": [n for n in dict.fromkeys(former) if n and n != profile.name_at()],
            "timeline": timeline(profile),
            "changes": _changes(profile),
            "wip_seen": fingerprint(profile.wip and profile.wip.props),
            "wip_records": Record.objects.filter(id__in=wip_ids),
            "picture": neighbourhood(links, load_profiles({k.other_id for k in links})),
        }

    def add_alias(self, request: HttpRequest, entity: Entity) -> None:
        alias = {"canonical_uuid": str(entity.id), "authority_tier": 1}
        _call(request, "Added the alias.", "prism_alias", "surface_form", **alias)

    def remove_alias(self, request: HttpRequest, entity: Entity) -> None:
        alias = {"canonical_uuid": str(entity.id), "remove": True}
        _call(request, "Removed the alias.", "prism_alias", "surface_form", **alias)

    @transaction.atomic
    def retract(self, request: HttpRequest, entity: Entity) -> HttpResponse:
        standing = _changes(load_profile(changes.locked(entity).id))
        props = {str(change.state.assertion_id): change.props for change in standing}
        require_as_seen(request, props.get(request.POST.get("target", "")))
        answer = _call(request, "Retracted.", "prism_retract", "assertion_id", whole_change=True)
        # With its former key, it has its former id again.
        return redirect("admin:trigraph_entity_change", answer["entity_uuid"])

    def seal(self, request: HttpRequest, entity: Entity) -> None:
        _end_wip(request, entity, "Sealed: it holds from now on.", abandon=False)

    def abandon(self, request: HttpRequest, entity: Entity) -> None:
        _end_wip(request, entity, "Abandoned.", abandon=True)


def _call(
    request: HttpRequest, outcome: str, verb: str, target: str, **arguments: Any
) -> JsonObject:
    """Call a verb, with what the button was about as its `target` argument."""
    arguments[target] = request.POST.get("target", "")
    answer = call_verb(reviewer(request), verb, arguments)
    messages.success(request, outcome)
    return answer


@transaction.atomic
def _end_wip(request: HttpRequest, entity: Entity, outcome: str, *, abandon: bool) -> None:
    wip = load_profile(changes.locked(entity).id).wip
    require_as_seen(request, wip and wip.props)
    _call(request, outcome, "prism_seal", "wip_state_uuid", abandon=abandon)


def _can_retract(profile: Profile, state: StateWithCause) -> bool:
    """Not an entity's beginning, nor what only repeats the history of its record."""
    if profile.record_id:
        return state.event_type not in _OF_A_RECORD
    return state is not profile.timeline[0] or state.event_type != Event.CREATED


def _changes(profile: Profile) -> list[Change]:
    """Newest first."""
    earlier = [{}, *(state.props for state in profile.timeline)]
    steps = list(zip(earlier, profile.timeline, strict=False))[: -MOST_CHANGES - 1 : -1]
    causes = Record.objects.in_bulk({state.cause_memory_id for _, state in steps} - {None})
    return [
        Change(
            state,
            mark_of(state),
            [
                (prop, old.get(prop), value)
                for prop, value in differing(dict.fromkeys(old) | state.props, old).items()
            ],
            causes.get(state.cause_memory_id),
            can_retract=_can_retract(profile, state),
        )
        for old, state in steps
    ]
