"""What differs between a verb and an MCP tool, over HTTP and through the bridge alike."""

from typing import Any

from prism_host.contract.fitting import fitted, spelled

# Gemini CLI adds this to every tool for its own scheduler, and then sends it on.
_CLIENTS_OWN = "wait_for_previous"


def verb_arguments(tool: str, sent: dict[str, Any]) -> dict[str, Any]:
    arguments = {name: value for name, value in sent.items() if name != _CLIENTS_OWN}
    # The tool's schema makes the value a string, so a client that obeys it has no other null.
    if tool == "prism_fact" and arguments.get("value") == "null":
        arguments["value"] = None
    return arguments


def tool_result(answer: dict[str, Any], *, is_error: bool = False) -> dict[str, Any]:
    """The answer twice, since some clients read only the text and others only the structure."""
    answer = fitted(answer)
    return {
        "content": [{"type": "text", "text": spelled(answer)}],
        "structuredContent": answer,
        "isError": is_error,
    }
