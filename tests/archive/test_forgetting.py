"""Forgotten words, and every copy that could bring them back."""

import shutil

import pytest
from django.conf import settings

from memory.models import Record
from prism_host.client import briefings
from prism_host.local.home import ServerConfig, project_root
from prism_host.local.upgrades import ExportStep
from tests.archive.support import another_prism, files_in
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
def test_a_restore_brings_back_nothing_that_was_forgotten(call, archive, pid, notes, tmp_path):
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
    archive.back_up(tmp_path / "file")
    call("prism_record", action="forget", id=note["id"])

    for _ in range(2):
        restored = archive.restore(tmp_path / "file", force=True)
        assert (restored["forgotten"], restored["faults"]) == (1, [])
        Imports(call, pid).ingest(notes)
        assert [record.text for record in Record.objects.all()] == ["Stays."]
        assert "zanzibar" not in dump_database().lower()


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
