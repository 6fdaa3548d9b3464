from dataclasses import replace
from pathlib import Path

import pytest

from migration.tasks import refresh_followed_folders
from tests.fixtures import AGENT, READER, run_jobs
from tests.migration.support import commit, git, write


@pytest.fixture
def checkout(call, pid, folder):
    commit(folder, {"docs/a.md": "First.", "docs/b.md": "Other."})
    call("bootstrap_project", name="harbor", project_dir=str(folder), private=True)
    return folder


def reminders(call, pid):
    told = call("prism_start", pid=pid)["rules_reminders"]
    return [line for line in told if "mported files" in line]


def refresh():
    refresh_followed_folders()
    run_jobs()


def test_a_start_says_when_imported_files_have_changed(imports, call, pid, checkout):
    imports.ingest("docs")
    write(checkout, {"README.md": "Not imported."})
    assert reminders(call, pid) == []

    write(checkout, {"docs/a.md": "Second."})
    assert reminders(call.by(READER), pid) == [
        "Imported files in docs have changed since: call prism_ingest."
    ]
    imports.ingest("docs")
    assert reminders(call, pid) == []


def test_a_followed_folder_refreshes_from_the_default_branch_only(imports, checkout):
    write(checkout, {"docs/untracked.md": "Untracked."})
    imports.ingest("docs", follow=True)
    git(checkout, "switch", "--create", "idea")
    write(checkout, {"docs/a.md": "An idea."})
    git(checkout, "rm", "docs/b.md")
    git(checkout, "commit", "--all", "--message=Try")
    refresh()
    assert imports.texts() == ["First.", "Other.", "Untracked."]

    git(checkout, "branch", "--force", "main", "idea")
    write(checkout, {"docs/a.md": "Not committed."})
    refresh()
    assert imports.texts() == ["An idea.", "Untracked."]


def test_a_start_refreshes_too_and_a_clone_that_is_behind_does_not(
    imports, call, pid, checkout, monkeypatch
):
    monkeypatch.setattr("prism_host.local.snapshots.freshness._REFRESH_SECONDS", 0)
    imports.ingest("docs", follow=True)
    commit(checkout, {"docs/a.md": "Second."})
    assert reminders(call, pid) == []
    assert imports.texts() == ["Other.", "Second."]

    git(checkout, "checkout", "--detach")
    git(checkout, "branch", "--force", "main", "HEAD^")
    refresh()
    assert imports.texts() == ["Other.", "Second."]


def test_a_folder_without_git_is_followed_until_its_import_is_undone(imports, folder):
    write(folder, {"a.md": "First."})
    answer = imports.ingest(folder, follow=True)
    write(folder, {"b.md": "Added."})
    refresh()
    assert imports.texts() == ["Added.", "First."]

    imports.undo(answer)
    refresh()
    assert imports.texts() == ["Added."]


def test_a_token_that_is_tied_to_a_project_cannot_follow_a_folder(call):
    created = call("prism_create", name="tied-follower")
    (Path(created["project_dir"]) / "plan.md").write_text("# Plan\n\nPrune in March.")
    tied = call.by(replace(AGENT, tied_to=created["pid"]))
    tied("prism_ingest", path=".")

    assert tied.refused("prism_ingest", path=".", dry_run=False, follow=True).status == 403
    assert call("prism_record", action="list", pid=created["pid"])["total"] == 0
