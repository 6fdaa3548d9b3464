import shutil
import subprocess
from datetime import datetime

import pytest

from prism_host.local.code.doubts import check
from prism_host.local.code.trees import Checkout
from tests.code.conftest import NET

HEADERS = NET[NET.index("def parse_headers") : NET.index("def loads")]


def stamp(repo, commit):
    made_at = datetime.fromisoformat(repo.git("show", "--no-patch", "--format=%cI", commit))
    return f"{commit}, {made_at.day} {made_at:%B %Y}"


def test_a_changed_value_is_doubted_until_it_comes_back(repo):
    note = repo.note("MAX_RETRIES is 5")
    assert repo.doubts(note) == []
    repo.edit("src/net.py", "MAX_RETRIES = 5", "MAX_RETRIES = 8")
    assert repo.doubts(note) == ["MAX_RETRIES is now 8 (src/net.py, not committed yet)."]
    commit = repo.commit()
    repo.commit({"src/net.py": NET.replace("= 5", "= 8") + "# Later\n"})
    assert repo.doubts(note) == [f"MAX_RETRIES is now 8 (src/net.py, {stamp(repo, commit)})."]
    repo.write({"src/net.py": NET})
    assert repo.doubts(note) == []


def test_keys_dependencies_and_unparsed_files_are_checked(repo):
    notes = ["The port is 8080", "We use Celery", "Django 4.2", "react 18", "WORKER_COUNT is 4"]
    notes = [repo.note(text) for text in [*notes, "roll_back is slow", "The port is 5432"]]
    repo.edit("config/app.yaml", "8080", "9090")
    repo.edit("pyproject.toml", '>=4.2,<5", "celery', ">=5.2")
    repo.edit("package.json", "18.2.0", "18.3.1")
    repo.write({"deploy.rb": "WORKER_COUNT = 6\n"})
    assert [[doubt.partition(" (")[0] for doubt in repo.doubts(note)] for note in notes] == [
        ["port is now 9090"],
        ["Celery is no longer a dependency"],
        ["Django is now >=5.2"],
        [],
        ["WORKER_COUNT is now 6"],
        ["roll_back was removed"],
        [],
    ]


def test_a_removed_or_moved_file_is_doubted_unless_its_name_still_fits(repo):
    whole, bare, gone = map(repo.note, ["src/store/cache.py", "cache.py is small", "deploy.rb"])
    inside = repo.note("evict_oldest in cache.py")
    repo.git("mv", "src/store", "lib")
    commit = repo.commit({"deploy.rb": None})
    assert repo.doubts(whole) == [
        f"src/store/cache.py moved to lib/cache.py ({stamp(repo, commit)})."
    ]
    assert repo.doubts(gone) == [f"deploy.rb was removed ({stamp(repo, commit)})."]
    assert repo.doubts(bare) == repo.doubts(inside) == []


def test_a_renamed_symbol_is_doubted_though_a_comment_keeps_its_name(repo):
    note = repo.note("parse_headers strips")
    repo.edit("src/net.py", "def parse_headers", "# Was parse_headers\ndef read_headers")
    commit = repo.commit()
    expected = f"parse_headers was renamed to read_headers (src/net.py, {stamp(repo, commit)})."
    assert repo.doubts(note) == [expected]


def test_a_moved_symbol_is_doubted_only_if_the_note_says_where_it_is(repo):
    anywhere, here = map(repo.note, ["parse_headers strips", "parse_headers is in src/net.py"])
    repo.commit({"src/net.py": NET.replace(HEADERS, ""), "src/headers.py": HEADERS})
    assert repo.doubts(anywhere) == []
    assert repo.doubts(here)[0].startswith("parse_headers moved to src/headers.py (from src/net.py")


def test_a_method_needs_its_own_class_or_a_base_of_it(repo):
    note = repo.note("HttpClient.close() leaks")
    repo.edit("src/net.py", "    def close", "class Socket:\n    def close")
    assert repo.doubts(note)[0].startswith("HttpClient.close was removed")
    repo.edit("src/net.py", "class HttpClient:", "class HttpClient(Socket):")
    assert repo.doubts(note) == []


