import re
from pathlib import Path

import pytest

from prism_host.local.checkouts.allowlist import allowed_folders
from prism_host.local.locate import private_pid
from tests.fixtures import OPERATOR
from tests.projects.repositories import WHOLE, commit_all, contents
from tests.support.git import git


def undated_contents(folder):
    """PRISM.md is composed anew by a restore, and says when."""
    return {name: re.sub(rb"composed_at: .*", b"", data) for name, data in contents(folder).items()}


def test_the_folder_is_as_it_was_and_an_operator_can_restore_the_rest(
    agent, person, cloned, folder
):
    pid = cloned["pid"]
    agent("prism_todo", action="add", pid=pid, text="Paint the hull")

    agent("prism_destroy", pid=pid)

    assert (git(folder, "status", "--porcelain"), allowed_folders()) == ("", [])
    assert agent.refused("prism_status", pid=pid).status == 404
    assert agent.refused("prism_restore_project", pid=pid).status == 403

    person("prism_restore_project", pid="harbor")

    assert agent("prism_clone", name="harbor")["pid"] == pid
    assert agent("prism_start", pid=pid)["todos"][0]["text"] == "Paint the hull"


@pytest.mark.parametrize("delete_dir", [False, True])
@pytest.mark.parametrize("has_commit", [False, True])
def test_a_private_project_comes_back_private_in_its_old_folder(
    person, tmp_path, has_commit, delete_dir
):
    folder = tmp_path / "clients" / "acme"
    folder.mkdir(parents=True)
    git(folder, "init", "-q")
    if has_commit:
        git(folder, "commit", "-q", "--allow-empty", "-m", "Begin")
    pid = person("prism_clone", name="harbor", project_dir=str(folder), private=True)["pid"]
    before = undated_contents(folder)
    person("prism_destroy", pid=pid, delete_dir=delete_dir, force=True)

    restored = person("prism_restore_project", pid=pid)

    assert (restored["restored_folders"], undated_contents(folder)) == ([str(folder)], before)
    assert (git(folder, "status", "--porcelain"), private_pid(folder)) == ("", pid)
    assert person("prism_status", pid=pid)["invariant"] == WHOLE


def test_a_restore_leaves_a_folder_to_the_project_that_has_it_now(person, cloned, folder):
    person("prism_destroy", pid="harbor")
    successor = person("bootstrap_project", project_dir=str(folder))["pid"]

    restored = person("prism_restore_project", pid=cloned["pid"])

    assert (restored["restored_folders"], len(restored["warnings"])) == ([], 1)
    assert person("prism_checkouts", pid=cloned["pid"])["checkouts"] == []
    assert person.at(folder)("prism_start")["pid"] == successor


def test_a_hand_edited_methodology_stays(agent, folder):
    (folder / "PRISM.md").write_text((folder / "PRISM.md").read_text() + "Mine.\n")

    assert "PRISM.md was left" in agent("prism_destroy", pid="harbor")["warnings"][0]
    assert (folder / "PRISM.md").read_text().endswith("Mine.\n")


def test_prisms_own_files_do_not_keep_a_folder_from_the_trash(call, folder, root):
    before = contents(folder)
    call("prism_create", name="plain")

    trashed = call("prism_destroy", pid="harbor", delete_dir=True)["trashed"]
    call("prism_destroy", pid="plain", delete_dir=True)

    assert (contents(Path(trashed[str(folder)])), list(root.iterdir())) == (before, [])


@pytest.mark.parametrize("work", ["uncommitted", "unpushed", "stashed"])
def test_unsaved_work_is_refused_until_an_operator_forces(agent, call, folder, work):
    with (folder / "AGENTS.md").open("a") as file:
        file.write("Mine.\n")
    if work == "unpushed":
        commit_all(folder)
    if work == "stashed":
        git(folder, "stash", "-q")

    assert work in agent.refused("prism_destroy", pid="harbor", delete_dir=True).message
    for door in (agent, call):
        assert (
            door.refused("prism_destroy", pid="harbor", delete_dir=True, force=True).status == 403
        )
    assert agent("prism_status", pid="harbor")["invariant"]["allowlisted"]

    call.by(OPERATOR)("prism_destroy", pid="harbor", delete_dir=True, force=True)
    assert not folder.exists()


def test_cloning_a_destroyed_project_starts_a_new_one(agent, cloned, folder, remote):
    commit_all(folder)
    git(folder, "push", "-q")
    agent("prism_destroy", pid="harbor", delete_dir=True)

    again = agent("prism_clone", github_repo=str(remote))

    assert (again["pid"] != cloned["pid"], again["invariant"]) == (True, WHOLE)
    assert cloned["pid"] in again["warnings"][0]
