"""The command line of `prism mcp`."""

import os
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum

from prism_host.cli.bridge.session import Channel, Session
from prism_host.cli.bridge.tools import Tools
from prism_host.local.calls import WorkingFolder
from prism_host.local.kit import find_kit
from prism_host.protocol.errors import PrismError


class Toolset(StrEnum):
    CORE = "core"
    KIT = "kit"
    ALL = "all"


def serve(words: Sequence[str]) -> None:
    parser = ArgumentParser("prism mcp", description="Serve MCP on standard input and output.")
    parser.add_argument("--as", dest="persona", help="the name that the agent works under")
    parser.add_argument(
        "--tools",
        choices=[toolset.value for toolset in Toolset],
        default=Toolset.ALL,
        help="which tools to list (default: all)",
    )
    options = parser.parse_args(words)
    _drop_unfilled_variables()
    tools = Tools(options.tools, has_kit=_has_kit())
    with suppress(KeyboardInterrupt):
        Session(Channel(), identity=options.persona, tools=tools).run()


def _drop_unfilled_variables() -> None:
    """An editor that lacks a variable may pass on the reference to it, as if that were a value."""
    for name, value in list(os.environ.items()):
        if value in (f"${name}", f"${{{name}}}", f"${{env:{name}}}"):
            del os.environ[name]


def _has_kit() -> bool:
    with suppress(PrismError):
        return bool(find_kit(WorkingFolder.of_agent().path))
    return False
