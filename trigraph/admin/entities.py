"""The entity pages."""

from dataclasses import dataclass
from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator

from memory.models import Record
from prism_core.admin_base import Menu, fingerprint, require_as_seen
from prism_core.admin_forms import VerbForm, form_page, posted, report
from prism_core.authentication import reviewer
from prism_core.dispatch import call_verb
from prism_core.schemas import shown
from prism_host.protocol.arguments import JsonObject
from projects.admin import InProjectAdmin, ProjectFilter
from projects.selectors import get_project, project_choices, visible_projects
from trigraph.admin.forms import EntityForm, FactForm, LinkForm, MergeForm
from trigraph.admin.pictures import mark_of, neighbourhood, timeline
from trigraph.models import Entity, Event, Merge, Standing, State, Term
from trigraph.ontology import ontology_of
from trigraph.profiles import Profile, StateWithCause, load_profile, load_profiles
from trigraph.props import NAME, differing
from trigraph.selectors import as_uuid, visible_entities
from trigraph.services import changes

MOST_CHANGES = 100
MOST_OFFERED = 300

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
    add_label = EntityForm.heading
    when_empty = "Agents register services, hosts and settings here, and say when they change."
    list_display = ["name", "type_name", "now", "project"]
    list_filter = [ProjectFilter, "type_name"]
    search_fields = ["key"]
    search_help_text = "Any name, present or former"
    # Things come before the entities that only stand for records.
    ordering = [F("record_id").asc(nulls_first=True), "-id"]
    detail_template = "trigraph/entity.html"
    detail_actions = ["add_alias", "remove_alias", "retract", "seal", "abandon"]
    detail_actions += ["state_fact", "link", "unlink", "merge", "unmerge"]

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
        others = load_profiles({link.other_id for link in links})
        things = self.get_queryset(request).filter(project=row.project).exclude(id=row.id)
        merges = Merge.objects.filter(kept__canonical=row, undone_at=None, is_succession=False)
        impact = call_verb(reviewer(request), "prism_impact", {"entity_uuid": str(row.id)})
        return {
            "title": profile.name_at(),
            "profile": profile,
            "former_names": [n for n in dict.fromkeys(former) if n and n != profile.name_at()],
            "timeline": timeline(profile),
            "changes": _changes(profile),
            "wip_seen": fingerprint(profile.wip and profile.wip.props),
            "wip_records": Record.objects.filter(id__in=wip_ids),
            "picture": neighbourhood(links, others),
            "outward": [(link, others[link.other_id]) for link in links if link.is_outward],
            "dependants": impact["items"],
            "dependant_count": impact["total"],
            "merges": merges.select_related("merged"),
            "known_props": dict.fromkeys([*profile.props_at(), *row.entity_type.mutable]),
            "other_names": [self.name(each) for each in things[:MOST_OFFERED]],
            "fact_form": FactForm(),
            "link_form": LinkForm(None, row),
            "merge_form": None if row.record_id else MergeForm(),
        }

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        caller = reviewer(request)
        ptypes = sorted({project.ptype for project in visible_projects(caller)})
        projects = project_choices(caller)
        form = EntityForm(posted(request), request.GET.get("project"), projects, ptypes)

        def add() -> HttpResponse:
            props = form.arguments
            pid, type_name = props.pop("pid"), props.pop("type_name")
            declared = ontology_of(get_project(caller, pid).ptype).type_named(type_name)
            props[declared.immutable[0]] = props.pop("key")
            arguments = {"pid": pid, "type_name": type_name, "initial_props": props}
            answer = call_verb(caller, "prism_entity", arguments)
            outcome = "It was there already." if answer["duplicate"] else "Added."
            report(request, outcome, answer["warnings"])
            return redirect("admin:trigraph_entity_change", answer["uuid"])

        return form_page(request, form, add, back=self.list_url)

    def state_fact(self, request: HttpRequest, entity: Entity) -> HttpResponse:
        form = FactForm(request.POST)
        return form_page(request, form, lambda: _state(request, entity, form), back=request.path)

    def link(self, request: HttpRequest, entity: Entity) -> HttpResponse:
        form = LinkForm(request.POST, entity)
        return _submit(request, form, "Linked.", "prism_link", source_uuid=str(entity.id))

    def unlink(self, request: HttpRequest, entity: Entity) -> None:
        relation, _, other = request.POST.get("target", "").partition(":")
        ends = {"source_uuid": str(entity.id), "relation": relation, "target_uuid": other}
        call_verb(reviewer(request), "prism_link", ends | {"remove": True})
        messages.success(request, "The link has ended.")

    def merge(self, request: HttpRequest, entity: Entity) -> HttpResponse:
        form = MergeForm(request.POST)
        return _submit(request, form, "Merged.", "prism_merge", keep_uuid=str(entity.id))

    def unmerge(self, request: HttpRequest, entity: Entity) -> None:
        _call(request, "They are two entities again.", "prism_merge", "undo")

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


def _state(request: HttpRequest, entity: Entity, form: FactForm) -> HttpResponse:
    caller, fact = reviewer(request), form.arguments | {"value": form.cleaned_data["value"]}
    if fact.pop("is_tried", False):
        tried = {"entity_uuid": str(entity.id), "props": {fact["predicate"]: fact["value"]}}
        report(request, "Noted as being tried.", call_verb(caller, "prism_wip", tried)["warnings"])
        return redirect(request.path)
    answer = call_verb(caller, "prism_fact", fact | {"subject_uuid": str(entity.id)})
    if "candidate_id" in answer:
        messages.warning(request, "That changes what identifies it. Promote it here to confirm.")
        queue = reverse("admin:trigraph_factcandidate_changelist")
        return redirect(f"{queue}?project={entity.project.pid}")
    report(request, "Stated.", answer["warnings"])
    return redirect(request.path)


def _submit(
    request: HttpRequest, form: VerbForm, outcome: str, verb: str, **arguments: Any
) -> HttpResponse:
    def call() -> HttpResponse:
        call_verb(reviewer(request), verb, form.arguments | arguments)
        messages.success(request, outcome)
        return redirect(request.path)

    return form_page(request, form, call, back=request.path)


@transaction.atomic
def _end_wip(request: HttpRequest, entity: Entity, outcome: str, *, abandon: bool) -> None:
    wip = load_profile(changes.locked(entity).id).wip
    require_as_seen(request, wip and wip.props)
    _call(request, outcome, "prism_seal", "wip_state_uuid", abandon=abandon)


def _can_retract(profile: Profile, state: StateWithCause, cause: Record | None) -> bool:
    """Not an entity's beginning, nor what only repeats the history of its record."""
    if profile.record_id:
        is_from_own_record = cause is not None and cause.first_revision_id == profile.record_id
        return not (is_from_own_record and state.event_type in _OF_A_RECORD)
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
            can_retract=_can_retract(profile, state, causes.get(state.cause_memory_id)),
        )
        for old, state in steps
    ]
