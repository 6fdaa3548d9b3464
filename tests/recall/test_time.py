import pytest
from django.utils import timezone

from memory.models import Record
from tests.memory.recalling import FILLER


@pytest.fixture
def line(memory):
    """Three records, each replacing the one before, that share no word."""
    memory.store_all(FILLER, occurred_at="2019-01-01")
    first = memory.store("Sessions live in memcached.", occurred_at="2020-01-01")
    second = memory.store("Switched to Redis.", occurred_at="2021-01-01", supersedes=[first])
    third = memory.store("Signed cookies only.", occurred_at="2022-01-01", supersedes=[second])
    return first, second, third


def test_a_superseded_hit_brings_the_end_of_its_line_above_it(memory, line):
    hits = memory.hits("memcached")
    assert [(hit["id"], hit["temporal"]) for hit in hits[:2]] == [
        (line[2], "current"),
        (line[0], "historical"),
    ]
    assert hits[1]["label"].endswith(" [historical]")
    assert hits[0]["score"] > hits[1]["score"]


def test_as_of_turns_supersession_back(memory, line):
    first, second, third = line
    assert memory.marks("memcached", as_of="2021-06-01")[:2] == [
        (second, "current"),
        (first, "historical"),
    ]
    marks = memory.marks("sessions in signed cookies", as_of="2020-06-01")
    assert marks[0] == (first, "current")
    assert (third, "future") in marks


@pytest.mark.parametrize(
    ("as_of", "mark"),
    [
        ("2019-12-31", "future"),
        ("2020-01-01", "current"),
        ("2020-01-01T00:00", "future"),
        ("2020-01-01T12:00Z", "current"),
        ("2020-01-01T13:00+02:00", "future"),
    ],
)
def test_as_of_takes_any_spelling_of_a_time(memory, settings, as_of, mark):
    settings.TIME_ZONE = "UTC"
    record = memory.store("The key was rotated.", occurred_at="2020-01-01T12:00:00")
    assert memory.marks("key", as_of=as_of) == [(record, mark)]


def test_as_of_refuses_what_is_neither_a_time_nor_a_tag(memory):
    assert memory.call.refused("semantic_recall", query="x", as_of="v9").code == "invalid_as_of"


def test_revisions_do_not_crowd_the_list(memory):
    others = memory.store_all(["The timeout was discussed.", "A timeout hit the proxy."])
    newest = memory.store("The request timeout is 0 seconds.")
    for seconds in range(1, 25):
        newest = memory.revise(newest, f"The request timeout is {seconds} seconds.")
    marks = memory.marks("request timeout seconds", limit=4)
    assert marks[0] == (newest, "current")
    assert {record for record, mark in marks[1:] if mark == "current"} == set(others)


def test_an_old_revision_shows_only_for_words_that_changed(memory):
    kept = "# Ports\n\n" + "The gateway listens on port 8080. " * 30
    old = memory.store(f"{kept}\n\n# Owner\n\nThe walrus team owns it.")
    new = memory.revise(old, f"{kept}\n\n# Owner\n\nThe heron team owns it.")
    assert memory.marks("gateway port") == [(new, "current")]
    assert memory.marks("walrus") == [(new, "current"), (old, "historical")]


def test_retired_and_withheld_records_are_not_recalled(memory):
    retired, withheld = memory.store_all(["A plum.", "Another plum."])
    before = timezone.now().isoformat()
    memory.call("prism_record", action="retire", id=retired)
    Record.objects.filter(id=withheld).update(is_withheld=True)
    assert memory.ids("plum") == []
    assert memory.ids("plum", as_of=before) == [retired]
