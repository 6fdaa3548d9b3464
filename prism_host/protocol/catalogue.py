"""The server's verbs as last generated, so that tools can be listed while the server is down."""

import json
from functools import cache
from pathlib import Path
from typing import Any, TypedDict, cast


class Catalogue(TypedDict):
    instructions: str
    tools: list[dict[str, Any]]
    toolsets: dict[str, list[str]]
    takes_pid: list[str]


@cache
def catalogue() -> Catalogue:
    return cast(Catalogue, json.loads(Path(__file__).with_suffix(".json").read_bytes()))
