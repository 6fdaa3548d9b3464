"""What a project already holds that Prism could import, so that its first week is not empty."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from prism_host.local.dfw import find_in_any_case, find_signatures
from prism_host.local.git import ask_git, work_tree_at
from prism_host.local.snapshots.rules import TEXT
from prism_host.protocol.projects import Offer

_ADR_FOLDERS = [
    f"{parent}{name}"
    for parent in ("doc/", "docs/", "doc/architecture/", "docs/architecture/", "architecture/", "")
    for name in ("adr", "adrs", "decisions")
]


def list_offers(folder: Path, pid: str) -> list[Offer]:
    """The most valuable first. Each only previews until it is approved."""
    offers = []

    def offer(what: str, verb: str, words: list[str], **arguments: str) -> None:
        command = shlex.join(["prism", *words])
        offers.append(
            Offer(what=what, verb=verb, arguments={"pid": pid, **arguments}, command=command)
        )

    if find_signatures(folder):
        offer("its DFW history", "prism_migrate_dfw", ["ingest", "--dfw", "--pid", pid])
    for what, path in _documents(folder):
        offer(what, "prism_ingest", ["ingest", str(path), "--pid", pid], path=str(path))
    if work_tree_at(folder) and ask_git(folder, "for-each-ref", "--count=1", "refs/tags"):
        offer("its git tags", "prism_migrate_git", ["ingest", "--git", "--pid", pid])
    return offers


def claude_memory_of(folder: Path) -> Path:
    """Where Claude Code keeps its own notes on a project."""
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder)) / "memory"


def _documents(folder: Path) -> Iterator[tuple[str, Path]]:
    places = [
        *(("its ADRs", name) for name in _ADR_FOLDERS),
        *(("its documentation", name) for name in ("docs", "doc")),
        ("Serena's memories", ".serena/memories"),
        *(("its README", f"readme{suffix}") for suffix in TEXT),
    ]
    for what, name in places:
        if (path := find_in_any_case(folder, name)) and _holds_documents(path):
            yield what, path
    if _holds_documents(memory := claude_memory_of(folder)):
        yield "Claude Code's memory files", memory


def _holds_documents(path: Path) -> bool:
    if path.is_symlink():
        return False
    inside = (name for _, _, names in os.walk(path) for name in names)
    return any(name.lower().endswith(TEXT) for name in ([path.name] if path.is_file() else inside))
