from django.db.models import QuerySet
from django_filters import rest_framework as filters

from memory import selectors
from memory.models import Record, RecordQuerySet
from memory.schemas import RecordOut
from prism_core.caller import Caller
from prism_core.reads import ProjectFilter, ReadViewSet
from prism_host.protocol.arguments import Arguments, Name


class Scope(Arguments):
    namespace: Name | None = None


class RecordFilters(filters.FilterSet):  # type: ignore[misc]
    pid = ProjectFilter(field_name="project__pid")
    tags = filters.BaseCSVFilter(lookup_expr="contains", help_text="Has all of these.")
    status = filters.CharFilter(method="with_status")

    def with_status(self, records: RecordQuerySet, name: str, words: str) -> RecordQuerySet:
        return selectors.with_status(records, words.lower())

    class Meta:
        model = Record
        fields = {
            **{name: ["exact"] for name in ("namespace", "kind", "number", "priority")},
            **{name: ["exact"] for name in ("thread", "author", "machine", "branch", "legacy_pid")},
            **{
                name: ["exact"] for name in ("migration_source", "source_file", "source_date_basis")
            },
            "created_at": ["gte", "lt"],
            "occurred_at": ["gte", "lt"],
            "source_created_at": ["exact", "gte", "lt"],
        }


class RecordViewSet(ReadViewSet[Record]):
    """Records, newest first. A list holds each one's newest revision, and none that is retired."""

    queryset = Record.objects.none()
    schema_class = RecordOut
    filterset_class = RecordFilters

    def rows(self, caller: Caller) -> QuerySet[Record]:
        if self.action == "retrieve":
            return selectors.visible_records(caller)
        scope = Scope.parse({"namespace": self.request.query_params.get("namespace")})
        return selectors.records_in(caller, scope.namespace).listed()
