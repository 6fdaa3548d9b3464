from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase
from django.urls import include, path, re_path
from django.views.decorators.csrf import csrf_exempt
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView
from rest_framework.routers import SimpleRouter

from backup.api import ParcelView
from inbox.api import InboxViewSet
from memory.api import RecordViewSet
from prism_core.api import JobViewSet
from prism_site import verb_urls
from prism_site.http import monitoring, rest, sign_in
from prism_site.http.verb_schema import DescribedVerbView
from projects.api import ProjectViewSet
from recall.admin import recall_page
from trigraph.api import AliasCandidateViewSet, EntityViewSet, FactCandidateViewSet


@csrf_exempt
def mcp(request: HttpRequest) -> HttpResponseBase:
    # Editors come through the bridge, so most servers need never load the MCP SDK.
    from prism_site.http.mcp import McpView

    return McpView.as_view()(request)


admin.autodiscover()

reads = SimpleRouter()
reads.register("projects", ProjectViewSet)
reads.register("records", RecordViewSet)
reads.register("entities", EntityViewSet)
reads.register("fact-candidates", FactCandidateViewSet)
reads.register("alias-candidates", AliasCandidateViewSet)
reads.register("inbox", InboxViewSet)
reads.register("jobs", JobViewSet)

handler404 = verb_urls.handler404
handler500 = "prism_site.http.responses.page_failed"

urlpatterns = [
    path(verb_urls.VERBS, include(rest.verb_routes(DescribedVerbView))),
    path("api/v1/parcels/<uuid:parcel>", ParcelView.as_view()),
    path("api/v1/", include(reads.urls)),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs/", SpectacularSwaggerView.as_view(), name="api-docs"),
    re_path(r"^mcp/?$", mcp, name="mcp"),
    verb_urls.health,
    path("metrics", monitoring.MetricsView.as_view()),
    path("admin/login/", sign_in.enter_token, name="sign-in"),
    verb_urls.sign_in_link,
    path("admin/recall/", admin.site.admin_view(recall_page), name="recall"),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]
