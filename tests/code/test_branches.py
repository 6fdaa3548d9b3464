import pytest

QUEUE = "def enqueue_job(job):\n    table.insert(job)\n    notify('jobs')\n"


def write_on_branch(repo, when):
    """A note written on `queue` at some stage of its work, after which main moves on."""
    repo.git("switch", "-qc", "queue")
    notes = {"before": repo.note("The queue is a table")}
    repo.write({"src/queue.py": QUEUE})
    notes["uncommitted"] = repo.note("enqueue_job inserts a row")
    repo.commit(message="Add a queue")
    notes["committed"] = repo.note("enqueue_job inserts a row")
    repo.commit({"src/worker.py": "def work():\n    take()\n"}, "Add a worker")
    assert repo.doubts(notes[when]) == []
    repo.git("switch", "-q", "main")
    repo.commit({"NEWS": "Elsewhere"})
    return notes[when]


def land(repo, how):
    if how == "merge":
        repo.git("merge", "-q", "--no-ff", "-m", "Land", "queue")
    elif how == "squash":
        repo.git("merge", "-q", "--squash", "queue")
        repo.commit(message="A queue")
    else:
        repo.git("rebase", "-q", "main", "queue")
        repo.git("switch", "-q", "main")
        repo.git("merge", "-q", "--ff-only", "queue")


@pytest.mark.parametrize("when", ["before", "uncommitted", "committed"])
@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_the_doubt_ends_when_the_branch_lands_and_is_deleted(repo, how, when):
    note = write_on_branch(repo, when)
    assert repo.reasons(note) == ["branch"]
    land(repo, how)
    repo.git("branch", "-qD", "queue")
    assert repo.doubts(note) == repo.clone().doubts(note) == []


@pytest.mark.parametrize("when", ["before", "uncommitted", "committed"])
def test_the_doubt_stays_when_the_branch_is_dropped(repo, when):
    note = write_on_branch(repo, when)
    repo.git("branch", "-qD", "queue")
    assert repo.doubts(note) == [
        "Written on the branch queue, whose work is not in this history. "
        "This clone has no such branch."
    ]


def test_work_that_landed_and_was_then_removed_is_a_doubt_about_the_code(repo):
    note = write_on_branch(repo, "committed")
    land(repo, "squash")
    repo.git("branch", "-qD", "queue")
    repo.commit({"src/queue.py": None})
    assert repo.clone().reasons(note) == ["code"]


def test_a_branch_with_no_work_of_its_own_is_not_doubted(repo):
    repo.git("switch", "-qc", "look-around")
    note = repo.note("MAX_RETRIES is 5")
    repo.git("switch", "-q", "main")
    assert repo.doubts(note) == []


def test_work_that_grew_from_another_branch_lands_by_its_own_lines(repo):
    repo.git("switch", "-qc", "next")
    repo.commit({"big.py": "".join(f"line_{n} = {n}\n" for n in range(50))})
    repo.git("switch", "-qc", "queue")
    repo.commit({"src/queue.py": QUEUE}, "Add a queue")
    note = repo.note("The queue is a table")
    repo.git("switch", "-q", "next")
    assert repo.reasons(note) == ["branch"]
    land(repo, "squash")
    assert repo.reasons(note) == []


def test_a_note_from_main_is_doubted_on_an_older_branch_only_if_the_code_differs(repo):
    repo.git("branch", "old")
    repo.commit({"src/queue.py": QUEUE})
    new, still = map(repo.note, ["enqueue_job inserts a row", "MAX_RETRIES is 5"])
    repo.git("switch", "-q", "old")
    assert (repo.reasons(new), repo.reasons(still)) == (["branch"], [])
