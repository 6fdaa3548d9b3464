"""The tools that the bridge lists, and `prism_call`, which reaches those that it does not."""

from typing import Any

from prism_host.protocol.catalogue import catalogue

CALL = "prism_call"

Tool = dict[str, Any]


class Tools:
    def __init__(self, toolset: str, *, has_kit: bool) -> None:
        toolsets = {name: set(verbs) for name, verbs in catalogue()["toolsets"].items()}
        kits_own = toolsets["kit"] - toolsets["all"]
        listed = toolsets[toolset] | (kits_own if has_kit else set())
        self.reachable = {
            tool["name"]: tool
            for tool in catalogue()["tools"]
            if tool["name"] in listed | toolsets["all"]
        }
        self.unlisted = [tool for name, tool in self.reachable.items() if name not in listed]

    def listed(self) -> list[Tool]:
        own = [tool for tool in self.reachable.values() if tool not in self.unlisted]
        return [*own, _call_tool(self.unlisted)] if self.unlisted else own


def _call_tool(unlisted: list[Tool]) -> Tool:
    return {
        "name": CALL,
        "description": "Call a Prism tool that is not listed. Without `verb`, say what each does.",
        "inputSchema": {
            "properties": {
                "verb": {"type": "string", "enum": [tool["name"] for tool in unlisted]},
                "arguments": {"type": "object"},
                "describe": {"type": "boolean", "description": "Only give the verb's arguments"},
            },
            "type": "object",
        },
    }
