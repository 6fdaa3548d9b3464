"""Conversations as a client sends them: only what was said, with its secrets masked."""

from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from prism_host.protocol.anchors import Anchoring, CheckoutPath, Name
from prism_host.protocol.arguments import storable
from prism_host.protocol.masking import hash_if_secret

LONGEST_TURN = 20_000
MOST_FILES = 40
MOST_TURNS_A_CALL = 500

Editor = Literal["claude-code", "codex", "cursor", "gemini", "vscode"]
Speaker = Literal["person", "agent"]


class Turn(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # A hash, which is the same in every transcript that a resume or a fork has copied it to.
    key: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    editor: Editor
    # The editor's own id of the conversation.
    session: Annotated[
        str, Field(pattern=r"^[A-Za-z0-9_.-]{1,150}$"), AfterValidator(hash_if_secret)
    ]
    speaker: Speaker
    text: Annotated[str, Field(max_length=LONGEST_TURN, pattern=r"\S")]
    at: Annotated[AwareDatetime, AfterValidator(storable)] | None = None
    branch: Name = ""
    # Those that its exchange edited or, if it edited none, read.
    files: Annotated[tuple[CheckoutPath, ...], Field(max_length=MOST_FILES)] = ()
    # Only for a turn that has just been said. The others are anchored when they are first read.
    anchoring: Anchoring | None = None

    @property
    def thread(self) -> str:
        return f"{self.editor}/{self.session}"
