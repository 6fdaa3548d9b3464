"""Finding a folder's repository, and running git in it.

Every call reports its branch and commit, so finding and `read_head` read git's files directly.
Git itself runs the same for everyone: it never prompts, takes no repository from the environment,
prints its default formats, and stays off the network unless it is asked to use it.
"""

import os
import re
import subprocess
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from prism_host.local.files import read_if_any
from prism_host.protocol.errors import InvalidError, UnavailableError

_BRANCHES = "refs/heads/"
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")

# These say where git and its settings are, and how to reach a server. The other GIT_ variables,
# which a git hook exports to what it starts, would point git at another repository.
_INHERITED = (
    *("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_TEMPLATE_DIR", "GIT_LFS_", "GIT_PYTHON_"),
    *("GIT_SSH", "GIT_SSL_", "GIT_HTTP_", "GIT_PROXY_"),
)
_ENVIRONMENT = {
    # Failures are told apart by their English wording.
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    # Reading a repository must not get in the way of the person who is working in it.
    "GIT_OPTIONAL_LOCKS": "0",
}
# A partial clone fetches each object that it lacks. Older gits know only the second variable.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
# The protocols that are left out start a program that the address names.
_ONLINE = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}
_SETTINGS = (
    *("core.fsmonitor=false", "core.quotePath=false", "i18n.logOutputEncoding=UTF-8"),
    *(f"color.{part}=false" for part in ("ui", "branch", "diff", "grep", "status")),
    *("log.showSignature=false", "log.showRoot=true", "log.follow=false", "log.decorate=false"),
    *("diff.renames=true", "diff.relative=false", f"diff.orderFile={os.devnull}"),
    *("diff.noprefix=false", "diff.mnemonicPrefix=false", "diff.ignoreSubmodules=none"),
    *("status.branch=false", "status.showStash=false", "status.showUntrackedFiles=normal"),
)
# No setting turns off the programs that a person has chosen to show differences with.
_SHOWS_DIFFERENCES = ("diff", "log", "show")


class WorkTree(NamedTuple):
    """A folder that git checks files out into."""

    top: Path
    # Holds its HEAD and its index.
    git_folder: Path
    # Holds what a repository's worktrees share: objects, branches and settings.
    shared_folder: Path

    @property
    def is_submodule(self) -> bool:
        return self.git_folder == self.shared_folder and any(
            each.name == "modules" and _read(each.parent, "HEAD")
            for each in self.git_folder.parents
        )

    def siblings(self) -> list[Path]:
        """The tops of the repository's other work trees, the main one first."""
        pointers = sorted(self.shared_folder.glob("worktrees/*/gitdir"))
        targets = (each.parent / _read(each.parent, each.name) for each in pointers)
        linked = (Path(os.path.realpath(each)).parent for each in targets)
        # Git's list outlives a deleted worktree, and goes along with a copy of the repository.
        trees = filter(None, map(work_tree_at, (self.shared_folder.parent, *linked)))
        return [
            tree.top
            for tree in trees
            if tree.shared_folder == self.shared_folder and tree.top != self.top
        ]


class Head(NamedTuple):
    # None when HEAD is detached.
    branch: str | None = None
    # None before the branch's first commit.
    commit: str | None = None


def work_tree_at(folder: Path) -> WorkTree | None:
    """The work tree whose top is this very folder."""
    if _read(folder, ".git/HEAD"):
        git_folder = folder / ".git"
        return WorkTree(folder, git_folder, git_folder)
    # In a worktree or a submodule, `.git` is a file that points to the real folder.
    if (pointer := _read(folder, ".git")).startswith("gitdir: ") and "\0" not in pointer:
        git_folder = Path(os.path.realpath(folder / pointer.removeprefix("gitdir: ")))
        shared = os.path.realpath(git_folder / _read(git_folder, "commondir"))
        return WorkTree(folder, git_folder, Path(shared))
    return None


def work_tree_around(path: Path) -> WorkTree | None:
    """The innermost work tree that holds `path`, as git would find it."""
    return next(filter(None, map(work_tree_at, chain([path], path.parents))), None)


def read_head(folder: Path) -> Head:
    if (tree := work_tree_around(folder)) is None:
        return Head()
    head = _read(tree.git_folder, "HEAD")
    if not head.startswith("ref: "):
        return Head(commit=head or None)
    ref = head.removeprefix("ref: ")
    if ref == f"{_BRANCHES}.invalid":
        # The reftable format, which only git reads, leaves this placeholder.
        return Head(
            ask_git(tree.top, "branch", "--show-current") or None,
            ask_git(tree.top, "rev-parse", "--quiet", "--verify", "HEAD") or None,
        )
    commit = _read(tree.shared_folder, ref) or _packed(tree.shared_folder, ref)
    return Head(ref.removeprefix(_BRANCHES), commit)


def run_git(folder: Path, *words: str) -> str:
    """What git prints. Put `--` or `--end-of-options` before any word that a caller chose."""
    return os.fsdecode(git_bytes(folder, *words)).removesuffix("\n")


def ask_git(folder: Path, *words: str) -> str:
    """Like `run_git`, for a question to which failure means "none"."""
    try:
        return run_git(folder, *words)
    except InvalidError:
        return ""


def git_bytes(folder: Path, *words: str, feed: bytes = b"") -> bytes:
    """Like `run_git`, with `feed` as the input, and the output exactly as it came."""
    with start_git(folder, *words, stdin=subprocess.PIPE) as process:
        output, complaint = process.communicate(feed)
    if process.returncode:
        raise InvalidError(
            "git_failed",
            f"git {words[0]} failed in {folder}: {last_words(complaint.decode(errors='replace'))}",
            "Check the repository with `git status`.",
        )
    return output


def start_git(
    folder: Path, command: str, *words: str, stdin: int = subprocess.DEVNULL, online: bool = False
) -> "subprocess.Popen[bytes]":
    """A running git with no terminal, so that ssh has nowhere to ask for a password either."""
    # GitPython hands on the whole environment, and nothing else in Prism has a use for these.
    for name in list(os.environ):
        if name.startswith("GIT_") and not name.startswith(_INHERITED):
            os.environ.pop(name, None)
    try:
        # Importing it runs git, which the bridge must not wait for at its start.
        from git import Git
    except ImportError:
        raise UnavailableError(
            "git_missing", "git is not installed on this machine.", "Install it, and try again."
        ) from None
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    plain = ["--no-ext-diff", "--no-textconv"] if command in _SHOWS_DIFFERENCES else []
    git: Any = Git(folder.anchor)
    handle = git.execute(
        ["git", "--no-pager", "-C", str(folder), *settings, command, *plain, *words],
        env=_ENVIRONMENT | (_ONLINE if online else _OFFLINE),
        istream=stdin,
        as_process=True,
        start_new_session=True,
    )
    # GitPython's handle would end the process as soon as it is dropped.
    process: subprocess.Popen[bytes] = handle.proc
    handle.proc = None
    return process


def last_words(complaint: str) -> str:
    """The end of git's error output, on one line and without credentials."""
    return " ".join(_CREDENTIALS.sub("", complaint).split())[-400:]


def _packed(shared_folder: Path, ref: str) -> str | None:
    before, found, _ = f"{_read(shared_folder, 'packed-refs')}\n".partition(f" {ref}\n")
    return before.rpartition("\n")[2] if found else None


def _read(folder: Path, name: str) -> str:
    return read_if_any(folder, name).strip()
