import json
from itertools import pairwise

import pytest

from memory.models import Passage, Record
from prism_host.protocol.errors import PrismError, TooLargeError
from tests.kit.documents import CSV_SPEC, PARQUET_SPEC


@pytest.mark.parametrize("pipeline", ["improvement", "fix-structural", "feature", None])
def test_a_new_version_deprecates_the_old_once_it_is_approved(documents, call, pid, pipeline):
    first = documents.approved()
    second = documents.inject(PARQUET_SPEC, pipeline=pipeline)
    assert (second["version"], documents.query()) == (2, [first])

    documents.decide("approve", second["id"])

    recalled = call("semantic_recall", pid=pid, query="orders exported as CSV")["results"]
    marks = [(hit["id"], hit["status"], hit["temporal"]) for hit in recalled]
    assert marks == [(second["id"], "active", "current"), (first, "deprecated", "historical")]
    assert documents.query("orders exported as CSV") == [second["id"]]


@pytest.mark.parametrize("pipeline", ["fix-simple", "hotfix"])
def test_a_simple_fix_deprecates_no_spec(documents, pipeline):
    settings = {"pipelines": {"hotfix": "fix-simple"}}
    both = [
        documents.approved(),
        documents.approved("Order export quotes commas.", pipeline=pipeline, settings=settings),
    ]
    assert list(map(documents.status, both)) == ["active", "active"]

    documents.approved(PARQUET_SPEC, pipeline="improvement")
    assert list(map(documents.status, both)) == ["deprecated", "deprecated"]


def test_only_versions_of_the_same_document_are_deprecated(documents, call, other_pid):
    elsewhere = type(documents)(call, other_pid)
    others = [
        elsewhere.approved(),
        documents.approved(slug="import"),
        documents.approved(doc_type="tasks"),
        documents.approved("Quote commas.", "memory", agent="devops"),
    ]

    documents.approved(PARQUET_SPEC, pipeline="improvement")
    documents.approved("Stream rows.", "memory", agent="backend-dev")

    assert set(map(documents.status, others)) == {"active"}


def test_an_improvement_that_replaces_nothing_names_the_specs_that_it_could(documents):
    documents.approved()

    (warning,) = documents.inject(PARQUET_SPEC, slug="v2", pipeline="improvement")["warnings"]

    assert warning.endswith("export.")


def test_the_same_words_again_make_no_second_draft(documents):
    first = documents.inject()
    assert documents.inject(CSV_SPEC.replace("\n", "\r\n"))["id"] == first["id"]

    documents.decide("approve", first["id"])
    again = documents.inject()
    assert (again["id"], again["duplicate"], again["status"]) == (first["id"], True, "active")


@pytest.mark.parametrize(
    ("doc_type", "limit"),
    {
        "adr": 5000,
        "spec": 1800,
        "tasks": 2000,
        "memory": 600,
        "stack": 3500,
        "context": 2500,
    }.items(),
)
def test_content_over_the_limit_is_refused_with_advice(documents, doc_type, limit):
    with pytest.raises(TooLargeError, match=f"{limit:,}.*Split it"):
        documents.inject("x" * (limit + 1), doc_type)

    assert not Record.objects.exists()
    assert documents.inject("x" * limit, doc_type)["status"] == "draft"


def test_a_spec_is_limited_by_section(documents):
    sections = [f"## GET /{name}\n\n{'word ' * 300}\n\n" for name in ("a", "b", "c")]

    assert documents.inject("".join(sections))["status"] == "draft"
    with pytest.raises(TooLargeError, match="The section 'GET /c'"):
        documents.inject("".join(sections) + "word " * 100)


@pytest.mark.parametrize(
    ("flow", "longest", "overlap"),
    [({}, 1000, 120), ({"chunk_size": 400, "overlap": 100}, 400, 100)],
)
def test_the_types_chunk_size_and_overlap_reach_the_index(documents, flow, longest, overlap):
    text = " ".join(f"Sentence number {n} is here." for n in range(100))
    documents.inject(text, "adr", settings={"ingestion": {"flows": {"adr": flow}}})

    spans = list(Passage.objects.filter(end__gt=0).order_by("start").values_list("start", "end"))

    assert (spans[0][0], spans[-1][1], len(spans) > 1) == (0, len(text), True)
    assert all(end - start <= longest for start, end in spans)
    assert all(overlap - 10 <= end - start <= overlap for (_, end), (start, _) in pairwise(spans))


def test_metadata_may_be_a_json_string_over_rest(api, pid):
    metadata = json.dumps({"doc_type": "SPEC", "slug": "Order_Export", "pipeline": ""})
    body = {"content": CSV_SPEC, "metadata": metadata}

    answer = api(pid=pid).post("/api/v1/verbs/inject_to_rag", body, "application/json").json()

    assert (answer["pid"], answer["doc_type"], answer["slug"]) == (pid, "spec", "order-export")


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"doc_type": "essay"}, "'adr', 'spec'"),
        ({"slug": "../"}, "slug"),
        ({"pipeline": "simple-fix"}, "fix-simple"),
        ({"status": "active"}, "no argument 'status'"),
        ({"content": " \n"}, "blank"),
    ],
)
def test_bad_input_is_refused_by_name(documents, given, said):
    with pytest.raises(PrismError, match=said) as caught:
        documents.inject(**given)

    assert caught.value.status == 400
