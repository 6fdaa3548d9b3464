"""Exports and backups as commands make them: a job on the server, and its file on this machine."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from io import BytesIO
from pathlib import Path
from typing import IO, Any, Protocol
from uuid import uuid4

from prism_host.local.calls import Server
from prism_host.local.export_folder import holdings_in, read_export, write_export
from prism_host.local.files import naming_disk_failures, replacing
from prism_host.local.git import ask_git, work_tree_around
from prism_host.local.locate import find_pid
from prism_host.protocol import exports
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import ConflictError, InvalidError, PrismError
from prism_host.protocol.exports import Holdings

_MOST_NAMED = 20


class Parcels(Protocol):
    """Carries files to and from the server: over HTTP, or within its own process."""

    def upload(self, parcel: str, content: IO[bytes]) -> None: ...

    def download(self, parcel: str, file: IO[bytes]) -> None: ...


@dataclass(frozen=True)
class BackupClient:
    server: Server
    parcels: Parcels
    # Turns an answer that names a job into that job's result.
    follow: Callable[[Server, JsonObject], JsonObject]

    def export(
        self, folder: Path, project: str | None = None, *, force: bool = False
    ) -> JsonObject:
        """All who can read a project's repository may read an export in it, so it is that one's."""
        owner = find_pid(folder)
        exported, files = self._export(folder, project or owner)
        if owner and exported["covers"] != f"projects/{owner}":
            raise ConflictError(
                "another_projects_folder",
                f"{folder} is in the repository of {owner}, which may hold no other project.",
                "Leave out --pid, or name a folder outside that repository.",
            )
        written = write_export(folder, files, "" if owner else exported["covers"], force=force)
        return exported | asdict(written) | {"inside_project": owner}

    def export_home(self, folder: Path, *, force: bool) -> JsonObject:
        """Everything, to a folder that is as private as the database beside it."""
        exported, files = self._export(folder, None)
        return exported | asdict(write_export(folder, files, force=force))

    def rebuild_index(self) -> JsonObject:
        with self._job("prism_rebuild") as rebuilt:
            return rebuilt

    def rebuild_from(self, folder: Path) -> JsonObject:
        packed = BytesIO()
        exports.pack(read_export(folder), packed)
        with self._sent(packed) as parcel, self._job("prism_rebuild", parcel=parcel) as rebuilt:
            if malformed := rebuilt["malformed"]:
                named = "".join(f"\n  {line}" for line in malformed[:_MOST_NAMED])
                raise InvalidError(
                    "malformed_export",
                    f"{len(malformed)} file(s) in {folder} are malformed:{named}",
                    "Nothing was loaded. Correct or remove them, and run this again.",
                )
            return rebuilt

    def check_parity(self) -> JsonObject:
        with self._job("prism_parity") as parity:
            return parity

    def back_up(self, path: Path) -> JsonObject:
        with naming_disk_failures():
            self._require_ours(path, Holdings.of_backup(path))
            with self._job("prism_backup") as made, replacing(path, private=True) as file:
                self.parcels.download(made.pop("parcel"), file)
            hidden = {"hidden_from_git": _hide_from_git(path)}
            return {"file": str(path), "bytes": path.stat().st_size} | hidden | made

    def restore(self, path: Path, *, force: bool = False) -> JsonObject:
        with (
            naming_disk_failures(),
            path.open("rb") as file,
            self._sent(file) as parcel,
            self._job("prism_restore", parcel=parcel, force=force) as restored,
        ):
            return restored

    def _export(self, folder: Path, project: str | None) -> tuple[JsonObject, dict[str, bytes]]:
        self._require_ours(folder, holdings_in(folder))
        packed = BytesIO()
        with self._job("prism_export", project=project) as exported:
            self.parcels.download(exported.pop("parcel"), packed)
        return {"folder": str(folder)} | exported, exports.unpack(packed)

    def _require_ours(self, path: Path, held: Holdings) -> None:
        asked = {
            "projects": {pid: str(each) for pid, each in held.projects.items()},
            "records": list(map(str, held.records)),
        }
        if not self.server.call("prism_ownership", asked)["is_ours"]:
            command = "index rebuild --from" if path.is_dir() else "restore"
            raise ConflictError(
                "another_store",
                f"{path} is from another store: it holds records or projects that this Prism "
                "lacks. Nothing was changed.",
                f"Name another place, move it away, or load it first with `prism {command}`.",
            )

    @contextmanager
    def _job(self, verb: str, **arguments: Any) -> Iterator[JsonObject]:
        result = self.follow(self.server, self.server.call(verb, arguments | {"wait": 0}))
        parcel = result.get("parcel")
        try:
            yield result
        finally:
            result.pop("parcel", None)
            if parcel:
                self._discard(parcel)

    @contextmanager
    def _sent(self, file: IO[bytes]) -> Iterator[str]:
        parcel = str(uuid4())
        try:
            file.seek(0)
            self.parcels.upload(parcel, file)
            yield parcel
        finally:
            self._discard(parcel)

    def _discard(self, parcel: str) -> None:
        with suppress(PrismError):  # It expires by itself.
            self.server.call("prism_parcel", {"action": "discard", "parcel": parcel})


def _hide_from_git(backup: Path) -> bool:
    """It holds every project, so `git add .` in one of them must not take it."""
    tree = work_tree_around(backup.parent)
    if tree is None or not find_pid(backup.parent):
        return False
    name = backup.relative_to(tree.top).as_posix()
    if not ask_git(tree.top, "ls-files", "-o", "--exclude-standard", "--", f":(literal){name}"):
        return False
    pattern = re.sub(r"[\\*?[ ]", r"\\\g<0>", name).replace("\n", "?")
    excludes = tree.shared_folder / "info" / "exclude"
    excludes.parent.mkdir(exist_ok=True)
    with excludes.open("ab") as file:
        file.write(os.fsencode(f"\n/{pattern}\n"))
    return True


AUTHORITY = "The database stays the authority: the exported files are a copy of it."


def describe_export(exported: JsonObject) -> Iterator[str]:
    yield (
        "Exported {records:,} records and {entities:,} entities to {folder} "
        "({written:,} files written, {removed:,} removed)."
    ).format_map(exported)
    if pid := exported.get("inside_project"):
        yield f"The folder is in the repository of {pid}, so it holds that project alone."
    for path in exported["kept"]:
        yield f"{path} is no longer part of the export. It was edited by hand, so it stays."
    if exported["copies"]:
        yield f"The files that were edited by hand are kept in {exported['copies']}."


def describe_parity(parity: JsonObject) -> Iterator[str]:
    asked = "{files:,} files, {queries} queries and {briefings} briefings".format_map(parity)
    if differences := parity["differences"]:
        yield f"Parity FAILED, with {len(differences)} difference(s) in {asked}:"
        yield from (f"  {difference}" for difference in differences)
    else:
        yield f"Parity holds: {asked} are the same in a scratch rebuild."
