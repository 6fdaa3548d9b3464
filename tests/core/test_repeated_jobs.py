"""A worker may die after a job's work is done and before that is noted. The job then runs again."""

from base64 import b64encode

import pytest

from memory.models import Record
from prism_core.jobs import run_job
from prism_core.models import Job
from projects.models import Project
from tests.fixtures import OPERATOR
from tests.projects.repositories import make_remote


@pytest.fixture
def twice(call, tmp_path, monkeypatch):
    """Calls a verb, and runs its job a second time, which must succeed and add nothing."""
    monkeypatch.setenv("PROJECT_ROOT", str(tmp_path))

    def repeat(verb, **arguments):
        job_id = call.by(OPERATOR)(verb, wait=0, **arguments)["job_id"]
        job = Job.objects.filter(id=job_id)
        assert job.get().error is None
        before = Record.objects.count(), Project.objects.count()
        job.update(status=Job.Status.RUNNING, finished_at=None)
        run_job(job_id)
        assert (verb, job.get().error) == (verb, None)
        assert (Record.objects.count(), Project.objects.count()) == before
        return call.by(OPERATOR)("prism_job", job_id=job_id)["result"]

    return repeat


def test_work_on_a_projects_folder_can_be_repeated(twice, tmp_path):
    pid = twice("prism_create", name="harbor")["pid"]
    twice("prism_clone", github_repo=str(make_remote(tmp_path / "remotes" / "orchard.git")))
    twice("bootstrap_project", name="mill", strategy="create")
    twice("register_project_paths", project_dir="harbor")
    twice("prism_sync_bios", pid=pid)

    assert twice("prism_destroy", pid=pid)["pid"] == pid


def test_imports_can_be_repeated(twice, call, tmp_path):
    remote = make_remote(tmp_path / "remotes" / "harbor.git")
    here = {"pid": call.by(OPERATOR)("prism_clone", github_repo=str(remote))["pid"]}
    (tmp_path / "harbor" / "notes").mkdir()
    (tmp_path / "harbor" / "notes" / "tide.md").write_text("# Tide\n\nIt turns at noon.")
    file = {"path": "plan.md", "content": b64encode(b"# Plan\n\nSail at dawn.").decode()}
    trees = [{"root": "/elsewhere/docs", "files": [file]}]
    snapshot = {"method": "folder", "path": "/elsewhere/docs", "trees": trees}

    for dry_run in (True, False):
        twice("prism_ingest", path=str(tmp_path / "harbor" / "notes"), dry_run=dry_run, **here)
        twice("prism_migrate_git", dry_run=dry_run, **here)
    plan_id = call("prism_import_snapshot", snapshot=snapshot, **here)["plan_id"]
    twice("prism_import", action="apply", plan_id=plan_id)
    twice("prism_import", action="undo", plan_id=plan_id)
