"""Nothing is in force unless its source says so."""

import pytest

from migration.readers.drafts import Link
from tests.kit.documents import Documents
from tests.migration.support import write
from tests.migration.test_readers import read, supersessions

KNOWN = {
    "accepted": [
        "Approved on 2024-03-06",
        "Proposed → Accepted",
        "Draft -> In review -> **Approved** (2024-03-06)",
        "Proposed, then accepted",
        "Proposed (2024-01-02), accepted (March 6, 2024)",
        "Proposed\n\nAccepted by the board",
        "- 2024-03-06: Accepted\n- 2024-01-02: Proposed",
        "- 2024-01-02 - Rejected\n- 2024-03-06 - Accepted",
        "Accepted\n\nProposed on 2024-01-02 by Ana",
        "Accepted 2024-03-06 (review 2025-03-06)",
        "Accepted\n\nDiscussion: [thread](https://a.example)",
        "Accepted\n\nRejected: MongoDB",
        "Accepted\n\nSupersedes: none\nSuperseded by: N/A",
        "Accepted\n\n**Superseded by:** -",
        "Accepted, pending implementation",
        "Accepted. Rejected options are listed below.",
        "Accepted. Kafka was tried and rejected.",
        "Accepted. Refines ADR-0001, which was superseded by ADR-0002.",
        "Accepted. Amends [1](0001-a.md) (superseded by ADR-2)",
        "Accepted. Amends ADR-1, now deprecated.",
        "Accepted. ADR-1 was superseded by ADR-2.",
        "Accepted. The plan of last year was\nsuperseded by events.",
        "Accepted, since all that we had planned got\nsuperseded by events in ADR-2's wake.",
        "This decision has been formally approved.",
        "~~Proposed~~ Accepted",
        "- [ ] Proposed\n- [x] Accepted\n- [ ] Rejected",
        "Accepted / Implemented",
        "✅",
    ],
    "proposed": [
        "On hold until Q3",
        "Under consideration",
        "Not accepted yet",
        "Accepted → On hold",
        "Accepted\n\nOn hold since March",
        "Proposed. Approved by Ana, waiting for Bo.",
        "Proposed\n\nAccepted answers are collected in the wiki.",
    ],
    "rejected": ["This proposal was rejected", "Won’t do", "❌", "Rejected in favour of ADR 9"],
    "deprecated": [
        "No longer valid",
        "Accepted → Deprecated",
        "Accepted\n\nDeprecated",
        "Accepted\nDeprecated: we moved to Kafka",
        "Deprecated\n\nAccepted on 2020-01-02",
        "Accepted, later reverted",
        "Accepted, but no longer in force",
    ],
    "superseded": [
        "Accepted\n\nSuperseded",
        "Accepted in 2020 and superseded by ADR-9",
        "Accepted, amended by ADR-7, superseded by ADR-9",
        "ADR-0006 is superseded by ADR-9",
    ],
}
UNKNOWN = [
    *("Not yet accepted", "To be approved", "To be reviewed and approved", "Never approved"),
    *("Accepted?", "Accepted if the trial passes", "Approved, pending legal review"),
    *("Final comment period", "Unaccepted", "Abgelehnt", "🤷", "~~Accepted~~"),
    *("{proposed | rejected | accepted | deprecated | … | superseded by ADR-0123}", "{{status}}"),
    *("Accepted / Rejected", "proposed, accepted, rejected, superseded", "<!-- accepted -->"),
]


def adr(status):
    return f"# 6. Use cron\n\n## Status\n\n{status}\n\n## Decision\n\nCron."


@pytest.mark.parametrize(
    ("written", "status"), [(each, status) for status, all_ in KNOWN.items() for each in all_]
)
def test_a_known_status(written, status):
    warnings = []
    (draft,) = read("adr/0006-cron.md", adr(written), warnings)
    assert (draft.status, warnings) == (status, [])
    assert supersessions(draft) in ([], [("superseded_by", 9)])


@pytest.mark.parametrize("written", UNKNOWN)
@pytest.mark.parametrize(
    "form",
    [adr("{}"), "---\nstatus: {}\n---\n# T", '---\nstatus: "{}"\n---\n# T', "# T\n* State: {}"],
)
def test_an_unknown_status_is_proposed_with_a_warning(form, written):
    warnings = []
    (draft,) = read("adr/0006-cron.md", form.replace("{}", written), warnings)
    assert (draft.status, supersessions(draft)) == ("proposed", [])
    assert "counts as proposed" in warnings[-1]


