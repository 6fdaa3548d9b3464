"""How OpenAPI describes each verb's route."""

from functools import reduce
from operator import or_
from typing import Any

from pydantic import RootModel, create_model

from prism_core.openapi import Schema, answers
from prism_core.registry import Verb, get_verb
from prism_core.schemas import StillWorking
from prism_host.protocol.arguments import CallOptions
from prism_site.http.rest import VerbView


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
