import json
import os
import shutil
from dataclasses import replace

import pytest
from django.utils import timezone

from memory.models import Record
from prism_host.local.snapshots.files import Reader
from prism_host.local.snapshots.folders import take_snapshot
from prism_host.protocol.headers import Origin
from tests.fixtures import AGENT, READER
from tests.memory.recalling import ON_RABBITMQ, ON_REDIS, Memory
from tests.migration.support import commit, day, git, reasons, write

NOTES = {
    "deploy.md": "# Deploys\n\nThey go out on Tuesdays.\n",
    "ops/pager.txt": "The pager rotates on Mondays.\n",
}


def test_a_preview_stores_no_record(imports, folder):
    write(folder, NOTES | {"logo.png": b"\x89PNG", "empty.md": ""})
    preview = imports.preview(folder)

    assert (preview["applied"], preview["counts"]) == (False, {"note": 2})
    assert [(item["change"], item["source_file"]) for item in preview["items"]] == [
        ("new", "deploy.md"),
        ("new", "ops/pager.txt"),
    ]
    assert reasons(preview) == {"empty.md": "empty", "logo.png": "not Markdown or text"}
    assert not Record.objects.exists()


def test_what_is_applied_is_recalled_with_its_source(imports, folder):
    write(folder, NOTES)
    assert imports.ingest(folder)["applied"]

    best = imports.recall("when do deploys go out")[0]
    assert (best["title"], best["provenance"]["source_file"]) == ("Deploys", "deploy.md")


def test_only_previewed_content_is_applied(imports, call, pid, folder):
    write(folder, NOTES)
    arguments = {"pid": pid, "path": str(folder), "dry_run": False}
    assert call.refused("prism_ingest", **arguments).code == "preview_required"

    imports.preview(folder)
    write(folder, {"deploy.md": "Changed after the preview."})
    assert call.refused("prism_ingest", **arguments).code == "preview_required"
    assert not Record.objects.exists()


def test_a_repeat_changes_nothing_even_without_a_new_preview(imports, folder):
    write(folder, NOTES)
    imports.ingest(folder)
    before = list(Record.objects.values())
    os.utime(folder / "deploy.md", (1_700_000_000, 1_700_000_000))

    assert imports.preview(folder, dry_run=False)["changes"] == {"unchanged": 2}
    assert imports.ingest(folder)["applied"]
    assert list(Record.objects.values()) == before


def test_a_changed_file_becomes_a_revision(imports, folder):
    commit(folder, NOTES)
    imports.ingest(folder)
    first, between = imports.get("NOTE-1"), timezone.now().isoformat()
    commit(folder, {"deploy.md": "# Deploys\n\nThey go out on Fridays.\n"})

    item = imports.ingest(folder)["items"][0]
    assert item["diff"] == "-They go out on Tuesdays.\n+They go out on Fridays."
    second = imports.get("NOTE-1")
    assert imports.get(first["id"])["superseded_by"] == second["id"]
    assert day(second) == day(first) == ("2026-03-01", "git")
    assert imports.recall("deploys")[0]["id"] == second["id"]
    assert imports.recall("deploys", as_of=between)[0]["id"] == first["id"]


def test_an_unchanged_source_leaves_later_edits_alone(imports, call, pid, folder):
    write(folder, NOTES)
    imports.ingest(folder)
    call("prism_record", action="revise", pid=pid, id="NOTE-1", text="Corrected by an agent.")
    call("prism_record", action="retire", pid=pid, id="NOTE-2")

    imports.ingest(folder)
    assert imports.texts() == ["Corrected by an agent."]

    write(folder, {"deploy.md": "Corrected in the file."})
    assert "also edited in Prism" in imports.ingest(folder)["warnings"][0]
    assert imports.texts() == ["Corrected in the file."]


def test_a_record_is_retired_with_its_file_and_returns_with_it(imports, folder):
    write(folder, NOTES)
    imports.ingest(folder)
    before = imports.records()
    (folder / "deploy.md").unlink()

    assert imports.ingest(folder)["changes"] == {"retired": 1, "unchanged": 1}
    assert len(imports.records()) == 1
    write(folder, NOTES)
    imports.ingest(folder)
    assert imports.records() == before


def test_a_file_that_fails_to_read_retires_nothing(imports, folder):
    write(folder, NOTES)
    imports.ingest(folder)
    write(folder, {"deploy.md": b"\0\0\0\0"})

    assert "binary" in reasons(imports.ingest(folder))["deploy.md"]
    assert len(imports.records()) == 2


def test_a_renamed_file_keeps_its_record(imports, folder):
    write(folder, NOTES)
    imports.ingest(folder)
    before = imports.get("NOTE-1")
    (folder / "deploy.md").rename(folder / "ops/releases.md")
    imports.ingest(folder)

    after = imports.get("NOTE-1")
    assert (after["id"], after["provenance"]["source_file"]) == (before["id"], "ops/releases.md")


