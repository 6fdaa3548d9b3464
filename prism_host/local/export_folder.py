"""An export's folder, which may also hold a person's own files, a vault's settings and git.

New files are staged first, and the manifest joins them last. Before that moment the earlier
export is untouched; after it, whoever opens the folder next finishes the move.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from prism_host.local.checkouts.flow import folder_lock
from prism_host.local.files import naming_disk_failures, timestamp, write_atomically
from prism_host.local.home import Home
from prism_host.protocol import limits
from prism_host.protocol.errors import ConflictError, NotFoundError
from prism_host.protocol.exports import FOLDERS, MANIFEST, Holdings, Manifest, digest_of

_STAGE = ".prism-staging"
_MOST_NAMED = 20


@dataclass
class Written:
    written: int = 0
    removed: int = 0
    # Files whose record is gone, and that stay because a person changed them.
    kept: list[str] = field(default_factory=list)
    # Where the hand edits that were forced aside are.
    copies: str | None = None


def write_export(
    folder: Path, files: Mapping[str, bytes], covers: str = "", *, force: bool = False
) -> Written:
    """`covers` is the one subfolder that `files` speak for, if they are not the whole."""
    new = Manifest.parse(files[MANIFEST])
    with _opened(folder) as old:
        old.require_at_most(new.format)
        found = {path: _digest_at(folder, path) for path in {*old.files, *new.files}}
        changed = [path for path, digest in new.files.items() if found[path] != digest]
        edited = [path for path in changed if found[path] not in (None, old.files.get(path))]
        if not force:
            _refuse(folder, edited)
        outcome = Written(written=len(changed), copies=_keep_copies(folder, edited))
        listed = {path: each for path, each in old.files.items() if not path.startswith(covers)}
        for path in sorted(old.files.keys() - new.files.keys() - listed.keys()):
            if found[path] == old.files[path]:
                outcome.removed += 1
            elif found[path]:
                outcome.kept.append(path)
        manifest = Manifest(new.format, listed | new.files)
        if changed or manifest != old:
            _stage(folder, {path: files[path] for path in changed}, manifest)
            _finish(folder)
    return outcome


def holdings_in(folder: Path) -> Holdings:
    with _opened(folder) as manifest:
        pages = (_inside(folder, path) for path in manifest.files if path.endswith(".md"))
        return Holdings.of_export(page.read_bytes() for page in pages if page.exists())


def read_export(folder: Path) -> dict[str, bytes]:
    if not any((folder / name).exists() for name in (MANIFEST, _STAGE, *FOLDERS)):
        raise NotFoundError(
            "export_not_found",
            f"{folder} is not an export: it has no {MANIFEST}.",
            "Name the folder that `prism export --to-markdown` wrote. Other Markdown is imported "
            "with `prism ingest`.",
        )
    with _opened(folder):
        found = [path for name in FOLDERS for path in (folder / name).rglob("*")]
        paths = [
            path
            for path in [folder / MANIFEST, *found]
            if path.suffix in (".md", ".yaml", ".json") and path.is_file() and not path.is_symlink()
        ]
        limits.EXPORT_BYTES.check(sum(path.stat().st_size for path in paths))
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def remove_export(folder: Path, *, force: bool, dry_run: bool) -> Written:
    """Remove what Prism wrote there, and nothing else."""
    with _opened(folder) as manifest:
        found = {path: _digest_at(folder, path) for path in manifest.files}
        edited = [path for path in found if found[path] not in (None, manifest.files[path])]
        outcome = Written(removed=sum(map(bool, found.values())))
        if not force:
            _refuse(folder, edited)
        if not dry_run:
            outcome.copies = _keep_copies(folder, edited)
            for path in [*found, MANIFEST]:
                _remove(folder, path)
            with suppress(OSError):
                folder.rmdir()
    return outcome


@contextmanager
def _opened(folder: Path) -> Iterator[Manifest]:
    with naming_disk_failures(), folder_lock(folder):
        _finish(folder)
        yield _manifest_in(folder)


def _manifest_in(folder: Path) -> Manifest:
    try:
        return Manifest.parse((folder / MANIFEST).read_bytes())
    except FileNotFoundError:
        return Manifest(0, {})


def _inside(folder: Path, path: str) -> Path:
    """A folder from elsewhere may hold a link to anything on this machine."""
    target = folder / path
    if os.path.realpath(target) != str(target):
        raise ConflictError(
            "link_in_export", f"{target} is, or lies behind, a link.", "Remove the link first."
        )
    return target


def _digest_at(folder: Path, path: str) -> str | None:
    try:
        return digest_of(_inside(folder, path).read_bytes())
    except FileNotFoundError:
        return None


def _refuse(folder: Path, edited: list[str]) -> None:
    if edited:
        named = "".join(f"\n  {path}" for path in edited[:_MOST_NAMED])
        raise ConflictError(
            "edited_by_hand",
            f"{len(edited)} file(s) in {folder} were edited by hand, so nothing changed:{named}",
            "Move them away, or add --force, which keeps copies of them.",
        )


def _keep_copies(folder: Path, edited: list[str]) -> str | None:
    if not edited:
        return None
    copies = Home.from_environment().backups / f"edits-{timestamp()}"
    for path in edited:
        write_atomically(copies / path, (folder / path).read_bytes())
    return str(copies)


def _stage(folder: Path, files: Mapping[str, bytes], manifest: Manifest) -> None:
    stage = folder / _STAGE
    try:
        for path, content in files.items():
            (stage / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            if (folder / path).exists():
                # Only what replaces an earlier file is worth waiting for the disk.
                write_atomically(stage / path, content)
            else:
                (stage / path).write_bytes(content)
        write_atomically(stage / MANIFEST, manifest.as_bytes())
    except BaseException:
        shutil.rmtree(stage, ignore_errors=True)
        raise


def _finish(folder: Path) -> None:
    """Complete a move that was decided, and drop one that was not. Safe to repeat."""
    stage = _inside(folder, _STAGE)
    if (stage / MANIFEST).exists():
        old, new = _manifest_in(folder), _manifest_in(stage)
        for path in new.files:
            if (stage / path).exists():
                _inside(stage, path).replace(_inside(folder, path))
        for path in old.files.keys() - new.files.keys():
            if _digest_at(folder, path) == old.files[path]:
                _remove(folder, path)
        (stage / MANIFEST).replace(folder / MANIFEST)
    shutil.rmtree(stage, ignore_errors=True)


def _remove(folder: Path, path: str) -> None:
    _inside(folder, path).unlink(missing_ok=True)
    with suppress(OSError):
        for parent in Path(path).parents[:-1]:
            (folder / parent).rmdir()
