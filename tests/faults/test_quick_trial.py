"""The kill suite in short: each victim dies once. `make faults` is the same for five minutes."""

import pytest

from tests.faults import checks
from tests.faults.killer import VICTIMS
from tests.faults.ledger import ASSERTIONS, Write
from tests.faults.trial import Trial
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
    return [write for write in notes if write.place == notes[0].place]


def test_nothing_is_lost_doubled_or_left_unfinished(trial):
    assert sorted(name for name, _ in trial.killer.kills) == sorted(VICTIMS)
    assert trial.faults == []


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


def test_the_checks_notice_a_job_that_never_ends(trial, database):
    database.execute("UPDATE prism_core_job SET status = 'running' WHERE kind = 'project.create'")

    assert "is running" in next(checks.jobs_succeeded(trial.ledger, database))


def test_the_checks_notice_what_cannot_be_recalled(trial, notes):
    real = next(write for write in notes if "id" in write.answer)
    unsent = [
        Write("note", "mk000000000000", real.place, answer=real.answer),
        Write("transition", "mk000000000001", ASSERTIONS, answer=real.answer),
    ]

    with trial.door() as call:
        faults = list(checks.writes_are_recalled([real, *unsent], {}, call))

    assert faults == [f"{write} is not recalled" for write in unsent]
