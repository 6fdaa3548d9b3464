import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4
from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from backup import archive as backups
from backup import automatic, restore, schema, transfers
from backup.tasks import keep_backups_fresh
from memory.models import Record
from prism_core import invariants, jobs
from prism_core.caller import Role
from prism_core.dispatch import call_verb
from prism_core.jobs import run_job
from prism_core.models import Token
from prism_core.services import tokens
from prism_host.protocol.errors import PrismError
from tests.backup.support import FIRST_FORMAT
from tests.fixtures import OPERATOR, run_jobs

pytestmark = pytest.mark.django_db(transaction=True)
KEPT = FIRST_FORMAT / "demo.prism-backup"


def found(call, query):
    return [hit["text"] for hit in call("semantic_recall", query=query)["results"]]


def test_a_restore_puts_back_the_data_and_locks_nobody_out(call, archive, pid, tmp_path):
    call("prism_remember", pid=pid, text="Before\tthe \\N backup.\r\n")
    _, lost = tokens.create_token(OPERATOR, name="lost", role=Role.AGENT)
    _, leaked = tokens.create_token(OPERATOR, name="leaked", role=Role.AGENT)
    archive.back_up(file := tmp_path / "file")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    Token.objects.filter(name="lost").delete()
    tokens.revoke_tokens(OPERATOR, "leaked")
    _, newer = tokens.create_token(OPERATOR, name="newer", role=Role.AGENT)
    call("prism_remember", pid=pid, text="After the backup.")
    assert len(found(call, "backup")) == 2

    with pytest.raises(PrismError, match="--force"):
        archive.restore(file)
    restored = archive.restore(file, force=True)

    assert restored["faults"] == []
    assert Path(restored["replaced_data"]).exists()
    assert Record.objects.get().text == "Before\tthe \\N backup.\r\n"
    assert len(found(call, "backup")) == 1
    assert [tokens.authenticate_token(each).name for each in (lost, newer)] == ["lost", "newer"]
    with pytest.raises(PrismError, match="revoked"):
        tokens.authenticate_token(leaked)
    call("prism_remember", pid=pid, text="After the restore of the backup.")
    assert len(found(call, "backup")) == 2


def test_a_backup_is_of_one_moment_while_writes_go_on(call, pid, tmp_path, monkeypatch):
    def write():
        call_verb(OPERATOR, "prism_remember", {"pid": pid, "text": os.urandom(4).hex()})
        connection.close()

    def write_then_dump(*args, dump=backups._dump):
        with ThreadPoolExecutor() as other_thread:
            other_thread.submit(write).result()
        return dump(*args)

    monkeypatch.setattr(backups, "_dump", write_then_dump)
    tables = backups.write_backup(tmp_path / "file").tables
    assert tables["memory_record"].rows == tables["memory_passage"].rows == 0
    assert Record.objects.count() == len(tables)


def test_verifying_a_backup_checks_its_keys_and_leaves_the_live_indexes(
    call, pid, tmp_path, monkeypatch
):
    def indexes():
        with connection.cursor() as cursor:
            return set(connection.introspection.get_constraints(cursor, "memory_record"))

    def first_row_twice(table, columns, lines_of=backups._lines_of):
        lines = list(lines_of(table, columns))
        yield from lines[:1] * 2 if table == "memory_passage" else lines

    call("prism_remember", pid=pid, title="Two passages", text="One for the title.")
    before = indexes()
    monkeypatch.setattr(backups, "_lines_of", first_row_twice)
    with pytest.raises(PrismError, match="do not fit their tables"):
        backups.write_backup(tmp_path / "file")
    assert not (tmp_path / "file").exists()
    assert indexes() == before


