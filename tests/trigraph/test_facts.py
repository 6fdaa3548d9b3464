from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import pairwise, permutations
from uuid import uuid4

import pytest
from django.db import IntegrityError, connection

from prism_core.dispatch import call_verb
from tests.fixtures import AGENT
from tests.trigraph.graph import APRIL, FEBRUARY, JANUARY, MARCH
from trigraph.models import State


def test_a_fact_closes_one_state_and_opens_the_next(graph):
    api = graph.entity("api", port=80, owner="core")
    state = graph.fact("api", "port", 90)["state"]

    before, after = graph.history(api)["timeline"]
    assert state["props"] == {"port": 90, "owner": "core"}
    assert (before["valid_until"], after["uuid"]) == (after["valid_from"], state["uuid"])


@pytest.mark.parametrize("value", [8080, 1.5, False, "", "null", "007", "naïve 🚢", ["a", 1]])
def test_a_value_keeps_its_json_type(graph, value):
    graph.entity("api")
    stored = graph.fact("api", "setting", value)["state"]["props"]["setting"]

    assert (stored, type(stored)) == (value, type(value))


def test_null_unsets_a_prop_and_true_is_not_one(graph):
    graph.entity("api", flag=1)
    graph.fact("api", "flag", True)
    graph.fact("api", "flag", None)

    assert list(map(repr, graph.values("api", "flag"))) == ["1", "True", "None"]
    assert graph.props("api") == {}


def test_a_transition_names_its_event_and_its_cause(graph):
    graph.entity("server1", "Location", fqdn="a.example", tls_enabled=False)
    cause = graph.note("The certificate arrived.")
    props = {"fqdn": "b.example", "tls_enabled": True}
    moved = {"props": props, "event_type": "host_moved", "cause_memory_id": cause}
    graph("prism_transition", subject_uuid="server1", **moved)

    last = graph.history("server1")["timeline"][-1]
    assert {field: last[field] for field in moved} == moved


@pytest.mark.parametrize("event", ["rename+move", "rename,move", "rename_and_move", "a b", "a/b"])
def test_a_compound_event_is_refused(graph, event):
    graph.entity("api")
    error = graph.refused("prism_transition", subject_uuid="api", props={"a": 1}, event_type=event)

    assert error.code == "invalid_event_type"


def test_a_transition_cannot_change_the_key(graph):
    graph.entity("api")
    error = graph.refused("prism_transition", subject_uuid="api", props={"key": "gateway"})

    assert error.code == "immutable_prop"


def test_a_fact_that_changes_nothing_opens_no_state_but_still_counts(graph):
    graph.entity("api", at=JANUARY, port=80)
    graph.fact("api", "port", 80, at=MARCH)
    assert graph.values("api", "port") == [80]

    late = graph.fact("api", "port", 90, at=FEBRUARY)
    assert graph.values("api", "port") == [80, 90, 80]
    assert late["state"]["props"] == {"port": 90}
    assert "today it is still 80" in late["warnings"][0]


def test_facts_may_arrive_in_any_order_even_before_the_entity(graph):
    facts = [("port", 80, JANUARY), ("owner", "core", FEBRUARY), ("port", 90, MARCH)]
    for number, order in enumerate(permutations(facts)):
        entity = graph.entity(f"api{number}", at=APRIL, tier=1)
        for predicate, value, moment in order:
            graph.fact(entity, predicate, value, at=moment)

        assert [state["props"] for state in graph.history(entity)["timeline"]] == [
            {"port": 80},
            {"port": 80, "owner": "core"},
            {"port": 90, "owner": "core"},
            {"port": 90, "owner": "core", "tier": 1},
        ]
        assert graph.props(entity, "2024-12-31") is None


def test_at_one_instant_the_later_fact_wins(graph):
    graph.entity("api", at=JANUARY, port=80)
    graph.fact("api", "port", 90, at=MARCH)
    graph.fact("api", "port", 91, at="2025-03-01T01:00:00+01:00")

    assert graph.values("api", "port") == [80, 91]


