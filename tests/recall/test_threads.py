import pytest

from recall import ranking
from tests.fixtures import OPERATOR
from tests.memory.recalling import FILLER


def scores(memory, query):
    return {hit["id"]: hit["score"] for hit in memory.hits(query, limit=50)}


def test_an_answer_is_found_by_the_question_before_it(memory):
    _, answer = memory.store_all(["Which region hosts the archive?", "Oslo, I think."], thread="t")
    memory.store("Lima, I think.")
    assert answer in memory.ids("region that hosts the archive", limit=2)


def test_a_term_counts_for_the_turns_near_it_that_lack_it(memory, monkeypatch):
    turns = ["Now for the archive.", "The region is Oslo.", "Fine.", "Good.", "Lunch, anyone."]
    _, near, _, _, far = memory.store_all(turns, thread="t")
    with_terms = scores(memory, "archive region")
    monkeypatch.setattr(ranking, "NEIGHBOURS_TERMS", 0)
    without = scores(memory, "archive region")
    assert with_terms[near] > without[near]
    assert with_terms[far] == without[far]


def test_a_question_about_time_favours_the_turn_that_tells_one(memory):
    memory.store_all(["Hello.", "We moved the queue to Redis."], thread="one")
    _, dated = memory.store_all(["Hi.", "We moved the queue to Redis on Friday."], thread="two")
    assert memory.ids("When was the queue moved to Redis?")[0] == dated
    assert memory.ids("Where was the queue moved to Redis?")[0] != dated


def test_a_turn_that_brings_new_words_comes_before_one_that_repeats_them(memory):
    text = "The backups are encrypted and shipped to cold storage every night."
    first, _ = memory.store_all([text, "Good."], thread="one")
    repeat, _ = memory.store_all([text, "Good."], thread="two")
    found = scores(memory, "how do we keep backups")
    assert found[first] > found[repeat]


def test_records_without_a_thread_are_judged_by_their_own_words(memory):
    memory.store_all(["Hello.", "Good morning."], thread="talk")
    text = "We moved the queue to Redis on Friday."
    first = memory.store(text, occurred_at="2024-03-04")
    repeat = memory.store(text, occurred_at="2024-07-04")
    found = scores(memory, "When did the queue move?")
    assert found[first] == found[repeat]


def test_a_decision_comes_before_the_chat_about_it(memory, call, pid):
    memory.store_all(FILLER)
    chat = ["Has anyone looked at the job queue?", "Yes.", "Is the job queue still slow?", "A bit."]
    memory.store_all(chat, thread="t")
    text = "Background jobs go through Redis Streams, since RabbitMQ would be one more service."
    decision = call("prism_decide", pid=pid, title="Job queue on Redis", decision=text)
    assert memory.ids("what do we use for the job queue")[0] == decision["id"]


@pytest.mark.django_db(transaction=True)
def test_turns_that_came_one_by_one_are_scored_as_when_loaded_at_once(memory, call):
    query = "when is the size of the pool set"
    for text in FILLER:
        memory.store(text, thread="talk")
        one_by_one = scores(memory, query)
    # An erasure makes the process load the namespace again.
    call.by(OPERATOR)("prism_record", action="forget", id=memory.store("A passing thought."))
    assert scores(memory, query) == one_by_one