def altered(path, change):
    with ZipFile(KEPT) as source, ZipFile(path, "w") as target:
        manifest = json.loads(source.read(backups.MANIFEST))
        change(manifest)
        for name in source.namelist():
            target.writestr(
                name, json.dumps(manifest) if name == backups.MANIFEST else source.read(name)
            )


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda path: path.write_bytes(KEPT.read_bytes()[:-100]), "invalid_backup"),
        (lambda path: path.write_text("SELECT 1;"), "invalid_backup"),
        (lambda path: path.touch(), "invalid_backup"),
        (
            lambda path: altered(path, lambda m: m["tables"]["memory_record"].update(rows=1)),
            "invalid_backup",
        ),
        (
            lambda path: altered(path, lambda m: m["migrations"].append(["memory", "9999"])),
            "newer_version",
        ),
    ],
    ids=["cut short", "foreign", "empty", "a row missing", "newer"],
)
def test_a_bad_file_is_refused_before_anything_is_touched(
    call, archive, pid, tmp_path, spoil, code
):
    spoil(tmp_path / "file")
    with pytest.raises(PrismError) as refusal:
        archive.restore(tmp_path / "file", force=True)
    assert refusal.value.code == code
    assert call("prism_status", pid=pid)["name"] == "harbor"


def test_a_restore_that_fails_midway_changes_nothing(call, archive, pid, monkeypatch):
    call("prism_remember", pid=pid, text="Still here.")
    monkeypatch.setattr(restore, "_keep", lambda tokens: 1 / 0)
    with pytest.raises(PrismError):
        archive.restore(KEPT, force=True)
    assert found(call, "here") == ["Still here."]


def test_a_restore_whose_worker_died_afterwards_keeps_later_writes(call, monkeypatch):
    def die():
        raise SystemExit

    transfers.path_of(parcel := uuid4()).write_bytes(KEPT.read_bytes())
    asked = {"parcel": str(parcel), "force": True, "wait": 0}
    job_id = call_verb(OPERATOR, "prism_restore", asked)["job_id"]
    with monkeypatch.context() as patch:
        patch.setattr(invariants, "faults", die)
        with pytest.raises(SystemExit):
            run_job(job_id)
    call("prism_remember", pid="ferry-demo", text="Written meanwhile.")

    run_job(job_id)

    assert Record.objects.filter(text="Written meanwhile.").exists()
    restored = jobs.await_answer(OPERATOR, job_id, 0)
    assert (restored["rows"]["memory_record"], restored["faults"]) == (17, [])


def test_a_backup_never_overwrites_another_kind_of_file(archive, tmp_path):
    (tmp_path / "thesis.md").write_text("Years of work.")
    with pytest.raises(PrismError, match="is no backup"):
        archive.back_up(tmp_path / "thesis.md")


def test_a_daily_backup_is_made_once_a_day_and_old_ones_go(pid, backup_folder, settings):
    settings.PRISM_BACKUP_KEEP = 2
    backup_folder.mkdir()
    oldest, older = (backup_folder / automatic._name("daily", day) for day in ("2001", "2002"))
    for path in (oldest, older, backup_folder / "mine.prism-backup"):
        path.touch()
        os.utime(path, (0, 0))
    for _ in range(2):
        keep_backups_fresh()
        run_jobs()
    assert (len(list(backup_folder.iterdir())), oldest.exists(), older.exists()) == (3, False, True)


def test_what_a_killed_backup_left_is_cleared_away_a_day_later(db, backup_folder):
    backup_folder.mkdir()
    abandoned, under_way = (backup_folder / f".prism-{name}.tmp" for name in ("a1", "b2"))
    for path in (abandoned, under_way):
        path.touch()
    os.utime(abandoned, (0, 0))

    keep_backups_fresh()

    assert list(backup_folder.iterdir()) == [under_way]


def test_an_upgrade_backs_up_first_and_that_backup_opens_afterwards(archive, pid, backup_folder):
    MigrationExecutor(connection).migrate([("inbox", None)])
    call_command("prism_prepare")
    (backup,) = backup_folder.glob("before-upgrade-*")
    restored = archive.restore(backup, force=True)
    assert "inbox_inboxitem" in set(schema.table_names()) - restored["rows"].keys()
    assert (restored["rows"]["projects_project"], restored["faults"]) == (1, [])


def test_data_from_a_newer_version_is_refused():
    recorder = MigrationRecorder(connection)
    recorder.record_applied("memory", "9999_future")
    try:
        with pytest.raises(CommandError, match="newer version"):
            call_command("prism_prepare")
    finally:
        recorder.record_unapplied("memory", "9999_future")