def test_a_fact_about_the_future_does_not_hold_yet(graph):
    graph.entity("api", port=80)
    graph.fact("api", "port", 90, at="2999-01-01")

    assert (graph.props("api"), graph.props("api", "2999-06-01")) == ({"port": 80}, {"port": 90})


def test_retracting_heals_the_timeline(graph, call):
    graph.entity("api", at=JANUARY, port=80)
    before = graph.history("api")["timeline"]
    wrong = graph.fact("api", "port", 90, at=FEBRUARY)["assertion_id"]

    for _ in range(2):
        assert call("prism_retract", assertion_id=wrong)["state"]["props"] == {"port": 80}
    assert graph.history("api")["timeline"] == before
    assert call.refused("prism_retract", assertion_id=str(uuid4())).status == 404


def test_a_project_tells_what_changed_since(graph):
    graph.entity("api", at=JANUARY, port=80, owner="core")
    graph.fact("api", "port", 90, at=MARCH)

    (change,) = graph("prism_history", since=FEBRUARY, as_of=APRIL)["changes"]
    assert (change["name"], change["previous"], change["props"]) == (
        "api",
        {"port": 80},
        {"port": 90},
    )


def test_a_source_must_be_a_record_of_the_same_project(graph, call, other_pid):
    graph.entity("api")
    foreign = call("prism_remember", pid=other_pid, text="Elsewhere.")["id"]
    fact = {"subject_uuid": "api", "predicate": "port", "value": 1}

    assert graph.refused("prism_fact", **fact, source_memory_id=foreign).code == "other_namespace"
    assert graph.refused("prism_fact", **fact, source_memory_id=str(uuid4())).status == 404


def test_a_huge_value_is_refused(graph):
    graph.entity("api")
    error = graph.refused("prism_fact", subject_uuid="api", predicate="log", value="x" * 20_000)

    assert error.status == 413


def test_the_database_forbids_overlapping_states(graph):
    state = State.objects.get(entity=graph.entity("api", at=JANUARY))
    state.id, state.valid_from = uuid4(), datetime.fromisoformat(MARCH)

    with pytest.raises(IntegrityError, match="states_never_overlap"):
        state.save()


@pytest.mark.django_db(transaction=True)
def test_fifty_parallel_transitions_land_in_one_chain(graph):
    api = graph.entity("api", step=-1)

    def transition(step):
        arguments = {"subject_uuid": api, "props": {"step": step, f"by_{step}": True}}
        try:
            return call_verb(AGENT, "prism_transition", arguments | {"event_type": "stepped"})
        finally:
            connection.close()

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(transition, range(50)))

    timeline = graph.history(api)["timeline"]
    assert [answer["state"]["props"]["step"] for answer in answers] == list(range(50))
    assert (len(timeline), len(timeline[-1]["props"])) == (51, 51)
    assert all(one["valid_until"] == other["valid_from"] for one, other in pairwise(timeline))


@pytest.mark.parametrize(
    ("held", "text", "values"),
    [(5432, "5432", [5432]), (True, "true", [True]), (1.1, "1.10", [1.1, "1.10"])],
)
def test_text_that_spells_the_value_held_opens_no_state(graph, held, text, values):
    graph.entity("database", setting=held)

    graph.fact("database", "setting", text)

    assert graph.values("database", "setting") == values


@pytest.mark.parametrize("day", ["2025-03-01", " 20250301 "])
def test_a_bare_date_takes_in_the_whole_day(graph, settings, day):
    settings.TIME_ZONE = "Asia/Tokyo"
    api = graph.entity("api", at=JANUARY, port=80)
    graph.fact(api, "port", 81, at="2025-03-01T23:59:30")
    graph.fact(api, "port", 82, at="2025-03-02")
    graph.link(graph.entity("web"), "DEPENDS_ON", api, valid_from="2025-03-01T15:00")

    assert graph.props(api, as_of=day) == {"port": 81}
    assert graph.recall("api port", as_of=day)["facts"][0]["state"]["props"] == {"port": 81}
    assert graph("prism_impact", entity_uuid=api, as_of=day)["total"] == 1
    assert graph("prism_history", since=day, as_of=day)["total"] == 1
