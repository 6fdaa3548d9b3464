import json
import socket
import threading
from contextlib import contextmanager
from http.server import HTTPServer, SimpleHTTPRequestHandler
from unittest.mock import Mock

import pytest
from django.db import OperationalError

from prism_core.jobs import run_job
from prism_core.models import Job
from prism_host.local.checkouts import cloning
from prism_host.local.checkouts.addresses import Address
from prism_host.local.verbs import projects
from projects.models import Project
from projects.redis_client import redis
from tests.fixtures import OPERATOR
from tests.projects.repositories import HAND_WRITTEN, WHOLE, commit_all, contents, make_repository
from tests.support.git import git


@contextmanager
def behind_a_login(remote):
    """The repository over HTTP, for the user `me` with the password `hunter2`."""

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=remote.parent)

        def do_GET(self):
            if self.headers["Authorization"] == "Basic bWU6aHVudGVyMg==":
                return super().do_GET()
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            return self.end_headers()

    git(remote, "update-server-info")
    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{http.server_port}/{remote.name}"
        http.shutdown()


def test_a_missing_folder_is_cloned_on_the_branch_asked_for(agent, remote, root):
    answer = agent("prism_clone", github_repo=f"file://{remote}", branch="next")

    assert (answer["mode"], answer["strategy"], answer["invariant"]) == ("clone", "bind", WHOLE)
    assert answer["project_dir"] == str(root / "harbor")
    assert git(root / "harbor", "branch", "--show-current") == "next"
    assert [path.name for path in root.iterdir()] == ["harbor"]
    for name, written in HAND_WRITTEN.items():
        assert (root / "harbor" / name).read_bytes().startswith(written)


def test_a_repository_that_is_there_is_registered(agent, root):
    make_repository(root / "harbor")

    answer = agent("prism_clone", name="harbor")

    assert (answer["mode"], answer["invariant"]) == ("register", WHOLE)
    assert not answer["migration_candidate"]


def test_the_path_of_a_repository_that_is_there_registers_it(agent, root):
    make_repository(root / "harbor")

    assert agent("prism_clone", github_repo=str(root / "harbor"))["mode"] == "register"


def test_a_folder_that_is_no_repository_is_refused_untouched(agent, remote, root):
    (root / "harbor").mkdir()

    assert agent.refused("prism_clone", github_repo=str(remote)).code == "not_a_repository"
    assert not list((root / "harbor").iterdir())


def test_neither_folder_nor_address_is_refused(agent):
    assert agent.refused("prism_clone", name="harbor").code == "folder_not_found"


def test_another_remote_is_refused_naming_both(agent, cloned, remote):
    error = agent.refused("prism_clone", name="harbor", github_repo="https://example.com/x.git")

    assert str(remote) in error.message
    assert "https://example.com/x.git" in error.message


def test_a_repeat_changes_nothing(agent, cloned, folder, remote):
    before = contents(folder)

    again = agent("prism_clone", name="harbor", github_repo=f"file://{remote}/")

    assert (again["pid"], again["sync_result"]["synced"]) == (cloned["pid"], [])
    assert contents(folder) == before


@pytest.mark.parametrize("pushed", [True, False], ids=["by its PID", "by its remote"])
def test_a_second_machine_joins(agent, cloned, folder, remote, switch_machine, pushed):
    if pushed:
        commit_all(folder)
        git(folder, "push", "-q")
    laptop = switch_machine("laptop")

    joined = agent("prism_clone", name="mine", github_repo=str(remote))

    assert (joined["pid"], joined["strategy"], joined["invariant"]) == (
        cloned["pid"],
        "join",
        WHOLE,
    )
    assert bool(git(laptop / "mine", "status", "--porcelain")) != pushed
    assert agent("register_project_paths", project_dir=joined["project_dir"])["allowlist"] == [
        str(laptop / "mine")
    ]


def test_a_failed_clone_leaves_nothing_and_a_retry_works(agent, remote, root):
    assert (
        agent.refused("prism_clone", github_repo=str(remote), branch="no").code
        == "branch_not_found"
    )
    assert agent.refused("prism_clone", github_repo=f"{remote}x").code == "repository_not_found"
    assert (list(root.iterdir()), Project.objects.count()) == ([], 0)

    assert agent("prism_clone", github_repo=str(remote))["invariant"] == WHOLE


def test_a_stalled_remote_is_given_up(agent, root, monkeypatch):
    monkeypatch.setattr(cloning, "STALLED_AFTER_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"git://127.0.0.1:{silent.getsockname()[1]}/harbor"

        assert agent.refused("prism_clone", github_repo=address).code == "remote_stalled"
    assert not list(root.iterdir())


@pytest.mark.parametrize("login", ["", "me:wrong-one@"])
def test_a_refused_login_is_named_and_never_asked_for(agent, remote, login):
    with behind_a_login(remote) as address:
        error = agent.refused("prism_clone", github_repo=f"http://{login}{address}")

    assert error.code == "git_login_refused"
    assert "wrong-one" not in error.message


def test_credentials_work_in_a_job_and_are_stored_nowhere(call, remote, root):
    with behind_a_login(remote) as address:
        answer = call("prism_clone", github_repo=f"http://me:hunter2@{address}")

    assert answer["invariant"] == WHOLE
    assert "hunter2" not in json.dumps(
        [*Job.objects.values(), *Project.objects.values()], default=str
    )
    assert not [p for p in root.rglob("*") if p.is_file() and b"hunter2" in p.read_bytes()]


def test_a_job_that_is_interrupted_still_has_its_credentials(call, remote, monkeypatch):
    with behind_a_login(remote) as address:
        with monkeypatch.context() as fault:
            fault.setattr(projects, "clone_repository", Mock(side_effect=OperationalError))
            with pytest.raises(OperationalError):
                call("prism_clone", github_repo=f"http://me:hunter2@{address}")
        job = Job.objects.get()
        run_job(job.id)

    assert call("prism_job", job_id=str(job.id))["result"]["invariant"] == WHOLE
    assert not redis().exists(job.parameters["login_key"])


def test_only_an_operator_clones_from_a_path_on_the_server(call, remote):
    assert call.refused("prism_clone", github_repo=f"file://{remote}").status == 403
    assert call.by(OPERATOR)("prism_clone", github_repo=str(remote))["invariant"] == WHOLE
    assert Job.objects.get(kind="project.clone").step == "Writing the instruction files"


@pytest.mark.parametrize(
    "spelling",
    [
        "https://me:secret@GitHub.com/Acme/harbor.git/",
        "git@github.com:acme/harbor.git",
        "ssh://git@github.com:22/acme/harbor",
    ],
)
def test_spellings_of_one_address_agree(spelling):
    assert Address.parse(spelling).key == "github.com/acme/harbor"
