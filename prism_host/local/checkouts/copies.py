"""A repository made from a template or a copy carries the original's PID. Is it the same project?

Every call that takes its project from the folder asks, so the answer is kept on this machine
until the folder's PID or remotes change.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from prism_host.local.calls import Server
from prism_host.local.files import write_atomically
from prism_host.local.home import Home
from prism_host.local.locate import find_root, pid_of, remote_settings
from prism_host.protocol.errors import ConflictError, PrismError
from prism_host.protocol.hashing import digest, path_key

QUESTION = "same_project_or_copy"


def require_no_copy(server: Server, folder: Path, pid: object) -> None:
    """Refuse a call for `pid` if the folder names it, and may be a copy of that project."""
    root = find_root(folder)
    if not root or not remote_settings(root) or not (own := pid_of(root)) or own != pid:
        return
    if _kept_answer(root, own) == "same":
        return
    # Loaded here, so that a call in a known folder does not wait for Pydantic.
    from prism_host.local.checkouts.identity import confirm, look_up

    # With the server away, the last answer stands. The call itself reports other failures.
    with suppress(PrismError):
        confirm(server, look_up(server, own), root)
    if _kept_answer(root, own) == "copy":
        raise question(root, own)


def keep_answer(root: Path, pid: str, *, is_same: bool) -> None:
    answer = "same" if is_same else "copy"
    if remote_settings(root) and _kept_answer(root, pid) != answer:
        with suppress(OSError):
            write_atomically(_answer_file(root, pid), answer.encode())


def question(root: Path, pid: str, **arguments: Any) -> ConflictError:
    """`arguments` are those of the call that raised it, which either answer repeats."""
    same, new = ({**arguments, "project_dir": str(root), "strategy": s} for s in ("join", "bind"))
    return ConflictError(
        QUESTION,
        f"{root} names {pid}, but has a remote which that project has never had.",
        "Run `prism clone .` there to say which it is. An agent asks the person, and then calls "
        f"bootstrap_project: with {json.dumps(same)} for the same project, moved or forked, or "
        f"with {json.dumps(new)} for a new one, made from a template or a copy.",
        choices=[
            {"if": "It is the same project.", "verb": "bootstrap_project", "arguments": same},
            {"if": "It is a new project.", "verb": "bootstrap_project", "arguments": new},
        ],
    )


def _kept_answer(root: Path, pid: str) -> str:
    with suppress(OSError, ValueError):
        return _answer_file(root, pid).read_text("ascii")
    return ""


def _answer_file(root: Path, pid: str) -> Path:
    name = f"{path_key(root, 16)}-{digest(pid, ascii(remote_settings(root)))[:16]}"
    return Home.from_environment().path / "folders" / name