@pytest.mark.parametrize(
    "new",
    [
        "\n\n# Moved down\n" + NET.replace("MAX_RETRIES = 5", "MAX_RETRIES: int = (\n    5\n)"),
        NET.replace("MAX_RETRIES = 5", "USUAL = 5\nMAX_RETRIES = USUAL").replace("60 * 5", "300"),
        NET.replace("MAX_RETRIES = 5", "MAX_RETRIES = settings.retries()"),
        "\ufeff" + NET.replace("\n", "\r\n"),
        NET.replace("def parse_headers(", "def ((( parse_headers("),
        "\0 binary",
        "#" * 2_000_000,
    ],
    ids=["reformatted", "named", "computed", "windows", "broken", "binary", "huge"],
)
def test_an_edit_that_proves_nothing_is_no_doubt(repo, new):
    note = repo.note("MAX_RETRIES is 5, CACHE_SECONDS is 300, and parse_headers strips")
    assert len(note.anchoring.anchors) == 3
    repo.commit({"src/net.py": new})
    assert repo.doubts(note) == []


def test_a_rewritten_function_earns_a_remark(repo):
    note = repo.note("parse_headers strips")
    repo.edit("src/net.py", HEADERS, "def parse_headers(raw):\n    yield email.message(raw)\n")
    verdict = repo.verdict(note)
    assert verdict.doubts == []
    assert verdict.remarks == ["parse_headers has been largely rewritten since (src/net.py)."]


def test_a_doubt_quotes_no_secret(repo):
    repo.commit({"src/net.py": 'DB_PASSWORD = "changeme"'})
    note = repo.note("DB_PASSWORD is changeme")
    repo.write({"src/net.py": 'DB_PASSWORD = "k3Jx9vQ2mZp7"'})
    assert repo.doubts(note)[0].startswith("DB_PASSWORD has another value now")


def test_a_checkout_that_is_behind_doubts_nothing(repo):
    other = repo.clone()
    repo.write({"src/new.py": "def fresh_one(): ..."})
    uncommitted = repo.note("fresh_one is in src/new.py")
    repo.commit({"src/net.py": NET.replace("= 5", "= 8")})
    committed = repo.note("MAX_RETRIES is 8 and fresh_one is quick")
    repo.git("checkout", "-q", "HEAD~1")
    assert [each.doubts(n) for each in (repo, other) for n in (committed, uncommitted)] == [[]] * 4


def test_discarded_work_is_doubted_where_it_was_done(repo):
    repo.write({"src/new.py": "def fresh_one(): ..."})
    note = repo.note("fresh_one is quick")
    repo.git("clean", "-qf")
    assert repo.doubts(note) == ["fresh_one was removed (src/new.py)."]


def test_a_shallow_clone_doubts_only_what_has_changed(repo, monkeypatch):
    stale, true = map(repo.note, ["MAX_RETRIES is 5", "POOL_SIZE is 20"])
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
    repo.commit({"src/net.py": NET.replace("= 5", "= 8")})
    shallow = repo.clone("--depth=1")
    assert (shallow.doubts(stale), shallow.doubts(true)) == (
        ["MAX_RETRIES is now 8 (src/net.py)."],
        [],
    )


def test_a_sparse_checkout_lacks_nothing(repo):
    note = repo.note("evict_oldest is in src/store/cache.py")
    repo.git("sparse-checkout", "set", "config")
    assert not (repo.top / "src").exists()
    assert repo.doubts(note) == []


def test_a_rebase_in_progress_and_a_lack_of_time_give_no_verdict(repo):
    note = repo.note("MAX_RETRIES is 5")
    assert check(Checkout(repo.top, seconds=0), [note]) == [None]
    repo.commit({"src/net.py": ""})
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("rebase", "-q", "--exec", "false", "HEAD~1")
    assert repo.verdict(note) is None


