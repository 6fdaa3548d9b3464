"""What a record claims about the code, and what a checkout says against it.

The client finds both, since it has the checkout. They hold names, paths and hashes, and the
values that a record or a doubt quotes. They never hold source code.
"""

import re
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

MOST_ANCHORS = 40
MOST_PATHS = 12
MOST_CHANGES = 200
MOST_DOUBTS = 5
# Claims are looked for in this much of a text.
LONGEST_TEXT = 20_000

_ALTERNATIVES = re.compile(r"^## Alternatives\n(?:(?!## ).*+\n?)*+", re.MULTILINE)


def _inside_checkout(path: str) -> str:
    if {"", ".", "..", ".git"} & set(path.replace("\\", "/").split("/")) or path[1:2] == ":":
        raise ValueError("must be a path inside the checkout, from its top")
    return path


Name = Annotated[str, Field(max_length=300, pattern=r"^[^\x00\n]*$")]
CheckoutPath = Annotated[
    str, Field(max_length=1000, pattern=r"^[^\x00]+$"), AfterValidator(_inside_checkout)
]
CommitId = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
# A `word` is a name in a file for which Prism has no parser.
AnchorKind = Literal["path", "symbol", "key", "dependency", "word"]


class _Shape(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Anchor(_Shape):
    """One claim that was true of the checkout when its record was written."""

    kind: AnchorKind
    # As the record spells it, without what qualifies it.
    name: Name
    # The files in which the claim held. It stands while it holds in any of them.
    paths: Annotated[tuple[CheckoutPath, ...], Field(min_length=1, max_length=MOST_PATHS)]
    # The class or the table that holds the name, if the claim depends on it.
    owner: Name = ""
    # The value that the record gives, in a standard spelling.
    value: Name | None = None
    # Whether the record says which file holds the name.
    names_file: bool = False

    @property
    def is_specific(self) -> bool:
        """A name that many files define is about none of them."""
        return len(self.paths) <= 3


class BranchWork(_Shape):
    """Enough to recognise a branch's work in another history, after the branch is gone."""

    # The commit from which the work started.
    base: CommitId
    # Short hashes of the lines that were added and removed, and of the newest commit.
    changes: Annotated[tuple[int, ...], Field(max_length=MOST_CHANGES)] = ()
    last_commit: int | None = None


class Anchoring(_Shape):
    """A record's anchors, and the state of the checkout in which they were found."""

    anchors: Annotated[tuple[Anchor, ...], Field(max_length=MOST_ANCHORS)] = ()
    found_at: AwareDatetime
    commit: CommitId | None = None
    branch: Name | None = None
    # A hash of the machine and the folder. Empty if the anchors were found later, in history.
    checkout: Name = ""
    # Set only on a branch other than the default one.
    work: BranchWork | None = None


class Doubt(_Shape):
    """A guess that a record no longer holds in the reader's checkout."""

    reason: Literal["code", "branch"]
    message: Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]
    # Where the change can be seen. With a path and no commit, it is not committed yet.
    path: CheckoutPath | None = None
    commit: CommitId | None = None
    # For a todo: a commit says that it is fixed, or what it is about is gone.
    probably_done: bool = False

    def shown(self) -> dict[str, Any]:
        return self.model_dump(exclude={"path", "commit"}, exclude_defaults=True)


class Claims(_Shape):
    """A record, as far as a checkout needs it to find its anchors and to check them."""

    anchoring: Anchoring | None = None
    # Given for a todo, and while there is no anchoring.
    text: str = ""
    todo_label: str = ""
    # Where in the history to anchor it: at its commit, or else where the default branch then stood.
    commit: str | None = None
    branch: str | None = None
    written_at: datetime | None = None
    # It was confirmed against work that no commit holds, so it is anchored in the files on disk.
    is_about_disk: bool = False


class Finding(_Shape):
    """What one checkout found out about one record. None stands for nothing new."""

    id: UUID
    anchoring: Anchoring | None = None
    doubts: Annotated[tuple[Doubt, ...], Field(max_length=MOST_DOUBTS)] | None = None


def claiming_text(title: str | None, text: str) -> str:
    """What a record asserts. The alternatives that a decision turned down are no part of it."""
    return f"{title or ''}\n\n{_ALTERNATIVES.sub('', text[:LONGEST_TEXT])}".strip()
