"""`POST /mcp`: the verbs as tools, over stateless streamable HTTP.

The MCP SDK is slow to import, so `urls.py` loads this module at the first request.
"""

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
from rest_framework.views import APIView

from prism_core.authentication import BearerAuthentication, caller_of
from prism_core.caller import Caller
from prism_core.dispatch import as_prism_error, call_verb
from prism_core.registry import Toolset, Verb, verbs_in
from prism_host import __version__
from prism_host.local.home import TEMPLATES
from prism_host.protocol.arguments import Arguments, JsonObject
from prism_host.protocol.errors import TooLargeError
from prism_host.protocol.tool_results import tool_result, verb_arguments

# The rate limit counts a batch as one request.
_LARGEST_BATCH = 100
# Those of the tool call in hand, as the client sent them.
_arguments: ContextVar[object] = ContextVar("arguments")
# Bounds and formats are left out: they cost context in every conversation, and errors name them.
_KEPT = ("type", "enum", "description", "default", "required")


class Query(Arguments):
    tools: Toolset = "all"


class McpView(APIView):
    """POST only: django-mcp-server's own view answers a GET with a stream that spins for ever."""

    authentication_classes = [BearerAuthentication]
    http_method_names = ["post"]
    schema = None

    def post(self, request: Request) -> HttpResponse:
        toolset = Query.parse({"tools": request.query_params.get("tools")}).tools
        return server_for(toolset).answer(request)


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


def server_instructions() -> str:
    return (TEMPLATES / "mcp-instructions.md").read_text(encoding="utf-8").strip()


def describe_tool(verb: Verb) -> JsonObject:
    """A verb as a tool, in the plain JSON Schema that every client accepts."""
    schema = argument_schema(verb)
    if verb.is_long:
        schema["properties"]["wait"] = {"type": "number"}
    tool = {"name": verb.name, "description": verb.description, "inputSchema": schema}
    if verb.only_reads:
        return tool | {"annotations": {"readOnlyHint": True}}
    # A client assumes that a tool destroys unless it is told otherwise.
    return tool if verb.destroys else tool | {"annotations": {"destructiveHint": False}}


def argument_schema(verb: Verb) -> JsonObject:
    schema = verb.arguments.model_json_schema()
    return {"properties": {}} | _flatten(_without_docstring(schema), schema.get("$defs", {}))


def _flatten(schema: JsonObject, definitions: JsonObject) -> JsonObject:
    """The same schema without `$ref`, `anyOf` and `const`, which some clients refuse."""
    schema = dict(schema)
    if reference := schema.pop("$ref", None):
        target = definitions[reference.rpartition("/")[2]]
        return _flatten(_without_docstring(target) | schema, definitions)
    if choices := schema.pop("anyOf", None):
        first = next(choice for choice in choices if choice.get("type") != "null")
        return _flatten(first | schema, definitions)
    if "const" in schema:
        schema["enum"] = [schema["const"]]
    # A default of null, false or empty goes without saying.
    flat = {key: schema[key] for key in _KEPT if schema.get(key)}
    # Claude Code sends what has no type as a string anyway, and Gemini drops the whole tool.
    flat.setdefault("type", "string")
    if "items" in schema:
        flat["items"] = _flatten(schema["items"], definitions)
    if "properties" in schema:
        flat["properties"] = {
            name: _flatten(field, definitions) for name, field in schema["properties"].items()
        }
    return flat


def _without_docstring(schema: JsonObject) -> JsonObject:
    return {key: value for key, value in schema.items() if key != "description"}