@pytest.mark.parametrize(
    ("path", "text", "kind", "status"),
    [
        ("adr/0001-a.md", "# T\n\nState: Rejected", "decision", "rejected"),
        ("adr/0001-a.md", "# T\n\n**Status:**\nRejected", "decision", "rejected"),
        ("adr/0001-a.md", "# T\nStatus: Accepted\nDeprecated 2025-01-02", "decision", "deprecated"),
        ("adr/0001-a.md", "# T\nStatus: Accepted\nDeprecated: no", "decision", "accepted"),
        (
            "adr/0001-a.md",
            "# T\n\n|Date|Status|\n|-|-|\n|2025-01-02|Rejected|",
            "decision",
            "rejected",
        ),
        ("adr/0001-a.md", "# T\n\n|Status|Rejected|\n|-|-|\n|Team|Core|", "decision", "rejected"),
        ("adr/0001-a.md", "# T\n\n| Superseded by: | see later |", "decision", "proposed"),
        ("adr/0001-a.md", "# T\n\n> This ADR was withdrawn.", "decision", "rejected"),
        ("adr/0001-a.md", "# 1. [REJECTED] Use Mongo", "decision", "rejected"),
        ("adr/0001-a.md", "# Rejected jobs are retried", "decision", "proposed"),
        ("adr/0001-a.md", "---\ndraft: true\n---\n# T", "decision", "proposed"),
        ("adr/rejected/0001-a.md", "# T", "decision", "rejected"),
        ("adr/Rejected/2024/0001-a.md", adr("Accepted"), "decision", "rejected"),
        ("adr/_archive/0001-a.md", adr("Superseded"), "decision", "superseded"),
        ("adr/drafts/0001-a.md", "# T", "decision", "proposed"),
        ("adr/accepted/0001-a.md", adr("Proposed"), "decision", "proposed"),
        ("adr/CONTRIBUTING.md", "# How to help\n\nOpen a pull request.", "note", "active"),
        ("adr/how-to-write-one.md", adr("Accepted"), "note", "active"),
        ("adr/meeting.md", "# Tuesday\n\nWe talked.", "decision", "proposed"),
        ("adr/cron.md", "# Cron\n\nWe will use cron.", "decision", "accepted"),
        ("plans/a.md", "---\nstatus: done\n---\nx", "plan", "done"),
        ("plans/a.md", "# T\n\nStatus: Abandoned", "plan", "dropped"),
        ("plans/a.md", "# T\n\n**Status:** In progress (phase 2)", "plan", "active"),
        ("plans/a.md", "# T\n\nStatus: someday", "plan", "proposed"),
        ("plans/a.md", "# T\n\n## Status\n\n- Done: schema\n- Next: API", "plan", "active"),
        ("plans/a.md", "---\ntags: [#status/killed]\n---\nx", "plan", "dropped"),
        ("plans/completed/a.md", "---\nstatus: active\n---\nx", "plan", "done"),
        ("specs/a.md", "# T\n\n> Superseded by [v2][].\n\n[v2]: b.md", "spec", "superseded"),
        ("rfcs/withdrawn/0001-a.md", "# T", "note", "dropped"),
        ("rfcs/0001-a.md", "# T\n\n- Status: Rejected", "note", "rejected"),
        ("review/a.md", "# Office\n\nState: Ohio", "note", "active"),
        ("journal/a.md", "Status: blocked", "journal", "active"),
    ],
)
def test_where_a_status_is_found(path, text, kind, status):
    (draft,) = read(path, text)
    assert (draft.kind, draft.status) == (kind, status)


def test_a_log_entry_stands_as_its_heading_or_its_mark_says():
    log = """# Decisions
## 2026-01-05
- Use cron
- Rejected: Airflow
- Use Redis (deprecated)
- ~~Use SQLite~~
- Rejected jobs are retried

**Open questions:**
- Sharding
### Rejected
Too heavy:
- Kafka
## 2026-01-06
- Keep one database
## Rejected ideas
### 2026-01-07
- MongoDB
## Open questions
- Which region to use
## Alternatives considered
- Nomad
## Accepted
- Use tabs
"""
    by_status = {}
    for draft in read("_DECISIONS_LOG.md", log):
        by_status.setdefault(draft.status, []).append(draft.text)
    assert by_status == {
        "accepted": ["Use cron", "Rejected jobs are retried", "Keep one database", "Use tabs"],
        "rejected": ["Rejected: Airflow", "Kafka", "MongoDB"],
        "deprecated": ["Use Redis (deprecated)", "~~Use SQLite~~"],
        "proposed": ["Sharding", "Which region to use", "Nomad"],
    }


def test_a_proposal_that_would_supersede_leaves_the_older_in_force(imports, folder):
    newer = "# Use timers\n\nStatus: Under consideration\nSupersedes: ADR-1"
    write(folder, {"adr/0001-cron.md": adr("Accepted"), "adr/0002-timers.md": newer})
    imports.ingest(folder)
    assert [each["status"] for each in imports.records()] == ["accepted", "proposed"]


