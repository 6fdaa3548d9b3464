import pytest

from prism_host.client.http import current_origin
from prism_host.local.git import ask_git, read_head, run_git, work_tree_around
from prism_host.local.locate import find_root
from prism_host.local.verbs.briefing import describe_work
from tests.support.git import commit, git


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "-q", "-b", "feature/größe", "app")
    return tmp_path / "app"


def test_a_plain_folder_has_no_head(tmp_path):
    assert read_head(tmp_path) == (None, None)


def test_an_unborn_branch_has_no_commit(repository):
    assert read_head(repository) == ("feature/größe", None)


def test_each_new_commit_is_seen_from_a_subfolder(repository):
    (repository / "src").mkdir()
    for _ in range(2):
        made = commit(repository)
        assert read_head(repository / "src") == ("feature/größe", made)


def test_a_packed_branch_is_found(repository):
    commit(repository)
    git(repository, "branch", "feature/größe-2")
    made = commit(repository)
    git(repository, "pack-refs", "--all")

    assert read_head(repository).commit == made


def test_a_detached_head_has_no_branch(repository):
    made = commit(repository)
    git(repository, "checkout", "-q", "--detach")

    assert read_head(repository) == (None, made)


def test_a_worktree_has_its_own_head(repository, tmp_path):
    commit(repository)
    git(repository, "worktree", "add", "-q", "-b", "fix", tmp_path / "fix")
    made = commit(tmp_path / "fix")

    assert read_head(tmp_path / "fix") == ("fix", made)


def test_a_submodule_has_its_parents_head_unless_it_is_a_project(repository, tmp_path):
    git(tmp_path, "init", "-q", "library")
    inner = commit(tmp_path / "library")
    git(repository, "-c", "protocol.file.allow=always", "submodule", "-q", "add", "../library")
    outer, submodule = commit(repository), repository / "library"

    assert work_tree_around(submodule / "src").top == submodule
    assert (find_root(submodule), current_origin(submodule).commit) == (repository, outer)

    git(submodule, "config", "prism.pid", "PID-INNER")
    assert (find_root(submodule), current_origin(submodule).commit) == (submodule, inner)


def test_a_repository_in_a_folder_called_modules_is_no_submodule(tmp_path):
    (tmp_path / "modules").mkdir()
    git(tmp_path, "init", "-q", "--separate-git-dir", "modules/app.git", "app")
    assert find_root(tmp_path / "app") == tmp_path / "app"


@pytest.mark.parametrize(
    "name", ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"]
)
def test_the_environment_names_no_other_repository(repository, tmp_path, monkeypatch, name):
    (repository / "a.md").write_text("A")
    git(repository, "add", ".")
    commit(repository)
    expected = describe_work(repository)
    monkeypatch.setenv(name, str(tmp_path))

    assert describe_work(repository) == expected


def test_a_persons_settings_change_no_answer(repository):
    (repository / "größe.md").write_text("A")
    git(repository, "add", ".")
    commit(repository)
    headers, _, message = git(repository, "cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN SSH SIGNATURE-----\n AAAA\n -----END SSH SIGNATURE-----"
    (repository / "signed").write_text(f"{headers}\n{signature}\n\n{message} ü\n")
    git(repository, "reset", "-q", git(repository, "hash-object", "-wt", "commit", "signed"))

    def answers():
        return describe_work(repository), run_git(repository, "log", "-p", "--format=%s")

    expected = answers()
    for setting in (
        *("log.showSignature=true", "log.showRoot=false", "color.ui=always", "color.diff=always"),
        *("status.branch=true", "status.showUntrackedFiles=no", "core.quotePath=true"),
        *("diff.noprefix=true", "diff.orderFile=missing", "i18n.logOutputEncoding=latin1"),
    ):
        git(repository, "config", *setting.split("="))
    assert answers() == expected


def test_a_partial_clone_fetches_nothing(repository, tmp_path):
    for text in ("Old", "New"):
        (repository / "a.md").write_text(text)
        git(repository, "add", ".")
        commit(repository)
    git(repository, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", repository.as_uri(), "partial")

    assert ask_git(tmp_path / "partial", "show", "HEAD:a.md") == "New"
    assert ask_git(tmp_path / "partial", "show", "HEAD~:a.md") == ""
