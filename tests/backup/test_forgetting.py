"""Forgotten words, and every copy that could bring them back."""

import json
import shutil
from zipfile import ZipFile

import pytest
from django.conf import settings

from backup import automatic
from memory.models import Record
from migration.conversations import following
from prism_host.client import briefings
from prism_host.local.home import ServerConfig, project_root
from prism_host.local.upgrades import ExportStep
from prism_host.protocol.exports import BACKUP_MANIFEST
from tests.backup.support import FIRST_FORMAT, another_prism, files_in
from tests.fixtures import OPERATOR
from tests.migration.support import Imports, write
from tests.support.database import dump_database

SECRET = "Marlow is leaving for Zanzibar after the merger."


@pytest.fixture
def notes(tmp_path):
    folder = project_root() / tmp_path.name
    write(folder, {"a.md": f"# People\n\n{SECRET}"})
    return folder


def test_earlier_previews_and_queries_lose_the_words(call, pid, other_pid, notes):
    for each in (pid, other_pid):
        Imports(call, each).preview(notes)
    for query in ("zanzibar", "ferries"):
        call("query_rag", pid=pid, query=query)
    note = call("prism_remember", pid=pid, text=SECRET)

    call("prism_record", action="forget", id=note["id"])

    dump = dump_database().lower()
    assert ("zanzibar" in dump, "ferries" in dump) == (False, True)


def test_a_source_comes_back_only_once_it_is_cleaned(call, pid, notes):
    imports = Imports(call, pid)
    imports.ingest(notes)
    call("prism_record", action="forget", pid=pid, id="NOTE-1")
    write(notes, {"renamed.md": f"# Staff\n\nNews first.\n\n{SECRET}"})
    imports.ingest(notes)
    assert "zanzibar" not in dump_database().lower()

    write(notes, {"a.md": "# People\n\nAsk the office."})
    imports.ingest(notes)
    assert imports.texts() == ["# People\n\nAsk the office."]


def test_tombstones_travel_in_an_export(call, archive, folder, pid, notes):
    with another_prism():
        note = call("prism_remember", pid=pid, text=SECRET)
        call("prism_record", action="forget", id=note["id"])
        archive.export(folder)
    assert archive.rebuild_from(folder)["conflicts"] == []
    Imports(call, pid).ingest(notes)
    assert not Record.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_restore_brings_back_nothing_that_was_forgotten(call, archive, project, notes, tmp_path):
    pid = project.pid
    Imports(call, pid).preview(notes)
    call("query_rag", pid=pid, query="zanzibar")
    note = call("prism_remember", pid=pid, text=SECRET)
    call(
        "prism_entity",
        pid=pid,
        type_name="Component",
        initial_props={"key": "zanzibar"},
        source_memory_id=note["id"],
    )
    call("prism_remember", pid=pid, text="Stays.")
    following.start(OPERATOR, project)
    archive.back_up(tmp_path / "file")
    following.stop(OPERATOR, project)
    call("prism_record", action="forget", id=note["id"])

    for _ in range(2):
        restored = archive.restore(tmp_path / "file", force=True)
        assert (restored["forgotten"], restored["faults"]) == (1, [])
        Imports(call, pid).ingest(notes)
        assert [record.text for record in Record.objects.all()] == ["Stays."]
        assert "zanzibar" not in dump_database().lower()
    assert not following.is_followed(project)


def test_the_homes_export_and_briefings_lose_the_words(call, archive, pid):
    folder = ExportStep.of(settings.PRISM_HOME).folder
    todo = call("prism_todo", action="add", pid=pid, text=SECRET)
    archive.export_home(folder, force=False)
    kept = briefings.Briefings(ServerConfig(settings.PRISM_HOME))
    kept.keep(call("prism_briefing", pid=pid))
    try:
        call("prism_record", action="forget", id=todo["id"])
        assert b"Zanzibar" not in b"".join(files_in(folder).values())
        assert kept.last(pid) is None
    finally:
        shutil.rmtree(folder)


TOKEN = "ghp_" + "q7" * 18


def store_in_clear(call, pid):
    note = call("prism_remember", pid=pid, text="Deploy with TOKEN.")
    Record.objects.filter(id=note["id"]).update(text=f"Deploy with {TOKEN}.")


def unzipped(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.django_db(transaction=True)
def test_a_restore_and_the_backup_before_it_keep_no_secret_that_was_masked(
    call, archive, pid, tmp_path, backup_folder
):
    store_in_clear(call, pid)
    archive.back_up(tmp_path / "file")
    kept = archive.restore(tmp_path / "file", force=True)["replaced_data"]
    assert TOKEN in dump_database()

    call("prism_mask", dry_run=False)
    assert TOKEN not in str(unzipped(kept))
    assert archive.restore(tmp_path / "file", force=True)["faults"] == []
    assert TOKEN not in dump_database()


def test_a_rebuild_brings_back_no_secret_that_was_masked(call, archive, folder, pid):
    with another_prism():
        store_in_clear(call, pid)
        archive.export(folder)
    call("prism_mask", dry_run=False)

    assert archive.rebuild_from(folder)["faults"] == []
    assert (Record.objects.count(), TOKEN in dump_database()) == (1, False)


@pytest.mark.django_db(transaction=True)
def test_the_backup_before_an_upgrade_loses_forgotten_words_and_keeps_its_format(
    call, archive, backup_folder
):
    kept = backup_folder / automatic._name(automatic.BEFORE_UPGRADE, "2026")
    backup_folder.mkdir()
    shutil.copy(FIRST_FORMAT / "demo.prism-backup", kept)
    assert archive.restore(kept)["clear_secrets"] == 0
    before = unzipped(kept)
    note = Record.objects.filter(kind="note", project__isnull=False).first()
    assert note.text[:40] in str(before)

    call("prism_record", action="forget", id=str(note.id))

    after = unzipped(kept)
    assert note.text[:40] not in str(after)
    old, new = (json.loads(each[BACKUP_MANIFEST]) for each in (before, after))
    assert old["migrations"] == new["migrations"]
    assert new["tables"]["memory_record"]["rows"] == old["tables"]["memory_record"]["rows"] - 1
    projects = "tables/projects_project.tsv"
    assert sorted(before[projects].splitlines()) == sorted(after[projects].splitlines())

    written = kept.stat().st_mtime_ns
    automatic.erase_from_backups(OPERATOR)
    assert kept.stat().st_mtime_ns == written
    restored = archive.restore(kept, force=True)
    assert (restored["forgotten"], restored["faults"]) == (0, [])
