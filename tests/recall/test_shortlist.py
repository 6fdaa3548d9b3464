"""Recall in a large project, with the bar for "large" at nothing and a shortlist of fifteen."""

import random

import pytest

from memory.index import shard
from memory.models import Kind, Record
from recall import shortlist
from recall.shortlist import Shortlist

SUBJECTS = ("lunch", "the deploy", "the garden", "our tests", "the invoice")
REMARKS = ("is late", "looks fine", "needs work", "was praised", "costs too much")
QUERY = "why is lunch late"


@pytest.fixture
def crowded(memory, monkeypatch):
    monkeypatch.setattr("memory.index.writer.MOST_EMBEDDED_AT_ONCE", 1000)
    chance = random.Random(0)
    notes = [
        {"text": f"{chance.choice(SUBJECTS)} {chance.choice(REMARKS)}", "thread": f"t{place // 5}"}
        for place in range(300)
    ]
    memory.call("prism_remember_many", pid=memory.pid, records=notes)
    return memory


@pytest.fixture
def narrow(monkeypatch):
    """Call it to switch the shortlist on. It gives the sizes of the corpora that are ranked."""

    def switch_on(chosen_a_hit=1):
        sizes, corpus = [], Shortlist.corpus

        def noted(self):
            sizes.append((narrowed := corpus(self)).record_count)
            return narrowed

        monkeypatch.setattr(shard, "MOST_SCANNED", 0)
        monkeypatch.setattr(shortlist, "CHOSEN_A_HIT", chosen_a_hit)
        monkeypatch.setattr(shortlist, "OF_A_GROUP_A_HIT", 1)
        monkeypatch.setattr(Shortlist, "corpus", noted)
        return sizes

    return switch_on


def test_it_gives_the_hits_and_scores_of_a_full_ranking(crowded, narrow):
    crowded.call("prism_remember", scope="personal", text="I eat lunch late on Fridays.")
    queries = [QUERY, "flowers and vegetables", "expensive bill", "late on Fridays"]
    full = [crowded.hits(query, limit=5) for query in queries]
    sizes = narrow(chosen_a_hit=2)
    for query, expected in zip(queries, full, strict=True):
        hits = crowded.hits(query, limit=5)
        assert [hit["id"] for hit in hits] == [hit["id"] for hit in expected]
        scores = pytest.approx([hit["score"] for hit in expected], rel=0.01)
        assert [hit["score"] for hit in hits] == scores
    assert 0 < max(sizes) < 0.7 * Record.objects.count()


def test_filters_find_records_that_it_had_left_out(crowded, narrow):
    tagged = crowded.store("Winter tyres go on in November.", tags=["car"])
    decided = crowded.store("Use tabs in makefiles.")
    Record.objects.filter(id=decided).update(kind=Kind.DECISION, status="accepted")
    sizes = narrow()
    assert crowded.ids(QUERY, tags=["car"]) == [tagged]
    assert crowded.ids(QUERY, kind="decision") == [decided]
    assert len(sizes) == 4


def test_a_successor_comes_with_what_it_replaced(crowded, narrow):
    old = crowded.store("Why is lunch late? The lunch van is slow.", thread="van")
    new = crowded.store("Catering has a new supplier.", supersedes=[old], thread="catering")
    sizes = narrow()
    found = crowded.ids("why is the lunch van late")
    assert found.index(new) < found.index(old)
    assert len(sizes) == 2


def test_labels_strings_and_dates_find_their_records(crowded, narrow):
    labelled = crowded.store("Winter tyres go on in November.")
    scanned = crowded.store("Oranges are sorted with <=> at the farm.")
    dated = crowded.store("Somebody sang.", occurred_at="2021-03-04T12:00:00Z")
    queries = [f"{QUERY} {Record.objects.get(id=labelled).label}", "<=>", "on 4 March 2021"]
    narrow()
    assert [crowded.ids(query)[0] for query in queries] == [labelled, scanned, dated]


def test_a_string_as_typed_is_found_among_many_that_have_its_terms(crowded, narrow):
    crowded.store_all(f"The user-api-v2 is user api {number}." for number in range(150))
    typed = crowded.store(f"Winter tyres, {'snow and ice, ' * 20} and the user-api.")
    narrow()
    assert crowded.ids("user-api")[0] == typed


def test_a_note_is_found_among_talk_that_matches_better(crowded, narrow):
    Record.objects.update(kind=Kind.CONVERSATION)
    note = crowded.store("Lunch waits for the canteen, which opens at two.")
    expected = crowded.ids(QUERY)
    narrow()
    assert note in expected
    assert crowded.ids(QUERY).index(note) == expected.index(note)


def test_a_write_still_meets_the_note_that_it_follows(crowded, monkeypatch):
    earlier = crowded.store("The staging server listens on port 8080.")
    monkeypatch.setattr(shard, "MOST_SCANNED", 0)
    monkeypatch.setattr(shard, "_RESCORED", 20)
    text = "The staging server now listens on port 9090."
    answer = crowded.call("prism_remember", pid=crowded.pid, text=text)
    assert [each["id"] for each in answer["may_replace"]] == [earlier]
