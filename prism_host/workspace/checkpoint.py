"""Where the work in a folder stands, for a conversation that may end without a wrap."""

from datetime import UTC, datetime
from pathlib import Path

from prism_host.contract.arguments import JsonObject
from prism_host.git import ask_git
from prism_host.workspace.repository import changed_files

_MOST_COMMITS = 20
_MOST_FILES = 50


def describe_work(folder: Path) -> JsonObject:
    """The arguments of `prism_checkpoint`, which keeps only what is new."""
    names = changed_files(folder)
    commits = ask_git(folder, "log", f"-{_MOST_COMMITS}", "--format=%H %<(120,trunc)%s")
    changed_at = max((_modified(folder / name) for name in names), default=0)
    return {
        "commits": [_storable(line.strip()) for line in commits.split("\n") if line],
        "changed_files": [_storable(name) for name in names[:_MOST_FILES]],
        "changed_at": datetime.fromtimestamp(changed_at, UTC).isoformat(),
    }


def _modified(path: Path) -> float:
    """For a deleted file, that is when its folder last changed."""
    return next(each for each in (path, *path.parents) if each.exists()).stat().st_mtime


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
