"""Taking a snapshot of a zipped vault or folder."""

import shutil
import stat
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZipFile, ZipInfo

from prism_host.contract import limits
from prism_host.contract.errors import InvalidError
from prism_host.snapshots import rules, vaults
from prism_host.snapshots.reading import Reader
from prism_host.snapshots.shapes import Method, Skipped, Snapshot, spell
from prism_host.snapshots.taking import take_snapshot
from prism_host.workspace.signatures import is_project
from prism_host.zips import DAMAGE, open_member

# Python walks folders by recursion, and a file system takes 255 bytes for a name.
_DEEPEST = 100
_LONGEST_NAME = 255
_LONGEST_PATH = 2000


def take_zip_snapshot(
    archive: IO[bytes], name: str, method: Method, names: Sequence[str]
) -> Snapshot:
    """Its files get no dates from the zip: those may be the time of a clone."""
    with TemporaryDirectory(prefix="prism-zip-") as scratch:
        # Two levels down, so that nothing lies beside it.
        holder = Path(scratch).resolve() / "zip"
        folder = holder / "upload"
        folder.mkdir(parents=True)
        refused = _unpack(archive, folder)
        start = _find_start(folder, method)
        snapshot = take_snapshot(Reader(method, with_history=False), start, names=names)
    for tree in snapshot.trees:
        tree.root, tree.is_upload = name + tree.root.removeprefix(spell(folder)), True
    # What could not be unpacked is still there, so it must retire nothing.
    for entry, reason in refused.items():
        trees = [tree for tree in snapshot.trees if f"{name}/{entry}".startswith(f"{tree.root}/")]
        tree = (trees or snapshot.trees)[-1]
        path = f"{name}/{entry}".removeprefix(f"{tree.root}/" if trees else f"{name}/")
        tree.skipped.append(Skipped(path=path, reason=reason))
    snapshot.path = ""
    return snapshot


def _unpack(archive: IO[bytes], folder: Path) -> dict[str, str]:
    """Returns the entries that were left out, each with the reason."""
    try:
        opened = ZipFile(archive)
    except DAMAGE:
        raise InvalidError(
            "invalid_zip",
            "The file is not a readable zip.",
            "Zip the folder again, and upload that.",
        ) from None
    entries = [entry for entry in opened.infolist() if _parts(entry) and not entry.is_dir()]
    entries = [entry for entry in entries if ".git" not in _parts(entry)]
    limits.SNAPSHOT_FILES.check(len(entries))
    # Reading an entry stops at the size that it declares, so this bounds a bomb.
    limits.SNAPSHOT_BYTES.check(sum(entry.file_size for entry in entries if _is_read(entry)))
    refused = {}
    for entry in entries:
        if reason := _unpack_entry(opened, entry, folder):
            parts = [part for part in _parts(entry) if part != ".." and "\\" not in part]
            refused["/".join(parts)] = reason
    return refused


def _unpack_entry(opened: ZipFile, entry: ZipInfo, folder: Path) -> str | None:
    if PureWindowsPath(entry.filename).anchor or ".." in _parts(entry):
        return "a zip entry that leads outside the folder"
    if stat.S_ISLNK(entry.external_attr >> 16):
        return "a symbolic link"
    sizes = [len(part.encode()) for part in _parts(entry)]
    if len(sizes) > _DEEPEST or max(sizes) > _LONGEST_NAME or sum(sizes) > _LONGEST_PATH:
        return "its path is too long or too deep"
    target = folder.joinpath(*_parts(entry))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # The others stay empty, to be listed as skipped.
        with open_member(opened, entry) as source, target.open("wb") as copy:
            if _is_read(entry):
                shutil.copyfileobj(source, copy)
    except DAMAGE:
        if target.is_file():
            target.unlink()
        return "could not be unpacked: it is damaged, encrypted, or not compressed with deflate"
    return None


def _find_start(folder: Path, method: Method) -> Path:
    """A zip usually wraps its content in one folder, or holds a project beside its vault."""
    if is_project(folder) or vaults.stubs_in(folder):
        return folder
    inside = [path for path in folder.iterdir() if not rules.reason_to_skip_folder(path.name)]
    if len(inside) == 1 and inside[0].is_dir():
        return _find_start(inside[0], method) if method == "dfw" else inside[0]
    projects = [path for path in inside if is_project(path)]
    shared = [path for path in inside if vaults.stubs_in(path)]
    starts = projects if len(projects) == 1 else shared
    return starts[0] if method == "dfw" and starts else folder


def _parts(entry: ZipInfo) -> tuple[str, ...]:
    # PowerShell's zips separate folders with backslashes.
    return PureWindowsPath(entry.filename).parts


def _is_read(entry: ZipInfo) -> bool:
    return entry.filename.lower().endswith((*rules.TEXT, "project.json"))
