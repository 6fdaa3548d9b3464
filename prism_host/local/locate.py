"""Which project a folder belongs to. Every call asks, so this reads files and starts no process."""

import os
import re
from functools import lru_cache
from itertools import chain
from pathlib import Path

from prism_host.local.files import read_if_any
from prism_host.local.git import work_tree_at
from prism_host.local.home import machine_name, project_root
from prism_host.protocol import PID_PATTERN
from prism_host.protocol.frontmatter import split_frontmatter
from prism_host.protocol.hashing import digest

_PID = re.compile(rf"""^pid:[ \t]*["']?({PID_PATTERN})\b""", re.IGNORECASE | re.MULTILINE)
_REMOTE_LINE = re.compile(r"^[ \t]*(?:\[remote .*|url[ \t]*=.*)", re.IGNORECASE | re.MULTILINE)
_PRIVATE_PID = re.compile(rf"^\[prism\]\s+pid\s*=\s*({PID_PATTERN})\b", re.MULTILINE)


def find_pid(folder: Path) -> str | None:
    root = find_root(folder)
    return pid_of(root) if root else None


def find_root(folder: Path) -> Path | None:
    """The top of the project or repository that `folder` lies in.

    A submodule is a part of the project around it, unless it carries a PID of its own.
    """
    ceilings = _ceilings(os.environ.get("PROJECT_ROOT"), os.environ.get("HOME"))
    for parent in chain([folder], folder.parents):
        if parent in ceilings:
            break
        tree = work_tree_at(parent)
        if (tree and not tree.is_submodule) or pid_of(parent):
            return parent
    return None


@lru_cache(maxsize=1)
def _ceilings(*settings: str | None) -> tuple[Path, Path]:
    """A home folder may be a repository of dotfiles, which owns none of the projects below it."""
    return project_root(), Path.home().resolve()


def pid_of(root: Path) -> str | None:
    """The PID that this very folder carries, or else another worktree of its repository."""
    if pid := private_pid(root) or _published_pid(root):
        return pid
    tree = work_tree_at(root)
    return next(filter(None, map(_published_pid, tree.siblings() if tree else [])), None)


def checkout_key(root: Path) -> str:
    """Tells this folder on this machine from every other, without naming either."""
    return digest(machine_name(), str(root))[:16]


def private_pid(root: Path) -> str | None:
    tree = work_tree_at(root)
    found = tree and _PRIVATE_PID.search(_read(tree.shared_folder, "config"))
    return found[1] if found else None


def remote_settings(root: Path) -> list[str]:
    """The lines that name its remotes, as they are written. They change when the remotes do."""
    tree = work_tree_at(root)
    return _REMOTE_LINE.findall(_read(tree.shared_folder, "config")) if tree else []


def is_folder(path: Path) -> bool:
    """False, too, for a path that is too long or closed to us, where `Path.is_dir` raises."""
    return os.path.isdir(path)  # noqa: PTH112


def _published_pid(root: Path) -> str | None:
    found = _PID.search(split_frontmatter(_read(root, "PRISM.md")).frontmatter)
    return found[1].upper() if found else None


def _read(folder: Path, name: str) -> str:
    return read_if_any(folder, name).removeprefix("\ufeff")
