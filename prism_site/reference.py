"""The files that are generated from the verb registry. A test fails when one is stale."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from prism_core.registry import TOOLSETS, Verb, all_verbs, verbs_in
from prism_core.schemas import Result
from prism_host.protocol.arguments import JsonObject
from prism_site.http.mcp import argument_schema, describe_tool, server_instructions

_INTRODUCTION = """\
# Reference

<!-- Generated from the verb registry by `make reference`. -->

Call a verb with `POST /api/v1/verbs/<verb>`, as an MCP tool, or with `prism call <verb>`.
[The API page](api.md) has what they share: tokens, errors, `request_id` and `wait`.
Bold arguments are required.
"""


def generated_files() -> dict[str, str]:
    """Each file's content, by its path in the repository."""
    return {
        "docs/reference.md": "\n".join(_reference_lines()) + "\n",
        "prism_host/protocol/catalogue.json": json.dumps(_catalogue(), indent=1) + "\n",
    }


def _catalogue() -> JsonObject:
    """What the bridge needs to list the tools while the server is down."""
    return {
        "instructions": server_instructions(),
        "tools": [describe_tool(verb) for verb in all_verbs() if verb.toolset],
        "toolsets": {toolset: [verb.name for verb in verbs_in(toolset)] for toolset in TOOLSETS},
        "takes_pid": [verb.name for verb in all_verbs() if "pid" in verb.arguments.model_fields],
    }


def _reference_lines() -> Iterator[str]:
    yield _INTRODUCTION
    by_app = sorted(all_verbs(), key=lambda verb: verb.app)
    for app, verbs in groupby(by_app, key=lambda verb: verb.app):
        yield f"## {app.removeprefix('prism_').title()}\n"
        for verb in verbs:
            yield from _verb_lines(verb)
    yield "## Limits\n\n[Security and limits](security.md#limits) lists them."


def _verb_lines(verb: Verb) -> Iterator[str]:
    listed = f"MCP toolset: `{verb.toolset}`" if verb.toolset else "Not listed on MCP"
    yield f"### {verb.name}\n\n{verb.description}\n\nRole: {_roles(verb)}. {listed}.\n"
    schema = argument_schema(verb)
    if schema["properties"]:
        yield "| Argument | Takes | Default | Notes |\n|---|---|---|---|"
        for name, field in schema["properties"].items():
            shown = f"**`{name}`**" if name in schema.get("required", ()) else f"`{name}`"
            default = f"`{json.dumps(field['default'])}`" if "default" in field else ""
            yield f"| {shown} | {_takes(field)} | {default} | {field.get('description', '')} |"
        yield ""
    later = "; or a `job_id`, if it outlasts `wait`" if verb.is_long else ""
    yield f"Answers {'; or '.join(map(_fields, verb.results))}{later}.\n"


def _roles(verb: Verb) -> str:
    if isinstance(verb.role, str):
        return verb.role
    actions = verb.role.items()
    return "; ".join(
        f"{role} to {', '.join(action for action, needed in actions if needed is role)}"
        for role in verb.roles
    )


def _takes(field: dict[str, Any]) -> str:
    if "enum" in field:
        return ", ".join(f"`{choice}`" for choice in field["enum"])
    if "items" in field:
        return f"list of {_takes(field['items'])}"
    return str(field["type"])


def _fields(result: type[Result]) -> str:
    return ", ".join(f"`{name}`" for name in result.model_fields)
