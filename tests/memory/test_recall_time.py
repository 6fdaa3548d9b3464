from uuid import UUID

import pytest
from django.utils import timezone

from memory.models import Record
from recall.hooks import GraphMatches, graph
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


def test_as_of_takes_a_name_that_the_graph_knows(memory, line, monkeypatch):
    moments = {"v1.0": Record.objects.get(id=line[0]).occurred_at}
    monkeypatch.setattr(graph, "find_moment", lambda name, namespaces: moments.get(name))
    assert memory.marks("memcached", as_of="v1.0")[0] == (line[0], "current")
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


def test_the_graph_adds_facts_hits_names_and_marks(memory, monkeypatch):
    memory.store_all(FILLER)
    source, renamed, trial = memory.store_all(["It is 42.", "Skiff is slow.", "Harbor in Rust?"])

    class Known(GraphMatches):
        def mark(self, hits):
            for hit in hits:
                if str(hit.record.id) == trial:
                    hit.temporal = "wip"
                    hit.notes.append("Being tried.")

    reading = Known(facts=[{"name": "Harbor"}], records={UUID(source): 1}, other_names=["Skiff"])
    monkeypatch.setattr(graph, "read", lambda question: reading)

    answer = memory.ask("Harbor")
    hits = {hit["id"]: hit for hit in answer["results"]}
    assert (answer["facts"], answer["wip_visibility"]) == (reading.facts, "included")
    assert "graph" in hits[source]["legs"]
    assert "keyword" in hits[renamed]["legs"]
    assert (hits[trial]["label"], hits[trial]["notes"]) == ("NOTE-9 [wip]", ["Being tried."])

    without = memory.ask("Harbor", include_wip=False)
    assert without["wip_visibility"] == "hidden"
    assert trial not in [hit["id"] for hit in without["results"]]


def test_the_source_of_the_fact_asked_for_beats_an_outdated_exact_match(memory, monkeypatch):
    old, new = memory.store_all(["The backend URL is http://old", "Moved to http://new"])

    class Known(GraphMatches):
        def mark(self, hits):
            next(hit for hit in hits if str(hit.record.id) == old).temporal = "historical"

    monkeypatch.setattr(graph, "read", lambda question: Known(records={UUID(new): 1}))
    assert memory.marks("backend URL") == [(new, "current"), (old, "historical")]
