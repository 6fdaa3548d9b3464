"""`git clone`, such that the folder appears whole or not at all."""

import queue
import re
import shutil
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from io import TextIOWrapper
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory

import psutil

from prism_host.local.checkouts.addresses import Address
from prism_host.local.checkouts.flow import Report
from prism_host.local.git import last_words, run_git, start_git
from prism_host.protocol.errors import InvalidError, NotFoundError, PrismError, UnavailableError
from prism_host.protocol.hashing import path_key

# Shorter than a call's usual `wait`, so that the caller hears why.
STALLED_AFTER_SECONDS = 30.0

_PROGRESS = re.compile(r"(?:remote: )?(?P<step>[A-Z][a-z ]+): +\d+% \((?P<done>\d+)/(?P<all>\d+)\)")
_BAD_BRANCH = re.compile(r"^-|\.\.|@\{|[\x00-\x20\x7f~^:?*\[\\]")
_FAILURES: list[tuple[str, type[PrismError], str, str]] = [
    (
        r"Remote branch .* not found",
        NotFoundError,
        "branch_not_found",
        "Check the branch's name, or leave it out for the default one.",
    ),
    (
        r"Authentication failed|could not read (Username|Password)|Permission denied \("
        r"|Host key verification failed|error: 40[13]",
        InvalidError,
        "git_login_refused",
        "Prism never asks for a password. Set up an ssh key or a credential helper on this "
        "machine until `git ls-remote ADDRESS` works, and try again.",
    ),
    (
        r"not found|does not exist|does not appear to be a git|not exported",
        NotFoundError,
        "repository_not_found",
        "Check the address. A private repository looks missing to someone who may not read it.",
    ),
    (
        r"resolve host|unable to look up|unable to connect|connect to|Connection (refused|reset)",
        UnavailableError,
        "remote_unreachable",
        "Check the address and the network, and try again.",
    ),
]


def check_branch(branch: str | None) -> None:
    if branch and _BAD_BRANCH.search(branch):
        raise InvalidError(
            "invalid_branch", f"{branch!r} is not a branch's name.", "Name a branch or a tag."
        )


def clone_repository(address: Address, branch: str | None, folder: Path, report: Report) -> None:
    """Hold the folder's lock while calling this: it clears away what a killed attempt left."""
    prefix = f".prism-clone-{path_key(folder, 12)}-"
    # The nearest folder that exists, so that a failure leaves no empty parents either.
    beside = next(parent for parent in folder.parents if parent.is_dir())
    for abandoned in beside.glob(f"{prefix}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with TemporaryDirectory(prefix=prefix, dir=beside, ignore_cleanup_errors=True) as staging:
        draft = Path(staging) / "clone"
        options = ["--progress", "--origin=origin", *([f"--branch={branch}"] if branch else [])]
        git = start_git(beside, "clone", *options, "--", address.secret, str(draft), online=True)
        _follow(git, address, report)
        run_git(draft, "remote", "set-url", "--", "origin", str(address))
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft.rename(folder)


def _follow(git: "Popen[bytes]", address: Address, report: Report) -> None:
    said: deque[str] = deque(maxlen=8)
    with git:
        try:
            for line in _lines(git, address):
                if progress := _PROGRESS.match(line):
                    report(int(progress["done"]), int(progress["all"]), progress["step"])
                elif not line.startswith("Cloning into"):
                    said.append(line)
        except BaseException:
            _kill(git)
            raise
    if git.returncode:
        raise _failure(address, last_words("".join(said)))


def _lines(git: "Popen[bytes]", address: Address) -> Iterator[str]:
    """What git says, for as long as it keeps saying something."""
    heard: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        assert git.stderr
        with suppress(ValueError, OSError):
            for line in TextIOWrapper(git.stderr, errors="replace"):
                heard.put(line)
        heard.put("")

    threading.Thread(target=listen, daemon=True).start()
    try:
        yield from iter(lambda: heard.get(timeout=STALLED_AFTER_SECONDS), "")
    except queue.Empty:
        raise UnavailableError(
            "remote_stalled",
            f"{address} sent nothing for {STALLED_AFTER_SECONDS:g} s, so the clone timed out.",
            "Check the network, and try again.",
        ) from None


def _kill(git: "Popen[bytes]") -> None:
    with suppress(psutil.Error):
        parent = psutil.Process(git.pid)
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.Error):
                process.kill()


def _failure(address: Address, complaint: str) -> PrismError:
    message = f"Cannot clone {address}: {complaint}"
    for pattern, kind, code, hint in _FAILURES:
        if re.search(pattern, complaint):
            return kind(code, message, hint)
    return InvalidError("clone_failed", message, "Try `git clone` by hand to see more.")
