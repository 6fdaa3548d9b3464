import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.statuses import statuses_of
from migration.readers.drafts import UnreadableError
from migration.readers.files import read_file
from prism_host.protocol.snapshots import SourceFile
from tests.migration.support import SAMPLES


def read(path, content, warnings=None):
    content = content if isinstance(content, bytes) else content.encode()
    return read_file(
        SourceFile(path=path, content=content), "repo", [] if warnings is None else warnings
    )


def dated(draft):
    return draft.date and (draft.date.moment.date().isoformat(), draft.date.basis)


def supersessions(draft):
    return [tuple(link) for link in draft.links if link.relation != "references"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, newline):
    text = (SAMPLES / "tidewatch/plans/_TODO.md").read_text("utf-8") + "- [ ] Pay “€5” – café"
    saved = text.replace("\n", newline).encode(encoding)
    assert read("plans/_todo.MD", saved) == read("plans/_TODO.md", text)


@pytest.mark.parametrize(
    ("path", "text", "kind", "number"),
    [
        ("plans/002-retro-x.md", "---\ntype: Specification\n---\nx", "spec", 2),
        ("plans/x.md", "---\ntype: recipe\n---\nx", "note", None),
        ("plans/003-retro-x.md", "x", "retro", 3),
        ("docs/004-implementation-plan-x.md", "x", "plan", 4),
        ("Retrospectives/x.md", "x", "retro", None),
        ("docs/01-install.md", "x", "note", None),
        ("docs/decisions/0000-plan-for-failure.md", "x", "decision", 0),
        ("docs/ADR-012_queue.md", "x", "decision", 12),
        ("docs/adr/0007-queue/README.md", "x", "decision", 7),
        ("docs/adr/20200926-use-slugs.md", "x", "decision", None),
        ("docs/adr/queue.md", "# ADR 5: Queue", "decision", 5),
        ("plans/2026-q1-launch.md", "x", "plan", None),
        ("docs/adr/2026-010-queue.md", "x", "decision", None),
        ("docs/adr/index.md", "x", "note", None),
        ("design/0003-queue.md", "# Queue\nStatus: accepted\n## Decision\nYes.", "decision", 3),
    ],
)
def test_kind_and_number(path, text, kind, number):
    (draft,) = read(path, text)
    assert (draft.kind, draft.number) == (kind, number)


