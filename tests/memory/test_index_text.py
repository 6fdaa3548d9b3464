from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.index import passages, terms
from recall.periods import named_periods

BODY = "Some words that fill a section. " * 20
GUIDE = f"# Guide\n\n## Install\n\n{BODY}\n\n```sh\n# a comment\n```\n\nUse\n---\n\n{BODY}\n"


@pytest.mark.parametrize("text", [GUIDE, "\ufeff" + GUIDE.replace("\n", "\r\n")])
def test_passages_follow_headings_and_not_code(text):
    first, second = passages.split(text)
    assert "# a comment" in text[first.start : first.end]
    assert text[second.start :].startswith("Use")
    assert (first.heading, second.heading) == ("", "Guide")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(["# A\n", "\n", "\r", "```\n", "x" * 700, BODY, "\f", "> ", "=\n"]))
)
def test_passages_lose_no_text_and_stay_short(pieces):
    text = "".join(pieces)
    found = [text[span.start : span.end] for span in passages.split(text)]
    assert "".join("".join(found).split()) == "".join(text.split())
    assert text.isspace() or max(map(len, found)) <= passages.LONGEST_PASSAGE


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("connection pools", "getConnectionPool()"),
        ("running", "runs"),
        ("naive", "NAÏVE"),
        ("naïve", "nai\u0308ve"),
        ("abc", "ＡＢＣ"),
        ("서버", "서버를"),
        ("redis", "用Redis做缓存"),
    ],
)
def test_a_text_has_every_term_of_another_spelling(query, text):
    assert set() < set(terms.analyse(query)) <= set(terms.analyse(text))


def test_identifiers_are_told_from_words():
    text = "Is well-known café FooBar in a/b.py, MAX_SIZE or E42?"
    assert terms.identifiers(text) == ["FooBar", "a/b.py", "MAX_SIZE", "E42"]


@pytest.mark.parametrize("query", ["what may break", "on 31 February 2024", "2024-19", "in market"])
def test_what_is_no_date_names_no_period(query):
    assert list(named_periods(query, datetime(2026, 1, 1, tzinfo=UTC))) == []


def test_a_flood_of_headings_makes_a_bounded_number_of_passages(monkeypatch):
    monkeypatch.setattr(passages, "MOST_SECTIONS", 10)
    assert len(passages.split("# a\nb\n" * 1000)) == 10
