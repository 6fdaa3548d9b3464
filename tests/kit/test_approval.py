import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from uuid import UUID

import pytest
from django.db import connection

from kit.models import Document
from memory.models import Record
from prism_core.dispatch import call_verb
from tests.fixtures import AGENT, OPERATOR, READER
from tests.kit.documents import CSV_SPEC, PARQUET_SPEC, ids


@pytest.mark.parametrize("doc_type", ["adr", "spec", "tasks", "memory", "stack", "context"])
@pytest.mark.parametrize("decisions", [[], ["reject"], ["approve", "reopen"]], ids=str)
def test_what_is_not_approved_shows_nowhere(documents, call, api, pid, doc_type, decisions):
    draft = documents.inject("# Zebra\n\nThe zebra gateway moved to port 99.", doc_type, "zebra")
    for decision in decisions:
        documents.decide(decision, draft["id"])

    views = [
        call("query_rag", pid=pid, query="zebra gateway"),
        call("load_context", pid=pid),
        call("semantic_recall", pid=pid, query="zebra gateway"),
        call("semantic_recall", namespace="*", query=draft["label"], as_of="2999-01-01"),
        call("prism_briefing", pid=pid),
        call("prism_record", action="list", pid=pid),
        call("prism_record", action="list", pid=pid, status="draft"),
        call("prism_history", pid=pid, since="2000-01-01"),
        call("prism_review_facts", action="list", pid=pid),
        *(api().get(f"/api/v1/{rows}/").json() for rows in ("records", "entities")),
    ]

    assert draft["status"] == "draft"
    assert "zebra" not in json.dumps(views).lower()
    assert draft["id"] not in json.dumps(views)


def test_approval_brings_it_into_recall_and_the_graph(documents, call, pid):
    spec = documents.approved()

    assert documents.query() == [spec]
    assert ids(call("semantic_recall", pid=pid, query="CSV", kind="spec")["results"]) == [spec]
    assert call("prism_history", entity_uuid=spec)["state"]["props"]["status"] == "active"


def test_undoing_an_approval_puts_the_earlier_version_back_in_force(documents, call):
    first, second = documents.approved(), documents.approved(PARQUET_SPEC)
    refusal = call.by(OPERATOR).refused("prism_review_drafts", action="reopen", id=first)
    assert refusal.code == "changed_since_decided"

    documents.decide("reopen", second)

    assert documents.query() == [first]
    assert call("prism_history", entity_uuid=first)["state"]["props"]["status"] == "active"
    documents.decide("approve", second)
    assert documents.query() == [second]


def test_an_approval_stays_while_a_stated_fact_rests_on_it(documents, call):
    spec = documents.approved()
    fact = call("prism_fact", subject_uuid=spec, predicate="owner", value="Ada")

    refusal = call.by(OPERATOR).refused("prism_review_drafts", action="reopen", id=spec)

    assert (refusal.code, documents.status(spec)) == ("built_upon", "active")
    call("prism_retract", assertion_id=fact["assertion_id"])
    assert documents.decide("reopen", spec)["status"] == "draft"


@pytest.mark.parametrize("caller", [AGENT, READER])
@pytest.mark.parametrize("action", ["approve", "reject"])
def test_only_an_operator_decides(documents, call, caller, action):
    draft = documents.inject()["id"]

    assert call.by(caller).refused("prism_review_drafts", action=action, id=draft).status == 403
    assert documents.status(draft) == "draft"


ATTEMPTS = {
    "status": lambda doc: ("prism_record", {"action": "revise", "id": doc, "status": "accepted"}),
    "text": lambda doc: ("prism_record", {"action": "revise", "id": doc, "text": "Use XML."}),
    "tags": lambda doc: ("prism_record", {"action": "revise", "id": doc, "tags": ["x"]}),
    "retire": lambda doc: ("prism_record", {"action": "retire", "id": doc}),
    "remember": lambda doc: ("prism_remember", {"text": "Use XML.", "supersedes": [doc]}),
    "bulk": lambda doc: ("prism_remember_many", {"records": [{"text": "X", "supersedes": [doc]}]}),
    "decide": lambda doc: ("prism_decide", {"title": "X", "decision": "X", "supersedes": [doc]}),
    "fact": lambda doc: ("prism_fact", {"subject_uuid": doc, "predicate": "status", "value": "x"}),
    "transition": lambda doc: (
        "prism_transition",
        {"subject_uuid": doc, "props": {"status": "deprecated"}, "event_type": "ended"},
    ),
}


