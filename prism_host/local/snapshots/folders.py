"""Taking a snapshot of a folder, a zip, or a DFW project with its vault."""

import shutil
import stat
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZipFile, ZipInfo

from prism_host.local import dfw
from prism_host.local.dfw import identity_of, is_project
from prism_host.local.snapshots import rules
from prism_host.local.snapshots.files import Reader
from prism_host.protocol import limits
from prism_host.protocol.errors import ForbiddenError, InvalidError, NotFoundError
from prism_host.protocol.snapshots import Method, Skipped, Snapshot, Tree, spell
from prism_host.protocol.zips import DAMAGE, open_member

# Raises `ForbiddenError` for a folder that the caller may not read.
Guard = Callable[[Path], object]


def take_snapshot(
    reader: Reader, path: Path, *, names: Sequence[str] = (), guard: Guard = lambda path: None
) -> Snapshot:
    """`names` are the project's, and pick its part of a shared vault."""
    guard(path)
    if not path.exists():
        raise NotFoundError(
            "path_not_found",
            f"There is nothing at {spell(path)}.",
            "Check the path. Over HTTP it is a path on the server.",
        )
    if reader.method == "dfw":
        legacy_pid, trees = _read_dfw(reader, path, names, guard)
    else:
        legacy_pid, trees = None, [reader.read(path)]
    return Snapshot(
        method=reader.method,
        path=spell(path),
        trees=trees,
        legacy_pid=legacy_pid,
        commit=reader.tip_around(path),
        warnings=reader.warnings,
    )


def _read_dfw(
    reader: Reader, path: Path, names: Sequence[str], guard: Guard
) -> tuple[str | None, list[Tree]]:
    project, stub = _locate(path, names)
    if project and project != path and not _may_read(reader, project, guard):
        project = None
    if stub and stub.vault != path and not _may_read(reader, stub.vault, guard):
        stub = None

    legacy_pid, own_names = identity_of(project) if project else (None, [])
    legacy_pid = legacy_pid or (stub.legacy_pid if stub else None)
    trees = []
    if project:
        trees.append(reader.read(project, _foreign_parts(project, stub).get))
    if stub and stub.vault != project:
        trees.append(reader.read(stub.vault, stub.excludes))
        stub.keep_own_journal(trees[-1], [*own_names, *filter(None, [legacy_pid])])
    return legacy_pid, trees


def _foreign_parts(project: Path, stub: dfw.Stub | None) -> dict[Path, str]:
    """What lies in a project's folder and is not the project's alone."""
    inner = [folder for folder in dfw.subfolders(project) if dfw.stubs_in(folder)]
    inner += [stub.vault] if stub and stub.vault != project else []
    others = [each.folder for each in dfw.stubs_in(project) if each != stub]
    return dict.fromkeys(inner, "a vault") | dict.fromkeys(others, "another project's")


def _locate(path: Path, names: Sequence[str]) -> tuple[Path | None, dfw.Stub | None]:
    """The project and its part of a vault, given either."""
    if not path.is_dir():
        raise InvalidError(
            "not_a_folder", f"{spell(path)} is a file.", "Give the project's folder, or its vault."
        )
    own = [stub for stub in dfw.stubs_in(path.parent.parent) if stub.folder == path]
    stubs = own or ([] if is_project(path) else dfw.stubs_in(path))
    if not stubs:
        legacy_pid, own_names = identity_of(path)
        near = dfw.stubs_near(path, names)
        return path, dfw.choose_stub(near, legacy_pid, [*own_names, *names])

    stub = stubs[0] if len(stubs) == 1 else dfw.choose_stub(stubs, None, names)
    if stub is None:
        raise InvalidError(
            "project_not_in_vault",
            f"The vault holds {', '.join(spell(Path(each.folder.name)) for each in stubs[:20])}, "
            "and none of them has this project's name.",
            "Give the project's own folder, or the vault's projects/NAME folder.",
        )
    return dfw.find_project(stub), stub


def _may_read(reader: Reader, folder: Path, guard: Guard) -> bool:
    try:
        guard(folder)
    except ForbiddenError as error:
        reader.warnings.append(
            f"{spell(Path(folder.name))} belongs to it but was left out. {error}"
        )
        return False
    return True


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
    if is_project(folder) or dfw.stubs_in(folder):
        return folder
    inside = [path for path in folder.iterdir() if not rules.reason_to_skip_folder(path.name)]
    if len(inside) == 1 and inside[0].is_dir():
        return _find_start(inside[0], method) if method == "dfw" else inside[0]
    projects = [path for path in inside if is_project(path)]
    shared = [path for path in inside if dfw.stubs_in(path)]
    starts = projects if len(projects) == 1 else shared
    return starts[0] if method == "dfw" and starts else folder


def _parts(entry: ZipInfo) -> tuple[str, ...]:
    # PowerShell's zips separate folders with backslashes.
    return PureWindowsPath(entry.filename).parts


def _is_read(entry: ZipInfo) -> bool:
    return entry.filename.lower().endswith((*rules.TEXT, rules.METADATA, "project.json"))
