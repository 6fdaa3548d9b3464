"""Whatever a text holds, each reader of it ends, soon, and without a crash."""

from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise

from hypothesis import strategies as st

from backup.export import notation
from memory.index import passages, terms
from migration.readers.drafts import UnreadableError
from migration.readers.files import read_file
from prism_core.markdown import render_markdown
from prism_host.protocol.limits import MEGABYTE
from prism_host.protocol.masking import mask_secrets
from prism_host.protocol.snapshots import SourceFile
from recall.periods import named_periods
from tests.bad_input.calls import assert_no_faults
from tests.bad_input.caps import OverTime, capped
from tests.bad_input.values import ALIAS_BOMB, BAD_VALUES
from trigraph.statements import KnownEntity, find_changes

FILES = ["_TODO.md", "_deltas.md", "_decisions_log.md", "adr/0001-use.md", "notes.txt"]
KNOWN = [
    KnownEntity(1, "Project", ["harbor"], {"name": "harbor", "version": "1.0"}),
    KnownEntity(2, "Location", ["gateway", "İstanbul"], {"url": "https://a.example", "port": 80}),
]

_MARKUP = [
    *["\n", "\n\n", "\r", " ", "  ", "\t", "\x0b", "\x1c", "\x85", "\u2028", "\ufeff", "\ue000"],
    *["---\n", "# ", "## ", "== ", "- ", "1. ", "> ", "```", "<!--", "-->", "**", "~~", "|", "{{"],
    *["- [ ] ", "- [x] ", "[", "]", "(", ")", "[[", "]]", "](%00.md)", "`", '"', "'", ":", ","],
    *["title: ", "tags: ", "date: ", "&a ", "*a", "? ", r'"\ud800"', r'"\0"', "!!set ", "}}"],
    *["Status: ", "## Status\n", "Decision: ", "| Decision |\n|-|\n", "superseded by ", "ADR-"],
    *["#status/", "#priority/high", "@completed(", "accepted", "Supersedes: ", "ſuperſeded"],
]
_DATES = [
    *["2026-03-01", "0001-01-01", "9999-12-31", "2026-02-30", "01/02/2026", "T09:30", "T24:00"],
    *[
        "+99:99",
        "-23:59",
        "Z",
        "in ",
        "may ",
        "29 feb ",
        "0 ",
        "2026-19",
        "1999",
        "²",
        "٣",
        "9" * 12,
    ],
]
_CHANGES = [
    *["gateway", "harbor", "İstanbul", "ıstanbul", "the project", " moved to ", " is now ", " -> "],
    *[" was renamed to ", " from ", "'s port ", " replaced by ", " released ", " formerly ", ". "],
    *[
        "https://a.example",
        "10.0.0.1:80",
        "v2.0",
        "90",
        " deprecated",
        " TLS enabled ",
        "it ",
        "; ",
    ],
]
_SECRETS = ["://", "user:", "pass@", "ghp_", "a" * 30, "eyJaaaaaaaa.", "sk-", "AKIA", "A" * 16]


def texts_of(*pieces):
    piece = st.sampled_from([each for group in pieces for each in group])
    return st.lists(piece | piece | piece | st.text(max_size=3), max_size=40).map("".join)


def read(name, text):
    with suppress(UnreadableError):
        return read_file(SourceFile(path=name, content=text.encode()), "docs", [])
    return []


def test_any_file_gives_records_that_can_be_stored_or_a_reason(fuzz):
    def check(text):
        for draft in (draft for name in FILES for draft in read(name, text)):
            targets = [str(link.target) for link in draft.links]
            stored = "".join([draft.text, draft.title, draft.status, *draft.tags, *targets])
            assert b"\0" not in stored.encode()
            assert draft.text.strip()
            assert (draft.number or 0) < 2**31
            assert not draft.date or abs(draft.date.moment.astimezone(UTC).year - 2050) <= 150

    opening = st.sampled_from(["", "---\ntitle: ", "## 2026-03-01", "- [ ] ", "# A\n\nStatus: "])
    closing = st.sampled_from(["", "\n---\nWords"])
    fuzz(check, st.tuples(opening, texts_of(_MARKUP, _DATES), closing).map("".join), 80)


