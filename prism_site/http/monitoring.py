"""`GET /healthz`, and `GET /metrics` for Prometheus, whose labels hold no user's text."""

import time
from collections.abc import Iterator

from django.conf import settings
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from rest_framework.request import Request
from rest_framework.views import APIView

from memory.models import Record
from prism_core.authentication import BearerAuthentication, caller_of
from prism_core.models import Job
from prism_host import __version__
from prism_site.http.responses import View
from projects import health


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """Says that this process is alive, and which home it serves. It asks no other service."""
    return JsonResponse({"status": "ok", "version": __version__, "home": settings.PRISM_HOME.key})


class StoreCollector(Collector):
    """Reads the shared stores at each scrape, so every web process gives the same figures."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        kinds = Record.objects.order_by().values_list("kind").annotate(Count("id"))
        yield _gauge("prism_records", "Records and their revisions.", "kind", dict(kinds))

        statuses = Job.objects.order_by().values_list("status").annotate(Count("id"))
        jobs = dict.fromkeys(Job.Status.values, 0) | dict(statuses)
        yield _gauge("prism_jobs", "Jobs that are kept.", "status", jobs)

        queued = Job.objects.filter(finished_at=None, status=Job.Status.QUEUED)
        oldest = queued.aggregate(since=Min("created_at"))["since"]
        wait = (timezone.now() - oldest).total_seconds() if oldest else 0
        yield GaugeMetricFamily("prism_job_wait_seconds", "The oldest queued job's age.", wait)

        checks = {check.name: int(check.ok) for check in health.check_all()}
        yield _gauge("prism_check_ok", "The server's checks in `prism doctor`.", "check", checks)


_registry = CollectorRegistry()
_registry.register(StoreCollector())
ProcessCollector(registry=_registry)
_requests = Histogram(
    "prism_request_seconds",
    "Requests that this process answered.",
    ["route", "status"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 60),
    registry=_registry,
)


def measure_requests(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = get_response(request)
        # The pattern and not the path, which may hold an id or a sign-in secret.
        route = request.resolver_match.route if request.resolver_match else "other"
        _requests.labels(route, response.status_code).observe(time.perf_counter() - started)
        return response

    return middleware


class MetricsView(APIView):
    authentication_classes = [BearerAuthentication]
    schema = None

    def get(self, request: Request) -> HttpResponse:
        caller_of(request).require_untied("Reading the server's metrics")
        return HttpResponse(generate_latest(_registry), content_type=CONTENT_TYPE_LATEST)


def _gauge(name: str, meaning: str, label: str, values: dict[str, int]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
