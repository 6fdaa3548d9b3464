"""`POST /mcp`: the verbs as tools, over stateless streamable HTTP."""

from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.views import APIView

from prism_core.authentication import BearerAuthentication
from prism_core.registry import Toolset
from prism_host.protocol.arguments import Arguments


class Query(Arguments):
    tools: Toolset = "all"


class McpView(APIView):
    """POST only: django-mcp-server's own view answers a GET with a stream that spins for ever."""

    authentication_classes = [BearerAuthentication]
    http_method_names = ["post"]
    schema = None

    def post(self, request: Request) -> HttpResponse:
        # Editors come through the bridge, so most servers need never load the MCP SDK.
        from prism_site.http.verb_server import server_for

        toolset = Query.parse({"tools": request.query_params.get("tools")}).tools
        return server_for(toolset).answer(request)
