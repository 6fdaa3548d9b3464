"""The verbs as an MCP server. Only `McpView` loads it."""

from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from typing import Any

from asgiref.sync import sync_to_async
from django.http import HttpResponse
from mcp.types import CallToolResult, Tool
from mcp_server.djangomcp import DjangoMCP, django_request_ctx
from rest_framework.request import Request

from prism_core.authentication import caller_of
from prism_core.caller import Caller
from prism_core.dispatch import as_prism_error, call_verb
from prism_core.registry import Toolset, verbs_in
from prism_host import __version__
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import TooLargeError
from prism_host.protocol.tool_results import tool_result, verb_arguments
from prism_site.http.tools import describe_tool, server_instructions

# The rate limit counts a batch as one request.
_LARGEST_BATCH = 100
# Those of the tool call in hand, as the client sent them.
_arguments: ContextVar[object] = ContextVar("arguments")


@dataclass(frozen=True)
class _OneMessage:
    """A request, as if `data` were its whole body."""

    request: Request
    data: object

    def __getattr__(self, name: str) -> Any:
        return getattr(self.request, name)


class VerbServer(DjangoMCP):  # type: ignore[misc]
    """Takes its tools from the registry, and hands arguments over untouched.

    The stock tool manager would drop unknown arguments and parse text that looks like JSON.
    """

    def __init__(self, toolset: Toolset) -> None:
        super().__init__("prism", server_instructions(), stateless=True)
        self._mcp_server.version = __version__
        self.tools = [Tool(**describe_tool(verb)) for verb in verbs_in(toolset)]

    def answer(self, request: Request) -> HttpResponse:
        if isinstance(request.data, list) and request.data:
            return self._answer_batch(request, request.data)
        return self._answer_one(request, request.data)

    def _answer_batch(self, request: Request, messages: list[object]) -> HttpResponse:
        """MCP 2025-03-26 has batches. The SDK accepts that version, and refuses them."""
        if len(messages) > _LARGEST_BATCH:
            raise TooLargeError(
                "limit_exceeded",
                f"A batch is over the limit of {_LARGEST_BATCH} messages.",
                "Send them in several requests.",
            )
        responses = [self._answer_one(request, message) for message in messages]
        replies = [response.content for response in responses if response.content]
        if not replies:
            return HttpResponse(status=HTTPStatus.ACCEPTED)
        return HttpResponse(b"[%b]" % b",".join(replies), content_type="application/json")

    def _answer_one(self, request: Request, message: object) -> HttpResponse:
        # The SDK would read NaN as null, and refuse deep or broken text without saying why.
        match message:
            case {"method": "tools/call", "params": dict(params)}:
                _arguments.set(params.pop("arguments", None))
        response: HttpResponse = self.handle_django_request(_OneMessage(request, message))
        return response

    async def list_tools(self) -> list[Tool]:
        return self.tools

    async def call_tool(self, name: str, arguments: JsonObject) -> CallToolResult:
        caller = caller_of(django_request_ctx.get())
        sent = arguments if _arguments.get() is None else _arguments.get()
        # Runs back on the request's own thread, so calls do not queue behind one another.
        return CallToolResult(**await sync_to_async(_call)(caller, name, sent))


server_for = cache(VerbServer)


def _call(caller: Caller, name: str, arguments: object) -> dict[str, Any]:
    if isinstance(arguments, dict):
        arguments = verb_arguments(name, arguments)
    try:
        return tool_result(call_verb(caller, name, arguments))
    except Exception as error:
        return tool_result(as_prism_error(error).as_json(), is_error=True)
