"""What an export or a backup may replace, and where it may put what."""

import shutil
from io import BytesIO
from zipfile import ZipFile

import pytest

from backup import automatic
from prism_host.local.snapshots.files import Reader
from prism_host.local.snapshots.folders import take_zip_snapshot
from prism_host.protocol import exports
from prism_host.protocol.errors import PrismError
from tests.backup.support import FIRST_FORMAT, another_prism, files_in
from tests.fixtures import OPERATOR
from tests.support.git import git

KEPT = FIRST_FORMAT / "demo.prism-backup"


@pytest.fixture
def first_export(folder):
    return shutil.copytree(FIRST_FORMAT / "export", folder)


@pytest.fixture
def repository(tmp_path, pid):
    root = tmp_path.resolve() / "harbor"
    root.mkdir()
    git(root, "init", "-b", "main")
    (root / "PRISM.md").write_text(f"---\npid: {pid}\n---\n")
    return root


@pytest.mark.parametrize("options", [{}, {"force": True}])
def test_another_stores_export_is_never_replaced(call, archive, first_export, options):
    for _ in ("empty", "with a note of its own"):
        with pytest.raises(PrismError, match="another store"):
            archive.export(first_export, **options)
        call("prism_remember", scope="personal", text="Mine.")
    assert files_in(first_export) == files_in(FIRST_FORMAT / "export")


def test_a_store_that_was_rebuilt_from_an_export_refreshes_it(call, archive, first_export):
    archive.rebuild_from(first_export)
    call("prism_record", action="forget", pid="ferry-demo", id="NOTE-9")
    assert archive.export(first_export)["removed"] == 1


def test_a_copy_that_is_behind_does_not_replace_a_newer_export(call, archive, folder, pid):
    with another_prism():
        call("prism_remember", pid=pid, text="Written elsewhere.")
        archive.export(folder)
    with pytest.raises(PrismError, match="another store"):
        archive.export(folder)


@pytest.mark.django_db(transaction=True)
def test_a_backup_is_replaced_only_by_its_own_store(call, archive, tmp_path, monkeypatch):
    monkeypatch.setenv("PRISM_BACKUP_DIR", str(tmp_path))
    file = shutil.copy(KEPT, tmp_path / "file")
    with pytest.raises(PrismError, match="another store"):
        archive.back_up(file)
    assert file.read_bytes() == KEPT.read_bytes()

    archive.restore(file)
    call("prism_remember", pid="ferry-demo", text="Dropped on purpose, by the next restore.")
    assert archive.back_up(file)["rows"]["memory_record"] == 18
    archive.restore(KEPT, force=True)
    assert archive.back_up(file)["rows"]["memory_record"] == 17


def test_a_zip_that_only_looks_like_a_backup_stays(archive, tmp_path):
    with ZipFile(tmp_path / "data.zip", "w") as zipped:
        zipped.writestr("tables/results.csv", "1,2")
    with pytest.raises(PrismError, match="is no backup"):
        archive.back_up(tmp_path / "data.zip")


def test_rotation_passes_over_another_stores_backups(pid, tmp_path, monkeypatch, settings):
    monkeypatch.setenv("PRISM_BACKUP_DIR", str(tmp_path))
    settings.PRISM_BACKUP_KEEP = 1
    theirs = shutil.copy(KEPT, tmp_path / automatic._name("daily", "2001"))
    assert automatic.is_daily_due()
    _, newest = (automatic.back_up("daily", verify=False) for _ in range(2))
    assert set(tmp_path.glob("daily-*")) == {theirs, newest}


def test_an_export_in_a_repository_holds_that_project_alone(
    call, archive, folder, repository, pid, other_pid
):
    call("prism_remember", pid=pid, text="Ours.")
    call("prism_remember", pid=other_pid, text="Private orchard.")
    call("prism_remember", scope="personal", text="Private diary.")
    call.by(OPERATOR)("prism_capture", text="Private thought.")
    archive.export(folder)
    over_a_whole_one = shutil.move(folder, repository / "earlier")

    for place in (repository / "docs" / "memory", over_a_whole_one):
        assert archive.export(place)["records"] == 1
        written = b"".join(files_in(place).values()).lower()
        assert (b"ours." in written, b"private-" in written) == (True, False)
        assert {path.name for path in place.glob("*/*")} == {pid}
    with pytest.raises(PrismError, match="no other project"):
        archive.export(repository / "docs" / "memory", other_pid)


def test_no_file_of_an_export_is_ever_imported(repository):
    export = shutil.copytree(FIRST_FORMAT / "export", repository / "docs")
    page = next(export.glob("inbox/note/*.md"))
    (export / "renamed.txt").write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    (export / "mine.md").write_text("---\ntitle: Format\n---\nprism_format: 1\n")
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Add the export")
    exports.pack(files_in(export), zipped := BytesIO())

    for tree in (
        Reader("folder").read(export),
        Reader("folder", followed="").read(export),
        Reader("dfw").read(export),
        *take_zip_snapshot(zipped, "docs.zip", "folder", []).trees,
    ):
        assert [file.path.removeprefix("docs/") for file in tree.files] == ["mine.md"]
    for part in (page, page.parent):
        assert {each.reason for each in Reader("folder").read(part).skipped} == {
            "part of a Prism export"
        }


@pytest.mark.django_db(transaction=True)
def test_git_does_not_see_a_backup_in_a_projects_repository(archive, repository):
    assert archive.back_up(repository / "all [1].backup")["hidden_from_git"]
    assert git(repository, "status", "--porcelain").split() == ["??", "PRISM.md"]
