import json

from hypothesis import given, settings
from hypothesis import strategies as st

from recall.excerpts import fit

PADDING = "Nothing of note is said in this sentence. " * 8


def test_twenty_long_hits_fit_the_budget_and_say_that_they_were_cut(memory):
    memory.store_all([f"{PADDING}Walrus number {each}. {PADDING}" for each in range(20)])
    answer = memory.ask("walrus", limit=20)
    assert len(answer["results"]) == 20
    assert all(hit["truncated"] and "Walrus" in hit["text"] for hit in answer["results"])
    # About three characters of such JSON make a token. One vector would not fit in what is left.
    assert len(json.dumps(answer, separators=(",", ":"), ensure_ascii=False)) < 22_000


def test_a_tight_budget_goes_to_the_first_hit(memory):
    memory.store_all([f"{PADDING}The walrus is here. {PADDING}", PADDING])
    first, *rest = memory.hits("walrus", max_chars=80)
    assert "walrus" in first["text"]
    assert sum(len(hit["text"]) for hit in [first, *rest]) <= 80


def test_short_texts_leave_their_share_to_long_ones():
    assert fit(["short", "word " * 100], "word", 505) == ["short", "word " * 100]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text("ab \n猫", max_size=400), max_size=4), st.integers(1, 500))
def test_excerpts_stay_within_the_budget_and_invent_nothing(passages, budget):
    texts = fit(passages, "ab 猫", budget)
    assert sum(map(len, texts)) <= budget
    assert all(text.strip("…") in passage for text, passage in zip(texts, passages, strict=True))
