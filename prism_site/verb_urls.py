"""The routes that agents and the command call, apart from the rest.

The review UI and the OpenAPI schema take a sixth of a start to load, and many servers never show
them. So these routes answer by themselves, and `prism_site.urls` is loaded when another is asked.
"""

from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse
from django.urls import include, path, resolve

from prism_site.http import monitoring, rest, sign_in
from prism_site.http.responses import View

VERBS = "api/v1/verbs/"

handler404 = "prism_site.http.responses.not_found"

health = path("healthz", monitoring.healthz)
# A verb answers with this address.
sign_in_link = path("admin/login/<secret>", sign_in.follow_link, name="sign-in-link")

urlpatterns = [path(VERBS, include(rest.verb_routes(rest.VerbView))), health, sign_in_link]


def answer_at_once(get_response: View) -> View:
    """These have no session, form or static file, so they skip the middleware below this one."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(f"/{VERBS}") and request.path_info != "/healthz":
            return get_response(request)
        route = request.resolver_match = resolve(request.path_info, __name__)
        response: HttpResponse = route.func(request, **route.kwargs)
        if isinstance(response, SimpleTemplateResponse):
            response.render()
        response["Content-Length"] = len(response.content)
        return response

    return middleware