def test_a_folder_without_git_is_checked_too(repo):
    shutil.rmtree(repo.top / ".git")
    note = repo.note("MAX_RETRIES is 5 in net.py, and evict_oldest is quick")
    assert repo.doubts(note) == []
    repo.write({"src/store/cache.py": None})
    assert repo.doubts(note) == ["evict_oldest was removed (src/store/cache.py)."]


@pytest.mark.parametrize(
    ("message", "is_done"),
    [
        ("Tidy up\n\nFixes TODO-7.", True),
        ("TODO-7: done", True),
        ("Closes #31", True),
        ("Retried failed uploads (#31)", True),
        ("Fixes TODO-70", False),
        ("See TODO-7", False),
        ("This does not fix TODO-7", False),
        ("WIP: retry failed uploads", False),
    ],
)
def test_a_todo_that_a_commit_calls_fixed_is_probably_done(repo, message, is_done):
    repo.commit(message="Fixes TODO-7, an earlier one")
    todo = repo.todo("Retry failed uploads, #31")
    repo.commit(message=message)
    assert [doubt.probably_done for doubt in repo.verdict(todo).doubts] == [True] * is_done


def test_a_todo_whose_subject_is_gone_is_probably_done(repo):
    todo = repo.todo("Remove evict_oldest")
    repo.commit({"src/store/cache.py": ""})
    assert repo.doubts(todo)[0].startswith("Probably done: evict_oldest was removed")


def test_a_plain_word_is_not_taken_for_an_argument_that_has_many_values(repo):
    repo.commit({"cli.py": 'MODEL = "small"\noption(default=MODEL)\noption(default=5)\n'})
    note = repo.note("The default model is small (cli.py)")
    repo.edit("cli.py", "option(default=MODEL)\n", "")
    assert repo.doubts(note) == []


def test_a_name_that_went_with_its_file_is_not_doubted_twice(repo):
    note = repo.note("evict_oldest is in src/store/cache.py")
    repo.write({"src/store/cache.py": None})
    assert repo.doubts(note) == ["src/store/cache.py was removed (not committed yet)."]


def test_pythons_version_is_followed_from_one_manifest_to_another(repo):
    repo.commit({"setup.py": 'setup(python_requires=">=3.8")', "config/app.yaml": None})
    note = repo.note("We support Python 3.8 and up")
    repo.commit({"setup.py": None, "pyproject.toml": '[project]\nrequires-python = ">=3.9"'})
    assert repo.doubts(note)[0].startswith("Python is now >=3.9 (pyproject.toml, ")


def test_a_value_is_watched_in_the_file_that_it_moved_to(repo):
    note = repo.note("POOL_SIZE is 20")
    repo.edit("src/net.py", "POOL_SIZE = 20\n", "")
    repo.commit({"src/pool.py": "POOL_SIZE = 20\n"})
    assert repo.doubts(note) == []
    repo.write({"src/pool.py": "POOL_SIZE = 30\n"})
    assert repo.doubts(note) == ["POOL_SIZE is now 30 (src/pool.py, not committed yet)."]


def test_a_file_at_the_top_is_named_whole_by_its_name(repo):
    note = repo.note("Releases go out with deploy.rb")
    repo.git("mv", "deploy.rb", "config")
    assert repo.doubts(note) == ["deploy.rb moved to config/deploy.rb (not committed yet)."]


def test_a_check_that_is_short_of_time_still_doubts_but_names_no_commit(repo, monkeypatch):
    note = repo.note("POOL_SIZE is 20")
    repo.edit("src/net.py", "POOL_SIZE = 20", "POOL_SIZE = 30")
    commit = repo.commit()
    with monkeypatch.context() as patch:
        patch.setattr("prism_host.local.code.trees.Checkout.is_short_of_time", True)
        assert repo.doubts(note) == ["POOL_SIZE is now 30 (src/net.py)."]
    assert commit in repo.doubts(note)[0]
