import io
import json
import shutil
from uuid import uuid4

import pytest
from django.core.management import CommandError, call_command

from prism_host.local.backups import BackupClient
from prism_host.local.checkouts import instructions
from prism_host.local.checkouts.prism_md import Document
from prism_host.local.editors.connection import plan_connection
from prism_host.local.editors.known import Scope, targets
from prism_host.local.home import Home, project_root
from prism_host.local.upgrades import ExportStep
from tests.backup.support import edit, file_of, files_in
from tests.support.database import dump_database

NO_DIFFERENCE = {"files": 0, "queries": 0, "briefings": 0, "differences": []}


@pytest.fixture(autouse=True)
def export_step(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    export_step = ExportStep.of(Home.from_environment())
    yield export_step
    shutil.rmtree(export_step.folder, ignore_errors=True)
    export_step.backup.unlink(missing_ok=True)
    export_step.marker.unlink(missing_ok=True)


@pytest.fixture
def migrate(db, capsys):
    def run(*words):
        capsys.readouterr()
        call_command("prism_migrate", *words, "--json")
        return [step["id"] for step in json.loads(capsys.readouterr().out)["steps"]]

    return run


@pytest.fixture
def note(call, pid):
    return call("prism_remember", pid=pid, text="The pool holds twenty.", tags=["a", "b"])


def test_an_empty_prism_has_nothing_to_migrate(migrate):
    assert migrate("status") == []


def test_status_plan_and_an_empty_selection_write_nothing(migrate, note, export_step):
    before = dump_database()
    assert migrate("status") == migrate("plan") == ["substrate_export"]
    assert migrate("apply", "--yes", "--only", "") == []
    assert migrate("apply", "--yes", "--only", "editor_config") == []
    assert dump_database() == before
    assert not export_step.folder.exists()


def test_apply_asks_first(migrate, note, export_step, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    with pytest.raises(CommandError, match="--yes"):
        migrate("apply")
    assert not export_step.backup.exists()


@pytest.mark.django_db(transaction=True)
def test_the_export_step_from_dry_run_to_undo(call, migrate, note, export_step):
    assert migrate("apply", "--dry-run") == ["substrate_export"]
    assert not any(path.exists() for path in vars(export_step).values())

    assert migrate("apply", "--yes") == ["substrate_export"]
    assert migrate("apply", "--yes") == []
    call("prism_record", action="revise", id=note["id"], tags=["b", "a"])
    assert migrate("status") == []
    call("prism_record", action="revise", id=note["id"], status="done")
    assert migrate("status") == ["substrate_export"]

    edit(file_of(export_step.folder, note), "twenty", "thirty")
    before = files_in(export_step.folder)
    with pytest.raises(CommandError):
        migrate("apply", "--undo", "--yes")
    assert files_in(export_step.folder) == before
    migrate("apply", "--undo", "--yes", "--force")
    assert not export_step.folder.exists()
    assert not export_step.marker.exists()


def test_a_failed_parity_check_is_reported_then_and_later(note, monkeypatch, capsys):
    monkeypatch.setattr(BackupClient, "back_up", lambda *_: {})
    failure = NO_DIFFERENCE | {"differences": ["NOTE-1 differs."]}
    monkeypatch.setattr(BackupClient, "check_parity", lambda _: failure)
    with pytest.raises(CommandError):
        call_command("prism_migrate", "apply", "--yes")
    assert "NOTE-1 differs." in capsys.readouterr().out
    call_command("prism_migrate", "status")
    assert "failed its parity check" in capsys.readouterr().err


@pytest.mark.parametrize("drift", ["program", "address"])
def test_an_editor_that_has_drifted_is_mended(migrate, tmp_path, monkeypatch, drift):
    monkeypatch.setenv("PRISM_URL", "http://old.example")
    cursor = next(t for t in targets(tmp_path) if (t.client, t.scope) == ("cursor", Scope.USER))
    for change in plan_connection(cursor):
        change.apply()
    assert migrate("status") == []
    if drift == "program":
        edit(cursor.file, '"command": "', '"command": "/moved')
    else:
        monkeypatch.setenv("PRISM_URL", "http://new.example")
    before = cursor.file.read_bytes()
    assert migrate("apply", "--dry-run") == ["editor_config:cursor"]
    assert cursor.file.read_bytes() == before
    assert migrate("apply", "--yes") == ["editor_config:cursor"]
    assert migrate("status") == []


def test_instruction_files_behind_their_templates_are_rewritten(call, migrate, monkeypatch):
    name = f"app-{uuid4().hex[:8]}"
    pid = call("prism_create", name=name)["pid"]
    agents = project_root() / name / "AGENTS.md"
    monkeypatch.setattr(instructions, "template", lambda name: Document({}, "A newer rule."))
    assert migrate("apply", "--yes", "--only", "instruction_files") == [f"instruction_files:{pid}"]
    assert "A newer rule." in agents.read_text()
