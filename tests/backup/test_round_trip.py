"""Export, rebuild and export again give the same bytes."""

import re
import shutil
from pathlib import Path
from tempfile import mkdtemp

import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from backup.export import notation
from memory.models import Record
from prism_host.local.home import project_root
from projects.services import create_project
from tests.backup.support import another_prism, files_in
from tests.fixtures import OPERATOR
from tests.memory.test_anchors import finding
from tests.migration.support import SAMPLES, Imports
from tests.trigraph.graph import FEBRUARY, JANUARY, Graph
from trigraph.models import State

AWKWARD = [
    *("---", "\n---\n", "...", "\n", "\r\n", "\r", "  ", "\t", "key: value", "- item", "# no"),
    *("null", "true", "1e3", "007", "2026-01-01", "&a *a !!str", "{[", '"', "'", "\\", "[[link]]"),
    *("🦀", "é", "e\u0301", "\x85", "\u2028", "\ufeff", "\x1b", "CON", "a/b", "..", "Plan", "plan"),
]
STORABLE = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
words = st.lists(st.sampled_from(AWKWARD) | st.text(STORABLE, max_size=3), max_size=6).map("".join)
texts = words.filter(str.strip)
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(json_values)
@example({"k" * 2000: 10**4299})
def test_any_value_reads_back_as_it_was_written(value):
    text = "".join(notation.lines_of({"value": value}))
    assert notation.parse(text) == {"value": value}
    assert yaml.safe_load(text).keys() == {"value"}


def assert_round_trip(archive, root, fill):
    def stored():
        return list(Record.objects.values()), list(State.objects.order_by("id").values())

    with another_prism():
        fill()
        archive.export(root / "first")
        before = stored()
    with another_prism():
        rebuilt = archive.rebuild_from(root / "first")
        archive.export(root / "second")
        assert stored() == before
    assert rebuilt["conflicts"] == rebuilt["warnings"] == rebuilt["faults"] == []
    assert files_in(root / "second") == files_in(root / "first")
    return files_in(root / "first")


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=4,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.tuples(words, texts, words), min_size=4, max_size=12))
@example([(each, f"{each}x{each}", each) for each in AWKWARD])
def test_awkward_content_survives(call, archive, tmp_path, entries):
    def fill():
        graph = Graph(call, create_project(OPERATOR, name="CON").pid)
        records = [{"title": title, "text": text, "tags": [tag]} for title, text, tag in entries]
        graph("prism_remember_many", records=records)
        graph.entity("CON", notes=[text for _, text, _ in entries])
        graph.entity("a/b")
        call("prism_capture", text=entries[0][1], session_context={entries[0][0]: entries[0][2]})

    paths = assert_round_trip(archive, Path(mkdtemp(dir=tmp_path)).resolve(), fill)
    assert len({path.lower() for path in paths}) == len(paths)
    assert all(re.fullmatch(r"[\w./-]{1,150}", path, re.ASCII) for path in paths)
    assert not any(re.search(r"(^|/)con(\.|/|$)", path, re.IGNORECASE) for path in paths)


def test_every_kind_of_row_survives(call, archive, tmp_path):
    samples = Path(shutil.copytree(SAMPLES, mkdtemp(dir=project_root()), dirs_exist_ok=True))

    def fill():
        graph = Graph(call, call("prism_demo")["pid"])
        Imports(call, graph.pid).migrate(samples / "tidewatch")
        doubted = [finding({"id": graph.note("MAX_RETRIES is 5")})]
        graph("prism_anchors", action="report", findings=doubted)
        graph("prism_briefing", identity="Ada")
        graph("prism_record", action="forget", id=graph.note("A regret."))
        one, other = graph.note("Lunch is at noon."), graph.note("Lunch is soup.")
        graph("prism_review_pairs", action="both_hold", id=one, by=other)
        graph("prism_record", action="pin", id=one)
        kept, merged = graph.entity("db", at=JANUARY, port=1), graph.entity("db2", at=FEBRUARY)
        graph("prism_merge", keep_uuid=kept, merge_uuid=merged)
        graph("prism_retract", assertion_id=graph.fact(kept, "port", 2)["assertion_id"])
        first, second, _ = (item["id"] for item in call("prism_inbox")["items"])
        call("prism_triage", action="to_personal", inbox_id=first)
        call("prism_triage", action="discard", inbox_id=second)
        metadata = {"doc_type": "memory", "slug": "tides", "agent": "pilot"}
        graph("inject_to_rag", content="Mind the tide.", metadata=metadata)

    everything = b"".join(assert_round_trip(archive, tmp_path.resolve(), fill).values()).decode()
    assert "MAX_RETRIES is now 8" in everything
    tables = "merges wips fact_candidates tombstones import_items documents verdicts pins"
    for listed in tables.split():
        assert f"\n{listed}:\n" in everything
