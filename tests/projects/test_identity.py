"""One repository is one project, and two are two."""

import shutil
from pathlib import Path

import pytest

from prism_host.local.checkouts.addresses import Address
from prism_host.local.checkouts.copies import require_no_copy
from prism_host.local.checkouts.repository import unsaved_work
from prism_host.protocol.errors import ConflictError, UnavailableError
from tests.projects.repositories import WHOLE, commit_all, contents, make_remote, make_repository
from tests.support.git import git

HARBOR = "https://github.com/acme/harbor.git"
SKIFF = "https://github.com/acme/skiff.git"


def with_remote(folder, address, files=None):
    git(make_repository(folder, files or {}), "remote", "add", "origin", address)
    return folder


@pytest.fixture
def copy(folder, root):
    """A repository made from the project as a template."""
    commit_all(folder)
    git(folder, "push", "-q")
    return with_remote(root / "skiff", SKIFF, contents(folder))


def test_the_worktrees_of_a_bare_repository_are_one_project(agent, remote, root):
    git(remote, "remote", "remove", "origin")
    for branch in ("main", "next"):
        git(remote, "worktree", "add", "-q", root / branch, branch)

    pid = agent.at(root / "next")("bootstrap_project")["pid"]

    assert agent.at(root / "main")("prism_start")["pid"] == pid
    assert agent.at(root / "main")("bootstrap_project")["pid"] == pid


@pytest.mark.parametrize("address", ["hub:acme/harbor", "git@work:acme/harbor.git"])
@pytest.mark.parametrize("order", [1, -1])
def test_this_machines_short_forms_name_the_same_repository(agent, root, address, order):
    (Path.home() / ".ssh").mkdir()
    (Path.home() / ".ssh/config").write_text("Host work\n HostName ssh.github.com\n Port 443\n")
    folders = [with_remote(root / "a", HARBOR), with_remote(root / "b", address)]
    git(root / "b", "config", "url.git@github.com:.insteadOf", "hub:")

    first, second = (agent.at(each)("prism_clone") for each in folders[::order])

    assert first["pid"] == second["pid"]
    assert agent("prism_clone", name="b", github_repo=HARBOR)["pid"] == first["pid"]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (HARBOR, "ssh://git@ssh.github.com:443/acme/harbor", True),
        ("https://www.gitlab.com/a/b", "ssh://git@altssh.gitlab.com:443/a/b.git", True),
        ("https://me@dev.azure.com/org/app/_git/api", "git@ssh.dev.azure.com:v3/org/app/api", True),
        ("https://org.visualstudio.com/_git/api", "o@vs-ssh.visualstudio.com:v3/org/api/api", True),
        ("https://git.example/scm/app/api.git", "ssh://git@git.example:7999/app/api.git", True),
        ("http://git.example:3000/app/api", "git@git.example:app/api", True),
        ("ssh://git.example:2222/app/api", "ssh://git.example:2223/app/api", False),
        ("https://git.example:8443/app/api", "https://git.example/app/api", False),
        (HARBOR, SKIFF, False),
    ],
)
def test_a_hosts_address_forms(one, other, same):
    assert Address(one).is_same(Address(other)) is same


def test_a_copy_reaches_nothing_of_the_original_until_someone_chooses(agent, cloned, copy):
    inside = agent.at(copy)

    briefing = inside("prism_start")
    assert (briefing["pid"], cloned["pid"] in briefing["suggested_bootstrap"]["reason"]) == (
        None,
        True,
    )
    for verb, arguments in [
        ("prism_remember", {"text": "Skiffs are small."}),
        ("semantic_recall", {"query": "harbor"}),
        ("prism_destroy", {"pid": cloned["pid"], "delete_dir": True}),
        ("prism_clone", {}),
    ]:
        assert inside.refused(verb, **arguments).code == "same_project_or_copy"


