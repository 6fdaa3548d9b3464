import shutil
from collections import Counter

import pytest

from memory.models import Record
from tests.backup.support import edit
from tests.migration.support import commit, day, reasons, write

COUNTS = {"todo": 8, "decision": 5, "delta": 2, "retro": 1, "plan": 1, "spec": 1}
WITH_VAULT = COUNTS | {"journal": 2, "note": 2}


@pytest.mark.parametrize("start", ["tidewatch", "Vault/projects/tidewatch"])
def test_the_project_and_its_vault_find_each_other(call, pid, tidewatch, home, start):
    preview = call("prism_migrate_dfw", pid=pid, vault_path=str(home / start))

    assert (preview["counts"], preview["legacy_pid"]) == (WITH_VAULT, "PID-TW4K2")
    assert reasons(preview).items() >= {
        (".dfw", "DFW's personal settings"),
        ("AGENTS.md", "an instruction file"),
        ("docs/DFW-CONSTITUTION.md", "one of DFW's own manuals"),
        ("prompts/handoffs/_TEMPLATE.md", "a template"),
        ("research/empty.md", "empty"),
        ("projects/orchard", "another project's"),
        ("journal/2026-02-12_Pruning.md", "a journal entry that does not name this project"),
    }


def test_a_shared_vault_needs_to_know_whose_part_to_take(call, pid, tidewatch, home):
    vault = str(home / "Vault")
    assert (
        call.refused("prism_migrate_dfw", pid=pid, vault_path=vault).code == "project_not_in_vault"
    )


def test_without_its_vault_a_project_gives_only_its_own(call, pid, tidewatch, home):
    shutil.rmtree(home / "Vault")
    preview = call("prism_migrate_dfw", pid=pid, vault_path=str(tidewatch))
    assert preview["counts"] == COUNTS | {"journal": 1, "note": 1}


def test_a_vault_inside_the_project_gives_only_this_project(call, pid, tidewatch, home):
    shutil.move(home / "Vault", tidewatch)
    assert call("prism_migrate_dfw", pid=pid, vault_path=str(tidewatch))["counts"] == WITH_VAULT


def test_records_keep_their_statuses_dates_and_provenance(imports, call, pid, tidewatch):
    commit(tidewatch, date="2026-03-01T12:00:00Z")
    imports.migrate(tidewatch)
    records = imports.records()

    todos = Counter(record["status"] for record in records if record["kind"] == "todo")
    assert todos == {"done": 3, "in_progress": 1, "blocked": 1, "dropped": 1, "open": 2}
    decisions = [(r["status"], *day(r)) for r in records if r["kind"] == "decision"]
    assert decisions == [
        ("accepted", "2026-02-17", "entry"),
        ("accepted", "2026-01-12", "entry"),
        ("accepted", "2026-01-12", "entry"),
        ("accepted", "2026-02-03", "entry"),
        ("proposed", "2026-02-03", "entry"),
    ]
    assert imports.get("ADR-7")["title"] == "Ingest through a queue"
    assert imports.get("TODO-1")["priority"] == "critical"
    assert imports.get("TODO-1")["text"].endswith("silent for nine days")
    assert "- [x] Choose the threshold" in imports.get("TODO-2")["text"]
    assert day(imports.get("RETRO-1")) == ("2026-02-10", "frontmatter")
    assert day(imports.get("SPEC-1")) == ("2026-03-01", "git")
    assert day(imports.get("JOURNAL-2")) == ("2026-02-17", "filename")
    assert set(Record.objects.values_list("migration_source", "legacy_pid")) == {
        ("dfw_vault", "PID-TW4K2")
    }
    assert call("prism_todo", action="list", pid="PID-TW4K2")["items"][0]["pid"] == pid


def test_an_edited_reordered_or_ticked_todo_updates_its_record(imports, tidewatch):
    imports.migrate(tidewatch)
    todos = tidewatch / "plans/_TODO.md"
    edit(todos, "- [ ] Publish the surge forecast", "- [x] Publish the surge forecast")
    edit(todos, "more than 20 cm", "more than 25 cm")
    edit(todos, "- [ ] Support the old serial loggers #status/killed\r\n", "")
    edit(todos, "- None", "- [ ] Support the old serial loggers #status/killed\n- [ ] Buy a gauge")
    edit(todos, "* [ ] Translate the status page into Português #status/deferred #priority/low", "")

    changes = imports.migrate(tidewatch)["changes"]
    assert (changes["changed"], changes["new"], changes["retired"]) == (2, 1, 1)
    assert imports.get("TODO-3")["status"] == "done"
    assert "25 cm" in imports.get("TODO-2")["text"]
    assert imports.get("TODO-4")["status"] == "retired"
    assert len(imports.records(kind="todo")) == 8


def test_a_todo_that_an_agent_completed_stays_done_when_its_words_change(
    imports, call, pid, folder
):
    write(folder, {"plans/_TODO.md": "- [ ] Write the comparison of gauges"})
    imports.migrate(folder)
    call("prism_todo", action="complete", pid=pid, number=1)
    write(folder, {"plans/_TODO.md": "- [ ] Write the comparison of two gauges"})
    imports.migrate(folder)

    (todo,) = imports.records()
    assert (todo["status"], todo["text"]) == ("done", "Write the comparison of two gauges")


def test_ingesting_first_makes_no_twins(imports, tidewatch):
    imports.ingest(tidewatch / "docs")
    imports.migrate(tidewatch)

    (spec,) = imports.records(kind="spec")
    assert spec["provenance"]["migration_source"] == "dfw_vault"
