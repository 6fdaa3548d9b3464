"""An imported history takes in new commits and tags by itself."""

import threading
from dataclasses import replace
from importlib import import_module

import pytest
from django.apps import apps

from migration.history import following, writing
from migration.models import FollowedHistory, Plan
from migration.tasks import refresh_followed_histories
from prism_core.models import Job
from prism_host.local.snapshots import freshness
from prism_host.local.snapshots.history import take_history
from prism_host.protocol.errors import InvalidError
from projects.models import Project
from tests.fixtures import AGENT, READER, run_jobs
from tests.migration.support import git


@pytest.fixture
def repo(repo, monkeypatch):
    monkeypatch.setattr(freshness, "_REFRESH_SECONDS", 0)
    repo.commit("2020-01-01", "api/a.py")
    repo.tag("2020-01-05", "v1.0")
    return repo


def refresh():
    refresh_followed_histories()
    run_jobs()


def start(repo, caller=AGENT):
    told = repo.call.by(caller)("prism_start", pid=repo.pid)["rules_reminders"]
    return [line for line in told if "git history" in line]


def release_search(repo):
    repo.commit("2020-02-01", "search/a.py")
    repo.tag("2020-02-05", "v1.1")


@pytest.mark.parametrize("look", [lambda repo: refresh(), start], ids=["server", "start"])
def test_new_commits_and_tags_arrive_once_the_history_was_imported(repo, look):
    repo.preview()
    look(repo)
    assert repo.entities() == {}

    repo.migrate()
    release_search(repo)
    look(repo)
    assert repo.events("search") == [("2020-02-01", "created"), ("2020-02-05", "release")]
    assert (repo.prop("version"), repo.prop("version", as_of="v1.0")) == ("1.1", "1.0")

    repo.tag("2020-03-01", "v2.0")
    look(repo)
    assert repo.prop("version") == "2.0"
    assert repo.preview()["changes"] == {"unchanged": 5}


def test_a_history_that_stands_still_makes_no_job_and_a_refresh_stores_only_news(repo):
    repo.migrate()
    repo.commit("2020-02-01", "api/a.py")
    refresh()
    assert Plan.objects.first().items.count() == 1

    repo.git("tag", "lightweight")
    refresh()
    before = Job.objects.count(), Plan.objects.count()
    refresh()
    start(repo)
    assert (Job.objects.count(), Plan.objects.count()) == before == (before[0], 2)


@pytest.mark.parametrize("branch", ["main", "develop"])
def test_work_on_another_branch_arrives_when_it_is_merged(repo, branch):
    repo.git("branch", "--move", branch)
    repo.migrate()
    repo.git("switch", "--create", "idea")
    repo.commit("2020-02-01", "search/a.py")
    refresh()
    assert repo.entities().keys() == {"api"}

    repo.git("branch", "--force", branch, "idea")
    refresh()
    assert repo.entities().keys() == {"api", "search"}


def test_a_commit_that_is_reset_away_is_taken_back(repo):
    repo.migrate()
    repo.commit("2020-02-01", "search/a.py")
    refresh()
    repo.git("reset", "--hard", "HEAD~1")
    refresh()
    assert repo.entities().keys() == {"api"}


def test_a_history_that_is_mostly_gone_waits_for_a_person(repo, monkeypatch):
    monkeypatch.setattr(following, "_FEW_COMMITS", 1)
    repo.commit("2020-02-01", "search/a.py")
    tip = repo.commit("2020-03-01", "billing/a.py")
    repo.migrate()
    repo.git("reset", "--hard", "v1.0")
    assert start(repo) == [freshness._REWRITTEN]
    assert len(repo.entities()) == 3

    repo.git("reset", "--hard", tip)
    assert start(repo) == []

    repo.git("reset", "--hard", "v1.0")
    refresh()
    repo.migrate()
    assert (start(repo), repo.entities().keys()) == ([], {"api"})


def test_a_clone_with_older_commits_and_an_older_form_of_a_tag_turns_nothing_back(repo, home):
    git(home, "clone", str(repo.folder), "second")
    second = home / "second"
    repo.migrate()
    repo.commit("2020-02-01", "search/a.py")
    repo.git("tag", "--force", "--annotate", "v1.0", "--message=Again", on="2020-02-05")
    refresh()
    project = Project.objects.get(pid=repo.pid)
    for words in (["status"], ["pull", "--no-tags"]):
        git(second, *words)
        history = take_history(second, writing.last_version(project))
        assert following.plan_refresh(AGENT, project, history) is None

    assert repo.events("search") == [("2020-02-01", "created"), ("2020-02-05", "release")]


def test_undoing_an_import_takes_back_what_followed_it_and_stops(repo):
    first = repo.migrate()
    for month in (2, 3):
        repo.commit(f"2020-0{month}-01", f"part{month}/a.py")
        refresh()
    repo.undo(first)
    repo.commit("2020-04-01", "api/a.py")
    refresh()
    assert repo.entities() == {}
    assert set(Plan.objects.values_list("status", flat=True)) == {"undone"}


def test_following_can_be_stopped_and_taken_up_again(repo, call):
    plan_id = repo.migrate()["plan_id"]
    call("prism_import", action="unfollow", plan_id=plan_id)
    release_search(repo)
    refresh()
    start(repo)
    assert repo.prop("version") == "1.0"

    call("prism_import", action="apply", plan_id=plan_id, follow=True)
    start(repo, READER)
    assert repo.prop("version") == "1.0"
    start(repo, replace(AGENT, tied_to=repo.pid))
    assert repo.prop("version") == "1.1"


def test_of_two_refreshes_at_once_the_later_gives_way_and_loses_nothing(repo):
    repo.migrate()
    project, plans = Project.objects.get(pid=repo.pid), []
    for part in ("search", "billing"):
        repo.commit("2020-02-01", f"{part}/a.py")
        plans.append(following.plan_refresh(AGENT, project, take_history(repo.folder)))
    for plan in plans:
        following.apply_refresh(AGENT, plan, lambda *_: None)
    refresh()

    assert repo.entities().keys() == {"api", "search", "billing"}
    assert not Plan.objects.filter(status="previewed").exists()


def test_a_history_that_cannot_be_read_fails_once(repo, monkeypatch):
    def fail(*_):
        raise InvalidError("git_failed", "It is damaged.", "Check it.")

    repo.migrate()
    release_search(repo)
    monkeypatch.setattr("migration.tasks.take_history", fail)
    refresh()
    refresh()
    assert Job.objects.filter(status="failed").count() == 1


def test_no_start_waits_for_a_long_history(repo, monkeypatch):
    readers, was_read = [], threading.Event()

    def note_thread(*_):
        readers.append(threading.current_thread())
        was_read.set()
        raise InvalidError("git_failed", "It is damaged.", "Check it.")

    repo.migrate()
    release_search(repo)
    monkeypatch.setattr(freshness, "_MOST_COMMITS_AWAITED", 0)
    monkeypatch.setattr(freshness, "imported_versions", note_thread)
    start(repo)
    monkeypatch.setattr(following, "machine_name", lambda: "another")
    start(repo)

    assert was_read.wait(10)
    assert [each is threading.main_thread() for each in readers] == [False]


def test_a_history_that_was_imported_before_the_upgrade_is_followed(repo):
    repo.migrate()
    FollowedHistory.objects.all().delete()
    step = import_module("migration.migrations.0003_follow_histories")
    step.follow_imported_histories(apps, None)
    release_search(repo)
    refresh()
    assert repo.prop("version") == "1.1"
