import io
import json
import sys

import pytest

from prism_host.__main__ import escape_unprintable_output
from prism_host.cli.commands.memory import print_recall
from prism_host.local.terminal import print_json, print_table, say

HOSTILE = "[bold]a[/red] :smile: \x1b[2J\x9b31m\x07\rb"


def test_stored_text_is_neither_markup_nor_a_terminal_command(capsys):
    print_table(["Name"], [[HOSTILE]])

    shown = capsys.readouterr().out
    assert "[bold]a[/red] :smile:" in shown
    assert not set(shown) & set("\x1b\x9b\x07\r")


def test_json_keeps_every_character_and_emits_no_control_code(capsys):
    print_json({"text": HOSTILE + "é"})

    shown = capsys.readouterr().out
    assert json.loads(shown) == {"text": HOSTILE + "é"}
    assert not set(shown) & set("\x1b\x9b\x07\r")


def test_recall_shows_facts_first_then_marks_sources_and_dates(capsys):
    state = {"props": {"port": 90}, "valid_from": "2026-02-01T00:00:00Z"}
    hit = {
        "id": "1",
        "namespace": "project:PID-AB123",
        "label": "ADR-7 [historical]",
        "notes": ["The port is now 90."],
        "title": "Use port 80",
        "text": "It listens on 80.",
        "truncated": False,
        "temporal": "historical",
        "provenance": {"occurred_at": "2026-01-05T10:00:00Z", "source_file": "adr/7.md"},
    }

    print_recall(
        {
            "facts": [{"type": "Component", "name": "API", "state": state}],
            "results": [hit],
            "relevant": True,
            "warnings": [],
            "provenance": {"degraded": True},
        }
    )

    printed = capsys.readouterr()
    assert [line.strip() for line in printed.out.splitlines() if line.strip()] == [
        "Component API: port = 90 (since 2026-02-01)",
        "1. ADR-7 [historical] Use port 80",
        "It listens on 80.",
        "The port is now 90.",
        "adr/7.md · 2026-01-05 · project:PID-AB123 · 1",
    ]
    assert "degraded" in printed.err


def test_work_in_progress_is_shown_apart_from_what_holds(capsys):
    sealed = {"props": {"host": "a", "port": 90}, "valid_from": "2026-02-01T00:00:00Z"}
    tried = {"props": {"host": "a", "port": 91}, "valid_from": "2026-03-01T00:00:00Z"}
    fact = {"type": "Component", "name": "API", "state": tried, "sealed_state": sealed}

    print_recall(
        {"facts": [fact], "results": [], "warnings": [], "provenance": {"degraded": False}}
    )

    shown = capsys.readouterr().out.splitlines()[0]
    assert shown == "Component API: host = a, port = 90 (since 2026-02-01) [wip] port = 91"


@pytest.mark.parametrize("encoding", ["iso-8859-1", "ascii", "cp1251"])
def test_a_terminal_that_lacks_a_character_fails_nothing(monkeypatch, encoding):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", terminal)
    escape_unprintable_output()

    print_json({"text": "Café 🚀"})
    assert json.loads(terminal.buffer.getvalue().decode(encoding)) == {"text": "Café 🚀"}
    say("Launch 🚀")
    print_table(["Name"], [["東京 🚀"]])
    assert b"Launch \\U0001f680" in terminal.buffer.getvalue()
