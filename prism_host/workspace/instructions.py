"""A checkout's instruction files: CLAUDE.md, AGENTS.md and PRISM.md."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prism_host.contract.projects import KnownProject, Synced
from prism_host.files import timestamp, write_atomically
from prism_host.git import ask_git, run_git
from prism_host.home import Home
from prism_host.workspace import methodology
from prism_host.workspace.blocks import Block, BrokenMarkersError, newline_of
from prism_host.workspace.locate import private_pid
from prism_host.workspace.methodology import Document, template

PRISM_MD = "PRISM.md"
_SHARED = {"claude": "CLAUDE.md", "agents": "AGENTS.md", "prism": PRISM_MD}
_PRIVATE = {"claude": "CLAUDE.local.md", "prism": PRISM_MD}
FILE_NAMES = tuple(dict.fromkeys([*_SHARED.values(), *_PRIVATE.values()]))

_BLOCK = Block(
    "<!-- prism:begin (Prism rewrites this block; write outside it) -->", "<!-- prism:end -->"
)
_EXCLUDES = Block("# prism:begin", "# prism:end")


class UnwritableError(Exception):
    """Why a file must be left as it is."""


_PROBLEMS = (UnwritableError, BrokenMarkersError, OSError)


@dataclass(frozen=True)
class _Revision:
    before: str
    after: str
    # Whether `after` lacks something that a person wrote.
    overwrites_edit: bool = False
    refusal: str = ""


def sync(
    project: KnownProject,
    folder: Path,
    files: str = "all",
    *,
    dry_run: bool = False,
    force: bool = False,
) -> Synced:
    outcome = Synced(pid=project.pid)
    for key, name in _targets(folder).items():
        if files not in ("all", key):
            continue
        try:
            revision = _revise(project, folder, name, force=force)
            if revision.after != revision.before and not dry_run:
                if revision.overwrites_edit:
                    outcome.copies[name] = str(_keep_copy(project, folder / name))
                _write(folder / name, revision.after)
        except _PROBLEMS as problem:
            outcome.reasons[name] = str(problem)
            continue
        if revision.refusal:
            outcome.reasons[name] = revision.refusal
        elif revision.after != revision.before:
            outcome.synced.append(name)
    outcome.blocked = list(outcome.reasons)
    return outcome


def make_private(folder: Path, pid: str) -> None:
    """Keep the PID, and the names of Prism's files, where git shares them with no one."""
    excludes = _excludes_file(folder)
    before = _read(excludes)
    after = _EXCLUDES.put(before, "\n".join(f"/{name}" for name in _PRIVATE.values()))
    if after != before:
        _write(excludes, after)
    if private_pid(folder) != pid:
        run_git(folder, "config", "--local", "prism.pid", pid)


def unwind(folder: Path) -> tuple[list[Path], list[str]]:
    """Take out all that Prism wrote. Returns the files that changed, and warnings."""
    changed, warnings = [], []
    for name in _targets(folder).values():
        try:
            before = _read_inside(folder, name)
            after = persons_part(name, before)
            if after != before:
                _write(folder / name, after)
                changed.append(folder / name)
            elif name == PRISM_MD and after:
                raise UnwritableError("It was edited by hand.")
        except _PROBLEMS as problem:
            warnings.append(f"{folder / name} was left as it is. {problem}")
    if private_pid(folder):
        run_git(folder, "config", "--local", "--remove-section", "prism")
        _write(_excludes_file(folder), _EXCLUDES.remove(_read(_excludes_file(folder))))
    return changed, warnings


def persons_part(name: str, text: str) -> str:
    """What is left of an instruction file without Prism's share in it."""
    if name == PRISM_MD:
        return text if Document.parse(text).is_hand_edited else ""
    return _BLOCK.remove(text)


def differs_only_by_prism(folder: Path, name: str, committed: str) -> bool:
    if name in FILE_NAMES:
        with suppress(*_PROBLEMS):
            now, then = (persons_part(name, each) for each in (_read(folder / name), committed))
            return now.split() == then.split()
    return False


def read_methodology(folder: Path) -> Document:
    with suppress(*_PROBLEMS):
        return Document.parse(_read_inside(folder, PRISM_MD))
    return Document({}, "")


def _targets(folder: Path) -> dict[str, str]:
    if private_pid(folder):
        tracked = ask_git(folder, "ls-files", "--", *_PRIVATE.values()).split()
        # Written through a link, the block could end up in a tracked file.
        return {
            key: name
            for key, name in _PRIVATE.items()
            if name not in tracked and not (folder / name).is_symlink()
        }
    # Many repositories make one a link to the other, and one file takes one block.
    if os.path.realpath(folder / "CLAUDE.md") == os.path.realpath(folder / "AGENTS.md"):
        return {key: name for key, name in _SHARED.items() if key != "claude"}
    return _SHARED


def _revise(project: KnownProject, folder: Path, name: str, *, force: bool) -> _Revision:
    before = _read_inside(folder, name)
    if name != PRISM_MD:
        return _Revision(before, _BLOCK.put(before, _block_body(name)))
    current = Document.parse(before)
    if current.is_hand_edited and not force:
        refusal = "It was edited by hand. With force, a sync overwrites it and keeps a copy."
        return _Revision(before, methodology.correct_identity(before, project.pid), refusal=refusal)
    composed = methodology.compose(project, current)
    after = composed.replace("\n", newline_of(before)) if composed else before
    return _Revision(before, after, current.is_hand_edited)


def _block_body(name: str) -> str:
    if name == _SHARED["claude"]:
        return template("claude-block.md").body
    protocol = template("agents-block.md").body
    return protocol if name == _SHARED["agents"] else f"{protocol}\n\n@{PRISM_MD}"


def _read_inside(folder: Path, name: str) -> str:
    """A cloned repository may hold a link to any file on the machine."""
    real = Path(os.path.realpath(folder / name))
    if not real.is_relative_to(folder) or real.suffix.lower() != ".md":
        raise UnwritableError("It is a link to something other than this project's Markdown.")
    text = _read(real)
    if "\0" in text:
        raise UnwritableError("It is not UTF-8 text. Save it as UTF-8.")
    return text


def _read(path: Path) -> str:
    """Bytes that are not UTF-8 pass through unchanged."""
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except FileNotFoundError:
        return ""


def _write(path: Path, text: str) -> None:
    if text:
        write_atomically(path, text.encode(errors="surrogateescape"))
    else:
        path.resolve().unlink()


def _keep_copy(project: KnownProject, path: Path) -> Path:
    """Outside the project, where it would be a file that nobody asked for."""
    copy = Home.from_environment().path / "backups" / f"{project.pid}-{timestamp()}-{path.name}"
    write_atomically(copy, path.read_bytes())
    return copy


def _excludes_file(folder: Path) -> Path:
    return folder / run_git(folder, "rev-parse", "--git-path", "info/exclude")
