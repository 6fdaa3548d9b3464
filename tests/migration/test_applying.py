from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from memory.models import Record
from migration import plans, services
from migration.documents import importer, publishing, undoing
from migration.models import Plan
from prism_core.dispatch import call_verb
from prism_host.local.snapshots.files import Reader
from prism_host.local.snapshots.folders import take_snapshot
from tests.fixtures import AGENT, OPERATOR
from tests.migration.support import reasons, write
from tests.support.database import dump_database


class Killed(BaseException):
    pass


def kill(*_):
    raise Killed


def apply(plan_id, report=lambda *_: None):
    services.apply_plan(AGENT, Plan.objects.get(id=plan_id), report)


@pytest.fixture
def many(folder):
    write(folder, {f"{n}.md": f"Gauge number {n}." for n in range(150)})
    return folder


@pytest.mark.parametrize(
    ("module", "step", "visible"),
    [(publishing, "_store", 0), (publishing, "audit", 0), (importer, "_announce", 150)],
)
def test_killed_midway_it_leaves_all_or_nothing_and_a_rerun_completes(
    imports, many, monkeypatch, module, step, visible
):
    plan_id = imports.preview(many)["plan_id"]
    real = getattr(module, step)

    def once_then_die(*arguments):
        real(*arguments)
        kill()

    with monkeypatch.context() as patched, pytest.raises(Killed):  # noqa: PT012
        patched.setattr(module, step, once_then_die)
        apply(plan_id)
    assert len(imports.records()) == visible
    assert bool(imports.recall("gauge")) == bool(visible)

    assert imports.preview(many, dry_run=False)["applied"]
    assert Record.objects.count() == len(imports.records()) == 150


def test_a_new_preview_after_a_crash_leaves_no_twins(imports, many, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(Killed):  # noqa: PT012
        patched.setattr(publishing, "publish", kill)
        apply(imports.preview(many)["plan_id"])
    imports.ingest(many)

    assert Record.objects.count() == 150


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("module", "step"), [(publishing, "_store"), (publishing, "audit")])
def test_an_agent_revises_a_record_without_waiting_for_its_import(
    pid, folder, monkeypatch, module, step
):
    def preview():
        snapshot = take_snapshot(Reader("folder"), folder).model_dump(mode="json")
        return call_verb(AGENT, "prism_import_snapshot", {"pid": pid, "snapshot": snapshot})

    def revise():
        change = {"action": "revise", "pid": pid, "id": "NOTE-1", "text": "By an agent."}
        call_verb(AGENT, "prism_record", change)
        connection.close()

    def then_revise(*arguments):
        real(*arguments)
        monkeypatch.setattr(module, step, real)
        pool.submit(revise).result(timeout=30)

    write(folder, {"a.md": "First."})
    apply(preview()["plan_id"])
    write(folder, {"a.md": "Second."})
    real = getattr(module, step)
    with ThreadPoolExecutor() as pool:
        monkeypatch.setattr(module, step, then_revise)
        apply(preview()["plan_id"])

    revisions = Record.objects.order_by("revision").values_list("text", "is_newest")
    assert list(revisions) == [("First.", False), ("By an agent.", False), ("Second.", True)]


def test_a_plan_is_refused_once_another_import_has_overtaken_it(imports, call, folder):
    write(folder, {"a.md": "Old."})
    old = imports.preview(folder)["plan_id"]
    write(folder, {"a.md": "New."})
    imports.ingest(folder)

    assert call.refused("prism_import", action="apply", plan_id=old).code == "preview_required"
    assert imports.texts() == ["New."]


def test_undo_takes_back_all_but_what_was_edited_since(imports, call, pid, tidewatch):
    answer = imports.migrate(tidewatch)
    call("prism_todo", action="complete", pid=pid, number=1)
    call("prism_record", action="revise", pid=pid, id="PLAN-1", text="Rewritten.")

    undone = imports.undo(answer)
    assert (undone["undone"], sorted(item["kind"] for item in undone["kept"])) == (
        20,
        ["plan", "todo"],
    )
    assert len(imports.records()) == 2
    assert imports.undo(answer) == undone
    assert imports.migrate(tidewatch)["changes"] == {"new": 20, "unchanged": 2}