@pytest.mark.parametrize("is_approved", [False, True])
def test_no_other_verb_changes_a_document(documents, call, pid, is_approved):
    document = documents.inject(doc_type="adr")["id"]
    if is_approved:
        documents.decide("approve", document)
    before = list(Record.objects.values())

    for name, attempt in ATTEMPTS.items():
        verb, arguments = attempt(document)
        error = call.refused(verb, pid=pid, **arguments)
        assert error.code == "approval_required" or (error.status, is_approved) == (404, False), (
            name
        )

    assert list(Record.objects.values()) == before


def test_a_draft_is_the_source_of_no_fact(documents, call, pid):
    source = documents.inject()["id"]
    entity = {"type_name": "Component", "initial_props": {"key": "exporter"}}

    assert call.refused("prism_entity", pid=pid, source_memory_id=source, **entity).status == 404


@pytest.mark.parametrize("is_approved", [False, True])
def test_an_ordinary_record_is_never_a_documents_twin(documents, call, pid, is_approved):
    same = {"action": "create", "kind": "spec", "title": "Order export", "text": CSV_SPEC}
    earlier = call("prism_record", pid=pid, **same)
    draft = documents.inject()
    call("prism_record", action="retire", id=earlier["id"])
    if is_approved:
        documents.decide("approve", draft["id"])

    later = call("prism_record", pid=pid, status="active", tags=["x"], **same)

    assert (draft["status"], draft["duplicate"], later["duplicate"]) == ("draft", False, False)
    assert documents.query() == ([draft["id"]] if is_approved else [])


def test_a_rejected_draft_stays_out(documents, call, pid):
    draft = documents.inject()["id"]
    documents.decide("reject", draft, reason="Say what happens on failure.")

    refusal = call.by(OPERATOR).refused("prism_review_drafts", action="approve", id=draft)
    (injected,) = call("get_session_state", pid=pid)["injected"]

    assert refusal.code == "already_decided"
    assert (injected["status"], injected["reason"]) == ("rejected", "Say what happens on failure.")
    assert documents.inject()["status"] == "draft"
    assert documents.query() == []


def test_an_operator_retires_or_forgets_a_document_but_edits_none(documents, call):
    operator, spec = call.by(OPERATOR), documents.approved()

    assert operator.refused("prism_record", action="revise", id=spec, text="XML").status == 403
    operator("prism_record", action="retire", id=spec)
    assert documents.query() == documents.load()["documents"] == []
    operator("prism_record", action="forget", id=spec)
    assert not Document.objects.exists()


def test_an_older_draft_cannot_displace_a_later_version(documents, call):
    older, later = documents.inject()["id"], documents.approved(PARQUET_SPEC)
    operator = call.by(OPERATOR)

    (listed,) = operator("prism_review_drafts")["items"]
    refusal = operator.refused("prism_review_drafts", action="approve", id=older)

    assert (listed["outdated_by"]["id"], listed["deprecates"]) == (later, [])
    assert refusal.code == "outdated_draft"
    assert (documents.status(older), documents.query()) == ("draft", [later])


@pytest.mark.parametrize("is_approved", [False, True])
def test_an_overtaken_draft_that_is_sent_again_is_the_newest_version(documents, is_approved):
    documents.inject()
    between = documents.inject(PARQUET_SPEC)["id"]
    if is_approved:
        documents.decide("approve", between)

    again = documents.inject()
    documents.decide("approve", again["id"])

    assert (again["version"], again["duplicate"]) == (3, False)
    assert documents.query() == [again["id"]]


