import os

from prism_host.local.snapshots import repository
from prism_host.local.snapshots.history import take_history
from tests.migration.repositories import Repo
from tests.migration.support import git


def test_a_repository_without_tags_gets_a_history(repo):
    repo.commit("2020-01-01", "services/api/a.py", "src/cli.py")
    repo.commit("2020-02-01", "services/api/a.py")
    repo.git("rm", "-r", "services")
    repo.commit("2020-03-01")
    last = repo.commit("2020-04-01", "services/api/b.py")
    repo.migrate()
    assert repo.entities().keys() == {"api", "cli.py"}
    events = [event for _, event in repo.events("api")]
    assert events == ["created", "changed", "removed", "restored"]
    assert repo.prop("status", "api", "2020-03-15") == "removed"
    assert repo.history("api")["timeline"][-1]["cause_commit"] == last


def test_with_nothing_to_map_the_project_carries_the_commits(repo):
    repo.commit("2020-01-01", "README.md")
    repo.commit("2020-02-01", "README.md")
    assert repo.migrate()["coverage"] == 0
    assert repo.events("harbor") == [("2020-01-01", "created"), ("2020-02-01", "changed")]


def test_a_renamed_folder_or_file_keeps_its_entity_and_gains_an_alias(repo):
    repo.commit("2020-01-01", "billing/a.py", "billing/b.py", "run.py")
    repo.migrate()
    uuid = repo.history("billing")["uuid"]
    repo.git("mv", "billing", "payments")
    repo.git("mv", "run.py", "main.py")
    repo.commit("2020-02-01")
    repo.migrate()
    entities = repo.entities()
    assert {name: each["aliases"] for name, each in entities.items()} == {
        "payments": ["billing"],
        "main.py": ["run.py"],
    }
    assert entities["payments"]["uuid"] == repo.history("billing")["uuid"] == uuid
    assert repo.prop("path", "payments", "2020-01-15") == "billing"


def test_moving_some_files_out_is_no_rename(repo):
    repo.commit("2020-01-01", "core/a.py", "core/b.py")
    (repo.folder / "extra").mkdir()
    repo.git("mv", "core/a.py", "extra")
    repo.commit("2020-02-01")
    repo.migrate()
    assert repo.entities().keys() == {"core", "extra"}


def test_namesakes_and_the_projects_own_package_stay_apart(repo):
    repo.commit("2020-01-01", "harbor/a.py", "apps/ui/a.js", "packages/ui/a.js")
    repo.migrate()
    assert repo.entities().keys() == {"harbor/", "ui", "packages/ui"}
    assert repo.history("harbor")["type"] == "Project"


def test_a_branch_takes_effect_when_it_is_merged(repo):
    repo.commit("2020-01-01", "api/a.py")
    repo.git("switch", "--create", "feature")
    repo.commit("2020-01-10", "search/a.py")
    repo.git("switch", "main")
    repo.commit("2020-01-20", "api/a.py")
    repo.git("merge", "feature", "--message=Merge", on="2020-02-01")
    repo.migrate()
    assert repo.events("search") == [("2020-02-01", "created")]


def test_one_wild_date_moves_no_other(repo):
    for day in ("2020-01-01", "2037-01-01", "2020-03-01", "2020-04-01"):
        last = repo.commit(day, "api/a.py")
    repo.migrate()
    days = [day for day, _ in repo.events("api")]
    assert days == ["2020-01-01", "2020-01-01", "2020-03-01", "2020-04-01"]
    assert repo.history("api")["timeline"][-1]["cause_commit"] == last


def test_odd_names_and_encodings_are_read(repo):
    odd = ["naïve", "two\nlines", '--"x"', os.fsdecode(b"caf\xe9"), " ", "x" * 250]
    repo.commit("2020-01-01", *(f"{name}/a" for name in odd))
    repo.tag("2020-01-02", "versión", message=os.fsdecode(b"d\xe9j\xe0 vu"))
    repo.migrate()
    assert repo.entities().keys() == {"naïve", "two\nlines", '--"x"', "caf\\xe9"}
    assert repo.prop("tag", "naïve", "versión") == "versión"


def test_an_empty_repository_imports_nothing(repo):
    answer = repo.migrate()
    assert (answer["applied"], answer["total"], answer["coverage"]) == (True, 0, 0)
    assert "no commits" in answer["warnings"][0]


def test_a_shallow_clone_claims_no_beginning_and_can_be_deepened(repo, call, home):
    repo.commit("2020-01-01", "api/a.py")
    repo.commit("2020-02-01", "api/a.py")
    git(home, "clone", "--depth=1", repo.folder.as_uri(), "shallow")
    git(home / "shallow", "remote", "rename", "origin", "source")
    clone = Repo(call, home / "shallow", "shallow")
    assert "shallow" in clone.migrate()["warnings"][0]
    assert clone.events("api") == [("2020-02-01", "first_seen")]
    clone.git("fetch", "--unshallow", "source")
    clone.migrate()
    assert clone.events("api") == [("2020-01-01", "created"), ("2020-02-01", "changed")]


def test_a_research_project_maps_experiments_and_data(call, home):
    repo = Repo(call, home / "study", "study", ptype="research")
    repo.commit("2020-01-01", "experiments/baseline/run.py", "data/tides.csv", "paper/main.tex")
    repo.migrate()
    assert [*repo.entities("Experiment"), *repo.entities("Dataset")] == ["baseline", "tides.csv"]


def test_the_number_of_git_processes_does_not_grow(repo, monkeypatch):
    started, start = [], repository.git_bytes
    monkeypatch.setattr(
        repository, "git_bytes", lambda *words, **more: started.append(1) or start(*words, **more)
    )
    counts = []
    for month in range(1, 5):
        repo.commit(f"2020-0{month}-01", f"part{month}/a.py")
        repo.tag(f"2020-0{month}-02", f"v{month}")
        started.clear()
        take_history(repo.folder)
        counts.append(len(started))
    assert len(set(counts)) == 1
