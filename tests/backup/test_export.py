import errno
import json
from pathlib import Path

import pytest
import yaml

from prism_core.caller import Caller, Role
from prism_core.services.tokens import create_token
from prism_host.local import export_folder
from prism_host.protocol.errors import PrismError
from tests.backup.support import edit, file_of, files_in
from tests.fixtures import AGENT, OPERATOR


@pytest.fixture
def note(call, pid):
    return call("prism_remember", pid=pid, title="Pool size", text="Twenty is enough.", tags=["db"])


def test_a_record_is_a_file_that_any_yaml_reader_opens(archive, folder, pid, note):
    token, secret = create_token(OPERATOR, name="ci", role=Role.AGENT)
    archive.export(folder)
    path = file_of(folder, note)
    assert path == folder / f"projects/{pid}/note/NOTE-1-pool-size-{note['id'][-10:]}.md"
    _, properties, body = path.read_text().split("---\n")
    assert body == "Twenty is enough.\n"
    wanted = {"prism_format": 2, "id": note["id"], "tags": ["db"], "links": [f"[[{pid}]]"]}
    assert wanted.items() <= yaml.safe_load(properties).items()
    everything = b"".join(files_in(folder).values()).decode()
    assert secret not in everything
    assert token.digest not in everything


def test_a_second_export_writes_nothing(archive, folder, note):
    archive.export(folder)
    times = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    assert archive.export(folder)["written"] == 0
    assert times == {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_one_project_is_exported_without_touching_the_rest(call, archive, folder, note, other_pid):
    alone = archive.export(folder, "orchard")
    assert alone["records"] == 0
    archive.export(folder)
    added = call("prism_remember", pid=other_pid, text="Prune in winter.")
    archive.export(folder, "orchard")
    assert file_of(folder, note).exists()
    assert file_of(folder, added).exists()


def test_a_hand_edit_is_never_overwritten(call, archive, folder, pid, note):
    archive.export(folder)
    edit(file_of(folder, note), "Twenty", "Thirty")
    before = files_in(folder)
    call("prism_remember", pid=pid, text="More.")
    with pytest.raises(PrismError, match="NOTE-1-pool-size"):
        archive.export(folder)
    assert files_in(folder) == before
    copies = archive.export(folder, force=True)["copies"]
    assert "Thirty" in file_of(Path(copies), note).read_text()
    assert "Twenty" in file_of(folder, note).read_text()


def test_a_forgotten_record_leaves_the_export_unless_it_was_edited(
    call, archive, folder, pid, note
):
    other = call("prism_remember", pid=pid, text="Annotated later.")
    archive.export(folder)
    (folder / "mine.md").write_text("My own page.")
    edit(file_of(folder, other), "later", "by me")
    for record in (note, other):
        call("prism_record", action="forget", id=record["id"])
    exported = archive.export(folder)
    assert [folder / path for path in exported["kept"]] == [file_of(folder, other)]
    assert b"Twenty" not in b"".join(files_in(folder).values())
    assert (folder / "mine.md").exists()


def test_a_full_disk_leaves_the_earlier_export(call, archive, folder, pid, note, monkeypatch):
    archive.export(folder)
    before = files_in(folder)
    call("prism_record", action="revise", id=note["id"], text="Forty.")

    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    with pytest.raises(PrismError, match="No space left"):
        archive.export(folder)
    assert files_in(folder) == before


@pytest.mark.parametrize("moves", range(5))
def test_an_export_cut_off_anywhere_is_read_as_the_old_or_the_new(
    call, archive, folder, note, monkeypatch, moves
):
    archive.export(folder)
    old = export_folder.read_export(folder)
    call("prism_record", action="revise", id=note["id"], text="Forty.")
    archive.export(folder.with_name("new"))
    new, replace, left = files_in(folder.with_name("new")), Path.replace, iter(range(moves))

    def replace_until_killed(self, target):
        if next(left, None) is None:
            raise SystemExit
        return replace(self, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_until_killed)
        patch.setattr(export_folder.shutil, "rmtree", lambda *_, **__: None)
        with pytest.raises(SystemExit):
            export_folder.write_export(folder, new)
    assert export_folder.read_export(folder) in (
        old,
        export_folder.read_export(folder.with_name("new")),
    )
    archive.export(folder)
    assert files_in(folder) == new


def test_a_manifest_cannot_name_a_file_outside_the_export(archive, folder, note):
    archive.export(folder)
    (folder / "prism-export.json").write_text(json.dumps({"format": 1, "files": {"../a.md": ""}}))
    with pytest.raises(PrismError, match="not the list"):
        archive.export(folder)


@pytest.mark.parametrize("verb", ["prism_export", "prism_backup", "prism_rebuild", "prism_parity"])
def test_only_an_untied_operator_may_ask(call, pid, verb):
    for caller in (AGENT, Caller("tied", Role.OPERATOR, tied_to=pid)):
        assert call.by(caller).refused(verb).code == "forbidden"
