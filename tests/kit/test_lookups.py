from collections import Counter
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from kit.models import Lookup
from prism_host.protocol.headers import Origin
from tests.fixtures import AGENT, OPERATOR, READER
from tests.kit.documents import CSV_SPEC, ids


def test_load_context_keeps_the_newest_within_both_limits(documents):
    lessons = [documents.approved(f"Lesson {n}.", "memory", f"lesson-{n}") for n in range(7)]
    documents.approved()

    usual, tight = documents.load(), documents.load(total_limit=3)

    assert ids(usual["documents"])[:5] == lessons[::-1][:5]
    assert (len(usual["documents"]), usual["omitted"]) == (6, 2)
    assert Counter(each["doc_type"] for each in tight["documents"]) == {"memory": 2, "spec": 1}
    assert [each["text"] for each in documents.load(doc_types=["spec"])["documents"]] == [CSV_SPEC]


def test_long_documents_share_the_budget_and_say_that_they_were_cut(documents):
    for slug in ("one", "two"):
        documents.approved(f"{slug} " * 1000, "adr", slug)

    loaded = documents.load(max_chars=2000)["documents"]

    assert 1900 < sum(len(each["text"]) for each in loaded) <= 2000
    assert all(each["truncated"] for each in loaded)


def test_the_threshold_is_a_share_of_the_best_score(documents, call, pid):
    spec = documents.approved()
    stack = documents.approved("Nightly jobs run on Celery.", "stack", "jobs")
    everything = {"context_loader": {"score_threshold": 0}}

    found = call("query_rag", pid=pid, query="order export", settings=everything)["documents"]

    assert ids(found) == [spec, stack]
    assert found[0]["score"] == 1
    assert documents.query() == [spec]
    assert documents.query("nightly order export", doc_type="stack") == [stack]


def test_better_matches_that_are_no_documents_crowd_none_out(documents, call, pid):
    spec = documents.approved()
    notes = [{"text": f"order export {n}"} for n in range(60)]
    call("prism_remember_many", pid=pid, records=notes)

    assert documents.query() == [spec]


def test_each_caller_has_its_own_session(documents, call, pid, other_pid):
    spec = documents.approved()
    ada, bo = (call.by(replace(AGENT, origin=Origin(identity=name))) for name in ("Ada", "Bo"))
    ada("load_context", pid=pid)
    ada("query_rag", pid=pid, query="order export", doc_type="spec")

    state = ada("get_session_state", pid=pid)

    assert ids(state["loaded"]) == [spec]
    assert [(each["query"], each["found"]) for each in state["queries"]] == [("order export", 1)]
    for other in (
        bo("get_session_state", pid=pid),
        call.by(READER)("get_session_state", pid=pid),
        ada("get_session_state", pid=other_pid),
    ):
        assert other["loaded"] == other["queries"] == []


def test_a_session_ends_after_some_hours(documents, call, pid):
    documents.query("yesterday")
    Lookup.objects.update(created_at=timezone.now() - timedelta(days=1))

    assert call("get_session_state", pid=pid)["queries"] == []
    documents.query("today")
    assert [each.query for each in Lookup.objects.all()] == ["today"]


def test_forgetting_a_document_erases_the_queries_that_found_it(documents, call):
    spec = documents.approved()
    documents.query()

    call.by(OPERATOR)("prism_record", action="forget", id=spec)

    assert not Lookup.objects.exists()


def test_without_a_pid_a_call_goes_to_the_project_last_loaded(call, pid, other_pid):
    assert call.refused("query_rag", query="export").code == "pid_required"

    call("load_context", pid=other_pid)

    assert call("query_rag", query="export")["pid"] == other_pid


def test_a_tied_token_reaches_no_other_projects_documents(documents, call, pid, other_pid):
    draft = documents.inject()["id"]
    outsider = call.by(replace(OPERATOR, tied_to=other_pid))

    assert outsider.refused("load_context", pid=pid).status == 404
    assert outsider.refused("prism_review_drafts", action="approve", id=draft).status == 404
    assert outsider("prism_review_drafts")["items"] == []
