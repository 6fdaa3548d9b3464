"""Questions about a project's folder as a git repository."""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from prism_host.local.checkouts.addresses import Address
from prism_host.local.checkouts.instructions import FILE_NAMES, differs_only_by_prism
from prism_host.local.git import ask_git, run_git, work_tree_at
from prism_host.local.locate import pid_of, remote_settings
from prism_host.protocol.projects import Survey

# Other refs come from elsewhere: with a clone, a pull request, or `git maintenance`.
_LOCAL_WORK = ("--ignore-missing", "HEAD", "--branches", "--glob=refs/notes")
_SSH_SECONDS = 2


def is_repository(folder: Path) -> bool:
    return work_tree_at(folder) is not None


def survey(folder: Path, name: str) -> Survey:
    origin = [str(each) for each in next(iter(remotes(folder)), [])]
    seen = {
        "name": name[:200],
        "project_dir": str(folder),
        "claimed_pid": pid_of(folder),
        "remote": origin[0] if origin else None,
        "remote_spellings": origin[1:],
        "is_repository": is_repository(folder),
    }
    return Survey.parse(seen)


def remotes(folder: Path) -> list[list[Address]]:
    """Each one's spellings, with origin first."""
    if not remote_settings(folder):
        return []
    lines = ask_git(folder, "config", "--local", "--get-regexp", r"^remote\..*\.url$").splitlines()
    lines.sort(key=lambda line: not line.startswith("remote.origin.url "))
    return [spellings(Address(url), folder) for line in lines if (url := line.partition(" ")[2])]


def spellings(address: Address, folder: Path) -> list[Address]:
    """As it is written, and as git's `insteadOf` and ssh's aliases rewrite it on this machine."""
    rewritten = ask_git(folder, "ls-remote", "--get-url", "--", address.secret)
    found = [address, Address(rewritten or address.secret)]
    found.append(_without_ssh_alias(found[-1]))
    return list(dict.fromkeys(each.seen_from(folder) for each in found))


def _without_ssh_alias(address: Address) -> Address:
    location, config = address.location, Path.home() / ".ssh" / "config"
    # The host may reach a command in that file, so it must be a plain name.
    if location and location.is_ssh and re.fullmatch(r"\w[\w.-]*", location.host):
        port = ["-p", str(location.port)] if location.port else []
        # With -G, ssh prints its settings for the host and connects to nothing.
        command = [
            "ssh",
            "-G",
            "-F",
            str(config),
            "-oCanonicalizeHostname=no",
            *port,
            location.host,
        ]
        with suppress(OSError, subprocess.SubprocessError, KeyError):
            output = subprocess.check_output(
                command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=_SSH_SECONDS
            )
            said = dict(line.partition(" ")[::2] for line in os.fsdecode(output).splitlines())
            real = Address(f"ssh://{said['hostname']}:{said['port']}/{location.path}")
            return address if real.is_same(address) else real
    return address


def changed_files(folder: Path) -> list[str]:
    """What is not committed, apart from Prism's own writing."""
    status = run_git(
        folder,
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "-unormal",
        "--ignore-submodules=none",
    )
    return [
        name
        for name in (entry[3:] for entry in status.split("\0") if entry)
        if name not in FILE_NAMES
        or not differs_only_by_prism(folder, name, ask_git(folder, "show", f"HEAD:{name}"))
    ]


def unsaved_work(folder: Path) -> list[str]:
    """What exists in this folder and nowhere else."""
    if (tree := work_tree_at(folder)) is None:
        names = [path.name for path in sorted(folder.iterdir())]
        own = [name for name in names if not differs_only_by_prism(folder, name, "")]
        return [f"files that are in no repository ({_some(own)})"] if own else []
    files = changed_files(folder)
    unpushed = run_git(folder, "rev-list", "--count", *_LOCAL_WORK, "--not", "--remotes")
    findings = {
        f"uncommitted changes ({_some(files)})": files,
        f"unpushed commits ({unpushed})": int(unpushed),
        "stashed changes": ask_git(folder, "stash", "list"),
        "worktrees that depend on it": tree.git_folder == tree.shared_folder and tree.siblings(),
    }
    return [finding for finding, applies in findings.items() if applies]


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (", ..." if names[5:] else "")
