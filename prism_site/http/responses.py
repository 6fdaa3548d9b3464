"""JSON in, and errors out, in the one shape that every interface uses."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import IO, Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.text import Truncator
from django.views.defaults import page_not_found, server_error
from rest_framework import exceptions
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request

from prism_core.database import OUTAGES
from prism_core.dispatch import as_prism_error
from prism_host.protocol import limits
from prism_host.protocol.errors import InvalidError, NotFoundError, PrismError

View = Callable[[HttpRequest], HttpResponse]


class AlwaysJSON(DefaultContentNegotiation):
    """Speaks JSON whatever the request's headers say, as `curl -d` needs."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> Any:
        with suppress(exceptions.NotAcceptable):
            return super().select_renderer(request, renderers, format_suffix)
        return JSONRenderer(), JSONRenderer.media_type

    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser:
        return JSONParser()


class JSONParser(BaseParser):
    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        try:
            return json.load(stream)
        except RecursionError:
            raise limits.NESTING.error() from None
        except ValueError as error:
            raise InvalidError(
                "invalid_json", f"The body is not JSON: {error}.", "Send a JSON object, in UTF-8."
            ) from None


def error_response(error: PrismError, status: int | None = None) -> HttpResponse:
    response = JsonResponse(error.as_json(), status=status or error.status)
    if error.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """For an address that matches no route: JSON under /api/, and a page elsewhere."""
    is_api = request.path.startswith("/api/")
    return _nothing_here() if is_api else page_not_found(request, exception)


def page_failed(request: HttpRequest) -> HttpResponse:
    """A page that lost its database says so, as a verb does."""
    error = sys.exception()
    if isinstance(error, OUTAGES):
        return error_response(as_prism_error(error))
    return server_error(request)


def handle_exception(error: Exception, context: Mapping[str, Any]) -> HttpResponse:
    if isinstance(error, Http404):
        return _nothing_here()
    if isinstance(error, exceptions.APIException):
        refusal = InvalidError(error.default_code, _describe(error.detail), "See /api/docs/.")
        return error_response(refusal, error.status_code)
    return error_response(as_prism_error(error))


def _describe(detail: object) -> str:
    """DRF's problems, which it nests by field, as one text. They may quote input of any length."""
    match detail:
        case dict():
            return " ".join(f"{name}: {_describe(problem)}" for name, problem in detail.items())
        case list():
            return " ".join(map(_describe, detail[:5]))
    return Truncator(str(detail)).chars(200)


def _nothing_here() -> HttpResponse:
    hint = "Check the id. /api/docs/ lists every route."
    return error_response(NotFoundError("not_found", "There is nothing at this address.", hint))
