"""The side-by-side benchmark, as far as it needs no peer."""

import subprocess
import sys
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest
from rich.console import Console

from benchmarks import filler
from benchmarks.measures import Tally
from benchmarks.peers.chart import chart
from benchmarks.peers.plan import Plan
from benchmarks.peers.prism import IN_CHECKOUT, Prism, Server
from benchmarks.peers.processes import OverCapError, memory_cap
from benchmarks.peers.report import report, with_tables
from benchmarks.peers.results import Asked, Results, Times
from benchmarks.peers.run import Amounts, Run
from benchmarks.peers.sessions import Part, Row, System
from benchmarks.peers.targets import ratios
from benchmarks.sets import RetrievalSet, SetQuery, SetRecord

TINY = RetrievalSet(
    "tiny",
    [
        SetRecord(group="g", id="1", text="Sessions live in memcached. It is quick."),
        SetRecord(group="g", id="2", text="Signed cookies only. No store.", supersedes=["1"]),
        SetRecord(group="g", id="3", text="Invoices go out on Fridays.", thread="billing"),
        SetRecord(group="h", id="3", text="invoices go out on  Fridays."),
    ],
    [SetQuery(group="g", query="When are invoices sent?", relevant=["3"])],
)


def times(p50):
    return Times(count=4, p50=p50, p95=2 * p50)


@pytest.fixture
def results():
    small = {"Prism": 20, "Prism, deep": 100, "[b]<quick>": 10, "slow": 40, "reranked": 400}
    rows = {name: Tally([1, 0], [0.5, 0], [p50, p50]) for name, p50 in small.items()}
    return Results(
        recipe="",
        machine="a laptop",
        busy_share=0.9,
        versions={"Prism": "1"},
        own_rows=["Prism", "Prism, deep", IN_CHECKOUT],
        reranking_rows=["Prism, deep", "reranked"],
        small_name="tiny",
        large_records=9,
        asked=[
            Asked(set_name="tiny", is_small=True, rows=rows),
            Asked(set_name="tiny", is_small=False, rows={"Prism": Tally([1, 1], [1, 1], [5, 5])}),
        ],
        searches={IN_CHECKOUT: times(30), "slow": times(90), "[b]<quick>": times(40)},
    )


class Failing(System):
    """A peer that fails as soon as it is opened."""

    name, version = "failing", "1"

    def __init__(self, error):
        self.error = error

    def load(self, project):
        pass

    @contextmanager
    def open(self, project, options):
        raise self.error
        yield


def test_filler_starts_with_the_sets_and_never_repeats_itself():
    records = filler.records([TINY], 300)
    assert [record.id for record in records[:3]] == ["tiny/g/1", "tiny/g/2", "tiny/g/3"]
    assert records[1].supersedes == ["tiny/g/1"]
    assert len({" ".join(record.text.lower().split()) for record in records}) == 300
    assert len({record.id for record in records}) == 300
    assert filler.records([TINY], 50) == records[:50]


def test_the_notes_to_write_are_in_no_project_yet():
    plan = Plan([TINY])
    large = plan.large_project(40)
    notes = {note.text for note in plan.notes(5, beside=[large])}
    assert len(notes) == 5
    assert not notes & {record.text for record in large.records}


def test_a_ratio_is_against_the_fastest_peer_of_the_same_kind(results):
    assert [(each.against, each.value) for each in ratios(results)] == [
        ("[b]<quick>", 0.75),
        ("reranked", 0.25),
    ]


def test_the_report_shows_what_was_measured_and_what_was_missed(results):
    console = Console(width=140, record=True)
    console.print(*report(results))
    text = console.export_text()
    lines = [line.replace("│", " ").split() for line in text.splitlines()]
    assert ["[b]<quick>", "0.500", "0.250", "10.0", "/", "10.0", "ms"] in lines
    assert "0.33, missed" in text
    assert "0.5, missed" not in text
    assert "90% busy" in text


def test_the_manuals_tables_are_replaced_and_its_words_stay(results):
    page = "Before.\n\n<!-- table: quality -->\n| old |\n|---|\n| 1 |\n\nAfter.\n\n| other |\n"
    # Only Prism was asked all of the set's queries.
    assert with_tables(page, results) == (
        "Before.\n\n<!-- table: quality -->\n| R@10 / MRR | `tiny` |\n|---|---|\n"
        "| Prism | 0.750 / 0.625 |\n\nAfter.\n\n| other |\n"
    )
    with pytest.raises(SystemExit, match="no figures for the table quality"):
        with_tables(page, results.model_copy(update={"asked": []}))


def test_the_charts_bars_are_in_proportion(results):
    svg = ElementTree.fromstring(chart(results))
    assert "[b]<quick>" in svg.itertext()
    own = [float(mark.get("width")) for mark in svg if mark.get("class") == "own"]
    assert own == [110, 11, 110, 55]


def test_a_process_that_passes_the_cap_is_ended():
    def run_greedy():
        greedy = "import time; held = b'x' * 80_000_000; time.sleep(60)"
        with (
            memory_cap(50_000_000) as watch,
            subprocess.Popen([sys.executable, "-c", greedy]) as child,
        ):
            watch(child.pid)

    with pytest.raises(OverCapError, match="50 MB"):
        run_greedy()


def test_a_run_goes_on_after_a_failure_and_without_a_peer_that_passes_its_cap(server, tmp_path):
    out, peer = tmp_path / "figures.json", Failing(SystemExit("lost"))
    prism = Prism(Server(server.env), context=True)
    rows = [
        Row("Prism", prism),
        Row(IN_CHECKOUT, prism, {"in_checkout": True}, [Part.WRITE]),
        Row("peer", peer, parts=[Part.QUALITY]),
    ]

    def run(**amounts):
        run = Run(Plan([TINY]), rows, Amounts(large=5, writes=2, **amounts), out)
        run.measure([Part.QUALITY, Part.WRITE])
        return run.results

    with pytest.raises(SystemExit, match="lost"):
        run()
    saved = Results.read(out)
    assert {name: (each.count, each.found) for name, each in saved.writes.items()} == {
        "Prism": (2, 1),
        IN_CHECKOUT: (2, 1),
    }
    assert saved.asked == []

    peer.error = OverCapError("Too much.")
    results = run()
    assert results.writes == saved.writes
    assert {name: tally.firsts for name, tally in results.small.items()} == {"Prism": 1, "BM25": 1}
    assert results.left_out[0] == "peer is left out of quality 1, tiny. Too much."
    assert Results.read(out) == results

    with pytest.raises(SystemExit, match="other code, data or options"):
        run(searches=3)
