"""The routes that agents and the command call, apart from the rest.

The review UI and the OpenAPI schema take a sixth of a start to load, and many servers never show
them. So these routes answer by themselves, and `prism_site.urls` is loaded when another is asked.
"""

from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from prism_site.http import monitoring, rest, sign_in
from prism_site.http.responses import View

VERBS = "api/v1/verbs/"

handler404 = "prism_site.http.responses.not_found"

health = path("healthz", monitoring.healthz)
# A verb answers with this address.
sign_in_link = path("admin/login/<secret>", sign_in.follow_link, name="sign-in-link")

urlpatterns = [path(VERBS, include(rest.verb_routes(rest.VerbView))), health, sign_in_link]


def choose_routes(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith(f"/{VERBS}") or request.path_info == "/healthz":
            request.urlconf = __name__  # type: ignore[attr-defined]
        return get_response(request)

    return middleware
