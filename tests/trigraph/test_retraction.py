import pytest

from tests.fixtures import OPERATOR
from tests.trigraph.graph import APRIL, FEBRUARY, JANUARY, MARCH


@pytest.fixture
def api(graph):
    return graph.entity("api", at=JANUARY, port=80, host="a")


def retract_change(graph, stated):
    return graph("prism_retract", assertion_id=stated["assertion_id"], whole_change=True)


def rekey(graph, old, new):
    return graph.by(OPERATOR).promote(graph.fact(old, "key", new)["candidate_id"])


def test_a_change_goes_with_every_fact_that_made_it(graph, api):
    graph.fact(api, "port", 81, at=FEBRUARY)
    retract_change(graph, graph.fact(api, "host", "b", at=FEBRUARY))

    assert [each["props"] for each in graph.history(api)["timeline"]] == [{"port": 80, "host": "a"}]


def test_a_repeat_goes_too_and_what_else_it_said_stays(graph, api):
    wrong = graph.fact(api, "port", 81, at=FEBRUARY)
    note = graph.note("We changed hosts.")
    props = {"port": 81, "host": "b"}
    graph("prism_transition", subject_uuid=api, props=props, valid_from=MARCH, cause_memory_id=note)

    retract_change(graph, wrong)

    state = graph.history(api)["timeline"][-1]
    assert (state["props"], state["cause_memory_id"]) == ({"port": 80, "host": "b"}, note)
    assert graph.props(api, as_of=FEBRUARY) == {"port": 80, "host": "a"}


def test_a_later_return_to_the_value_is_another_change(graph, api):
    wrong = graph.fact(api, "port", 81, at=FEBRUARY)
    graph.fact(api, "port", 82, at=MARCH)
    graph.fact(api, "port", 81, at=APRIL)

    retract_change(graph, wrong)

    assert graph.values(api, "port") == [80, 82, 81]
    again = graph.refused("prism_retract", assertion_id=wrong["assertion_id"], whole_change=True)
    assert again.code == "no_such_change"


def test_retracting_one_assertion_names_another_that_keeps_its_value(graph, api):
    first, second = (graph.fact(api, "port", 81, at=at)["assertion_id"] for at in (FEBRUARY, MARCH))

    (warning,) = graph("prism_retract", assertion_id=first)["warnings"]

    assert second in warning
    assert graph("prism_retract", assertion_id=second)["warnings"] == []


def test_a_retracted_change_of_key_keeps_what_was_said_since(graph, api):
    changed = rekey(graph, "api", "atlas")
    graph.fact("atlas", "name", "Gateway")
    graph.alias("the door", "atlas")
    graph.link(graph.entity("web"), "DEPENDS_ON", "atlas")
    graph("prism_wip", entity_uuid="atlas", props={"port": 81})
    retraction = {"assertion_id": changed["assertion_id"]}

    assert graph.refused("prism_retract", **retraction).status == 403
    assert graph.by(OPERATOR)("prism_retract", **retraction)["entity_uuid"] == api

    now = graph.history("the door")
    assert (now["uuid"], now["immutable_props"], now["name"]) == (api, {"key": "api"}, "Gateway")
    assert [each["event_type"] for each in now["timeline"]] == ["created", "renamed"]
    assert (now["wip"]["props"]["port"], now["references"][0]["source"]) == (81, "web")
    assert graph.refused("prism_history", entity_uuid="atlas").status == 404
    assert rekey(graph, "api", "atlas")["entity_uuid"] == changed["entity_uuid"]


def test_the_first_of_two_changes_of_key_can_be_retracted(graph, api):
    first = rekey(graph, "api", "atlas")
    rekey(graph, "atlas", "borealis")

    retract_change(graph.by(OPERATOR), first)

    now = graph.history("api")
    assert (now["immutable_props"], len(now["timeline"])) == ({"key": "borealis"}, 2)
