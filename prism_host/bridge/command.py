"""The command line of `prism mcp`."""

from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum

from prism_host.bridge.channel import Channel
from prism_host.bridge.session import Session
from prism_host.contract.errors import PrismError
from prism_host.kit.locate import find_kit
from prism_host.local import Place
from prism_host.program import drop_unfilled_variables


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
        help="which tools to offer (default: all)",
    )
    options = parser.parse_args(words)
    drop_unfilled_variables()
    with suppress(KeyboardInterrupt):
        Session(Channel(), identity=options.persona, toolset=_widened(options.tools)).run()


def _widened(toolset: str) -> str:
    """In a project that has the kit, all tools are the kit's too."""
    with suppress(PrismError):
        if toolset == Toolset.ALL and find_kit(Place.of_agent().folder):
            return Toolset.KIT
    return toolset
