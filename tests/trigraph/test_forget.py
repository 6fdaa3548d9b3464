from django.db import connection

from tests.fixtures import OPERATOR
from tests.support.database import dump_database


def tables_holding(word):
    return {row.split()[0] for row in dump_database().lower().split("\n") if word in row}


def forget(graph, record_id):
    graph.by(OPERATOR)("prism_record", action="forget", id=record_id)
    connection.check_constraints()


def test_no_table_keeps_the_words_of_a_forgotten_record(graph):
    graph.entity("api", url="http://plain.example")
    text = "api moved to http://next.zanzibar.example. api, also known as zanzibar2, is fast."
    source = graph("prism_decide", title="Zanzibar", decision=text, request_id="1")["id"]
    sourced = {"source_memory_id": source}
    graph("prism_fact", subject_uuid="api", predicate="url", value="http://zanzibar.lan", **sourced)
    graph("prism_fact", subject_uuid="api", predicate="port", value=80, request_id="2")
    graph("prism_wip", entity_uuid="api", props={"mode": "zanzibar"}, request_id="3", **sourced)
    graph.by(OPERATOR).fact("harbor", "name", "Zanzibar", source=source)
    graph.alias("zanzibar-api", "api", **sourced)
    graph.link("ADR-1", "FORMALIZES", "api", request_id="4")
    graph.entity("zanzibar-host", "Location", source=source)
    assert len(tables_holding("zanzibar")) >= 10

    forget(graph, source)

    assert tables_holding("zanzibar") == set()
    assert graph.props("api") == {"url": "http://plain.example", "port": 80}
    assert (graph.entities("ADR"), graph.recall("zanzibar-host")["facts"]) == ([], [])
    assert graph("prism_status")["name"] == "harbor"


def test_an_entity_outlives_its_first_source_if_more_was_said_of_it(graph):
    source = graph.note("There is a cache, in Zanzibar.")
    graph.entity("cache", source=source, region="zanzibar")
    graph.fact("cache", "size", 2)

    forget(graph, source)

    assert graph.props("cache") == {"size": 2}


def test_what_was_merged_into_a_forgotten_entity_stands_alone_again(graph):
    decision = graph("prism_decide", title="Use SQLite", decision="One file.")["id"]
    draft = graph.entity("draft", "ADR", reviewer="core")
    graph("prism_merge", keep_uuid=decision, merge_uuid=draft)

    forget(graph, decision)

    assert (graph.history("draft")["uuid"], graph.props(draft)) == (draft, {"reviewer": "core"})


def test_a_sealed_wip_goes_with_any_of_its_records(graph):
    graph.entity("api", port=80)
    first, second = graph.note("Trying Zanzibar."), graph.note("Trying more.")
    graph("prism_wip", entity_uuid="api", props={"region": "zanzibar"}, source_memory_id=first)
    graph("prism_wip", entity_uuid="api", props={"workers": 2}, source_memory_id=second)
    graph("prism_seal", wip_state_uuid="api", request_id="1")

    forget(graph, first)

    assert (tables_holding("zanzibar"), graph.props("api")) == (set(), {"port": 80})


def test_a_change_of_key_goes_with_its_source(graph):
    api = graph.entity("api", port=80)
    source = graph.note("Call it Zanzibar.")
    graph.by(OPERATOR).promote(graph.fact("api", "key", "zanzibar", source=source)["candidate_id"])
    graph.fact("zanzibar", "port", 81)

    forget(graph, source)

    assert tables_holding("zanzibar") == set()
    assert (graph.history("api")["uuid"], graph.props("api")) == (api, {"port": 81})