def test_passages_leave_nothing_out(fuzz):
    def check(drawn):
        text, size, overlap = drawn
        spans = passages.split(text, size=size, overlap=min(overlap, size // 2))
        ends = [(0, 0), *(span[:2] for span in spans), (len(text), len(text))]
        assert all(0 <= span.end - span.start <= size for span in spans) or text.isspace()
        assert not any(text[one[1] : other[0]].strip() for one, other in pairwise(ends))

    fuzz(check, st.tuples(texts_of(_MARKUP), st.integers(10, 60), st.integers(0, 30)), 50)


def test_masking_warns_of_all_that_it_changes(fuzz):
    def check(text):
        masked, warnings = mask_secrets(text)
        assert bool(warnings) == (masked != text)
        assert "ghp_" + "a" * 30 not in masked.split()

    fuzz(check, texts_of(_SECRETS, [" ", "\n"]), 50)


def test_any_query_names_only_real_periods(fuzz):
    def check(query):
        now = datetime(2026, 3, 1, tzinfo=UTC)
        assert all(start < end for start, end in named_periods(query, now))

    fuzz(check, texts_of(_DATES, [" "]), 50)


def test_any_query_is_answered(fuzz, call, pid):
    call("prism_remember", pid=pid, text="The gateway moved to https://a.example, as ADR-1 says.")

    def check(query):
        if query := query.replace("\0", "").strip():
            assert len(call("semantic_recall", pid=pid, query=query)["results"]) <= 1

    fuzz(check, texts_of(_DATES, _CHANGES, ["ADR-", "#", "\\", "(", '"', "_"]), 20)


def test_a_change_quotes_its_own_sentence(fuzz):
    def check(text):
        for change in find_changes(text, KNOWN):
            assert change.value
            assert text[change.start : change.end] == change.evidence

    fuzz(check, texts_of(_CHANGES, _CHANGES, _MARKUP[:26]), 80)


def test_any_ledger_is_read_or_names_a_line(fuzz):
    def check(text):
        with suppress(notation.MalformedError):
            assert isinstance(notation.parse(f"name: {text}"), dict)

    fuzz(check, texts_of(_MARKUP, [bad.json for bad in BAD_VALUES[:8]], ["{", "}"]), 50)


READERS = {
    **{name: lambda text, name=name: read(name, text) for name in FILES},
    "passages": passages.split,
    "terms": lambda text: [terms.analyse(text), terms.identifiers(text), terms.numbered(text)],
    "masking": mask_secrets,
    "changes": lambda text: find_changes(text, KNOWN),
    "page": render_markdown,
}
_EVERY_READER = tuple(READERS)
_LOG = ("_decisions_log.md",)
_ADR = ("adr/0001-use.md",)
# Who reads it; its opening, the piece that fills it, and its end.
FLOODS = [
    (_EVERY_READER, "", "a", ""),
    (_EVERY_READER, "a", " ", "a"),
    (_EVERY_READER, "", "> ", "a"),
    (_EVERY_READER, "", "- ", "a"),
    (_EVERY_READER, "", "[", ""),
    (_EVERY_READER, "", "[a](", ""),
    (_EVERY_READER, "", "*a ", ""),
    (_EVERY_READER, "", "a\n", ""),
    (_EVERY_READER, "", "[a]: b\n", ""),
    (_EVERY_READER, "[a]: b '", "a\n", ""),
    (_EVERY_READER, "> a\n", "a\n", ""),
    (_EVERY_READER, "", "> a\n\n", ""),
    (_EVERY_READER, "", "## 2026-03-01 a\n", ""),
    (_EVERY_READER, "- a\n", "\n", "  a"),
    (_EVERY_READER, "- a\n", "  -\n", ""),
    (_ADR, "---\n", "a: {\n", "---\n"),
    (_ADR, "---\ntitle: ", "{{a", "\n---\n"),
    (_ADR, "---\ndescription:\n", "- b{n}\n", f"---\n{'a' * 100_000}"),
    (_ADR, f"---\n{ALIAS_BOMB}", "# a\n", "---\n"),
    (_ADR, "---\na: &a [", "a, ", "]\n" + "".join(f"b{n}: *a\n" for n in range(20)) + "---\n"),
    (_ADR, "", "## Status\nStatus: superseded by ADR-{n}\n", ""),
    (_ADR, "", "## Status\nStatus: [a](b.md) see\n", ""),
    (_ADR, "# A\n\n## Status\nsuperseded by\n", "## Info\nStatus: ADR-{n} see-saw\n", ""),
    (_ADR, "# A\n\nStatus: superseded by\n", "## Info\nStatus: [{n}](a.md)\n", ""),
    (_ADR, "---\nstatus: ", "see ", "\n---\n"),
    (_ADR, "---\nsupersedes: ", "ADR-1, ", "\n---\n"),
    (_ADR, "a\n", "\n", "a"),
    (_LOG, "- a\n", "  status: see [a](b)\n", ""),
    (_LOG, "- a\n  status: ", "replaces ", ""),
    (_LOG, "- a\n  status: ", "<!-- ", ""),
    (_LOG, "- a", "_", ""),
    (_LOG, "- a\n  status: ", "_", ""),
    (("_TODO.md",), "- [", " ", "a"),
    (_LOG, "## ", "a ", "\n" + "- a\n" * 5000),
    (_LOG, "| Decision |\n|-|\n|", "2026-03-01|", ""),
    (_LOG, "| Decision ", "|2026-03-01", "\n|-|\n" + "|2026-03-01" * 20_000),
    (_LOG, "| Decision ", "a", "|\n|-|\n" + "|a|\n" * 5000),
    (("_TODO.md",), "- [ ] a", " #status/a{n}", ""),
    (("_TODO.md",), "- [ ] a `", "#status/a.a ", ""),
    (("_TODO.md",), "- [ ] a ", "@completed(", ""),
    (("masking",), "", "-----BEGIN PRIVATE KEY-----" + "a" * 40, ""),
    (("masking",), "", "://a:a", ""),
    (("changes",), "", "gateway " * 60 + "moved to 90. ", ""),
    (("changes",), "", "gateway deprecated " * 25 + ". ", ""),
    (("changes",), "", "a-" * 240 + ". ", ""),
    (("changes",), "", "to " + "a" * 490 + ". ", ""),
]


def test_a_flood_is_read_in_time_that_grows_with_its_size_alone(chosen, thorough):
    size = MEGABYTE if thorough else MEGABYTE // 50

    def fault(reader, opening, piece, end):
        count = max(size - len(opening + end), size // 2) // len(piece)
        filling = "".join(piece.replace("{n}", str(n % 999)) for n in range(count))
        try:
            # Several times what the slowest needs, and far below what a quadratic one would.
            with capped(seconds=200 * size / MEGABYTE):
                READERS[reader](opening + filling + end)
        except OverTime as error:
            return error
        return None

    cases = [(reader, *flood) for readers, *flood in FLOODS for reader in readers]
    some = chosen(cases, key=lambda case: case[1:])
    assert_no_faults((str(case)[:80], fault(*case)) for case in some)