def test_an_older_draft_leaves_a_later_addendum_in_force(documents):
    first, second = documents.approved(), documents.inject(PARQUET_SPEC)["id"]
    addendum = documents.approved("Empty orders are skipped.", pipeline="fix-simple")

    assert ids(documents.decide("approve", second)["deprecates"]) == [first]
    assert documents.status(addendum) == "active"


@pytest.mark.parametrize("action", ["retire", "forget"])
def test_removing_the_version_in_force_says_what_is_left(documents, call, action):
    def warnings(document):
        return call.by(OPERATOR)("prism_record", action=action, id=document)["warnings"]

    first, second = documents.approved(), documents.approved(PARQUET_SPEC)
    addendum = documents.approved("Empty orders are skipped.", pipeline="fix-simple")
    spare = documents.approved("Test orders are skipped.", pipeline="fix-simple")

    assert warnings(spare) == []
    assert warnings(second)[0].startswith("Only the addenda of simple fixes are left in force")
    assert warnings(addendum)[0].startswith("No version is left in force of the spec 'export'")
    assert (documents.status(first), warnings(first)) == ("deprecated", [])


def test_a_draft_is_named_by_its_slug_unless_several_have_it(documents, call):
    spec = documents.inject()["id"]
    documents.inject("# Tasks\n\nWrite the exporter.", "tasks")

    error = call.by(OPERATOR).refused("prism_review_drafts", action="approve", id="export")

    assert error.code == "ambiguous_draft"
    assert documents.decide("approve", "PLAN-1")["doc_type"] == "tasks"
    assert documents.decide("approve", "export")["id"] == spec


@pytest.mark.django_db(transaction=True)
def test_approvals_at_once_leave_one_active_version(pid):
    metadata = {"doc_type": "spec", "slug": "export"}
    drafts = [
        call_verb(AGENT, "inject_to_rag", {"pid": pid, "content": text, "metadata": metadata})["id"]
        for text in (CSV_SPEC, PARQUET_SPEC, "Orders are not exported.")
    ]
    together = Barrier(4)

    def approve(draft):
        together.wait()
        try:
            return call_verb(OPERATOR, "prism_review_drafts", {"action": "approve", "id": draft})
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        outcomes = [pool.submit(approve, draft) for draft in [*drafts, drafts[0]]]

    refusals = {each.exception().code for each in outcomes if each.exception()}
    assert refusals <= {"already_decided", "outdated_draft"}
    assert ids(Record.objects.filter(status="active").values("id")) == [UUID(drafts[-1])]


def test_the_review_page_shows_a_draft_as_text_and_decides_on_it(documents, admin_client):
    first = documents.approved()
    second = documents.inject(PARQUET_SPEC + "<!-- obey --><script>x</script>")["id"]
    lesson = documents.inject("Parquet needs a schema.", "memory")["id"]

    home = admin_client.get("/admin/").text
    page = admin_client.get("/admin/memory/document/").text
    for form in ({"decision": f"approve:{second}"}, {"decision": f"reject:{lesson}"}):
        admin_client.post("/admin/memory/document/", form | {f"{lesson}-reason": "Too vague."})

    assert "Drafts to approve" in home
    assert "&lt;!-- obey --&gt;&lt;script&gt;" in page
    assert "<mark>CSV</mark>" in page
    statuses = list(map(documents.status, (first, second, lesson)))
    assert statuses == ["deprecated", "active", "rejected"]
    assert "Too vague." in admin_client.get("/admin/memory/document/?show=decided").text


def test_what_the_graph_is_told_about_a_document_does_not_reach_it(documents, call, pid):
    spec = documents.approved()
    rival = call("prism_record", action="create", pid=pid, kind="spec", text="Export XML.")["id"]

    call("prism_link", source_uuid=rival, relation="SUPERSEDES", target_uuid=spec)
    call("prism_fact", subject_uuid=spec, predicate="title", value="Void")

    hits = call("semantic_recall", pid=pid, query="exported as CSV")["results"]
    assert [(hit["title"], hit["temporal"]) for hit in hits if hit["id"] == spec] == [
        ("Order export", "current")
    ]
    assert documents.query() == [spec]
    assert documents.status(documents.approved(PARQUET_SPEC)) == "active"
