"""What the host and the server both say about projects."""

import re
import unicodedata
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from prism_host.protocol import PID_PATTERN
from prism_host.protocol.arguments import Arguments, Name

PID = re.compile(PID_PATTERN, re.IGNORECASE)
DEFAULT_PERSONA = "Bot"

ProjectType = Literal["application", "research"]
Strategy = Literal["create", "register", "bind", "join"]

_LONGEST_FILE_NAME = 255
_MOST_WORDS = 10
# Controls, line breaks, and what hides or reorders text. Emoji and some scripts need the joiners.
_INVISIBLE = ("Cc", "Cf", "Zl", "Zp")
_JOINERS = "\u200c\u200d"


def check_project_name(name: str) -> str:
    """A project's name is its folder's too."""
    if not name or re.search(r"^[-.]|[/\\]", name) or any(map(_is_invisible, name)):
        raise ValueError("a name holds no slash or control character, and begins with no . or -")
    if len(name.encode()) > _LONGEST_FILE_NAME:
        raise ValueError("the name is too long for a folder")
    if PID.fullmatch(name):
        raise ValueError("that is a PID, so give the project's name")
    words = name.split()
    # A stop near the end is an abbreviation's, as in "St. Mary's app".
    if len(words) > _MOST_WORDS or any(word[-1] in ".!?;" for word in words[:-3]):
        raise ValueError("a name is a few words, and no sentence")
    return name


def as_project_name(found: str) -> str:
    """A name that nobody chose, such as a folder's, changed as little as it takes to be one."""
    for name in (found, "-".join(re.findall(r"\w+", found)[:3])[:60]):
        with suppress(ValueError):
            return check_project_name(name)
    return "project"


def _is_invisible(character: str) -> bool:
    return unicodedata.category(character) in _INVISIBLE and character not in _JOINERS


ProjectName = Annotated[Name, AfterValidator(check_project_name)]
# Plain text, since it may be a path of another operating system.
Folder = Annotated[str, StringConstraints(min_length=1, max_length=2000)]


class CreateArguments(Arguments):
    name: ProjectName
    ptype: ProjectType = "application"
    persona: Name = DEFAULT_PERSONA
    project_dir: Folder | None = None


class AdoptionArguments(Arguments):
    name: ProjectName | None = None
    project_dir: Folder | None = None
    ptype: ProjectType | None = None
    persona: Name = DEFAULT_PERSONA
    private: bool = Field(False, description="Change no tracked file.")


class BootstrapArguments(AdoptionArguments):
    strategy: Strategy | None = Field(None, description="Default: detect.")


class CloneArguments(AdoptionArguments):
    github_repo: Folder | None = Field(None, description="Any git address.")
    branch: Name | None = None


class PathsArguments(Arguments):
    project_dir: Folder


class SyncArguments(Arguments):
    pid: Name | None = None
    files: Literal["all", "claude", "agents", "prism"] = "all"
    dry_run: bool = False
    force: bool = False


class DestroyArguments(Arguments):
    pid: Name | None = None
    delete_dir: bool = Field(False, description="Move the folder to the trash.")
    force: bool = False


class RestoreArguments(Arguments):
    pid: Name


class StartArguments(Arguments):
    pid: Name | None = Field(None, description="A PID or a project's name.")
    project_dir: Folder | None = None
    identity: Name | None = Field(None, description="The name that the person gave you.")
    full: bool = Field(False, description="Repeat what a hook gave.")


class Survey(Arguments):
    """What a folder says about the project that it belongs to."""

    name: Name
    project_dir: Folder
    claimed_pid: Annotated[str, Field(pattern=rf"^{PID_PATTERN}$")] | None = None
    remote: Folder | None = None
    # What git's and ssh's settings on that machine turn `remote` into.
    remote_spellings: list[Folder] = Field([], max_length=5)
    is_repository: bool = False
    # True if a known checkout was at this path, and this is another repository.
    replaces_checkout: bool = False
    # False if only its path is known: it is on another machine, or outside the allowed folders.
    is_seen: bool = True


class Shape(BaseModel):
    model_config = ConfigDict(defer_build=True, json_schema_serialization_defaults_required=True)


class KnownCheckout(Shape):
    machine: str
    project_dir: str
    is_repository: bool
    private: bool
    # Where it stood when it was added.
    commit: str = ""


class KnownProject(Shape):
    pid: str
    name: str
    ptype: str
    persona: str
    remote: str | None
    # Every address that it has had.
    remotes: list[str] = []
    checkouts: list[KnownCheckout]

    def checkout_at(self, machine: str, folder: str) -> KnownCheckout | None:
        there = (each for each in self.checkouts if each.machine == machine)
        return next((each for each in there if each.project_dir == folder), None)


class Invariant(Shape):
    """The five facts that make a project whole on one machine."""

    dir_exists: bool
    # Also true of a project that has no repository.
    git_repo: bool
    pid_exists: bool
    allowlisted: bool
    bios_synced: bool


class Synced(Shape):
    pid: str
    # File names: those written (or, in a dry run, to be written), and those left alone.
    synced: list[str] = []
    blocked: list[str] = []
    reasons: dict[str, str] = {}
    # Where each overwritten hand edit was kept.
    copies: dict[str, str] = {}
    warnings: list[str] = []


class Allowed(Shape):
    allowlist: list[str]
    changed_files: list[str]


class GitResult(Shape):
    cloned: bool
    remote: str | None
    branch: str | None
    commit: str | None


class LegacySignature(Shape):
    kind: str
    path: str
    legacy_pid: str | None


class Offer(Shape):
    """Something in a project that could be imported."""

    what: str
    # For an agent.
    verb: str
    arguments: dict[str, str]
    # For a person, who may also read outside the allowed folders.
    command: str


class Adopted(Shape):
    pid: str
    name: str
    project_dir: str
    persona: str
    private: bool
    mode: Literal["clone", "register"]
    strategy: Strategy
    git_result: GitResult
    sync_result: Synced
    migration_candidate: bool
    legacy_signatures: list[LegacySignature]
    offers: list[Offer]
    invariant: Invariant
    warnings: list[str]


class Destroyed(Shape):
    pid: str
    archived: bool = True
    removed_from_allowlist: list[str] = []
    # Instruction files that were deleted or lost Prism's block, and editors' configurations.
    changed_files: list[str] = []
    # Each folder that was moved, and where it is now.
    trashed: dict[str, str] = {}
    warnings: list[str] = []