@pytest.mark.parametrize(("choice", "name"), [(0, "harbor"), (1, "skiff")])
def test_either_answer_settles_it(agent, cloned, copy, choice, name):
    inside = agent.at(copy)
    call = inside.refused("bootstrap_project").details["choices"][choice]

    answer, again = (inside(call["verb"], **call["arguments"]) for _ in range(2))

    assert (answer["name"], answer["invariant"]) == (name, WHOLE)
    assert (answer["pid"] == cloned["pid"]) is (name == "harbor")
    assert inside("prism_remember", text="Hello")["pid"] == again["pid"] == answer["pid"]
    assert inside("prism_clone")["pid"] == answer["pid"]


def test_a_copy_is_still_refused_with_the_server_away(agent, cloned, copy, folder):
    class Away:
        def call(self, verb, arguments):
            raise UnavailableError("server_unreachable", "Away.", "Wait.")

    agent.at(copy)("prism_start")

    require_no_copy(Away(), folder, cloned["pid"])
    with pytest.raises(ConflictError):
        require_no_copy(Away(), copy, cloned["pid"])


def test_a_cloned_copy_waits_for_the_answer(call, agent, folder, root, tmp_path):
    address = make_remote(tmp_path / "skiff.git", contents(folder))

    error = agent.refused("prism_clone", github_repo=str(address), private=True)
    answer = call("bootstrap_project", **error.details["choices"][1]["arguments"])

    assert (answer["name"], answer["strategy"], answer["private"]) == ("skiff", "bind", True)
    assert agent.at(root / "skiff")("prism_start")["pid"] == answer["pid"]


def test_a_plain_copy_neither_destroys_the_original_nor_joins_it_by_bind(
    agent, cloned, folder, root
):
    inside = agent.at(shutil.copytree(folder, root / "skiff"))

    assert inside.refused("prism_destroy", delete_dir=True).code == "not_a_checkout"
    assert inside("bootstrap_project", strategy="bind")["pid"] != cloned["pid"]
    assert list(inside("prism_destroy", delete_dir=True)["trashed"]) == [str(root / "skiff")]
    assert agent("prism_status", pid="harbor")["invariant"] == WHOLE


def test_a_checkout_may_gain_a_remote_and_a_fork(agent, root):
    folder = make_repository(root / "harbor")
    pid = agent.at(folder)("bootstrap_project")["pid"]

    for number, address in enumerate([HARBOR, SKIFF]):
        git(folder, "remote", "add", "origin", address)
        assert agent.at(folder)("prism_start")["pid"] == pid
        clone = with_remote(root / f"clone{number}", address, contents(folder))
        assert agent.at(clone)("prism_start")["pid"] == pid
        git(folder, "remote", "rename", "origin", f"upstream{number}")


@pytest.mark.parametrize("first", ["plain", "local", "cloned"])
def test_a_new_repository_at_a_deleted_ones_path_inherits_nothing(agent, root, remote, first):
    if first == "local":
        make_repository(root / "harbor")
    if first == "cloned":
        agent("prism_clone", github_repo=str(remote))
    pid = agent("bootstrap_project", name="harbor")["pid"]
    shutil.rmtree(root / "harbor")
    inside = agent.at(make_repository(root / "harbor", {"other.py": b""}))

    assert inside("prism_start")["pid"] is None
    assert agent.refused("prism_sync_bios", pid=pid).code == "checkout_not_found"
    assert inside("bootstrap_project")["pid"] != pid


def test_a_checkout_that_lost_its_files_is_known_by_its_history(agent, root):
    inside = agent.at(make_repository(root / "harbor", {}))
    pid = inside("bootstrap_project")["pid"]
    git(root / "harbor", "clean", "-qf")

    assert inside("prism_start")["pid"] == inside("bootstrap_project")["pid"] == pid


def test_what_git_fetched_by_itself_is_no_unpushed_work(folder):
    ahead = git(folder, "commit-tree", "-p", "HEAD", "-m", "Theirs", "HEAD^{tree}")
    for ref in ("refs/prefetch/remotes/origin/main", "refs/pull/7/head"):
        git(folder, "update-ref", ref, ahead)
    assert unsaved_work(folder) == []

    git(folder, "checkout", "-q", "--detach", ahead)
    assert unsaved_work(folder) == ["unpushed commits (1)"]
