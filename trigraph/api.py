from collections.abc import Sequence

from django.db.models import QuerySet
from django_filters import rest_framework as filters

from prism_core.caller import Caller
from prism_core.reads import ProjectFilter, ReadViewSet
from prism_core.schemas import Result
from trigraph.models import AliasCandidate, Candidate, Entity, FactCandidate, Standing
from trigraph.profiles import load_profiles
from trigraph.schemas import AliasCandidateOut, EntityOut, FactCandidateOut, present_candidates
from trigraph.selectors import visible_candidates, visible_entities


class EntityFilters(filters.FilterSet):  # type: ignore[misc]
    pid = ProjectFilter(field_name="project__pid")
    type = filters.CharFilter(field_name="type_name", lookup_expr="iexact")
    type_name = filters.CharFilter(lookup_expr="iexact")
    key = filters.CharFilter()
    name = filters.CharFilter(
        field_name="members__terms__text",
        lookup_expr="iexact",
        distinct=True,
        help_text="Any name, alias or address that it has had.",
    )


class EntityViewSet(ReadViewSet[Entity]):
    """Entities with their present states. One that was merged away answers as the one kept."""

    queryset = Entity.objects.none()
    schema_class = EntityOut
    filterset_class = EntityFilters

    def rows(self, caller: Caller) -> QuerySet[Entity]:
        entities = visible_entities(caller).order_by("created_at", "id")
        return entities.filter(standing=Standing.CANONICAL) if self.action == "list" else entities

    def present_all(self, rows: Sequence[Entity]) -> Sequence[EntityOut]:
        profiles = load_profiles({row.canonical_id for row in rows})
        return [EntityOut.of(profiles[row.canonical_id]) for row in rows]


class CandidateFilters(filters.FilterSet):  # type: ignore[misc]
    pid = ProjectFilter(field_name="entity__project__pid")
    entity_uuid = filters.UUIDFilter(field_name="entity__canonical")
    status = filters.ChoiceFilter(choices=Candidate.Status.choices)
    needs_operator = filters.BooleanFilter()


class FactCandidateViewSet(ReadViewSet[FactCandidate]):
    """Proposed facts, oldest first."""

    queryset = FactCandidate.objects.none()
    schema_class = FactCandidateOut
    filterset_class = CandidateFilters

    def rows(self, caller: Caller) -> QuerySet[FactCandidate]:
        return visible_candidates(caller, FactCandidate)

    def present_all(self, rows: Sequence[FactCandidate]) -> Sequence[Result]:
        return present_candidates(rows)


class AliasCandidateViewSet(ReadViewSet[AliasCandidate]):
    """Proposed aliases, oldest first."""

    queryset = AliasCandidate.objects.none()
    schema_class = AliasCandidateOut
    filterset_class = CandidateFilters

    def rows(self, caller: Caller) -> QuerySet[AliasCandidate]:
        return visible_candidates(caller, AliasCandidate)

    def present_all(self, rows: Sequence[AliasCandidate]) -> Sequence[Result]:
        return present_candidates(rows)
