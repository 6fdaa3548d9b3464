"""Taking a snapshot of a folder, or of a DFW project with its vault."""

from collections.abc import Callable, Sequence
from pathlib import Path

from prism_host.contract.errors import ForbiddenError, InvalidError, NotFoundError
from prism_host.snapshots import vaults
from prism_host.snapshots.reading import Reader
from prism_host.snapshots.shapes import Snapshot, Tree, spell
from prism_host.workspace.signatures import identity_of, is_project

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


def _foreign_parts(project: Path, stub: vaults.Stub | None) -> dict[Path, str]:
    """What lies in a project's folder and is not the project's alone."""
    inner = [folder for folder in vaults.subfolders(project) if vaults.stubs_in(folder)]
    inner += [stub.vault] if stub and stub.vault != project else []
    others = [each.folder for each in vaults.stubs_in(project) if each != stub]
    return dict.fromkeys(inner, "a vault") | dict.fromkeys(others, "another project's")


def _locate(path: Path, names: Sequence[str]) -> tuple[Path | None, vaults.Stub | None]:
    """The project and its part of a vault, given either."""
    if not path.is_dir():
        raise InvalidError(
            "not_a_folder", f"{spell(path)} is a file.", "Give the project's folder, or its vault."
        )
    own = [stub for stub in vaults.stubs_in(path.parent.parent) if stub.folder == path]
    stubs = own or ([] if is_project(path) else vaults.stubs_in(path))
    if not stubs:
        legacy_pid, own_names = identity_of(path)
        near = vaults.stubs_near(path, names)
        return path, vaults.choose_stub(near, legacy_pid, [*own_names, *names])

    stub = stubs[0] if len(stubs) == 1 else vaults.choose_stub(stubs, None, names)
    if stub is None:
        raise InvalidError(
            "project_not_in_vault",
            f"The vault holds {', '.join(spell(Path(each.folder.name)) for each in stubs[:20])}, "
            "and none of them has this project's name.",
            "Give the project's own folder, or the vault's projects/NAME folder.",
        )
    return vaults.find_project(stub), stub


def _may_read(reader: Reader, folder: Path, guard: Guard) -> bool:
    try:
        guard(folder)
    except ForbiddenError as error:
        reader.warnings.append(
            f"{spell(Path(folder.name))} belongs to it but was left out. {error}"
        )
        return False
    return True