@pytest.mark.parametrize(
    ("head", "status", "links"),
    [
        ("---\nstatus: on hold\n---\n# T", "proposed", []),
        ("# T\n\n* Status: rejected", "rejected", []),
        ("# T\n\n**Status**: ✅ Approved", "accepted", []),
        ("# T\n\n| Field | Value |\n|---|---|\n| **Status** | Deprecated |", "deprecated", []),
        ("# T\n\nStatus\n------\nDraft", "proposed", []),
        ("# T\n\n## Status: Proposed", "proposed", []),
        ("# T\n\n> **Date:** 2024-01-02 · **Status:** Proposed", "proposed", []),
        ("# T\n## Status\n- 2024-01-02: Proposed\n- 2024-02-03: Accepted", "accepted", []),
        ("---\nstatus: superseded by ADR-0005\n---\n# T", "superseded", [("superseded_by", 5)]),
        (
            "---\nstatus: accepted\nsupersedes: [2, 3]\n---",
            "accepted",
            [("supersedes", 2), ("supersedes", 3)],
        ),
        ("# T\n**Status:** Superseded by 0002", "superseded", [("superseded_by", 2)]),
        ("# T\n**Status:** Accepted\n**Supersedes:** ADR-1", "accepted", [("supersedes", 1)]),
        ("# T\n**Status:** Accepted\n**Superseded by:** N/A", "accepted", []),
        (
            "# T\n## Status\n~~Accepted~~ Superseded on 2025-01-02 by ADR 9",
            "superseded",
            [("superseded_by", 9)],
        ),
        (
            "# T\n## Status\nSuperseded by\n[ADR 9](0008-b.md)",
            "superseded",
            [("superseded_by", "0008-b.md")],
        ),
        (
            "# T\n## Status\nAccepted\n\nSupersedes [2. Do not, in part](2-a.md)",
            "accepted",
            [("supersedes", "2-a.md")],
        ),
        ("# T\nStatus: Accepted (supersedes ADR-1, amends ADR-2)", "accepted", [("supersedes", 1)]),
        ("# T\nStatus: Accepted; partly superseded by ADR-4", "accepted", []),
        ("# T\nStatus: Superseded in part by ADR-4", "accepted", []),
        ("# T\nStatus: Accepted. Supersedes ADR-4 in part", "accepted", []),
        ("# T\nStatus: Accepted. Supersedes [ADR-4](4-a.md) (partially)", "accepted", []),
        ("# T\nStatus: Accepted (supersedes the retry rule in ADR-4)", "accepted", []),
        ("# T\nStatus: Accepted. Supersedes steps 1 and 3 of [ADR 4](4-a.md)", "accepted", []),
        ("# T\nStatus: Accepted; points 1 and 3 superseded by ADR-9", "accepted", []),
        ("# T\n- **Supersedes:** ADR-4 §2", "accepted", []),
        ("# T\n- **Supersedes:** ADR-4's timeout", "accepted", []),
        ("# T\n- **Supersedes:** ADR-4 (its naming only; the rest holds)", "accepted", []),
        ("# T\n- **Supersedes:** ADR-4 (Read-only mode)", "accepted", [("supersedes", 4)]),
        ("# T\nStatus: Supersedes the decision in ADR-4", "accepted", [("supersedes", 4)]),
        ("# T\nStatus: To be superseded by ADR-9", "accepted", []),
        ("# T\nStatus: Superseded by ADR-9, do not use", "superseded", [("superseded_by", 9)]),
        (
            "# T\n\n> **Superseded by ADR-9.** Kept as history.",
            "superseded",
            [("superseded_by", 9)],
        ),
        (
            "---\ntitle: T\n---\n:::note\n\nThis ADR was superseded by [9](9-a.md).\n\n:::",
            "superseded",
            [("superseded_by", "9-a.md")],
        ),
        (
            "# T\nStatus: accepted\n\nSupersedes [4](4-a.md).",
            "accepted",
            [("supersedes", "4-a.md")],
        ),
        ("# T\n\nThe ranges below were superseded by ADR-9.", "proposed", []),
        (
            "= 6. T\n\n== Status\n\nSuperseded by link:0009-a.adoc[9. A]",
            "superseded",
            [("superseded_by", "0009-a.adoc")],
        ),
        ("# T\nStatus: Accepted\n\n## Links\n- Supersedes ADR-3", "accepted", []),
        ("# T\n\n## Context\n\n```\nStatus: rejected\n```", "proposed", []),
    ],
)
def test_a_status_as_people_write_it(head, status, links):
    (draft,) = read("adr/0006-t.md", f"{head}\n\n## Context\n\nIt supersedes ADR-99.")
    assert (draft.status, supersessions(draft)) == (status, links)


@pytest.mark.parametrize(
    ("path", "text", "date"),
    [
        (
            "2026-03-04.md",
            "---\ncreated: 2026-02-03\n---\nDate: 2026-01-02",
            ("2026-01-02", "entry"),
        ),
        ("2026-03-04.md", "---\ncreated: 2026-02-03\n---\nx", ("2026-02-03", "frontmatter")),
        ("2026-03-04.md", "---\ncreated: {{DATE}}\n---\nx", ("2026-03-04", "filename")),
        ("a.md", "# T\n\n- **Date:** March 4th, 2026", ("2026-03-04", "entry")),
        ("a.md", "# T\n\nDate: 25/03/2026", ("2026-03-25", "entry")),
        ("a.md", "# T\n\n## Date\n\n4 Mar 2026", ("2026-03-04", "entry")),
        ("a.md", "# Plan for the 2027-01-01 cutover", None),
        ("a.md", "Date: 2026 Mar 4", ("2026-03-04", "entry")),
        ("a.md", "Date: March 2026", None),
        ("a.md", "Date: 2026-02-31", None),
    ],
)
def test_the_first_date_that_exists_is_taken(path, text, date):
    assert dated(read(path, text)[0]) == date


