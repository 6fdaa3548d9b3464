import pytest

from prism_host.cli.hooks import notes
from prism_host.cli.hooks.ledger import Conversation


def record(number, text, **more):
    return {"id": str(number), "label": f"NOTE-{number}", "text": text, **more}


@pytest.fixture
def conversation(tmp_path, monkeypatch):
    monkeypatch.setenv("PRISM_HOME", str(tmp_path))
    return Conversation("one")


@pytest.mark.parametrize("most", [500, 1500])
def test_what_does_not_fit_is_cut_or_left_for_later_but_keeps_its_doubts(conversation, most):
    records = [
        record(
            number,
            "long " * 900,
            doubts=[{"message": "gone " * 300}] * 5,
            later=[record(number + 10, "newer " * 40), record(number + 20, "newest " * 40)],
        )
        for number in range(5)
    ]
    text, ids = notes.compose("Stored notes on this file.", records, most, conversation)

    assert len(text) <= most
    assert text.count("doubt: gone") == text.count("later, NOTE") == 2 * len(ids) / 3 > 0
    assert conversation.given() == set(ids)
    assert "4" not in ids


def test_a_later_note_is_spelled_out_only_once(conversation):
    newer = record(2, "It is blue now.")
    text, _ = notes.compose("", [record(1, "It is red.", later=[newer]), newer], 1500, conversation)
    assert text.splitlines()[2:5] == [
        "NOTE-1: It is red.",
        "  later, NOTE-2",
        "NOTE-2: It is blue now.",
    ]


def test_comparisons_are_no_tags():
    assert notes.harmless("a < b, a <= b, a <3") == "a < b, a <= b, a <3"
