"""`POST /api/v1/verbs/<verb>`: one route for each verb, so that OpenAPI describes each."""

from functools import reduce
from operator import or_
from typing import Any

from django.urls import URLPattern, path
from pydantic import RootModel, create_model
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from memory.services.forget import last_forgetting
from prism_core.authentication import BearerAuthentication, caller_of
from prism_core.dispatch import call_verb
from prism_core.openapi import Schema, answers
from prism_core.registry import Verb, all_verbs, get_verb
from prism_core.schemas import StillWorking
from prism_host.protocol.arguments import CallOptions
from prism_host.protocol.headers import FORGETTING_HEADER


class VerbView(APIView):
    authentication_classes = [BearerAuthentication]

    def post(self, request: Request, name: str) -> Response:
        raw = request.data if request.stream else {}
        response = Response(call_verb(caller_of(request), name, raw))
        if forgetting := last_forgetting():
            response[FORGETTING_HEADER] = forgetting
        return response


class VerbSchema(Schema):
    """Describes the verb that a route is named after. Its models are built only when asked for."""

    @property
    def verb(self) -> Verb:
        return get_verb(self.path.rpartition("/")[2])

    def get_operation_id(self) -> str:
        return self.verb.name

    def get_description(self) -> str:  # type: ignore[override]  # As drf-spectacular has it.
        return self.verb.description

    def get_tags(self) -> list[str]:
        return [self.verb.app]

    def get_request_serializer(self) -> Any:
        bases = (CallOptions, self.verb.arguments)
        return create_model(f"{self.verb.name}_arguments", __base__=bases)

    def get_response_serializers(self) -> Any:
        verb = self.verb
        any_of: Any = reduce(or_, [*verb.results, StillWorking] if verb.is_long else verb.results)
        return answers(create_model(f"{verb.name}_answer", __base__=RootModel[any_of]))


class DescribedVerbView(VerbView):
    schema = VerbSchema()


def verb_routes() -> list[URLPattern]:
    view = DescribedVerbView.as_view()
    # Routes are tried one by one, so the verbs that agents call most come first.
    verbs = sorted(all_verbs(), key=lambda verb: verb.toolset != "core")
    described = [path(verb.name, view, {"name": verb.name}) for verb in verbs]
    # Any other name is answered with the nearest real one.
    return [*described, path("<path:name>", VerbView.as_view(schema=None))]