@pytest.mark.parametrize(
    ("path", "text", "title"),
    [
        ("setup.txt", "Harbor set-up\n\nRun this:\n# install it\nmake", "Harbor set-up"),
        ("setup.txt", "Run this:\n# install it\nmake", "setup"),
        ("setup.txt", "It needs make.\n\nStack\n---\nPython", "setup"),
        ("setup.txt", "# Set-up\nRun make.", "Set-up"),
        ("adr/0007-a.rst", "7. Use cron\n===========\n\nStatus\n------\nAccepted", "Use cron"),
        ("adr/0007-a.adoc", "= 7. Use cron\n\n== Status\n\nAccepted", "Use cron"),
        ("adr/0007-cron.md", "## Context and Problem Statement\n\nJobs.", "cron"),
    ],
)
def test_a_title_names_the_whole_file(path, text, title):
    assert read(path, text)[0].title == title


def test_pasted_spaces_and_colours_hide_no_todo():
    todos = read("_TODO.md", "-\xa0[\xa0] One\n\x1b[32m- [x] Two\x1b[0m")
    assert [todo.text for todo in todos] == ["One", "Two"]


def test_an_ambiguous_date_is_named_and_not_guessed():
    warnings = []
    assert read("a.md", "Date: 01/02/2026", warnings)[0].date is None
    assert "01/02/2026" in warnings[0]


def test_broken_frontmatter_keeps_what_can_be_read():
    warnings = []
    (draft,) = read("a.md", "---\ntitle: A: B\ntags: [#status/done, #x]\n---\nText", warnings)
    assert (draft.title, draft.tags, len(warnings)) == ("A: B", ["status/done", "x"], 1)


@pytest.mark.parametrize(
    "block",
    [
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)),
        "a: " + "[" * 40 + "]" * 40 + "\n",
    ],
)
def test_yaml_bombs_are_refused(block):
    with pytest.raises(UnreadableError, match="YAML"):
        read("a.md", f"---\n{block}---\nText")


def test_all_frontmatter_is_kept_below_the_text():
    said = "title: Gateway\ntype: spec\nstatus: Draft\ncreated: 2026-01-02\nowner: {{NAME}}\nx:\n"
    rest = "ip: 10.0.0.5\ntags: [sev1]\naliases:\n  - Kestrel\nhost:\n  rack: B4\nnot: yaml: here"
    (draft,) = read("a.md", f"---\n{said}description: The edge.\n{rest}\n---\nIt routes.")
    assert draft.text == f"It routes.\n\nThe edge.\n\n{rest}"
    assert (draft.title, draft.status, draft.tags) == ("Gateway", "draft", ["sev1"])


@pytest.mark.parametrize(
    "opening",
    ["Warning: never run this twice.", "Read this first.\nNote: it is slow.", "https://a.example"],
)
def test_a_paragraph_between_two_rules_is_text(opening):
    text = f"---\n{opening}\n---\n\n# Backfill\n\nRun it."
    (draft,) = read("a.md", text)
    assert (draft.title, draft.text) == ("Backfill", text)


@pytest.mark.parametrize(
    ("item", "status"),
    [
        *(
            (f"{box} Ship it", "done")
            for box in ("[x ]", "[ x]", "[ X ]", "[✓]", "[✔️]", "[х]", "☑")
        ),
        *((f"{box} Ship it", "open") for box in ("[]", "[  ]", "[?]", "☐")),
        ("[/] Ship it", "in_progress"),
        ("[~] Ship it", "dropped"),
        ("[ ] ~~Ship it~~", "dropped"),
        ("~~[ ] Ship it~~", "dropped"),
        ("[ ] ~~Ship it~~ (too late) #priority/low", "dropped"),
        ("[ ] ~~Ship it~~ done", "done"),
        ("[x] ~~Ship it~~", "done"),
        ("[ ] ~~Monday~~ Tuesday: Ship it", "open"),
    ],
)
def test_a_checkbox_as_people_write_it(item, status):
    (todo,) = read("_TODO.md", f"- {item}")
    assert (todo.status, "Ship it" in todo.text) == (status, True)


