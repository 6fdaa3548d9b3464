"""Git never shows anything of a private checkout."""

import shutil

import pytest

from tests.projects.repositories import WHOLE, commit_all, make_repository
from tests.support.git import git


@pytest.fixture
def private(agent, remote):
    return agent("prism_clone", github_repo=str(remote), private=True)


def status(folder):
    return git(folder, "status", "--porcelain")


def test_a_second_clone_is_private_too(agent, private, remote, switch_machine):
    root = switch_machine("laptop")
    root.mkdir(parents=True, exist_ok=True)
    git(root, "clone", "-q", remote, "second")

    answer = agent.at(root / "second")("prism_clone")

    assert (answer["pid"], answer["private"], answer["invariant"]) == (private["pid"], True, WHOLE)
    assert status(root / "second") == ""


def test_a_new_clone_in_the_same_place_is_synced_privately(agent, private, remote, root):
    shutil.rmtree(root / "harbor")
    git(root, "clone", "-q", remote, "harbor")

    assert agent("prism_sync_bios", pid="harbor")["synced"] == ["CLAUDE.local.md", "PRISM.md"]
    assert status(root / "harbor") == ""


@pytest.mark.parametrize(
    ("files", "written"),
    [
        ({".gitignore": b"*\n!*.md\n"}, []),
        ({".gitignore": b"!/PRISM.md\n"}, ["CLAUDE.local.md"]),
        ({"CLAUDE.local.md": b"Ours.\n"}, ["PRISM.md"]),
    ],
)
def test_a_file_that_git_would_show_is_not_written(agent, root, files, written):
    inside = agent.at(make_repository(root / "harbor", {"README.md": b"Hello"} | files))

    answer = inside("prism_clone", private=True)

    assert (answer["sync_result"]["synced"], status(root / "harbor")) == (written, "")
    assert len(answer["warnings"]) == 2 - len(written)
    assert inside("prism_start")["pid"] == answer["pid"]


def test_a_file_that_git_comes_to_show_is_taken_out(agent, private, root):
    (root / "harbor/.gitignore").write_text("!*.md\n")
    git(root / "harbor", "add", ".gitignore")
    git(root / "harbor", "commit", "-qm", "Show documents")
    assert not agent("prism_status", pid="harbor")["invariant"]["bios_synced"]

    agent("prism_sync_bios", pid="harbor")

    assert (status(root / "harbor"), agent("prism_status", pid="harbor")["invariant"]) == (
        "",
        WHOLE,
    )


@pytest.mark.parametrize("committed", [False, True])
def test_a_checkout_that_turns_private_shows_nothing(agent, folder, committed):
    if committed:
        commit_all(folder)

    assert agent.at(folder)("prism_clone", private=True)["invariant"] == WHOLE
    assert status(folder) == ""


def test_what_a_person_wrote_stays_hidden_after_a_destroy(agent, private, root):
    with (root / "harbor/CLAUDE.local.md").open("a") as file:
        file.write("Mine.\n")

    agent("prism_destroy", pid="harbor")

    assert (root / "harbor/CLAUDE.local.md").read_text() == "Mine.\n"
    assert status(root / "harbor") == ""


def test_a_folder_that_an_outer_repository_would_show_is_refused(agent, root):
    make_repository(root)

    assert agent.refused("bootstrap_project", name="a", private=True).code == "cannot_be_private"
    assert status(root) == ""