def test_undo_commits_a_batch_at_a_time_and_a_rerun_completes(
    imports, call, pid, folder, monkeypatch
):
    newer = "# Queue\n\nStatus: Accepted. Supersedes ADR-2"
    write(folder, {"a.md": "A", "adr/1-a.md": newer, "adr/2-b.md": "# Cron", "z.md": "Z"})
    answer = imports.ingest(folder)
    call("prism_record", action="revise", pid=pid, id="NOTE-1", text="Edited.")
    real = undoing._undo

    def die_at_the_last(caller, plan, items):
        return kill() if items[0].source_file == "z.md" else real(caller, plan, items)

    monkeypatch.setattr(undoing, "BATCH", 1)
    with monkeypatch.context() as patched, pytest.raises(Killed):  # noqa: PT012
        patched.setattr(undoing, "_undo", die_at_the_last)
        plans.undo_plan(AGENT, Plan.objects.get(id=answer["plan_id"]))
    assert imports.texts() == ["Edited.", "Z"]

    assert [item["source_file"] for item in imports.undo(answer)["kept"]] == ["a.md"]
    assert imports.texts() == ["Edited."]


def test_undo_brings_back_what_an_import_changed_or_retired(imports, folder):
    write(folder, {"a.md": "A", "b.md": "B", "_TODO.md": "- [ ] Buy a gauge"})
    first = imports.ingest(folder)
    before = list(Record.objects.values())
    (folder / "b.md").unlink()
    write(folder, {"a.md": "Another", "c.md": "C", "_TODO.md": "- [x] Buy a gauge"})

    assert imports.undo(imports.ingest(folder))["kept"] == []
    assert list(Record.objects.values()) == before
    assert imports.undo(first)["undone"] == 3
    assert not Record.objects.exists()


def test_what_is_forgotten_leaves_no_trace_and_does_not_come_back(imports, call, pid, folder):
    write(folder, {"a.md": "# Xylophone\n\nThe xylophone code is 1.", "b.md": "Stays."})
    imports.ingest(folder)
    write(folder, {"a.md": "# Xylophone\n\nThe xylophone code is 2."})
    imports.ingest(folder)
    write(folder, {"a.md": "# Xylophone\n\nThe xylophone code is 3."})
    snapshot = take_snapshot(Reader("folder"), folder).model_dump(mode="json")
    call("prism_import_snapshot", pid=pid, snapshot=snapshot, request_id="kept-answer")

    call.by(OPERATOR)("prism_record", action="forget", pid=pid, id="NOTE-1")
    assert reasons(imports.ingest(folder)) == {"a.md": "it was forgotten"}
    assert "xylophone" not in dump_database().lower()
    assert imports.texts() == ["Stays."]


def test_a_secret_is_masked_before_even_a_plan_holds_it(imports, folder):
    secret = "ghp_" + "a1" * 18
    write(folder, {"a.md": f"The token is {secret}."})

    assert "masked" in imports.preview(folder)["warnings"][0]
    assert secret not in dump_database()


def test_a_secret_that_is_masked_later_does_not_pass_for_an_edit(imports, folder, monkeypatch):
    write(folder, {"a.md": "# Deploying\n\nStart it with DB_PASSWORD=hunter2."})
    with monkeypatch.context() as blind:
        for module in ("migration.readers.files", "memory.services.rows"):
            blind.setattr(f"{module}.mask_secrets", lambda text: (text, []))
        imports.ingest(folder)
    (first,) = imports.records()
    assert "hunter2" in first["text"]

    imports.call.by(OPERATOR)("prism_mask", dry_run=False)
    imports.ingest(folder)

    assert "hunter2" not in dump_database()
    assert [record["id"] for record in imports.records()] == [first["id"]]


def test_the_planner_learns_of_a_large_import_before_it_is_settled(
    imports, many, project, monkeypatch
):
    monkeypatch.setattr(publishing, "_MANY", 150)
    apply(imports.preview(many)["plan_id"])
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT most_common_vals::text::text[] FROM pg_stats"
            " WHERE tablename = 'memory_record' AND attname = 'namespace'"
        )
        assert cursor.fetchall() == [([project.namespace],)]
