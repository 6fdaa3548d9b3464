"""Which of the editors' transcripts are one project's."""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from prism_host.local.editors.known import claude_home, codex_home, gemini_home, settings_folder
from prism_host.local.git import work_tree_at
from prism_host.local.locate import find_root, is_folder, pid_of
from prism_host.local.transcripts.files import Json, Transcript, text_at
from prism_host.local.transcripts.formats import is_codex_subagent
from prism_host.protocol.conversations import Editor

# Claude Code cuts a longer folder name here, and adds a hash.
_LONGEST_NAME = 200
_OPENING_LINES = 200
_RECENT_SECONDS = 30 * 24 * 3600


class ProjectFolders:
    """A checkout and its worktrees, without any other repository or project inside them."""

    def __init__(self, root: Path) -> None:
        tree = work_tree_at(root)
        self.root = root
        siblings = (
            [each for each in tree.siblings() if pid_of(each) == pid_of(root)] if tree else []
        )
        self.tops = [root, *siblings]
        self._tops: dict[Path, Path | None] = {}

    def top_of(self, folder: Path | str) -> Path | None:
        """The top of the checkout that holds this folder, if it is one of the project's."""
        folder = Path(folder)
        if folder not in self._tops:
            self._tops[folder] = None
            with suppress(OSError, ValueError):
                if folder.is_absolute() and (top := find_root(folder.resolve())) in self.tops:
                    self._tops[folder] = top
        return self._tops[folder]


def find_transcripts(project: ProjectFolders) -> list[Transcript]:
    """Oldest first, so that a turn stays in the conversation that a fork copied it from."""
    finders = (_claude_code, _codex, _cursor, _gemini, _vscode)
    found = {each.path: each for finder in finders for each in finder(project)}
    times = {}
    for path in found:
        with suppress(OSError):
            if path.is_file():
                times[path] = path.stat().st_mtime
    return [found[path] for path in sorted(times, key=lambda path: (times[path], path))]


def _claude_code(project: ProjectFolders) -> Iterator[Transcript]:
    # The name of app/api is also that of app-api, so a transcript's own lines decide.
    names = {re.sub("[^A-Za-z0-9]", "-", str(top))[:_LONGEST_NAME]: top for top in project.tops}
    for folder in (claude_home() / "projects").glob("*"):
        for path in folder.glob("*.jsonl") if folder.name.startswith(tuple(names)) else ():
            stated = (text_at(line, "cwd") for line in _opening("claude-code", path))
            place = next(filter(None, stated), None) or names.get(folder.name)
            if place and project.top_of(place):
                yield Transcript("claude-code", path, Path(place))


def _codex(project: ProjectFolders) -> Iterator[Transcript]:
    for name in ("sessions", "archived_sessions"):
        for path in (codex_home() / name).rglob("rollout-*.jsonl"):
            first = next(_opening("codex", path), {})
            opening = first["payload"] if isinstance(first.get("payload"), dict) else first
            if (place := text_at(opening, "cwd")) and project.top_of(place):
                if not is_codex_subagent(opening):
                    yield Transcript("codex", path, Path(place))
            elif first and not place and _is_recent(path):
                error = "its format is not understood, so its project is not known"
                yield Transcript("codex", path, project.root, most_lines=0, error=error)


def _cursor(project: ProjectFolders) -> Iterator[Transcript]:
    """Only its folder's name says where it took place. One that fits another place too is left."""
    for folder in (Path.home() / ".cursor" / "projects").glob("*"):
        name = _dashed(folder.name)
        if not any(f"{name}-".startswith(f"{_dashed(top)}-") for top in project.tops):
            continue
        places = list(_folders_named(name, Path(project.root.anchor)))
        if places and all(map(project.top_of, places)):
            for pattern in ("*.jsonl", "*/*.jsonl"):
                for path in (folder / "agent-transcripts").glob(pattern):
                    if path.parent.name != "subagents":
                        yield Transcript("cursor", path, places[0])


def _gemini(project: ProjectFolders) -> Iterator[Transcript]:
    listed = _document("gemini", gemini_home() / "projects.json").get("projects")
    places = {hashlib.sha256(os.fsencode(top)).hexdigest(): str(top) for top in project.tops}
    places |= {str(name): path for path, name in listed.items()} if isinstance(listed, dict) else {}
    for folder in (gemini_home() / "tmp").glob("*"):
        place = places.get(folder.name, "")
        with suppress(OSError, ValueError):
            place = (folder / ".project_root").read_text("utf-8").strip()
        if place and project.top_of(place):
            for path in folder.glob("chats/session-*.json*"):
                if path.suffix in (".json", ".jsonl"):
                    yield Transcript("gemini", path, Path(place))


def _vscode(project: ProjectFolders) -> Iterator[Transcript]:
    homes = [settings_folder(name) for name in ("Code", "Code - Insiders")]
    for home in (*homes, Path.home() / ".vscode-server" / "data"):
        for chats in home.glob("User/workspaceStorage/*/chatSessions"):
            address = text_at(_document("vscode", chats.parent / "workspace.json"), "folder")
            place = url2pathname(urlsplit(address).path) if address.startswith("file:///") else ""
            if place and project.top_of(place):
                for path in chats.glob("*.json*"):
                    if path.suffix in (".json", ".jsonl"):
                        yield Transcript("vscode", path, Path(place))


def glance_at(transcript: Transcript) -> Transcript:
    """The same transcript, of which only the first lines will be read."""
    lines = 10 * _OPENING_LINES if transcript.most_lines is None else transcript.most_lines
    return replace(transcript, most_lines=lines)


def _opening(editor: Editor, path: Path) -> Iterator[Json]:
    if path.is_file():
        yield from Transcript(editor, path, path.parent, _OPENING_LINES).lines()


def _document(editor: Editor, path: Path) -> Json:
    return next(_opening(editor, path), {})


def _is_recent(path: Path) -> bool:
    """Codex keeps its files for ever, and its earliest ones never said where they took place."""
    with suppress(OSError):
        return time.time() - path.stat().st_mtime < _RECENT_SECONDS
    return False


def _dashed(path: Path | str) -> str:
    return re.sub("[^a-z0-9]+", "-", str(path).lower()).strip("-")


def _folders_named(name: str, start: Path) -> Iterator[Path]:
    """The existing folders below `start` whose path from there is spelled so in dashes."""
    with suppress(OSError):
        for child in start.iterdir():
            if (
                (own := _dashed(child.name))
                and f"{name}-".startswith(f"{own}-")
                and is_folder(child)
            ):
                rest = name[len(own) + 1 :]
                yield from _folders_named(rest, child) if rest else [child]
