import pytest

from recall import context, ranking
from tests.fixtures import OPERATOR
from tests.memory.recalling import FILLER


def scores(memory, query):
    return {hit["id"]: hit["score"] for hit in memory.hits(query, limit=50)}


def parts(memory, query):
    return {hit["id"]: hit["score_parts"] for hit in memory.hits(query)}


def test_an_answer_is_found_by_the_question_before_it(memory):
    _, answer = memory.store_all(["Which region hosts the archive?", "Oslo, I think."], thread="t")
    memory.store("Lima, I think.")
    assert answer in memory.ids("region that hosts the archive", limit=2)


def test_a_turn_gains_from_those_up_to_two_away(memory):
    turns = ["Good.", "Fine.", "Now for the archive.", "The region is Oslo.", "Hm.", "Yes.", "No."]
    ids = memory.store_all(turns, thread="t")
    found = parts(memory, "region of the archive")
    whole = max(each.get("coverage", 0) for each in found.values())
    assert [found[each].get("coverage", 0) / whole for each in ids] == pytest.approx(
        [0.5, 1, 1, 1, 1, 0.5, 0], abs=0.01
    )
    assert found[ids[4]]["context"] > 2 * found[ids[6]].get("context", 0)


def test_a_turn_covers_what_its_neighbour_holds_of_a_long_query(memory):
    words = [*TOPICS, "amber", "basil", "cedar"]
    ids = memory.store_all([" ".join(words[:3]), " ".join(words[3:]), "Hm.", "Yes."], thread="t")
    found = parts(memory, " ".join(words))
    shares = [found[each]["coverage"] / ranking.WEIGHTS.coverage for each in ids]
    assert shares == pytest.approx([1, 1, 1, 8 / 11], abs=0.01)


def test_a_turn_that_tells_something_comes_before_one_that_echoes_a_word(memory):
    memory.store_all(["Hello.", "Backups, great!"], thread="one")
    text = "The backups are encrypted and shipped to cold storage in Oslo every night at two."
    _, telling = memory.store_all(["Hi.", text], thread="two")
    assert memory.ids("tell me about our backups")[0] == telling


TOPICS = ["invoices", "fonts", "parrots", "tulips", "volcanoes", "chess", "trains", "soup"]
REMARKS = ["Next: {}.", "I like {}.", "We read up on {}.", "More on {} soon.", "Enough of {}."]
ASKED = ["Which volcano did you climb?", "Etna, in May."]


@pytest.mark.parametrize("stay_on_a_subject", [True, False])
def test_notes_in_a_row_are_read_together_only_if_they_stay_on_a_subject(
    memory, monkeypatch, stay_on_a_subject
):
    monkeypatch.setattr(context, "_FEWEST_NOTES", 40)
    monkeypatch.setattr(context, "_NEAREST_NOTES", 5)
    notes = [remark.format(topic) for topic in TOPICS for remark in REMARKS]
    if not stay_on_a_subject:
        notes = [remark.format(topic) for remark in REMARKS for topic in TOPICS]
    *_, answer = memory.store_all([*notes, *ASKED])
    found = parts(memory, "volcano that was climbed").get(answer, {})
    assert ("answer" in found) == stay_on_a_subject


def test_a_few_notes_in_a_row_stand_alone(memory):
    _, answer = memory.store_all(ASKED)
    assert "answer" not in parts(memory, "volcano that was climbed")[answer]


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


def test_notes_stand_alone_though_all_are_nearer_than_the_talk_beside_them(memory, monkeypatch):
    monkeypatch.setattr(context, "_FEWEST_NOTES", 40)
    monkeypatch.setattr(context, "_NEAREST_NOTES", 5)
    memory.store_all([each.format(topic) for each in REMARKS for topic in TOPICS], thread="talk")
    verbs = ["restart", "log", "listen", "cache", "scale"]
    parts_of_it = ["proxy", "queue", "database", "worker", "gateway", "scheduler", "index", "API"]
    memory.store_all(
        [f"Does the server's {part} {verb}?" for verb in verbs for part in parts_of_it]
    )
    assert not any("answer" in each for each in parts(memory, "the server's database").values())