@pytest.mark.parametrize("is_repository", [True, False])
@pytest.mark.parametrize("order", [(".", "ops"), ("ops", ".", "ops")])
def test_a_parent_and_its_subfolder_share_their_records(imports, folder, is_repository, order):
    (commit if is_repository else write)(folder, NOTES)
    for part in order:
        imports.ingest(folder / part)

    assert Record.objects.count() == len(imports.records()) == 2


def test_another_folder_of_the_same_name_retires_nothing(imports, home):
    write(home / "a/docs", {"README.md": "About A.", "a.md": "More of A."})
    write(home / "b/docs", {"README.md": "About B."})
    imports.ingest(home / "a/docs")
    imports.ingest(home / "b/docs")

    assert imports.texts() == ["About A.", "About B.", "More of A."]


def test_a_copy_on_another_machine_is_the_same_folder(imports, call, pid, folder, home):
    write(folder, NOTES)
    imports.ingest(folder)
    copy = shutil.copytree(folder, home / "elsewhere/notes")
    write(
        copy, {"deploy.md": "Edited there.", "ops/pager.txt": b"The pager rotates on Mondays.\r\n"}
    )

    snapshot = take_snapshot(Reader("folder"), copy).model_dump(mode="json")
    laptop = call.by(replace(AGENT, origin=Origin("laptop")))
    preview = laptop("prism_import_snapshot", pid=pid, snapshot=snapshot)
    assert preview["changes"] == {"changed": 1, "unchanged": 1}


def test_dates_come_from_git_through_renames_and_never_from_a_clone(imports, folder, home):
    commit(folder, {"old.md": "A text that moves."}, date="2024-05-06T12:00:00Z")
    git(folder, "mv", "old.md", "moved.md")
    commit(folder, {"later.md": "A later text."}, date="2025-01-02T12:00:00Z")
    git(home, "clone", folder, "full")
    git(home, "clone", "--depth=1", folder.as_uri(), "shallow")
    write(home / "full", {"untracked.md": "Not in git."})
    os.utime(home / "full/untracked.md", (1_750_075_200, 1_750_075_200))

    def dates(path):
        return {
            item["source_file"]: ((item["source_created_at"] or "")[:10], item["source_date_basis"])
            for item in imports.preview(path)["items"]
        }

    assert dates(home / "full") == {
        "later.md": ("2025-01-02", "git"),
        "moved.md": ("2024-05-06", "git"),
        "untracked.md": ("2025-06-16", "mtime"),
    }
    assert set(dates(home / "shallow").values()) == {("", None)}
    assert dates(home)["full/later.md"] == ("2025-01-02", "git")


def test_links_and_what_git_ignores_are_skipped(imports, folder, home):
    write(home, {"secret.md": "Outside."})
    commit(folder, {".gitignore": "build/", "build/out.md": "Generated.", "a.md": "Kept."})
    (folder / "link.md").symlink_to(home / "secret.md")
    os.mkfifo(folder / "pipe.md")
    answer = imports.ingest(folder)

    assert imports.texts() == ["Kept."]
    assert reasons(answer)["build"] == "ignored by git"
    assert "outside" in reasons(answer)["link.md"]
    assert imports.preview(folder / "build")["counts"] == {"note": 1}


def test_an_agent_stays_in_allowed_folders_and_a_reader_imports_nothing(
    call, pid, folder, tmp_path
):
    assert call.refused("prism_ingest", pid=pid, path=str(tmp_path)).code == "path_not_allowed"
    assert call.refused("prism_ingest", pid=pid, path=f"{folder}/no").code == "path_not_found"
    assert call.by(READER).refused("prism_ingest", pid=pid, path=str(folder)).code == "forbidden"


def test_a_large_preview_fits_a_model_and_links_to_the_rest(imports, call, folder):
    write(folder, {f"{n}.{end}": f"Note {n}" for n in range(300) for end in ("md", "png")})
    preview = imports.preview(folder)

    assert len(json.dumps(preview, separators=(",", ":"))) < 20_000
    assert (preview["truncated"], preview["total"]) == (True, 300)
    assert preview["plan_id"] in preview["preview_url"]
    whole = call("prism_import", action="show", plan_id=preview["plan_id"], limit=1000)
    assert (len(whole["items"]), len(whole["skipped"]), whole["truncated"]) == (300, 300, False)


def test_imported_files_are_paired_by_their_own_dates(imports, folder):
    dated = {"a.md": ("2025-03-01", ON_RABBITMQ), "b.md": ("2025-01-01", ON_REDIS)}
    write(folder, {name: f"---\ndate: {on}\n---\n{text}\n" for name, (on, text) in dated.items()})
    imports.ingest(folder)
    Memory(imports.call, imports.pid).catch_up()

    hits = {hit["provenance"]["source_file"]: hit for hit in imports.recall("job queue")}
    assert [each["id"] for each in hits["b.md"]["later"]] == [hits["a.md"]["id"]]
    assert "later" not in hits["a.md"]
