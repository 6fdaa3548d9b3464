"""A checkout's instruction files: CLAUDE.md, AGENTS.md and PRISM.md."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prism_host.local.checkouts import prism_md
from prism_host.local.checkouts.blocks import Block, BrokenMarkersError, newline_of
from prism_host.local.checkouts.prism_md import Document, checksum, template
from prism_host.local.files import timestamp, write_atomically
from prism_host.local.git import ask_git, run_git, work_tree_at
from prism_host.local.home import Home, machine_name
from prism_host.local.locate import private_pid
from prism_host.protocol.projects import KnownProject, Synced

PRISM_MD = "PRISM.md"
_SHARED = {"claude": "CLAUDE.md", "agents": "AGENTS.md", "prism": PRISM_MD}
_PRIVATE = {"claude": "CLAUDE.local.md", "prism": PRISM_MD}
FILE_NAMES = tuple(dict.fromkeys([*_SHARED.values(), *_PRIVATE.values()]))

_BLOCK = Block(
    "<!-- prism:begin (Prism rewrites this block; write outside it) -->", "<!-- prism:end -->"
)
# The checksum of each block that Prism has ever written. Any other holds a person's edit.
# When a block's template changes, add the new checksums and keep the old.
_OUR_BLOCKS = {
    *("29ace42161be", "050e34d927f4", "f08974b5c3ec"),
    *("5751ae0d3ce9", "297ae58adb69", "f1cc50166ff7"),
}
_EXCLUDES = Block("# prism:begin", "# prism:end")
_EDITED = "It was edited by hand. With force, a sync overwrites it and keeps a copy."
_BLOCK_EDITED = (
    "Prism's block in it was edited by hand. With force, a sync rewrites the block and keeps a "
    "copy of the file, from which you can move your words outside the block."
)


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
    if private := _is_private(project, folder):
        outcome.synced = list(_in_gits_sight(folder)) if dry_run else _hide(folder, project.pid)
    targets = _targets(folder, private=private)
    for key, name in targets.items():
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
    if private:
        outcome.warnings = [
            f"{name} is not written in this private checkout, since git would show it."
            for name in _PRIVATE.values()
            if name not in targets.values()
        ]
    return outcome


def unwind(folder: Path) -> tuple[list[Path], list[str]]:
    """Take out all that Prism wrote. Returns the files that changed, and warnings."""
    changed, warnings = [], []
    private = bool(private_pid(folder))
    for name in _targets(folder, private=private).values():
        try:
            before = _read_inside(folder, name)
            after = persons_part(name, before)
            if after != before:
                _write(folder / name, after)
                changed.append(folder / name)
            elif after and (name == PRISM_MD or _is_block_edited(after)):
                raise UnwritableError("It was edited by hand.")
        except _PROBLEMS as problem:
            warnings.append(f"{folder / name} was left as it is. {problem}")
    if private:
        run_git(folder, "config", "--local", "--remove-section", "prism")
        # Git must not come to see a file that stays.
        _exclude(folder, [name for name in _PRIVATE.values() if (folder / name).exists()])
    return changed, warnings


def has_block(folder: Path) -> bool:
    with suppress(*_PROBLEMS):
        return any(_BLOCK.body(_read_inside(folder, name)) for name in FILE_NAMES)
    return False


def persons_part(name: str, text: str) -> str:
    """What is left of an instruction file without Prism's share in it."""
    if name == PRISM_MD:
        return text if Document.parse(text).is_hand_edited else ""
    return text if _is_block_edited(text) else _BLOCK.remove(text)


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


def _is_private(project: KnownProject, folder: Path) -> bool:
    """The server remembers it too, so that it outlasts a new clone in the same place."""
    checkout = project.checkout_at(machine_name(), str(folder))
    return bool(private_pid(folder) or (checkout and checkout.private and work_tree_at(folder)))


def _hide(folder: Path, pid: str) -> list[str]:
    """Keep the PID where git shares it with no one. Returns the files that lost Prism's words."""
    _exclude(folder, _PRIVATE.values())
    if private_pid(folder) != pid:
        run_git(folder, "config", "--local", "prism.pid", pid)
    shown = _in_gits_sight(folder)
    for name, without_prism in shown.items():
        _write(folder / name, without_prism)
    return list(shown)


def _in_gits_sight(folder: Path) -> dict[str, str]:
    """The files in which git shows Prism's words as a change, and each one's text without them."""
    shown = ask_git(folder, "ls-files", "-mo", "--exclude-standard", "--", *FILE_NAMES).split()
    texts = {}
    for name in (each for each in FILE_NAMES if each in shown):
        with suppress(*_PROBLEMS):
            before, staged = _read_inside(folder, name), ask_git(folder, "show", f":{name}")
            # What a team has committed is not this checkout's to take out.
            if persons_part(name, staged) == staged and persons_part(name, before) != before:
                texts[name] = persons_part(name, before)
    return texts


def _exclude(folder: Path, names: Iterable[str]) -> None:
    """List these of Prism's files, and no others, in the ignore file that git never shares."""
    path = folder / run_git(folder, "rev-parse", "--git-path", "info/exclude")
    before, ours = _read(path), [f"/{name}" for name in _PRIVATE.values()]
    # With broken markers the file is left alone, and git then says which files it would show.
    with suppress(BrokenMarkersError):
        persons = [line for line in _EXCLUDES.body(before).splitlines() if line not in ours]
        lines = "\n".join([*(f"/{name}" for name in names), *persons])
        after = _EXCLUDES.put(before, lines) if lines else _EXCLUDES.remove(before)
        if after != before:
            _write(path, after)


def _targets(folder: Path, *, private: bool) -> dict[str, str]:
    if private:
        # Git shows a file that is tracked, or that a .gitignore brings back with a line like !*.md.
        hidden = ask_git(folder, "check-ignore", "--", *_PRIVATE.values()).split()
        # Written through a link, the block could end up in a tracked file.
        return {
            key: name
            for key, name in _PRIVATE.items()
            if name in hidden and not (folder / name).is_symlink()
        }
    # Many repositories make one a link to the other, and one file takes one block.
    if os.path.realpath(folder / "CLAUDE.md") == os.path.realpath(folder / "AGENTS.md"):
        return {key: name for key, name in _SHARED.items() if key != "claude"}
    return _SHARED


def _revise(project: KnownProject, folder: Path, name: str, *, force: bool) -> _Revision:
    before = _read_inside(folder, name)
    if name != PRISM_MD:
        is_edited = _is_block_edited(before)
        if is_edited and not force:
            return _Revision(before, before, refusal=_BLOCK_EDITED)
        return _Revision(before, _BLOCK.put(before, _block_body(name)), is_edited)
    current = Document.parse(before)
    if current.is_hand_edited and not force:
        return _Revision(before, prism_md.correct_identity(before, project.pid), refusal=_EDITED)
    composed = prism_md.compose(project, current)
    after = composed.replace("\n", newline_of(before)) if composed else before
    return _Revision(before, after, current.is_hand_edited)


def _is_block_edited(text: str) -> bool:
    body = _BLOCK.body(text)
    return bool(body) and checksum(body) not in _OUR_BLOCKS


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
        path.resolve().unlink(missing_ok=True)


def _keep_copy(project: KnownProject, path: Path) -> Path:
    """Outside the project, where it would be a file that nobody asked for."""
    copy = Home.from_environment().path / "backups" / f"{project.pid}-{timestamp()}-{path.name}"
    write_atomically(copy, path.read_bytes())
    return copy