def test_the_briefing_has_only_what_is_in_force(imports, call, pid, folder):
    write(folder, {"adr/0001-a.md": adr("Not yet accepted"), "plans/now.md": "# Now"})
    write(folder, {"plans/a.md": "---\nstatus: done\n---\nx", "plans/b.md": "Status: Abandoned"})
    assert '"Not yet accepted"' in imports.preview(folder)["warnings"][0]
    imports.ingest(folder)

    briefing = call("prism_start", pid=pid)
    assert (briefing["decisions"], [plan["title"] for plan in briefing["plans"]]) == ([], ["Now"])


def test_the_next_import_puts_right_what_an_earlier_reader_got_wrong(imports, folder, monkeypatch):
    refines = adr("Accepted. Refines ADR-1, which was superseded by ADR-3.")
    write(folder, {"adr/0001-a.md": adr("No longer valid"), "adr/0002-b.md": refines})
    write(folder, {"adr/0003-c.md": adr("Accepted")})

    def misread(kind, lines, warnings, number):
        return "accepted", [Link("superseded_by", 3)] if number == 2 else []

    with monkeypatch.context() as patch:
        patch.setattr("migration.readers.documents.read_status", misread)
        imports.ingest(folder)
    assert [each["status"] for each in imports.records()] == ["accepted", "superseded", "accepted"]

    imports.ingest(folder)
    assert [(each["status"], each["superseded_by"]) for each in imports.records()] == [
        *(("deprecated", None), ("accepted", None), ("accepted", None))
    ]


def test_a_working_copy_stands_as_its_draft_does(imports, call, pid, folder):
    documents = Documents(call, pid)
    texts = {slug: f"{adr('Accepted')} {slug}" for slug in ("mongo", "kafka", "waiting", "cron")}
    ids = {slug: documents.inject(text, "adr", slug)["id"] for slug, text in texts.items()}
    for slug, action in {"mongo": "reject", "kafka": "reject", "cron": "approve"}.items():
        documents.decide(action, ids[slug])
    files = {
        "adrs/0011-renamed.md": texts["mongo"].replace("\n", "\r\n"),
        "adrs/ADR-12-kafka.md": f"{texts['kafka']} Edited since.",
        "adrs/ADR-13-waiting.md": texts["waiting"],
        "adrs/ADR-14-cron.md": texts["cron"],
        "adrs/ADR-15-drop-kafka.md": adr("Accepted"),
    }
    write(folder, files)
    imports.ingest(folder)

    statuses = [imports.get(f"ADR-{number}")["status"] for number in range(11, 16)]
    assert statuses == ["rejected", "rejected", "proposed", "accepted", "accepted"]


@pytest.mark.parametrize("word", ["sev1", "Kestrel", "10.0.0.5", "failover"])
def test_frontmatter_is_findable(imports, folder, word):
    head = "tags: [sev1]\naliases: [Kestrel]\nip: 10.0.0.5\nsummary: The failover"
    write(folder, {"a.md": f"---\n{head}\n---\nIt routes.", "b.md": "A bird, and an outage."})
    imports.ingest(folder)
    assert imports.recall(word)[0]["text"].startswith("It routes.")


WITHOUT_STATUS = {
    "accepted": [
        "## Context\n\nIt is slow.\n\n## Decision\n\nJobs go through a queue.",
        "## 2. Decision Outcome\n\n### Queue\n\nChosen option: a queue, since it scales.",
        "**Decision:** a queue.",
        "We will move the jobs to a queue.",
        "It was decided to use a queue.",
        "Supersedes ADR-1.",
    ],
    "proposed": [
        "",
        "## Context\n\nIt is slow.\n\n## Options\n\n- Cron\n- A queue",
        "## Decision drivers\n\n- Speed",
        "## Context\n\nWe use cron today.\n\n## Decision\n\n## Consequences\n\nNone.",
        "## Decision\n\nTBD",
        "## Decision\n\n<!-- Fill this in. -->",
        "## Decision\n\nNo decision has been made.",
        "## Decision\n\nWe propose a queue.",
        '## Decision Outcome\n\nChosen option: "{title of option 1}", because {justification}',
        "Should we use a queue?",
    ],
}


@pytest.mark.parametrize(
    ("status", "body"), [(status, body) for status, each in WITHOUT_STATUS.items() for body in each]
)
def test_an_adr_without_a_status_holds_only_if_it_states_its_decision(status, body):
    warnings = []
    (draft,) = read("adr/0002-queue.md", f"# Queue\n\n{body}", warnings)
    assert (draft.status, bool(warnings)) == (status, status == "proposed")
