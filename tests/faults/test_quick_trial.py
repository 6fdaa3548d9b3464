"""The kill suite in short: each victim dies once. `make faults` is the same for five minutes."""

from uuid import UUID

import pytest

from prism_host.cli.hooks.events import HOOKS
from tests.faults import checks
from tests.faults.browser import OPENED
from tests.faults.killer import VICTIMS
from tests.faults.ledger import ASSERTIONS, Write
from tests.faults.left_out import LEFT_OUT
from tests.faults.trial import Trial
from tests.site.doors import VERBS, name_and_action
from tests.site.pages import ACTIONS
from tests.support.live_server import LiveServer

pytestmark = pytest.mark.xdist_group("trial")


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("killed")) as server:
        trial = Trial(server, seed=1)
        trial.run(seconds=12, rounds=1)
        print(trial.summary())
        yield trial


@pytest.fixture
def database(trial):
    """What a test changes here is undone, and the server never sees it."""
    with trial.database() as database, database.transaction(force_rollback=True):
        yield database


@pytest.fixture
def notes(trial):
    """Those of one project."""
    notes = [write for write in trial.ledger.acknowledged if write.kind == "note"]
    notes = [write for write in notes if not write.may_be_forgotten]
    return [write for write in notes if write.place == notes[0].place]


def test_nothing_is_lost_doubled_or_left_unfinished(trial):
    assert sorted(name for name, _ in trial.killer.kills) == sorted(VICTIMS)
    assert trial.faults == []


def test_every_verb_hook_page_and_button_is_in_the_trial_or_left_out_for_a_reason(trial):
    """The permission tables name them all, as their own tests see to."""
    verbs = {" ".join(filter(None, name_and_action(entry))) for entry in VERBS}
    everything = {*verbs, *(f"hook {hook}" for hook in HOOKS), *OPENED, *map(" ".join, ACTIONS)}
    left_out = {name for names in LEFT_OUT.values() for name in names}

    # Whether a client has to ask after a job is a matter of chance.
    assert everything - trial.ledger.covered - {"prism_job"} == left_out


def test_the_checks_notice_a_loss_a_duplicate_and_half_a_write(trial, database, notes):
    lost, doubled, halved = notes[:3]
    reword = "UPDATE memory_record SET text = %s WHERE strpos(text, %s) > 0"
    database.execute(reword, [doubled.marker, lost.marker])
    (record,) = database.execute(
        "SELECT id FROM memory_record WHERE strpos(text, %s) > 0", [halved.marker]
    ).fetchone()
    database.execute("DELETE FROM prism_core_auditevent WHERE %s = ANY(targets)", [record])

    assert list(checks.writes_are_there_once(trial.ledger, database)) == [
        f"{lost} was acknowledged, and is lost",
        f"{doubled} is duplicated: 2 rows for 1",
        f"{record} is a record without its audit row",
    ]


def test_the_checks_notice_a_change_that_was_lost(trial, database):
    record = next(each for each, states in trial.ledger.states.items() if states == [{"revised"}])
    database.execute("UPDATE memory_record SET is_newest = true WHERE id = %s", [record])

    assert [fault.split()[0] for fault in checks.changes_hold(trial.ledger, database)] == [record]


def test_the_checks_notice_a_forgotten_record_in_a_file(trial):
    write = next(each for each in trial.ledger.writes if each.is_forgotten and "id" in each.answer)
    stale = trial.server.home.path / "stale"
    stale.write_bytes(UUID(write.answer["id"]).bytes)

    faults = list(checks.forgotten_words_are_in_no_file(trial.ledger, trial.server.home))

    stale.unlink()
    assert faults == [f"{write} was forgotten, and is in {stale}"]


def test_the_checks_notice_a_search_index_that_is_one_record_behind(trial):
    with trial.door() as call:
        behind = checks.rankings(call, trial.pids[1:])
        call("prism_remember", {"pid": trial.pids[1], "text": "A locker code, and a mail queue"})

        assert any(checks.rankings_agree(behind, checks.rankings(call, trial.pids[1:])))


def test_the_checks_notice_a_job_that_never_ends(trial, database):
    database.execute("UPDATE prism_core_job SET status = 'running' WHERE kind = 'project.create'")

    assert any(
        "project.create" in fault and "is running" in fault
        for fault in checks.jobs_succeeded(trial.ledger, database)
    )


def test_the_checks_notice_what_cannot_be_recalled(trial, database, notes):
    real = next(write for write in notes if "id" in write.answer)
    unsent = [
        Write("note", "mk000000000000", real.place, answer=real.answer),
        Write("transition", "mk000000000001", ASSERTIONS, answer=real.answer),
    ]

    with trial.door() as call:
        faults = list(checks.writes_are_recalled([real, *unsent], database, call))

    assert faults == [f"{write} is not recalled" for write in unsent]
