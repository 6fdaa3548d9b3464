"""`POST /api/v1/verbs/<verb>`: one route for each verb, so that OpenAPI describes each."""

from collections.abc import Sequence
from typing import Any

from django.urls import URLPattern, path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from memory.services.forget import last_forgetting
from prism_core import after_answer
from prism_core.authentication import BearerAuthentication, caller_of
from prism_core.dispatch import call_verb
from prism_core.registry import all_verbs
from prism_host.protocol.headers import FORGETTING_HEADER


class Answer(Response):
    waiting: Sequence[after_answer.Work] = ()

    def close(self) -> None:
        """The WSGI server calls this when it has sent the answer."""
        after_answer.carry_out(self.waiting)
        super().close()


class VerbView(APIView):
    authentication_classes = [BearerAuthentication]
    schema: Any = None

    def post(self, request: Request, name: str) -> Response:
        raw = request.data if request.stream else {}
        with after_answer.collecting() as waiting:
            response = Answer(call_verb(caller_of(request), name, raw))
        response.waiting = waiting
        if forgetting := last_forgetting():
            response[FORGETTING_HEADER] = forgetting
        return response


def verb_routes(kind: type[VerbView]) -> list[URLPattern]:
    view = kind.as_view()
    # Routes are tried one by one, so the verbs that agents call most come first.
    verbs = sorted(all_verbs(), key=lambda verb: verb.toolset != "core")
    described = [path(verb.name, view, {"name": verb.name}) for verb in verbs]
    # Any other name is answered with the nearest real one.
    return [*described, path("<path:name>", VerbView.as_view())]
