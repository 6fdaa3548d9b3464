"""Describes verbs as MCP tools, in the plain JSON Schema that every client accepts."""

from prism_core.registry import Verb
from prism_host.local.home import TEMPLATES
from prism_host.protocol.arguments import JsonObject

# Bounds and formats are left out: they cost context in every conversation, and errors name them.
_KEPT = ("type", "enum", "description", "default", "required")


def server_instructions() -> str:
    return (TEMPLATES / "mcp-instructions.md").read_text(encoding="utf-8").strip()


def describe_tool(verb: Verb) -> JsonObject:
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
