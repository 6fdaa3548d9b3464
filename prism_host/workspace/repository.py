"""Questions about a project's folder as a git repository."""

from pathlib import Path

from prism_host.contract.projects import Survey
from prism_host.git import ask_git, run_git, work_tree_at
from prism_host.workspace.addresses import Address
from prism_host.workspace.instructions import FILE_NAMES, differs_only_by_prism
from prism_host.workspace.locate import pid_of

# Tags come with a clone, and may point at commits that are on no branch.
_LOCAL_WORK = ("--exclude=refs/stash", "--exclude=refs/tags/*", "--all")


def is_repository(folder: Path) -> bool:
    return work_tree_at(folder) is not None


def survey(folder: Path, name: str) -> Survey:
    remote = next(iter(remotes(folder)), None)
    seen = {
        "name": name[:200],
        "project_dir": str(folder),
        "claimed_pid": pid_of(folder),
        "remote": str(remote) if remote else None,
        "is_repository": is_repository(folder),
    }
    return Survey.parse(seen)


def remotes(folder: Path) -> list[Address]:
    """Origin first."""
    if not is_repository(folder):
        return []
    lines = ask_git(folder, "config", "--local", "--get-regexp", r"^remote\..*\.url$").splitlines()
    lines.sort(key=lambda line: not line.startswith("remote.origin.url "))
    return [Address(url).seen_from(folder) for line in lines if (url := line.partition(" ")[2])]


def changed_files(folder: Path) -> list[str]:
    """What is not committed, apart from Prism's own writing."""
    status = run_git(folder, "status", "--porcelain", "-z", "--no-renames", "-unormal")
    return [
        name
        for name in (entry[3:] for entry in status.split("\0") if entry)
        if name not in FILE_NAMES
        or not differs_only_by_prism(folder, name, ask_git(folder, "show", f"HEAD:{name}"))
    ]


def unsaved_work(folder: Path) -> list[str]:
    """What exists in this folder and nowhere else."""
    if not is_repository(folder):
        names = [path.name for path in sorted(folder.iterdir())]
        own = [name for name in names if not differs_only_by_prism(folder, name, "")]
        return [f"files that are in no repository ({_some(own)})"] if own else []
    files = changed_files(folder)
    unpushed = run_git(folder, "rev-list", "--count", *_LOCAL_WORK, "--not", "--remotes")
    findings = {
        f"uncommitted changes ({_some(files)})": files,
        f"unpushed commits ({unpushed})": int(unpushed),
        "stashed changes": ask_git(folder, "stash", "list"),
        "worktrees that depend on it": any((folder / ".git").glob("worktrees/*")),
    }
    return [finding for finding, applies in findings.items() if applies]


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (", ..." if names[5:] else "")