def test_an_open_subtask_outlives_its_finished_parent():
    text = """- [x] Release
  - [x] Tag
    - [ ] Sign
      - [ ] Find the key
  - [ ] Announce
- [ ] Move
  - [ ] Pack
%%
- [ ] Hidden
%%
"""
    assert [(todo.text.split("\n")[0], todo.status) for todo in read("_TODO.md", text)] == [
        *(("Release", "done"), ("Sign", "open"), ("Announce", "open"), ("Move", "open"))
    ]


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        (
            "[a][x], [y][] and [z]\n\n[x]: a.md\n[y]: <b c.md> 'B'\n[z]: d.md#e",
            ["a.md", "b c.md", "d.md"],
        ),
        ("[a](Plan%20(v2).md) [b](<My plan.md>)", ["Plan (v2).md", "My plan.md"]),
        ('[a](My plan.md) [b](b.md "B") <a href="c.md">c</a>', ["b.md", "My plan.md", "c.md"]),
        ("| [[_index_\\|home]] | ![[b#c]] | `ADR-7` |", ["_index_", "b", 7]),
        ("%% [[a]] %% [[b]] <!-- ADR-1 -->\n\n%%\n\n[c](c.md)\n\n%%", ["b"]),
        ("`[[a]]` `[b](b.md)`\n\n    [[c]]\n\n- x\n  ```\n  [[d]]\n  ```", []),
        ("```\n%% a\n```\n[[b]] `%%`", ["b"]),
        ("[a](https://a.example/a.md) [b](#b)\n\n[unused]: c.md", []),
    ],
)
def test_links_are_those_that_a_reader_sees(text, targets):
    assert [link.target for link in read("a.md", text)[0].links] == targets


def test_a_log_may_mix_its_forms():
    log = """# Decisions
## YYYY-MM-DD
- What was decided
## 2026-01-05
- Use cron, since it might be all we need
  - Why: simple
- Context: window stays at 8k
- Should we shard?
### Keep one database
It is small.
## 2026-02-01 - Drop the cache
- **Decision:** no cache
- **Status:** Rejected
## Use a queue
Date: 2026-03-01
Status: Accepted
### Consequences
- One more process
"""
    assert [
        (d.title or d.text[:8], d.status, dated(d)[0]) for d in read("_DECISIONS_LOG.md", log)
    ] == [
        ("Use cron", "accepted", "2026-01-05"),
        ("Context:", "accepted", "2026-01-05"),
        ("Should w", "proposed", "2026-01-05"),
        ("Keep one database", "accepted", "2026-01-05"),
        ("Drop the cache", "rejected", "2026-02-01"),
        ("Use a queue", "accepted", "2026-03-01"),
    ]


PIECES = [
    *(
        "\n",
        "\n\n",
        "# ",
        "## ",
        "- ",
        "- [ ] ",
        "  ",
        "---\n",
        "```",
        "|",
        ": ",
        "[[",
        "]]",
        "[a](b)",
    ),
    *("Status", "Superseded by ", "ADR-7", "2026-02-03", "31/31/2026", "T25:61+99:99", "Date"),
    *(
        "Accepted",
        "no longer ",
        "→",
        "@1@",
        "(",
        "%%",
        "<!--",
        "~~",
        "[a]: ",
        "[a]",
        "|-|",
        "State",
    ),
    *("#status/done", "@completed(", ")", "tags", '"\\0\\ud800"', "decision", "²", "99999999999"),
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.sampled_from(["_TODO.md", "_DELTAS.md", "_DECISIONS_LOG.md", "adr/0001-a.md", "plans/a.md"]),
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
)
def test_any_text_gives_records_that_can_be_stored(path, text):
    for draft in read(path, text):
        assert draft.text.strip()
        assert draft.status in statuses_of(draft.kind)
        assert "\0" not in "".join([draft.text, draft.title, *draft.tags])
