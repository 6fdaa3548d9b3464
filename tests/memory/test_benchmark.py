import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.measures import Tally
from benchmarks.sets import read_sets
from prism_host.protocol.errors import InvalidError

RECORDS = [
    {"id": 1, "group": "g", "text": "Sessions live in memcached."},
    {"id": 2, "group": "g", "text": "Signed cookies only.", "supersedes": [1]},
]
QUERIES = [{"query": "memcached", "group": "g", "relevant": [2]}]


@pytest.fixture
def folder(tmp_path):
    for name, lines in {"records": RECORDS, "queries": QUERIES}.items():
        text = "\ufeff" + "\r\n\r\n".join(map(json.dumps, lines))
        (tmp_path / f"tiny.{name}.jsonl").write_bytes(text.encode())
    return tmp_path


def test_the_command_measures_a_running_server_beside_bm25(server, folder):
    run = subprocess.run(
        [sys.executable, "-m", "benchmarks", folder],
        cwd=Path(__file__).parents[2],
        env=server.env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stderr
    rows = [
        line.replace("│", " ").replace("|", " ").split()[:3] for line in run.stdout.splitlines()
    ]
    assert ["BM25", "0.000", "0.000"] in rows
    assert ["Prism", "1.000", "1.000"] in rows


def test_a_bad_line_is_named(folder):
    (folder / "tiny.queries.jsonl").write_text('\n{"query": "x", "group": "g"}')
    with pytest.raises(InvalidError, match="line 2: relevant"):
        read_sets(folder)


def test_recall_is_a_share_and_mrr_goes_by_the_first_right_hit():
    tally = Tally()
    tally.ask(lambda _: ["x", "a"], "query", ["a", "b"])
    tally.ask(lambda _: ["x"], "query", ["a"])
    assert (tally.recall, tally.mrr, tally.firsts) == (0.25, 0.25, 0)
