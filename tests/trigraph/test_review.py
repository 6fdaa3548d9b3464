from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from prism_core.dispatch import call_verb
from prism_host.protocol.errors import ConflictError
from tests.fixtures import AGENT, OPERATOR
from tests.trigraph.graph import JANUARY, NEW_URL, OLD_URL
from trigraph.models import Assertion
from trigraph.services import changes, extraction

MOVED = f"server1 moved to {NEW_URL}."


@pytest.fixture
def server1(graph):
    return graph.entity("server1", "Location", url=OLD_URL, port=80)


@pytest.fixture
def candidate(graph, server1):
    graph.note(f"A quiet week. {MOVED} Nobody noticed.")
    (candidate,) = graph.waiting()
    return candidate


def test_a_statement_of_change_waits_with_its_evidence(graph, candidate):
    assert (candidate["kind"], candidate["evidence"], candidate["tags"]) == ("fact", MOVED, [])
    assert (candidate["current_value"], candidate["value"]) == (OLD_URL, NEW_URL)
    assert graph.props("server1")["url"] == OLD_URL


def test_promoting_makes_the_fact_with_the_note_as_its_cause(graph, candidate):
    graph.promote(candidate["id"])

    last = graph.history("server1")["timeline"][-1]
    assert (last["props"]["url"], last["cause_memory_id"]) == (
        NEW_URL,
        candidate["source_memory_id"],
    )
    assert graph.waiting() == []


def test_an_edit_to_null_unsets_the_prop(graph, candidate):
    graph.promote(candidate["id"], value=None, predicate=None)

    assert graph.props("server1") == {"port": 80}


def test_a_promotion_takes_edits(graph, candidate):
    graph.promote(candidate["id"], predicate="mirror_url", value="https://mirror.example")

    assert graph.props("server1")["mirror_url"] == "https://mirror.example"
    assert graph.waiting() == []


def test_a_note_dated_before_the_entity_was_registered_still_changes_today(graph, server1):
    graph.note(f"server1 moved from {OLD_URL} to {NEW_URL}.", at=JANUARY)
    graph.promote(graph.waiting()[0]["id"])

    assert graph.props("server1")["url"] == NEW_URL


def test_a_number_stays_a_number(graph, server1):
    graph.note("server1's port changed from 80 to 8443.")

    assert graph.waiting()[0]["value"] == 8443


def test_a_name_stays_text(graph, server1):
    graph.note("We renamed server1 to false.")

    assert graph.waiting()[0]["value"] == "false"


def test_the_same_change_waits_once_and_a_rejected_one_does_not_return(graph, candidate):
    graph.note(f"We moved server1 to {NEW_URL} yesterday.")
    assert len(graph.waiting()) == 1

    graph("prism_review_facts", action="reject", candidate_id=candidate["id"])
    graph.note(f"server1 is now at {NEW_URL}.")
    assert graph.waiting() == []


def test_stating_the_fact_settles_its_candidate(graph, candidate):
    graph.fact("server1", "url", NEW_URL)

    assert graph.waiting() == []


def test_the_same_value_long_ago_settles_nothing(graph, candidate):
    graph.fact("server1", "url", NEW_URL, at=JANUARY)

    assert (graph.props("server1")["url"], graph.waiting()) == (OLD_URL, [candidate])


def test_questions_plans_and_code_propose_nothing(graph, server1):
    graph.note(f"Has server1 moved to {NEW_URL}? We will move server1 to {NEW_URL}.")
    graph.note(f"```\n{MOVED}\n```")

    assert graph.waiting() == []


def test_an_older_note_is_read_again_when_its_entity_appears(graph):
    graph.note("ledgerd, formerly known as moneybox, is slow.")
    graph.entity("ledgerd")

    assert [(each["kind"], each["surface_form"]) for each in graph.waiting()] == [
        ("alias", "moneybox")
    ]


def test_a_hit_says_that_a_candidate_contradicts_it(graph, candidate):
    old = graph.note(f"Point the probe at {OLD_URL}.")

    hits = {hit["id"]: hit for hit in graph.recall("probe")["results"]}
    assert (hits[old]["temporal"], candidate["id"] in hits[old]["notes"][0]) == ("current", True)
    (of_the_news,) = (note for hit in hits.values() if hit["id"] != old for note in hit["notes"])
    assert of_the_news.endswith(f"A confirmed fact says that it is {OLD_URL}.")


def test_a_change_of_key_needs_an_operator_who_makes_a_successor(graph, server1):
    graph.alias("the big box", server1)
    graph.link(graph.entity("api"), "RUNS_ON", server1)
    queued = graph.fact(server1, "key", "atlas")
    decision = {"candidate_id": queued["candidate_id"]}

    assert graph.waiting()[0]["tags"] == ["operator-decision"]
    assert "operator-decision" in str(graph("prism_start")["rules_reminders"])
    for action in ("promote", "reject"):
        assert graph.refused("prism_review_facts", action=action, **decision).status == 403

    successor = graph.by(OPERATOR).promote(**decision)["entity_uuid"]
    history = graph.history("the big box")
    assert (history["uuid"], history["immutable_props"]) == (successor, {"key": "atlas"})
    assert (successor != server1, history["state"]["event_type"]) == (True, "identity_changed")
    assert history["state"]["props"] == {"url": OLD_URL, "port": 80}
    assert graph("prism_impact", entity_uuid="atlas")["items"][0]["name"] == "api"


def test_an_agent_cannot_edit_its_way_to_a_change_of_key(graph, candidate):
    edited = {"candidate_id": candidate["id"], "edits": {"predicate": "key", "value": "atlas"}}

    assert graph.refused("prism_review_facts", action="promote", **edited).status == 403
    assert graph.waiting() == [candidate]


def test_a_pid_is_never_changed(graph):
    queued = graph.fact("harbor", "pid", "PID-OTHER")
    promotion = {"action": "promote", "candidate_id": queued["candidate_id"]}

    assert graph.by(OPERATOR).refused("prism_review_facts", **promotion).code == "identity_is_fixed"


@pytest.mark.django_db(transaction=True)
def test_reviewers_deciding_at_once_make_one_fact(graph, server1):
    call_verb(AGENT, "prism_remember", {"pid": graph.pid, "text": MOVED})
    promotion = {"action": "promote", "candidate_id": graph.waiting()[0]["id"]}

    def promote(_):
        try:
            return call_verb(AGENT, "prism_review_facts", promotion)["status"]
        except ConflictError as error:
            return error.code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(promote, range(4))) == ["already_decided"] * 3 + ["promoted"]
    assert Assertion.objects.filter(props__url=NEW_URL).count() == 1


def test_both_queues_are_read_over_rest(graph, candidate, api, other_pid):
    guess = graph.alias("primary", "server1", authority_tier=3)["candidate_id"]

    for queue, wanted in (("fact", candidate["id"]), ("alias", guess)):
        path = f"/api/v1/{queue}-candidates/?status=pending"
        assert [each["id"] for each in api().get(f"{path}&pid=harbor").json()["items"]] == [wanted]
        assert api(pid=other_pid).get(path).json()["total"] == 0


def test_a_long_record_is_read_before_the_project_is_locked(graph, monkeypatch):
    graph.entity("api", url="http://old.example")
    steps = []

    def noting(module, name):
        function = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: steps.append(name) or function(*given))

    noting(extraction, "find_changes")
    noting(changes, "lock")
    graph.note("Nothing happened here. " * 500 + "api moved to http://new.example.")

    assert (steps[0], steps.count("find_changes")) == ("find_changes", 1)
    assert [each["value"] for each in graph.waiting()] == ["http://new.example"]
