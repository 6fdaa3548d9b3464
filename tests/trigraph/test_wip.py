import pytest
from django.db import IntegrityError

from trigraph.models import Wip


@pytest.fixture
def tried(graph):
    graph.entity("cache", engine="redis", size=1)
    note = graph.note("Let's try valkey for the cache.")
    answer = graph(
        "prism_wip", entity_uuid="cache", props={"engine": "valkey"}, source_memory_id=note
    )
    return answer["state"] | {"note": note}


def test_a_wip_stands_beside_the_sealed_state(graph, tried):
    history = graph.history("cache")

    assert (tried["commit_status"], tried["props"]) == ("wip", {"engine": "valkey", "size": 1})
    assert (history["state"]["props"]["engine"], history["wip"]["uuid"]) == ("redis", tried["uuid"])


def test_a_second_wip_updates_the_first_and_later_facts_show_through(graph, tried):
    graph.fact("cache", "size", 2)
    state = graph("prism_wip", entity_uuid="cache", props={"ttl": 60}, source="talk")["state"]

    assert state["uuid"] == tried["uuid"]
    assert state["props"] == {"engine": "valkey", "size": 2, "ttl": 60}


def test_the_database_forbids_a_second_wip(tried):
    with pytest.raises(IntegrityError, match="one_open_wip"):
        Wip.objects.create(entity=Wip.objects.get().entity)


@pytest.mark.parametrize(
    ("at_seal", "drift"), [({}, False), ({"size": 1}, False), ({"engine": "dragonfly"}, True)]
)
def test_sealing_makes_it_true_and_reports_drift(graph, tried, at_seal, drift):
    seal = {"wip_state_uuid": tried["uuid"], "sealing_event": "commit 3f9c2ab"}
    sealed = graph("prism_seal", **seal, props_at_seal=at_seal)

    last = graph.history("cache")["timeline"][-1]
    assert (sealed["props_drift"], sealed["state"]["props"]) == (drift, tried["props"] | at_seal)
    assert (last["event_type"], last["cause"]) == ("wip_sealed", "commit 3f9c2ab")
    assert graph.refused("prism_seal", **seal).code == "wip_closed"


def test_abandoning_leaves_the_timeline_as_it_was(graph, tried):
    graph("prism_seal", wip_state_uuid="cache", abandon=True)

    assert (graph.values("cache", "engine"), graph.history("cache")["wip"]) == (["redis"], None)


def test_recall_shows_hides_and_then_forgets_the_wip(graph, tried):
    def seen(**options):
        answer = graph.recall("cache engine", **options)
        marks = [hit["temporal"] for hit in answer["results"]]
        return answer["wip_visibility"], answer["facts"][0]["state"]["props"]["engine"], marks

    assert seen() == ("included", "valkey", ["wip"])
    assert graph.recall("cache engine")["results"][0]["label"] == "NOTE-1 [wip]"
    assert seen(include_wip=False) == ("hidden", "redis", [])
    assert "Component cache" in str(graph("prism_start")["rules_reminders"])
    graph("prism_seal", wip_state_uuid=tried["uuid"])
    assert seen() == ("none", "valkey", ["current"])
