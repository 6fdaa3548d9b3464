from pathlib import Path

import pytest

from recall import prompts
from tests.memory.recalling import FILLER, ON_RABBITMQ, ON_REDIS

PROMPTS = Path(__file__).parents[2] / "benchmarks" / "prompts"
ON_TESTS = "Run the tests with `make test` before you commit."
ON_LOCKS = "ERR_LEDGER_LOCKED means that a settlement is running. Wait for it, never kill it."
QUESTION = "What does the job queue run on?"
ASIDES = " ".join((PROMPTS / "asides.txt").read_text().splitlines()[:8])
LOGS = (PROMPTS / "logs.txt").read_text().split("\n\n", 2)[2]


@pytest.fixture
def given(memory):
    memory.store_all([*FILLER, ON_REDIS, ON_TESTS, ON_LOCKS])
    return lambda prompt: [hit.passage for hit in prompts.recall(prompt, [f"project:{memory.pid}"])]


def brief(memory, query, **options):
    return memory.ask(query, detail="brief", **options)


def test_a_prompt_is_given_only_what_bears_on_it(given):
    assert given(QUESTION) == [ON_REDIS]
    assert given("Where does NOTE-7 come from?") == [ON_REDIS]
    for prompt in ("", "yes", "option 2", "run the tests", "How do I centre a div?", ASIDES, LOGS):
        assert given(prompt) == []


def test_the_subject_is_found_among_asides_and_pasted_logs(given):
    failure = "2026-03-02 10:14:12 ERROR payout 8841 failed: ERR_LEDGER_LOCKED\n"
    polling = "".join(f"10:14:{n % 60:02} INFO GET /carts/{n} 200\n" for n in range(2000))

    assert given(f"{ASIDES} {QUESTION} Thanks, and no rush.") == [ON_REDIS]
    assert given(f"Why does this happen?\n{polling}{failure}{polling}{LOGS}") == [ON_LOCKS]
    assert set(given(f"{failure}{ASIDES} {QUESTION}")) == {ON_LOCKS, ON_REDIS}


def test_a_brief_answer_is_not_padded_and_has_nothing_empty(memory):
    memory.store_all(FILLER)
    kept = memory.store(ON_REDIS, occurred_at="2025-03-01T12:00:00Z")

    assert brief(memory, QUESTION) == {
        "relevant": True,
        "results": [
            {
                "id": kept,
                "label": "NOTE-7",
                "text": ON_REDIS,
                "temporal": "current",
                "date": "2025-03-01",
            }
        ],
        "facts": [],
        "wip_visibility": "none",
    }


def test_both_details_say_when_nothing_is_relevant(memory):
    assert not brief(memory, QUESTION)["relevant"]
    memory.store_all([ON_REDIS, ON_TESTS, ON_LOCKS])

    short, full = (memory.ask("Who won the cup final?", detail=d) for d in ("brief", "full"))

    assert (short["relevant"], short["results"]) == (False, [])
    assert (full["relevant"], len(full["results"])) == (False, 3)
    assert all(answer["hint"].startswith("Nothing relevant") for answer in (short, full))


def test_what_is_asked_for_outright_is_relevant_whatever_it_resembles(memory, call):
    memory.store_all(FILLER)
    long = memory.store(" ".join([*FILLER, "See 9f3c2ab and kumquat.", *FILLER]))
    decided = call("prism_decide", pid=memory.pid, title="Tabs", decision="Indent with tabs.")

    for query in ("9f3c2ab", "kumquat", "NOTE-7"):
        assert memory.ids(query, detail="brief")[0] == long
    assert decided["id"] in memory.ids("What did we decide?", detail="brief")
    assert len(memory.ids("What happened today?", detail="brief")) == 8


def test_a_brief_hit_keeps_its_successor_and_its_later_records(memory):
    old = memory.store(ON_REDIS)
    new = memory.store(ON_RABBITMQ)
    answer = brief(memory, "The job queue runs on Redis")
    assert [each["id"] for each in answer["results"][0]["later"]] == [new]
    assert "`later` is a guess" in answer["hint"]

    successor = memory.store("Workers poll a table instead.", supersedes=[old, new])

    marks = memory.marks("Redis", detail="brief")
    assert marks[0] == (successor, "current")
    assert (old, "historical") in marks


def test_a_long_brief_answer_is_cut_from_its_end_unless_a_size_is_asked_for(memory):
    notes = [f"Cache rule {number}: " + "entries expire at night. " * 7 for number in range(10)]
    memory.store_all(notes)

    cut, whole = (memory.hits("cache rule", detail="brief", max_chars=n) for n in (None, 9000))

    assert len(cut) == len(whole) == 10
    assert ["truncated" in hit for hit in (*cut[:3], cut[-1])] == [False, False, False, True]
    assert not any("truncated" in hit for hit in whole)
