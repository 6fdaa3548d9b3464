"""What another memory tool held, as it travels from the host to the server."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, Field

from prism_host.protocol.arguments import Tags, Title, storable
from prism_host.protocol.hashing import digest
from prism_host.protocol.snapshots import Shape, Skipped
from prism_host.protocol.statuses import Priority, Status

# The method of these imports' plans.
PEER = "peer"


class Peer(StrEnum):
    MEMORY_SERVICE = "mcp-memory-service"
    CLAUDE_MEM = "claude-mem"
    BASIC_MEMORY = "basic-memory"
    BEADS = "beads"
    MCP_MEMORY = "mcp-memory"
    SERENA = "serena"


class Memory(Shape):
    """One entry of the other tool, as a record."""

    # The same on every machine, and however the entry is edited.
    id: str = Field(min_length=1)
    kind: Literal["note", "decision", "todo", "journal"] = "note"
    title: Title = ""
    text: str
    # None for its kind's first.
    status: Status | None = None
    priority: Priority | None = None
    tags: Tags = []
    date: Annotated[AwareDatetime, AfterValidator(storable)] | None = None
    # The id of the entry that replaced it.
    successor: str | None = None


class Store(Shape):
    peer: Peer
    # The name of the file that was read.
    name: str
    memories: list[Memory] = []
    skipped: list[Skipped] = []
    warnings: list[str] = []

    @property
    def digest(self) -> str:
        return digest(self.peer, *(each.model_dump_json() for each in self.memories))
