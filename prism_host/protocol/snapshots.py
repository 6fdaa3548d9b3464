"""A snapshot as it travels from the host to the server."""

import hashlib
import os
import unicodedata
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from prism_host.protocol import limits
from prism_host.protocol.arguments import storable
from prism_host.protocol.hashing import digest

Method = Literal["folder", "dfw"]


def _relative(path: str) -> str:
    if path.startswith("/") or ".." in path.split("/"):
        raise ValueError("give a path inside the folder")
    return path


# From a tree's root, with `/`. The root itself is "".
RelativePath = Annotated[str, AfterValidator(_relative)]
ObjectId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40,64}$")]


class Shape(BaseModel):
    model_config = ConfigDict(
        extra="forbid", ser_json_bytes="base64", val_json_bytes="base64", defer_build=True
    )


class SourceFile(Shape):
    path: RelativePath
    content: bytes
    # When git first saw it, or else its modification time, if that can be believed.
    dated: Annotated[AwareDatetime, AfterValidator(storable)] | None = None
    date_basis: Literal["git", "mtime"] | None = None
    # What git says that it was called before, the latest first.
    former_paths: list[RelativePath] = []

    @property
    def digest(self) -> str:
        """The same on every machine, whichever line endings git checked out."""
        return hashlib.sha256(self.content.replace(b"\r\n", b"\n")).hexdigest()


class Skipped(Shape):
    """A file, or a whole folder, that is there but was not read. It retires nothing."""

    path: RelativePath
    reason: str


class Version(Shape):
    """Where in a repository's history some files were read."""

    commit: ObjectId
    # When it was committed, in seconds.
    at: int = Field(ge=0, lt=2**62)
    # Empty if HEAD was detached.
    branch: str = ""
    # "MACHINE:FOLDER", the top of the work tree.
    checkout: str = ""
    # The way from there to the tree's root.
    prefix: str = ""
    # None in a shallow clone.
    first_commit: ObjectId | None = None
    # Their addresses, without credentials.
    remotes: list[str] = []
    # The files that differed from the commit.
    uncommitted: list[RelativePath] = []

    def begins_otherwise_than(self, other: Self) -> bool:
        firsts = {self.first_commit, other.first_commit}
        return None not in firsts and len(firsts) > 1


class EarlierImport(Shape):
    """An imported tree, as long as no later import has taken its place."""

    id: str
    machine: str
    folder: str
    scope: RelativePath = ""
    # What the scope was called before it moved.
    former_scopes: list[RelativePath] = []
    digest: str = ""
    version: Version | None = None
    # The files that it left out, because an import before it had newer ones.
    passed_over: list[RelativePath] = []

    def covers(self, path: str) -> bool:
        return any(is_within(path, scope) for scope in (self.scope, *self.former_scopes))


class ImportedVersions(Shape):
    """What a project's memory holds, for a checkout to be compared with."""

    trees: list[EarlierImport]
    # Where the imported git history ends.
    history: Version | None


class Comparison(Shape):
    """How a tree stands to an earlier import."""

    import_id: str
    has_commit: bool = False
    # That import's folder was on this machine, and no longer is.
    is_folder_gone: bool = False
    # This tree's root has nothing at that import's scope.
    is_scope_gone: bool = False
    # The files of which that import had a change that this tree lacks.
    lacking: list[RelativePath] = []
    # Set instead of `lacking` when this clone does not have that import's commit.
    lacks_all_but_news: bool = False
    # If the tree lacks anything: the files that it has changed itself since then.
    news: list[RelativePath] = []


class Tree(Shape):
    """All that lies in one scope of one root: a project, a repository, or a plain folder."""

    root: str
    # The project that the root says it belongs to.
    pid: str | None = None
    scope: RelativePath = ""
    files: list[SourceFile] = []
    skipped: list[Skipped] = []
    # Its root is then only the name of a zip.
    is_upload: bool = False
    # None outside git.
    version: Version | None = None
    # Documents anywhere in the root whose deletion is not committed yet.
    deleted: list[RelativePath] = []
    comparisons: list[Comparison] = []

    @property
    def name(self) -> str:
        return PurePosixPath(self.root).name

    @property
    def digest(self) -> str:
        """Equal for the same files with the same content, wherever and whenever they were read."""
        return digest(*sorted(f"{file.path}\0{file.digest}" for file in self.files))


class Snapshot(Shape):
    method: Method
    # What was asked for, so that it can be read again. Empty for an upload.
    path: str
    trees: list[Tree] = Field(min_length=1)
    legacy_pid: str | None = None
    # Where the default or the followed branch stood, if the files are in a repository.
    commit: str | None = None
    warnings: list[str] = []

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        sizes = [len(file.content) for tree in self.trees for file in tree.files]
        limits.SNAPSHOT_FILES.check(len(sizes))
        limits.SNAPSHOT_BYTES.check(sum(sizes))
        return self

    @property
    def digest(self) -> str:
        return digest(self.method, *(f"{tree.scope}\0{tree.digest}" for tree in self.trees))


class WatchedSource(Shape):
    """A path that was imported, as the server remembers it."""

    id: str
    method: Method
    machine: str
    path: str
    # Its path in any checkout of the project, if it lies in one.
    scope: RelativePath | None
    follow: bool
    # The one that is followed. Empty for the default branch.
    branch: str
    by_operator: bool
    commit: str | None
    # The digest of a snapshot that lost most of its files, and waits for a person's approval.
    waiting: str | None
    # Of its trees, when they were imported.
    digests: list[str]


class WatchedHistory(Shape):
    """How far the server has followed a project's git history."""

    branch: str
    commits: int
    # `History.refs` at the last import, and in each checkout when that was last read.
    refs: str
    refs_by_checkout: dict[str, str]
    # Whether most of the imported commits are gone, which waits for a person's approval.
    is_rewritten: bool
    # The server sees to the checkouts on this machine by itself.
    server_machine: str


def spell(path: Path, root: Path | None = None) -> str:
    """A path as every system would write it, and as a database can store it."""
    name = (path.relative_to(root) if root else path).as_posix()
    readable = os.fsencode(name).decode(errors="backslashreplace")
    return "" if name == "." else unicodedata.normalize("NFC", readable)


def is_within(path: str, scope: str) -> bool:
    return not scope or path == scope or path.startswith(f"{scope}/")
