import pytest

from memory.models import Record
from prism_host.protocol.errors import UnavailableError
from recall import reranker
from recall.hits import Hit
from recall.relevance import LENIENT, sift
from tests.memory.recalling import FILLER

QUESTION = "How many people live in Berlin?"
ANSWER = "Berlin has a population of 3.5 million registered inhabitants."
ECHO = "I wonder how many of the people who live in Berlin like it."


def test_deep_effort_prefers_an_answer_to_an_echo_of_the_question(memory):
    answer, echo, *_ = memory.store_all([ANSWER, ECHO, *FILLER])
    assert memory.ids(QUESTION)[0] == echo
    assert memory.ids(QUESTION, effort="deep")[0] == answer


def test_deep_effort_keeps_an_exact_match_first(memory):
    literal, *_ = memory.store_all([f"The quiz asks: {QUESTION}", ANSWER, *FILLER], thread="t")
    assert memory.ids(QUESTION, effort="deep")[0] == literal


def test_without_its_model_deep_effort_answers_like_fast_and_says_so(memory, monkeypatch):
    def refuse():
        raise UnavailableError("model_unavailable", "No network.", "Connect.")

    monkeypatch.setattr(reranker, "load", refuse)
    memory.store_all(FILLER)
    answer = memory.ask("staging restarts", effort="deep")
    assert answer["results"] == memory.hits("staging restarts")
    assert answer["provenance"]["degraded"]
    assert "No network" in answer["warnings"][0]


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [
        ({"attention.self.key": 789}, "got no weights"),
        ({"attention.self.key": 791, "attention.self.value": 788}, "scores a known example"),
    ],
)
def test_a_graph_whose_matrices_are_numbered_otherwise_is_refused(monkeypatch, numbers, cause):
    monkeypatch.setattr(reranker, "_MATRICES", reranker._MATRICES | numbers)
    with pytest.raises(UnavailableError, match=cause):
        reranker.Reranker()


def test_deep_effort_only_reorders_the_first_ten_with_an_exact_match_among_them(memory):
    echoes = [f"{ECHO} Day {day}." for day in range(9)]
    *_, answer = memory.store_all([QUESTION, *echoes, "The city has 3.5 million inhabitants."])
    fast = memory.ids(QUESTION)
    assert answer not in fast
    assert memory.ids(QUESTION, effort="deep", limit=11)[10] == answer
    scores = [
        memory.hits(QUESTION, effort=each, limit=11)[10]["score"] for each in ("fast", "deep")
    ]
    assert scores[0] == scores[1]


def test_a_brief_deep_answer_keeps_the_hits_that_the_reranker_left_behind():
    def hit(score, relevance, reranked_by=1.0):
        judged = {"relevance": relevance, "own_relevance": relevance, "reranked_by": reranked_by}
        return Hit(Record(), "", score * reranked_by, [], **judged)

    answer, its_context, stray = hit(1, 2, reranked_by=2.7), hit(0.8, -9), hit(0.3, -9)
    assert sift([answer, its_context, stray], LENIENT) == [answer, its_context]
