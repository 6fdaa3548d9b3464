"""A button commits what its page showed, or nothing."""

import re

import pytest

from tests.kit.documents import PARQUET_SPEC, Documents
from tests.trigraph.graph import FEBRUARY, JANUARY, MARCH, Graph

CHANGED = "has changed since the page was loaded"


@pytest.fixture
def graph(call, pid):
    return Graph(call, pid)


@pytest.fixture
def page(graph):
    return f"trigraph/entity/{graph.entity('api', at=JANUARY, port=80)}/change/"


def button(visitor, page, action):
    """What the first such button would post, as the page is now."""
    forms = visitor.get(page).text.split("<form")
    form = next(each for each in forms if f'name="action" value="{action}"' in each)
    return dict(re.findall(r'name="(target|seen)" value="([^"]*)"', form), action=action)


def test_retract_withdraws_all_that_the_change_shows(visitor, graph, page):
    graph.fact("api", "port", 81, at=FEBRUARY)
    graph.fact("api", "host", "b", at=FEBRUARY)
    graph.fact("api", "port", 81, at=MARCH)
    retract = button(visitor, page, "retract")

    assert visitor.post(page, **retract) == ["Retracted."]
    assert graph.props("api") == {"port": 80}
    assert CHANGED in visitor.post(page, **retract)[0]


def test_retracting_a_change_of_key_leads_to_the_former_entity(visitor, graph, page):
    candidate = graph.fact("api", "key", "atlas")["candidate_id"]
    visitor.post("trigraph/factcandidate/", decision=f"promote:{candidate}")
    page = f"trigraph/entity/{graph.history('atlas')['uuid']}/change/"

    assert visitor.post(page, **button(visitor, page, "retract")) == ["Retracted."]
    assert graph.history("api")["immutable_props"] == {"key": "api"}


@pytest.mark.parametrize("action", ["seal", "abandon"])
def test_work_in_progress_that_grew_is_left_open(visitor, graph, page, action):
    graph("prism_wip", entity_uuid="api", props={"port": 81})
    stale = button(visitor, page, action)
    graph("prism_wip", entity_uuid="api", props={"auth": "none"})

    assert CHANGED in visitor.post(page, **stale)[0]
    assert graph.history("api")["wip"]["props"] == {"port": 81, "auth": "none"}

    visitor.post(page, **button(visitor, page, action))
    assert graph.history("api")["wip"] is None


@pytest.mark.parametrize("action", ["retire", "forget"])
def test_a_record_that_was_revised_meanwhile_stays(visitor, graph, action):
    note = graph.note("A typo.")
    page = f"memory/record/{note}/change/"
    stale = button(visitor, page, action)
    graph("prism_record", action="revise", id=note, text="The whole runbook.")

    assert CHANGED in visitor.post(page, **stale)[0]
    assert graph("prism_record", action="list")["total"] == 1


def test_a_draft_does_not_displace_a_later_version(visitor, call, pid):
    documents = Documents(call, pid)
    earlier = documents.inject()["id"]
    later = documents.approved(PARQUET_SPEC)

    (said,) = visitor.post("memory/document/", decision=f"approve:{earlier}")

    assert "older than v2, which is in force" in said
    assert "It cannot be approved" in visitor.get("memory/document/").text
    assert documents.status(later) == "active"


def test_retiring_the_active_version_says_that_none_is_left(visitor, call, pid):
    page = f"memory/record/{Documents(call, pid).approved()}/change/"

    done, warning = visitor.post(page, **button(visitor, page, "retire"))

    assert (done, warning[:28]) == ("Retired SPEC-1.", "No version is left in force ")
